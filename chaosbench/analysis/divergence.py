"""How nearest neighbours move apart (Rosenstein, Collins and De Luca 1993)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree

from chaosbench.analysis.reconstruction import delay_vectors, spread_indices, untied
from chaosbench.typedefs import Array

_PAIRS = 1000
_STEPS = 300  # lags for which a pair is followed
_FLAT = 0.35  # a curve that rises by less than this is level


@dataclass(frozen=True, eq=False)
class Divergence:
    """`log_distance[k]` is the mean log distance of neighbours, in standard deviations, after
    `times[k]` time units, and `unrelated` is that of arbitrary pairs.

    `slope` is fitted per unit of time from index `fit[0]` to `fit[1]`, both included, and
    `slope_error` is its standard error. `rise` is what the curve gains from `fit[0]` on.
    """

    times: Array
    log_distance: Array
    unrelated: float
    fit: tuple[int, int]
    slope: float
    slope_error: float
    rise: float

    @property
    def bounded(self) -> bool:
        """Whether neighbours stay as close as they were, and far closer than arbitrary pairs."""
        late = self.log_distance[len(self.times) // 2 :].mean()
        return bool(self.rise < _FLAT and late < self.unrelated - 0.5)


def neighbour_divergence(x: Array, dimension: int, lag: int, dt: float = 1.0) -> Divergence:
    """S(k) = <ln |v(i + k lag) - v(j + k lag)|> over delay vectors v(i) of `x` [time], where v(j)
    is the nearest one that shares no stretch of time with v(i).

    The fit starts once the samples that made the pair neighbours have left the vector, because
    until then noise alone raises the curve. It ends at 60% of the remaining rise, before
    saturation, or at the end of a level curve.
    """
    x = untied(x)
    steps = min(_STEPS, len(x) // (3 * lag))
    stride, window = max(1, lag // 4), dimension * lag
    vectors = delay_vectors(x[: len(x) - steps * lag], dimension, lag)
    tree, starts = KDTree(vectors[::stride]), spread_indices(len(vectors), _PAIRS)
    found = stride * tree.query(vectors[starts], min(2 * window // stride + 3, tree.n))[1]
    partners = found[np.arange(len(starts)), (np.abs(found - starts[:, None]) > window).argmax(1)]

    def log_distances(others: Array, count: int) -> Array:
        ahead = lag * np.arange(count + dimension - 1)
        squares = (x[starts[:, None] + ahead] - x[others[:, None] + ahead]) ** 2
        # The floor keeps exact repeats, as of a quantised series, from ruling the mean.
        return 0.5 * np.log(sliding_window_view(squares, dimension, axis=1).mean(axis=2) + 1e-10)

    pairs = log_distances(partners, steps + 1)
    unrelated = float(log_distances(np.random.default_rng(0).permutation(starts), steps).mean())
    curve, times = pairs.mean(axis=0), lag * dt * np.arange(steps + 1)
    first, last = dimension, steps
    rise = float(curve[steps // 2 :].mean() - curve[first])
    if rise >= _FLAT:
        last = first + max(2, int(np.argmax(curve[first:] > curve[first] + 0.6 * rise)))
    last = min(last, steps)
    centred = np.arange(last - first + 1) - (last - first) / 2
    slopes = pairs[:, first : last + 1] @ centred / (centred @ centred * lag * dt)
    blocks = [block.mean() for block in np.array_split(slopes, 10)]
    error = float(np.std(blocks, ddof=1) / len(blocks) ** 0.5)
    return Divergence(times, curve, unrelated, (first, last), float(slopes.mean()), error, rise)
