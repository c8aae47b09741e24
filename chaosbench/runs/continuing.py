"""Forecasts from a user's histories, which may be short, have gaps, or end in empty rows."""

import numpy as np

from chaosbench.data.gaps import held
from chaosbench.data.windows import at_least
from chaosbench.dynamics.forecaster import Predictor
from chaosbench.errors import ChaosbenchError
from chaosbench.models.guard import Forecasts, Guard
from chaosbench.runs.metrics import Data
from chaosbench.runs.starts import Starts
from chaosbench.runtime.machine import require_memory
from chaosbench.typedefs import Array


def continued(starts: Starts, steps: int, model: Predictor, guard: Guard, data: Data) -> Forecasts:
    """The guarded forecasts of a run that was made on that `data`."""
    count, length, dim = starts.values.shape
    require_memory(32 * count * steps * (dim + 1), "this forecast", "Ask for fewer steps.")
    drive = starts.drive(steps, model.needs)
    # A history that ends in empty rows is continued from before them.
    empty = np.isnan(starts.values[:, ::-1]).all(axis=2).cumprod(axis=1).sum(axis=1)
    found = Forecasts(np.empty((count, steps, dim)), np.empty(count, int), np.empty(count, bool))
    for skipped in np.unique(empty).tolist():
        own = empty == skipped
        part = _from_values(
            starts.values[own, : length - skipped], drive[own], skipped + steps, model, guard, data
        )
        found.values[own], found.replaced[own] = part.values[:, skipped:], part.replaced
        found.sound[own] = np.maximum(part.sound - skipped, 0)
    return found


def _from_values(
    histories: Array, drive: Array, steps: int, model: Predictor, guard: Guard, data: Data
) -> Forecasts:
    """Where histories may be short, as with inputs or trials, a model's warm-up is cut
    short."""
    length = histories.shape[1]
    may_be_short = model.reads_short_histories or data.roles.inputs or data.trials > 1
    needed = model.least_history if may_be_short else model.context
    if length < needed:
        raise ChaosbenchError(
            f"the history has {length} samples up to its last value.\n"
            f"This model needs at least {needed}."
        )
    if np.isinf(histories[:, -needed:]).any():
        raise ChaosbenchError(
            f"the last {needed} samples of the history are not all finite.\nMark a gap with NaN."
        )
    first = max(0, length - guard.context(model))
    recent = np.where(np.isinf(histories[:, first:]), np.nan, histories[:, first:])
    if (lacking := np.isnan(recent).all(axis=1)).any():
        recent[:, 0] = np.where(lacking, held(histories)[:, -1], recent[:, 0])
        for at in np.flatnonzero(np.isnan(recent).all(axis=1).any(axis=0)):
            raise ChaosbenchError(f"the history has no value of {data.names[at]}.\nAdd some.")
    drive = at_least(drive[:, first:], model.context + steps)
    return guard.forecast(model, at_least(recent, model.context), steps, drive)
