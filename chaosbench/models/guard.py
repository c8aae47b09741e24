"""Keeps forecasts possible. Every forecast that is scored or handed back passes through here."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from chaosbench.data.gaps import interpolated
from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.data.windows import at_least, windows
from chaosbench.dynamics.forecaster import INPUTS, RUN_UP, Predictor, forecast_apart
from chaosbench.estimation.drift import Drift, wanders
from chaosbench.estimation.fallback import Fallback
from chaosbench.estimation.saturation import no_rails, rails
from chaosbench.typedefs import Array, Arrays, Flags, Indices, part

_SPANS = (3, 16, 64)  # samples whose median is a level
_LEVELS_SEEN = 400  # of each span, in the training part
_MOVED = 0.5  # of the range of those levels: how far beyond it a level has moved
_LEAST_MOVE = 0.25  # of the variable's spread
_ROUNDING = 1e-9  # of a value
_VAST = 1e100
_SLOPE_LAG = 8  # samples


@dataclass(frozen=True, eq=False)
class Forecasts:
    """`values` is [starts, steps, dim]. From the step `sound` [starts] on, counted from 0, they are
    the fallback's, because the model's diverged. So are all those of a start that was `replaced`,
    because its history has moved to where the model fails."""

    values: Array
    sound: Indices
    replaced: Flags

    @property
    def diverged(self) -> Flags:
        return self.sound < self.values.shape[1]

    def of(self, starts: Indices) -> "Forecasts":
        return Forecasts(self.values[starts], self.sound[starts], self.replaced[starts])


@dataclass(frozen=True, eq=False)
class Guard:
    """What the training part says is possible.

    `extent` [2, dim] is its least and greatest value. `levels` [spans, 2, dim] is where the median
    of each of the `_SPANS` of its departures can lie. The `angles` [dim] have no range to keep.
    """

    extent: Array
    levels: Array
    drift: Drift
    fallback: Fallback
    angles: Flags
    input_extent: Array  # [2, inputs]
    rails: Array  # [2, dim], at which a variable saturates

    @classmethod
    def fit(cls, train: Series, drift: Drift | None = None) -> Self:
        """With the `drift` that a model has been built on, if there is one."""
        drift, closed, angles = drift or Drift.fit(train), train.interpolated(), train.angles
        departures, unbounded = drift.departures_of(closed).values, [[-_VAST], [_VAST]]
        extent = np.where(angles, unbounded, [closed.values.min(axis=0), closed.values.max(axis=0)])
        levels = np.where(angles, unbounded, _usual_levels(departures))
        inputs = np.array([train.drive[:, 1:].min(axis=0), train.drive[:, 1:].max(axis=0)])
        limits = np.where(drift.drifts, no_rails(train.dim), rails(train))
        return cls(extent, levels, drift, Fallback.fit(departures), angles, inputs, limits)

    @classmethod
    def of_range(cls, values: Array) -> Self:
        """From too few of the `values` to know their levels or their drift. A variable that
        wanders then has no range to keep."""
        extent, dim = np.array([values.min(axis=0), values.max(axis=0)]), values.shape[1]
        extent = np.where(wanders(values), [-_VAST * (extent[0] < 0), [_VAST] * dim], extent)
        return cls(
            extent,
            np.zeros((0, 2, dim)),
            Drift.none(dim),
            Fallback.fit(values),
            angles=np.zeros(dim, bool),
            input_extent=np.zeros((2, 0)),
            rails=no_rails(dim),
        )

    def context(self, model: Predictor) -> int:
        """How many past samples `forecast` can use. The model's own context is enough."""
        return max(RUN_UP, _SPANS[-1] // 2) + max(model.context, _SPANS[-1] + self.drift.window)

    def forecast(
        self, model: Predictor, history: Array, steps: int, drive: Array | None = None
    ) -> Forecasts:
        """The model's forecasts from `history` [starts, time, dim], mended where they need it. The
        `drive` begins where the history does."""
        first = max(0, history.shape[1] - self.context(model))
        history, drive = history[:, first:], None if drive is None else drive[:, first:]
        return self.mend(model, history, forecast_apart(model, history, steps, drive), drive)

    def mend(
        self, model: Predictor, history: Array, values: Array, drive: Array | None = None
    ) -> Forecasts:
        """A forecast that diverges is the fallback's from where it last left the range of the data.
        All are then made `possible`."""
        steps, spans, history = values.shape[1], self.moved(history)[0], interpolated(history)
        replaced = np.zeros(len(history), bool)
        for span in np.unique(spans[spans > 0]).tolist() if model.yields_to_fallback else ():
            if (own := spans.max(axis=1) == span).any():
                replaced[own] = self._fails(
                    model, history[own], span // 2, None if drive is None else drive[own]
                )
        replaced |= self._ended(history).any(axis=1) & model.yields_to_fallback
        sound = np.where(replaced, steps, self.sound_steps(values, history, drive))
        if (mended := replaced | (sound < steps)).any():
            kept = np.arange(steps)[:, None] < (sound * ~replaced)[mended, None, None]
            other = self._fall_back(history[mended], steps)
            other = np.clip(other, *self._bounds(history[mended], steps, margin=1.0))
            values = np.array(values)
            values[mended] = np.where(kept, values[mended], other)
        return Forecasts(self.possible(values, history), sound, replaced)

    def possible(self, values: Array, history: Array) -> Array:
        """`values` [starts, ..., dim], at 0 or above for a variable that was never negative, and
        within any rails that its history has kept to."""
        low, high = self.limits(interpolated(history))
        floors = np.where(low >= self.rails[0], self.rails[0], -np.inf)
        floors = np.maximum(floors, np.where((low >= 0) & (high > 0), 0, -np.inf))
        ends = np.array([floors, np.where(high <= self.rails[1], self.rails[1], np.inf)])
        if not np.isfinite(ends).any():
            return values
        return np.clip(values, *ends.reshape(2, len(values), *[1] * (values.ndim - 2), -1))

    def bounds(self, history: Array, steps: int, drive: Array | None) -> tuple[Array, Array]:
        """Beyond which a forecast from one `history` diverges: both [1 or steps, dim]."""
        margin = 1.0 if drive is None else 2 * self._stretch(drive[:, 1:]) - 1
        low, high = self._bounds(interpolated(history)[None], steps, margin)
        return low[0], high[0]

    def limits(self, history: Array) -> tuple[Array, Array]:
        """The least and greatest value of the training part and a history: [starts, 1, dim]."""
        low, high = history.min(axis=1, keepdims=True), history.max(axis=1, keepdims=True)
        return np.minimum(low, self.extent[0]), np.maximum(high, self.extent[1])

    def sound_steps(self, values: Array, history: Array, drive: Array | None = None) -> Indices:
        """How many steps of each forecast come before it diverges: [starts].

        It diverges if it leaves the `limits`, widened on each side by their range and by twice the
        trend. It did so from the last step at which it was within them. Inputs that span k times
        their training range widen the limits by 2k - 1 times their range.
        """
        steps = values.shape[1]
        low, high = self._bounds(history, 1, margin=1.0)
        calm = (values.min(axis=1) >= low[:, 0]) & (values.max(axis=1) <= high[:, 0])
        sound = np.full(len(values), steps)
        for start in np.flatnonzero(~calm.all(axis=1)):
            wide = self.bounds(history[start], steps, None if drive is None else drive[start])
            narrow = self._bounds(history[start, None], steps, margin=0.0)
            left = ~((values[start] >= wide[0]) & (values[start] <= wide[1]))
            if left.any():
                end = left.any(axis=1).argmax()
                inside = (values[start] >= narrow[0][0]) & (values[start] <= narrow[1][0])
                within = np.flatnonzero(inside[:end, left[end]].all(axis=1))
                sound[start] = within[-1] + 1 if len(within) else 0
        return sound

    def moved(self, history: Array) -> tuple[Indices, Array]:
        """For each history and variable, the longest span whose median departure lies beyond those
        of the training part, or 0; and the level of its departures: both [starts, dim].

        A span does not count if the latest samples have left its median, as after a shift in it,
        or if half of it is missing.
        """
        level = np.tile(self.fallback.mean, (len(history), 1))
        spans, gaps, history = (
            np.zeros(level.shape, np.int64),
            np.isnan(history),
            interpolated(history),
        )
        departures = self.drift.departures(at_least(history, self.drift.window + 1))
        latest = np.median(departures[:, -_SPANS[0] :], axis=1)
        for span, (low, high) in zip(_SPANS, self.levels, strict=False):
            if span <= departures.shape[1]:
                median = np.median(departures[:, -span:], axis=1)
                beyond = ((median < low) | (median > high)) & (self.extent[1] > self.extent[0])
                beyond &= 2 * np.abs(median - latest) <= np.ptp(self.levels[0], axis=0)
                beyond &= 2 * gaps[:, -span:].sum(axis=1) < span
                level[beyond], spans[beyond] = median[beyond], span
        return spans, level

    def state(self) -> Arrays:
        drift, fallback = self.drift, self.fallback
        return {
            "extent": self.extent,
            "levels": self.levels,
            "angles": self.angles,
            "input_extent": self.input_extent,
            "rails": self.rails,
            "drift.drifts": drift.drifts,
            "drift.logged": drift.logged,
            "drift.window": np.array(drift.window),
            "drift.slope": drift.slope,
            "drift.chance": drift.chance,
            "fallback.mean": fallback.mean,
            "fallback.weights": fallback.weights,
        }

    @classmethod
    def restored(cls, state: Arrays) -> Self:
        saved = part(state, "drift.")
        window = int(saved["window"])
        drift = Drift(saved["drifts"], saved["logged"], window, saved["slope"], saved["chance"])
        fallback = Fallback(state["fallback.mean"], state["fallback.weights"])
        return cls(
            state["extent"],
            state["levels"],
            drift,
            fallback,
            state["angles"],
            state["input_extent"],
            state.get("rails", no_rails(len(state["angles"]))),
        )

    def _bounds(self, history: Array, steps: int, margin: float) -> tuple[Array, Array]:
        """Both [starts, 1 or steps, dim]."""
        low, high = self.limits(history)
        room = high - low
        room = margin * np.where(room > 0, room, room.max(axis=2, keepdims=True))
        if not self.drift.slope.any():
            return low - room, high + room
        last, leads = self.drift.track(history)[:, -1:], np.arange(1, steps + 1)[:, None]
        trend = self.drift.lower(last + 2 * self.drift.slope * leads) - self.drift.lower(last)
        return low - room + np.minimum(trend, 0), high + room + np.maximum(trend, 0)

    def _stretch(self, inputs: Array) -> float:
        """How many times its training range the wildest of the `inputs` [time, count] spans."""
        seen = self.input_extent[:, : inputs.shape[1]]
        usual = np.ptp(seen, axis=0)
        spans = np.ptp(np.vstack([seen, inputs]), axis=0) / np.where(usual > 0, usual, np.inf)
        return float(spans.max(initial=1))

    def _ended(self, history: Array) -> Flags:
        """Which logged variables have stopped being positive: [starts, dim]."""
        return self.drift.logged & (history[:, -_SPANS[0] :] <= 0).all(axis=1)

    def _fall_back(self, history: Array, steps: int, known: Array | None = None) -> Array:
        """The fallback's forecast, at the level of the `known` history if that is a longer one."""
        drift, known = self.drift, history if known is None else known
        spans, level = self.moved(known)
        history = at_least(history, max(len(self.fallback.weights) + drift.window, _SPANS[-1]))
        values = drift.levels(
            history, self.fallback.forecast(drift.departures(history), steps, level)
        )
        values = np.where(self.angles, history[:, -1:], values)
        if not drift.window:
            return values
        # A variable that drifts has jumped or bent. It goes on from where it is, at its slope of
        # late, on which one jump has no bearing.
        recent = drift.track(history)[:, -_SPANS[-1] :]
        slopes = np.median(recent[:, _SLOPE_LAG:] - recent[:, :-_SLOPE_LAG], axis=1) / _SLOPE_LAG
        leads = np.arange(2, steps + 2)[:, None]  # from the middle of the last three samples
        line = np.median(recent[:, -3:], axis=1, keepdims=True) + slopes[:, None] * leads
        values = np.where((drift.drifts & (spans > 0))[:, None], drift.lower(line), values)
        return np.where(self._ended(history)[:, None], history[:, -1:], values)

    def _fails(self, model: Predictor, history: Array, steps: int, drive: Array | None) -> Flags:
        """Whether the model forecasts the last `steps` of each history no better by half than the
        fallback does."""
        if (steps := min(steps, history.shape[1] - model.context)) < 1:
            return np.full(len(history), INPUTS not in model.needs)  # which may have moved it
        past, truth = history[:, :-steps], history[:, -steps:]
        rivals = forecast_apart(model, past, steps, drive), self._fall_back(past, steps, history)
        room = np.ptp(self.extent, axis=0)
        with np.errstate(all="ignore"):
            own, other = (np.square((rival - truth) / room)[..., room > 0] for rival in rivals)
            return ~(own.sum(axis=(1, 2)) < other.sum(axis=(1, 2)) / 2)


def _usual_levels(values: Array) -> Array:
    """[spans, 2, dim]. The last samples are left out, in case the level has only just moved."""
    values, rng, found = values[: len(values) - len(values) // 16], np.random.default_rng(0), []
    scaler = Scaler.fit(values)
    least = np.maximum(_LEAST_MOVE * scaler.spread, _ROUNDING * np.abs(scaler.mean))
    for span in (span for span in _SPANS if 10 * span <= len(values)):
        stretches = windows(values, span)
        medians = np.median(stretches[rng.integers(len(stretches), size=_LEVELS_SEEN)], axis=1)
        room = np.maximum(_MOVED * np.ptp(medians, axis=0), least)
        found.append([medians.min(axis=0) - room, medians.max(axis=0) + room])
    return np.array(found).reshape(-1, 2, values.shape[1])
