"""Variables that trend, grow, wander or shift their level, and how to forecast them from there."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.data.gaps import held, interpolated
from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.training.ridge import LeastSquares
from chaosbench.typedefs import Array, Flags

_BLOCKS = 32
_SMOOTH = 0.8  # von Neumann's ratio is 2 for independent blocks, and about 0.2 for a random walk
_ONE_STEP = 0.3  # of the blocks' variance. Four cycles of a sine leave a single step 0.12
_MOMENTUM = 0.55  # autocorrelation: 0.25 for a random walk, and 0.7 for four cycles of a sine
_REVISITED = 0.78  # of the range. A random walk's quarters fill about half
_CLEAR_SLOPE, _SURE_SLOPE = 2.5, 6.0  # standard errors
_MOST = 0.8  # of many variables
_CLEAR_LOG = 5.0  # log likelihood
_WINDOWS = (1, 2, 4, 8, 16, 32, 64)
_STATE_GAIN = 4.0  # in squared error, by which levels must help to count as part of the state
_STATE_VARIABLES, _STATE_ROWS = 6, 4000
_LOG_RANGE = 690  # beyond it a value is not a float64


@dataclass(frozen=True, eq=False)
class Drift:
    """A variable x that `drifts` is modelled by its departure from its own recent level,

        y(t) = x(t) - mean(x(t - window), ..., x(t - 1)),

    which is a first difference for a window of 1. Where its changes are in proportion to its size,
    it is `logged` first. Other variables stay as they are. All arrays are [dim].

    `slope` is the trend per sample, or 0 where it could be chance. `chance` is then the mean of y,
    which a model learns and a forecast must not carry on.
    """

    drifts: Flags
    logged: Flags
    window: int
    slope: Array
    chance: Array

    @classmethod
    def none(cls, dim: int) -> Self:
        return cls(np.zeros(dim, bool), np.zeros(dim, bool), 0, np.zeros(dim), np.zeros(dim))

    @classmethod
    def fit(cls, train: Series) -> Self:
        """From the longest trial. Angles have no level, and inputs may be what moves one."""
        found, values = cls.none(train.dim), train.interpolated().longest_trial().values
        drifts = wanders(values) & ~train.angles & train.parameters.all()
        if drifts.any() and train.trials:
            drifts &= _trials_move_on(train.interpolated())
        # In a short record of a field some points wander by chance, and the field needs them all.
        if len(drifts) > _STATE_VARIABLES and 0 < drifts.mean() < _MOST:
            drifts &= _has_slope(values, _SURE_SLOPE)
        if not drifts.any():
            return found
        found = replace(found, drifts=drifts, logged=drifts & _changes_in_proportion(values))
        lifted = found.lift(values)
        if _levels_are_state(lifted, drifts):
            return cls.none(values.shape[1])
        options = [replace(found, window=w) for w in _WINDOWS if 20 * w <= len(values)]
        found = min(options, key=lambda option: option._roughness(values))
        clear = _has_slope(lifted, _CLEAR_SLOPE)
        mean = found.departures(values).mean(axis=0) * drifts
        return replace(found, slope=mean * clear / ((found.window + 1) / 2), chance=mean * ~clear)

    def lift(self, values: Array) -> Array:
        """`values` [..., dim] with the logarithm taken of the `logged` variables."""
        if not self.logged.any():
            return values
        return np.where(self.logged, np.log(np.maximum(values, np.exp(-_LOG_RANGE))), values)

    def track(self, values: Array) -> Array:
        """`lift` along a series [..., time, dim], where a value that has no logarithm, such as a
        dropout's zero, is the last one that had. With none before it, it is the first that has."""
        if (lacking := self.logged & (values <= 0)).any():
            times = np.arange(values.shape[-2])[:, None]
            last = np.maximum.accumulate(np.where(lacking, -1, times), axis=-2)
            first = lacking.argmin(axis=-2, keepdims=True)
            values = np.take_along_axis(values, np.where(last < 0, first, last), axis=-2)
        return self.lift(values)

    def lower(self, lifted: Array) -> Array:
        """The inverse of `lift`."""
        if not self.logged.any():
            return lifted
        return np.where(self.logged, np.exp(np.minimum(lifted, _LOG_RANGE)), lifted)

    def departures(self, values: Array) -> Array:
        """[..., time, dim] -> [..., time - window, dim]."""
        if not self.window:
            return values
        lifted, length = self.track(values), values.shape[-2] - self.window
        total = sum(lifted[..., lag : lag + length, :] for lag in range(self.window))
        return lifted[..., self.window :, :] - self.drifts * total / self.window

    def departures_of(self, series: Series) -> Series:
        """Each trial loses its first `window` samples. A level is taken across a gap as if the last
        value had held, but a single change across one is a gap too."""
        if not self.window:
            return series
        values = np.full(series.values.shape, np.nan)
        spans = [span for span in series.spans if span.stop - span.start > self.window]
        for span in spans:
            gaps = np.isnan(trial := series.values[span])
            gaps[1:] |= gaps[:-1] & self.drifts & (self.window == 1)
            departures = self.departures(interpolated(held(trial)))
            values[span][self.window :] = np.where(gaps[self.window :], np.nan, departures)
        later = [slice(span.start + self.window, span.stop) for span in spans]
        return replace(series, values=values, filled=None).take(later)

    def levels(self, history: Array, departures: Array) -> Array:
        """The samples that follow `history` [starts, time, dim] with these `departures`."""
        if not self.window:
            return departures
        window, share = self.window, self.drifts / self.window
        path = np.concatenate([self.track(history)[:, -window:], departures - self.chance], axis=1)
        for now in range(window, path.shape[1]):
            path[:, now] += share * path[:, now - window : now].sum(axis=1)
        return self.lower(path[:, window:])

    def _roughness(self, values: Array) -> float:
        spread = Scaler.fit(self.departures(values)[:, self.drifts]).spread
        return float(np.log(np.maximum(spread, 1e-300)).sum())


