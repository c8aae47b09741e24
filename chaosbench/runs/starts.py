"""From what a user hands to a run's forecast, to the histories and the drive of its model."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from chaosbench.data.angles import unwrapped
from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import INPUTS, TIME
from chaosbench.errors import ChaosbenchError
from chaosbench.runs.history import future_drive, future_inputs, last_times, matched
from chaosbench.typedefs import Array


@dataclass(frozen=True, eq=False)
class Starts:
    """Histories of the variables, `values` [starts, time, dim], and of the `inputs`
    [starts, time, count]. Where they are known: the `times` [starts] of their last samples, and the
    `future` of the inputs. `own` is the run's series."""

    own: Series
    values: Array
    inputs: Array
    times: Array | None
    future: Array | None

    @classmethod
    def of_series(cls, own: Series, history: Series, timed: bool, inputs: Any = None) -> Self:
        """From a `history` that has been `matched`."""
        if _is_labelled(inputs):
            inputs = future_inputs(_as_series(inputs), history, timed, own)
        past = np.zeros((len(history), 0)) if history.inputs is None else history.inputs
        times = history.drive[-1:, 0] if timed else None
        return cls(own, history.values[None], past[None], times, _future(inputs, own))

    @classmethod
    def of(cls, own: Series, history: Any, inputs: Any, time: Any) -> Self:
        """From an array or a labelled `history` that has the data's columns."""
        if _is_labelled(history):
            starts = cls.of_series(own, *matched(_as_series(history), own), inputs)
        else:
            starts = cls._of_array(own, np.asarray(history, dtype=float), inputs)
        if time is None:
            return starts
        times = last_times(time, len(starts.values), own.clock)
        if starts.times is not None and (np.abs(times - starts.times) > own.dt / 2).any():
            raise ChaosbenchError("time= contradicts the history's own last time.\nLeave it out.")
        return replace(starts, times=times)

    @classmethod
    def _of_array(cls, own: Series, values: Array, inputs: Any) -> Self:
        columns, shape = own.roles.columns, values.shape
        values = values[:, None] if values.ndim == 1 and len(columns) == 1 else values
        if values.ndim not in (2, 3) or values.shape[-1] != len(columns) or not values.size:
            named = f", with {', '.join(columns[:10])}" * bool(own.roles.inputs)
            raise ChaosbenchError(
                f"the history has the shape {shape}.\nThis run needs [time, {len(columns)}] or "
                f"[starts, time, {len(columns)}]{named}."
            )
        batch = values.reshape(-1, *values.shape[-2:])
        past = batch[..., [columns.index(name) for name in own.roles.inputs]]
        if own.roles.inputs:
            batch = batch[..., [columns.index(name) for name in own.names]]
        if _is_labelled(inputs):
            inputs = future_inputs(_as_series(inputs), own, False, own)
        return cls(own, unwrapped(batch, own.wrapping), past, None, _future(inputs, own))

    def drive(self, steps: int, needs: Collection[str]) -> Array:
        """[starts, time + steps, 1 + inputs], for a model that `needs` the time or the inputs."""
        own, (starts, length, _) = self.own, self.values.shape
        if TIME in needs and self.times is None:
            raise ChaosbenchError(
                "this model follows a season or a forcing, and the history has no time.\n"
                "Give it a time column or index like the data's, or in Python the time of its last "
                "sample as time=."
            )
        last = np.full(starts, (length - 1) * own.dt) if self.times is None else self.times
        times = (last[:, None] + own.dt * np.arange(1 - length, steps + 1))[..., None]
        if INPUTS not in needs or not own.roles.inputs:
            return times
        inputs = future_drive(own, self.inputs, self.future, steps)
        return np.concatenate([times, inputs], axis=2)


def _is_labelled(data: Any) -> bool:
    return isinstance(data, Series) or hasattr(data, "iloc")


def _as_series(data: Any) -> Series:
    from chaosbench.data.reading.reader import as_series  # pandas is slow to import

    series = as_series(data)
    if isinstance(data, Series):
        return series
    return with_empty_end(series)


def with_empty_end(series: Series) -> Series:
    """With the empty rows that the reader trimmed at its end, after which a forecast is to
    begin."""
    empty = (series.source or {}).get("missing_at_end", 0)
    values = np.pad(series.values, [(0, empty), (0, 0)], constant_values=np.nan)
    return replace(series, values=values)


def _future(inputs: Any, own: Series) -> Array | None:
    if inputs is None:
        return None
    if not own.roles.inputs:
        raise ChaosbenchError(
            "this run has no inputs.\nLeave them out, or run it again with system.inputs."
        )
    try:
        return np.asarray(inputs, dtype=float)
    except (TypeError, ValueError):
        raise ChaosbenchError(
            "the inputs are not numbers.\nGive an array [steps, inputs]."
        ) from None
