"""Does one cycle predict the next, beyond what linear correlation between cycles explains?

Cycles of random length, height or phase are smooth, so they beat surrogates that keep only the
spectrum, and their neighbours move apart. What they lack is a nonlinear map from cycle to cycle.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks, resample_poly

from chaosbench.analysis.kernel_map import matern, squared_distances
from chaosbench.typedefs import Array

FEWEST_CYCLES = 20

_MOST_CYCLES = 250
_POINTS_PER_LAG = 12  # to which the series is resampled, so that a peak's height is not luck
_LONGEST = 6000  # lags
_LEAST_PROMINENCE, _TALL = 0.1, 0.5  # standard deviations
_WIDEST_PEAK = 200  # lags
_CLEAR_OF, _ALIKE = 1.5, 0.3  # distinct peaks: over the next prominence, and over the tall ones'
_PROMINENCES = (0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8)  # as shares of that of the tall peaks
_NEW = 0.03  # the share of its peaks that a cut must drop to be another
_PAST = 3  # cycles that predict
_MAP_CYCLE = 5  # samples; where cycles are no longer, the series is tested sample by sample too
_STRONG, _CLEAR, _UNEXPLAINED = 0.3, 0.75, 0.85  # error ratios
_CHANCE = 2.5  # over √cycles: how far below 1 the best of many fits to random cycles can come
_FAR_STEADIER = 0.6
_STEADY = 0.2  # the irregularity below which a cut has surely found the series' own cycle


@dataclass(frozen=True)
class Cut:
    """One way to cut a series into `cycles`, from peak to peak.

    `error_ratio` is the error of the best nonlinear prediction of the next cycle over that of the
    best linear one. `irregularity` is the spread of the log lengths, slow changes apart; it is
    infinite where each sample is a cycle. `distinct` says that the peaks are alike and stand clear
    of all the others.
    """

    cycles: int
    error_ratio: float
    irregularity: float
    distinct: bool

    @property
    def predicted(self) -> bool:
        return self.error_ratio < min(_CLEAR, 1 - _CHANCE / self.cycles**0.5)

    @property
    def unexplained(self) -> bool:
        return self.error_ratio > _UNEXPLAINED


@dataclass(frozen=True)
class CycleTest:
    """Every cut with enough cycles.

    The waves within a heartbeat predict each other by their order alone. So a cut that has found
    the series' own cycle, and cannot predict it, overrules the finer ones.
    """

    cuts: tuple[Cut, ...]

    @property
    def random(self) -> Cut | None:
        """The steadiest cut into cycles of nearly one length that do not predict each other."""
        found = [cut for cut in self.cuts if cut.unexplained and cut.irregularity < _STEADY]
        return min(found, key=lambda cut: cut.irregularity, default=None)

    @property
    def deterministic(self) -> bool:
        """Whether some cut is predicted, and none overrules it by being far steadier, or steadier
        and into distinct pulses."""
        steadiest = min((cut.irregularity for cut in self.cuts if cut.predicted), default=None)
        if self.random or steadiest is None:
            return False
        return not any(
            cut.irregularity < steadiest * (1 if cut.distinct else _FAR_STEADIER)
            for cut in self.cuts
            if cut.unexplained and (cut.distinct or np.isfinite(steadiest))
        )

    @property
    def strong(self) -> bool:
        """Whether it needs no support: the gain is large, or the series is a map."""
        return self.deterministic and any(
            cut.predicted and (cut.error_ratio < _STRONG or np.isinf(cut.irregularity))
            for cut in self.cuts
        )

    @property
    def decisive(self) -> Cut | None:
        """The cut on which the result rests."""
        return self.random or min(self.cuts, key=lambda cut: cut.error_ratio, default=None)


def cycle_test(x: Array, lag: int) -> CycleTest:
    """Cut the standardised `x` [time] at its peaks, and at its troughs, above each of several
    prominences. A cycle is its log length, its lowest value and the height of its closing peak.
    `lag` is the series' time scale."""
    x = x[: _LONGEST * lag]
    finer, stride = max(1, round(_POINTS_PER_LAG / lag)), max(1, lag // _POINTS_PER_LAG)
    smooth = gaussian_filter1d(resample_poly(x, finer, stride, padtype="line"), _POINTS_PER_LAG / 4)
    cuts, most_peaks = [], 0
    for side in (smooth, -smooth):
        peaks, found = find_peaks(
            side, prominence=_LEAST_PROMINENCE, wlen=_POINTS_PER_LAG * _WIDEST_PEAK
        )
        most_peaks = max(most_peaks, np.sum(found["prominences"] > _TALL))
        if len(peaks) > FEWEST_CYCLES:
            cuts += _cuts(side, peaks, found["prominences"])
    if len(x) <= _MAP_CYCLE * most_peaks:
        samples = x[: 2 * _MOST_CYCLES, None]
        cuts.append(Cut(len(samples), _error_ratio(samples), np.inf, distinct=False))
    return CycleTest(tuple(cuts))


def _cuts(x: Array, peaks: Array, prominences: Array) -> list[Cut]:
    shares, cuts, before = prominences / np.quantile(prominences, 0.9), [], np.inf
    for least in _PROMINENCES:
        kept = shares >= least
        if FEWEST_CYCLES < kept.sum() < (1 - _NEW) * before:
            before, at = kept.sum(), peaks[kept][: _MOST_CYCLES + 1]
            # The vertex of a parabola through the peak and its two neighbours.
            bend = np.minimum(x[at - 1] - 2 * x[at] + x[at + 1], -1e-300)
            lengths = np.log(np.diff(at + (x[at - 1] - x[at + 1]) / (2 * bend)))
            cycles = np.column_stack([lengths, np.minimum.reduceat(x, at)[:-1], x[at[1:]]])
            irregularity = min(lengths.std(), np.diff(lengths).std() / 2**0.5)
            distinct = shares[kept].min() > max(_CLEAR_OF * shares[~kept].max(initial=0), _ALIKE)
            cuts.append(Cut(len(cycles), _error_ratio(cycles), float(irregularity), bool(distinct)))
    return cuts


def _error_ratio(cycles: Array) -> float:
    """Of predictions of each row of `cycles` [cycle, feature] from up to three before it. For each
    feature, the kernel and ridge with the least leave-one-out error are taken."""
    cycles = (cycles - cycles.mean(axis=0)) / (cycles.std(axis=0) + 1e-6)
    targets, past = cycles[_PAST:], [cycles[_PAST - k : -k] for k in range(1, _PAST + 1)]
    linear, nonlinear = [], []
    for count in range(1, _PAST + 1):
        known = np.hstack(past[:count])
        products, squares = known @ known.T, squared_distances(known, known) / known.shape[1]
        linear += _left_out_errors(1 + products, targets, (1e-3, 1, 10, 100))
        for width in (0.9, 3.0):
            kernel = 1 + 0.1 * products + matern(squares / width**2)
            nonlinear += _left_out_errors(kernel, targets, (1e-4, 1e-3, 1e-2, 0.1, 1))
    least = [np.min(errors, axis=0).sum() + 1e-3 for errors in (nonlinear, linear)]
    return float(least[0] / least[1])


def _left_out_errors(kernel: Array, targets: Array, ridges: tuple[float, ...]) -> list[Array]:
    """For each ridge r, the mean of |(A y)(i) / A(i, i)| with A = (K + r I)⁻¹: the miss at the
    row i of a kernel ridge regression on all the other rows."""
    values, vectors = np.linalg.eigh(kernel)
    rotated, squares = vectors.T @ targets, vectors**2
    inverses = [1 / (values[:, None] + ridge) for ridge in ridges]
    return [np.abs(vectors @ (rotated * a) / (squares @ a)).mean(axis=0) for a in inverses]