def wanders(values: Array) -> Flags:
    """Which variables of `values` [time, dim] do not keep returning to one level: [dim].

    Of the means m of 32 blocks of time, von Neumann's ratio mean(Δm²) / var(m) is small, so each is
    like the last. And that is not a slow cycle: one step explains much of their variance, or else
    one change Δm says little about the next. Nor does each quarter of the record fill its range
    again, as a system does that switches between two states, unless there is a clear slope.
    """
    if len(values) < _BLOCKS:
        return np.zeros(values.shape[1], bool)
    means = _block_means(values)
    scaled = Scaler.fit(means).scale(means)
    before = np.arange(1, _BLOCKS)[:, None]
    explained = scaled.cumsum(axis=0)[:-1] ** 2 / (before * (_BLOCKS - before))
    changes = np.diff(scaled, axis=0)
    ratio, momentum = np.square(changes).mean(axis=0), (changes[1:] * changes[:-1]).mean(axis=0)
    no_cycle = (explained.max(axis=0) > _ONE_STEP) | (momentum < _MOMENTUM * ratio)
    quarters = np.mean([np.ptp(quarter, axis=0) for quarter in np.array_split(values, 4)], axis=0)
    moves_on = (quarters < _REVISITED * np.ptp(values, axis=0)) | _has_slope(values, _CLEAR_SLOPE)
    # Steep growth hides in the last block, and shows as a slope of the logarithm.
    logs = np.log(np.where(values.min(axis=0) > 0, values, 1))
    grows = _has_slope(logs, _SURE_SLOPE) & (np.ptp(logs, axis=0) > 1)
    return (ratio < _SMOOTH) & no_cycle & moves_on | grows


def _trials_move_on(series: Series) -> Flags:
    """One short trial of a cycle seems to wander. But then each fills the range of all, and they do
    not all end far from where they began."""
    trials, whole = [series.values[span] for span in series.spans], np.ptp(series.values, axis=0)
    filled = np.mean([np.ptp(trial, axis=0) for trial in trials], axis=0)
    moved = np.mean([trial[-1] - trial[0] for trial in trials], axis=0)
    return (filled < _REVISITED * whole) | (np.abs(moved) > whole / 2)


def _has_slope(values: Array, standard_errors: float) -> Flags:
    steps = np.diff(_block_means(values), axis=0)
    return np.abs(steps.mean(axis=0)) * len(steps) ** 0.5 >= standard_errors * steps.std(axis=0)


def _block_means(values: Array) -> Array:
    return np.array([block.mean(axis=0) for block in np.array_split(values, _BLOCKS)])


def _changes_in_proportion(values: Array) -> Flags:
    """Whether a positive variable's changes are likelier as Gaussian in its logarithm."""
    positive = values.min(axis=0) > 0
    logs = np.log(np.where(positive, values, 1))
    plain, relative = (np.diff(v, axis=0).std(axis=0) + 1e-300 for v in (values, logs))
    gain = len(values) * (np.log(plain) - np.log(relative) - logs[1:].mean(axis=0))
    return positive & (gain > _CLEAR_LOG)


def _levels_are_state(values: Array, drifts: Flags) -> bool:
    """A short record of a slow, bounded system wanders too. But there the level decides what comes
    next: a quadratic in the last changes and the other variables forecasts the last quarter of the
    changes far better when it is given the drifting levels as well."""
    values = values[-_STATE_ROWS:]
    changes = np.diff(values, axis=0)
    labels = Scaler.fit(changes).scale(changes)
    if not labels[:, drifts].any():
        return False
    cut, errors = 3 * len(labels) // 4, []
    for known in (np.where(drifts, 0, values), values):
        parts = [_leading(known[1:-1]), _leading(changes[:-1])]
        linear = np.hstack([np.ones((len(labels) - 1, 1)), *parts])
        first, second = np.triu_indices(linear.shape[1])
        terms = linear[:, first] * linear[:, second]
        weights = LeastSquares.of(terms[:cut], labels[1 : cut + 1, drifts]).solve(1e-10)
        errors.append(np.square(terms[cut:] @ weights - labels[cut + 1 :, drifts]).mean())
    return bool(_STATE_GAIN * errors[1] < min(errors[0], 1) - 1e-12)


def _leading(values: Array) -> Array:
    """Standardised `values` [time, dim] or, of many variables, their principal components."""
    scaled = Scaler.fit(values).scale(values)
    if scaled.shape[1] <= _STATE_VARIABLES:
        return scaled
    scaled = scaled[:, :: scaled.shape[1] // 200 + 1]
    return scaled @ np.linalg.eigh(scaled.T @ scaled)[1][:, -_STATE_VARIABLES:] / scaled.shape[1]
