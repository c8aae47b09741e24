"""Samples that are faults of the record, as opposed to spikes of the system."""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from scipy.spatial import KDTree

from chaosbench.analysis.reconstruction import delay_vectors, spread_indices
from chaosbench.typedefs import Array, Flags

_FAR, _OVERLOAD = 3.0, 1000.0  # gaps, as factors on the distance of the rest from the median
_MOST_FAR, _MOST_SPIKES, _MOST_OVERLOADS = 0.02, 0.05, 0.2  # shares; more are part of the signal
_SMALLEST = 0.3  # standard deviations, by which a spike stands out
_UNUSUAL = 6.0  # times the scatter of samples between the same flanks
_TAIL, _APART = 0.003, 3.0  # a spike is that many times as surprising as this share of the rest
_NOTHING = 1e-6  # standard deviations: where no more is left, the spikes were the signal
_LIKE, _LIBRARY = 8, 10_000  # samples between the same flanks, and those searched for them
_LONE, _PAIRED = [0, 1, 3, 4], [0, 1, 4, 5]  # the flanks of the third of six successive samples


def without_overloads(x: Array) -> tuple[Array, Flags]:
    """`x` [time] with a line through the samples that lie beyond a wide gap in the distances from
    the median, and where those were."""
    distances, times = np.abs(x / 2 - np.median(x / 2)), np.arange(len(x))
    ordered, beyond = np.sort(distances), times[:0:-1] / len(x)
    gaps = ordered[1:] / np.where(beyond <= _MOST_FAR, _FAR, _OVERLOAD) > ordered[:-1]
    # Pulses on a flat line have such gaps too, but then nothing much is left below the gap.
    gaps &= (beyond <= _MOST_OVERLOADS) & (ordered[3 * len(x) // 4] > ordered[:-1] / _OVERLOAD)
    far = distances > (ordered[gaps.argmax()] if gaps.any() else np.inf)
    return np.where(far, np.interp(times, times[~far], x[~far]), x), far


def without_spikes(x: Array, bridged: Flags) -> tuple[Array, Flags]:
    """`x` [time] without the samples, single or in pairs, that are unlike those between similar
    flanks elsewhere in it, and where those were. Lone samples that were `bridged` get a better
    value too.

    A system's own spikes recur with the same flanks, and its unique events have unique flanks.
    Where sampling is too coarse for either, the surprises form a tail and do not stand apart.
    """
    lone = 2 + np.flatnonzero(bridged[2:-3] & ~bridged[1:-4] & ~bridged[3:-2])
    x, singles = _despiked(x, _LONE, lone)
    paired, firsts = _despiked(x, _PAIRED, lone[:0])
    if not firsts.any():
        return x, singles
    paired, seconds = _despiked(paired, _LONE, lone[:0])
    pairs = seconds | (firsts & maximum_filter1d(seconds | singles, 5))
    return np.where(pairs, paired, x), singles | pairs


def _despiked(x: Array, flanks: list[int], lone: Array) -> tuple[Array, Flags]:
    size, spikes = np.abs(x).max(), np.zeros(len(x), dtype=bool)
    spread = (x / size).std()
    at, surprises, doubts = _surprises(x / size, flanks, lone)
    unusual = np.abs(surprises) > np.maximum(doubts, _SMALLEST * spread)
    # The flanks of a spike are surprising too, but their own flanks are stranger.
    strangeness = np.full(len(x), np.inf)
    strangeness[at[unusual]] = doubts[unusual]
    unusual &= doubts <= minimum_filter1d(strangeness, 5)[at]
    if 0 < unusual.sum() <= _MOST_SPIKES * len(x):
        mended = x / size
        mended[at[unusual]] -= surprises[unusual]
        if np.ptp(mended) < _NOTHING * spread:
            return x, spikes
        left = np.sort(np.abs(_surprises(mended, flanks, lone)[1]))[::-1][int(_TAIL * len(x)) :]
        # Surprises are not looked for below `_SMALLEST`, so there the plain misses stand in.
        small = min(np.quantile(np.abs(_misses(mended, flanks)[1]), 1 - _TAIL), _SMALLEST)
        spikes[at] = unusual & (np.abs(surprises) > _APART * left.max(initial=small * spread))
    changed, x = spikes[at] | np.isin(at, lone), x.copy()
    x[at[changed]] -= size * surprises[changed]
    return x, spikes


def _surprises(x: Array, flanks: list[int], also: Array) -> tuple[Array, Array, Array]:
    """The times that interpolation misses most, and those in `also`; by how much each sample
    exceeds those between similar flanks; and how much of that chance could explain."""
    sixes, misses = _misses(x, flanks)
    library = spread_indices(len(sixes), _LIBRARY)
    suspects = np.flatnonzero(np.abs(misses) > _SMALLEST)
    # A sound sample between two spikes is missed too, but it is the median of its five.
    suspects = suspects[sixes[suspects, 2] != np.median(sixes[suspects, :5], axis=1)]
    worst = np.argsort(-np.abs(misses[suspects]))[: min(len(x) // 2, _LIBRARY)]
    suspects = np.union1d(suspects[worst], also - 2)
    if not len(suspects):
        return suspects, np.zeros(0), np.zeros(0)
    tree = KDTree(sixes[library][:, flanks], balanced_tree=False)
    distances, found = tree.query(sixes[suspects][:, flanks], _LIKE + 1, eps=0.5)
    like = misses[library[found[:, 1:]]]
    expected = np.median(like, axis=1)
    scatter = np.median(np.abs(like - expected[:, None]), axis=1)
    usual = min(np.median(np.abs(misses)), np.median(scatter))
    doubts = _UNUSUAL * np.maximum(scatter, usual) + _APART * distances[:, 1]
    return suspects + 2, x.std() * (misses[suspects] - expected), x.std() * doubts


def _misses(x: Array, flanks: list[int]) -> tuple[Array, Array]:
    """Every six successive samples, standardised, and by how much a linear interpolation from its
    `flanks` misses the third. The interpolation is fitted to the rows that it fits best."""
    sixes = delay_vectors((x - x.mean()) / x.std(), 6, 1)
    kept = some = sixes[spread_indices(len(sixes), _LIBRARY)]
    for _ in range(3):
        weights = np.linalg.lstsq(kept[:, flanks], kept[:, 2], rcond=1e-4)[0]
        misses = np.abs(some[:, 2] - some[:, flanks] @ weights)
        kept = some[misses <= np.quantile(misses, 1 - 5 * _MOST_SPIKES)]
    return sixes, sixes[:, 2] - sixes[:, flanks] @ weights
