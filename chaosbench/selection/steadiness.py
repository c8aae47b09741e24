"""Whether a fitted model blows up when it runs free, or hangs on a history's last digits."""

from dataclasses import dataclass, replace

import numpy as np

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.data.usable import well_preceded
from chaosbench.dynamics.forecaster import TIME, Predictor, context_of, forecast_apart, without_gaps
from chaosbench.estimation.drift import wanders
from chaosbench.runtime.progress import reporting
from chaosbench.typedefs import Array, Indices

_RUNS = ((1000, 20), (200, 500))  # how many for one variable, and of how many steps
_FEWEST_RUNS = 8
_HOPELESS = 0.1  # of the short runs. If more diverge, all the long ones are taken to
_ROUNDING, _LARGEST_NUDGE = 1e-3, 0.3  # of the spread
_MAGNIFIED = 100  # times the nudge, in one step
_STRAY = 0.15  # of the range
_SWELLING = 1.1  # the growth of the range from each quarter of a record to the next
_TOLERATED = 0.05  # of the runs, that may stray or hang on digits


@dataclass(frozen=True, eq=False)
class Faults:
    """The share of a model's free runs that `diverge` and that are `fragile`, and of their
    variables that `stray`. Runs diverged from the `histories` before the rows `starts`."""

    diverge: float
    stray: float
    fragile: float
    histories: Array
    starts: Indices

    @property
    def steady(self) -> bool:
        return not self.diverge and max(self.stray, self.fragile) <= _TOLERATED

    @property
    def total(self) -> float:
        return self.diverge + self.stray + self.fragile


def free_run_faults(
    model: Predictor, train: Series, effort: float = 1.0, rounded: bool = True
) -> Faults:
    """From long runs, and many more short ones, that start all over the training part.
    `effort` scales their number.

    Each history is nudged by white noise: half of them by 0.1% of the spread, as rounding does, and
    half by the model's own error in one step, as a fresh noisy record does; but by no more than
    moves the first step twice that far. A run is fragile if its first step magnifies the rounding a
    hundredfold. It strays if it goes 15% of the range beyond the range, and diverges at 100%. A
    record whose halves differ in range allows that much more, and a variable that wanders or swells
    has no range to keep. Unless they are `rounded`, all histories get the second kind of nudge.
    """
    share = effort / np.sqrt(train.dim)
    least = _ROUNDING if rounded else 0.0
    tests = (_faults(model, train, max(_FEWEST_RUNS, int(share * n)), k, least) for n, k in _RUNS)
    if (short := next(tests)).diverge > _HOPELESS:
        return replace(short, diverge=1.0)
    long = next(tests)
    return Faults(
        max(long.diverge, short.diverge),
        max(long.stray, short.stray),
        max(long.fragile, short.fragile),
        np.vstack([short.histories, long.histories]),
        np.concatenate([short.starts, long.starts]),
    )


def _faults(model: Predictor, train: Series, count: int, steps: int, least: float) -> Faults:
    context, closed = context_of(model, len(train) - 1), train.interpolated()
    rows = np.flatnonzero(well_preceded(train, model.least_history, context))
    if TIME in model.needs and (within := rows + steps < len(train)).any():
        rows = rows[within]  # a forcing may be a table, which ends with the record
    starts = rows[(np.linspace(context, context + len(rows) - 1, count) - context).astype(int)]
    values, drive = closed.values, train.drive_around(starts, context, steps)
    past = train.histories(starts, context)
    past = np.where(
        np.isnan(past).all(axis=1, keepdims=True), closed.histories(starts, context), past
    )
    past = without_gaps(model, past, drive)
    low, high, spread = values.min(axis=0), values.max(axis=0), Scaler.fit(values).spread
    varies = spread > 0

    def size(errors: Array) -> Array:
        return np.sqrt(np.square(errors / spread)[:, varies].mean(axis=1))

    with reporting(None), np.errstate(all="ignore"):
        first = forecast_apart(model, past, 1, drive)[:, 0]
        noise = spread * np.random.default_rng(0).normal(size=past.shape)
        moved = forecast_apart(model, past + _ROUNDING * noise, 1, drive)[:, 0] - first
        error, gain = np.median(size(first - values[starts])), np.median(size(moved)) / _ROUNDING
        fresh = np.clip(np.nan_to_num(error / max(1, gain / 2)), least, _LARGEST_NUDGE)
        nudges = np.resize([least or fresh, fresh], count)
        past = np.clip(past + nudges[:, None, None] * noise, low, high)
        runs = forecast_apart(model, past, steps, drive)
        fragile = ~(size(moved) <= _MAGNIFIED * _ROUNDING) & bool(least)
        beyond = np.maximum(runs.max(axis=1) - high, low - runs.min(axis=1)) / (high - low)
        halves = [np.ptp(half, axis=0) for half in np.array_split(values, 2)]
        quarters = np.array([np.ptp(quarter, axis=0) for quarter in np.array_split(values, 4)])
        unbounded = train.angles | wanders(closed.longest_trial().values)
        unbounded |= (quarters[1:] > _SWELLING * quarters[:-1]).all(axis=0)
        leeway = np.where(unbounded, np.inf, (high - low) / np.minimum(*halves) - 1)
    diverge = ~(beyond < np.maximum(1, leeway))[:, varies].all(axis=1)
    stray = ~(beyond < _STRAY + leeway)[:, varies]
    return Faults(
        float(diverge.mean()),
        float(stray.mean()),
        float(fragile.mean()),
        past[diverge],
        starts[diverge],
    )
