"""Checks a history, its times and the future of its inputs against a run's own series."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from chaosbench.data.clock import Clock
from chaosbench.data.gaps import interpolated
from chaosbench.data.roles import cast
from chaosbench.data.series import Series
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

_LAST_INPUTS = 3  # rows, of which a history must have one


def matched(history: Series, own: Series, by_position: bool = False) -> tuple[Series, bool]:
    """`history` with the run's columns in their roles, if it has them and the run's step; and
    whether it has times of its own, on the run's kind of clock."""
    if history.trials:
        raise ChaosbenchError("the history has several trials.\nGive the one to continue.")
    history = _columns("the history", history, own.roles.columns, by_position)
    history, timed = _on_the_step("the history", history, own)
    return replace(cast(history, own.roles), grid=own.grid), timed


def future_inputs(inputs: Series, history: Series, timed: bool, own: Series) -> Array:
    """The values of `inputs`, which must follow the `history` if both have times."""
    given, roles = {name.casefold() for name in inputs.names}, own.roles
    names = [n for n in roles.inputs if n not in roles.parameters or n.casefold() in given]
    if not names or (inputs.dim == len(roles.inputs) and _unnamed(inputs)):
        names = list(roles.inputs)
    inputs = _columns("the future", inputs, names, by_position=False)
    skipped = (inputs.source or {}).get("missing_at_start", 0)
    inputs, has_times = _on_the_step("the future", inputs, own)
    expected = history.clock.after(len(history) + skipped, own.dt)
    if timed and has_times and abs(inputs.clock.origin - expected.origin) > own.dt / 2:
        raise ChaosbenchError(
            f"the inputs begin at {inputs.clock.labels(0, 1, own.dt)[0]}, and the forecast at "
            f"{history.clock.labels(len(history), 1, own.dt)[0]}.\n"
            "Give them from the step after the history's last."
        )
    future = np.full((skipped + len(inputs), len(roles.inputs)), np.nan)
    future[skipped:, [roles.inputs.index(name) for name in names]] = inputs.values
    return future


def future_drive(own: Series, past: Array, future: Array | None, steps: int) -> Array:
    """The inputs [starts, time + steps, count] of the `past` and the `future`, which may be shared
    by the starts. A parameter that it lacks stays as it last was."""
    names, (starts, _, count) = own.roles.inputs, past.shape
    for at in np.flatnonzero(np.isnan(past).all(axis=1).any(axis=0)):
        raise ChaosbenchError(f"the history has no value of the input {names[at]}.\nAdd them.")
    held = np.isin(names, own.roles.parameters)
    varying = list(compress(names, ~held))
    unknown = np.isnan(past[:, -_LAST_INPUTS:]).all(axis=1).any(axis=0) & ~held
    for name in compress(names, unknown):
        raise ChaosbenchError(
            f"the input {name} is missing in the history's last {_LAST_INPUTS} rows.\n"
            "Fill it in, or end the history before them."
        )
    past = interpolated(past)
    if future is None:
        if varying:
            raise ChaosbenchError(
                f"this model needs the future of {', '.join(varying)}, a row for each step.\n"
                "Give it with --inputs FILE, or in Python with inputs=."
            )
        future = past[:, -1:].repeat(steps, axis=1)
    given = future.shape
    future = np.full((steps, 1), future) if not future.ndim else future
    future = future[:, None] if future.ndim == 1 else future
    if future.shape[-1] == len(varying):
        future, some = np.full((*future.shape[:-1], count), np.nan), future
        future[..., ~held] = some
    if future.ndim > 3 or future.shape[-1] != count or future.shape[:-2] not in ((), (starts,)):
        raise ChaosbenchError(
            f"the inputs have the shape {given}.\nThis run needs [steps, {count}] or "
            f"[{starts}, steps, {count}], for {', '.join(names)}."
        )
    if future.shape[-2] < steps:
        raise ChaosbenchError(
            f"the inputs have {future.shape[-2]} rows, and the forecast has {steps} steps.\n"
            "Give a row for each step, or ask for fewer."
        )
    future = np.broadcast_to(future[..., :steps, :], (starts, steps, count))
    future = np.where(np.isnan(future) & held, past[:, -1:], future)
    for _, step, at in np.argwhere(~np.isfinite(future))[:1]:
        raise ChaosbenchError(
            f"the input {names[at]} has a gap at step {step + 1} of the forecast.\n"
            "Its future must be known: fill it in, or ask for fewer steps."
        )
    return np.concatenate([past, future], axis=1)


def last_times(time: Any, starts: int, clock: Clock) -> Array:
    """As numbers [starts], from a user's number or date, or one for each start."""
    wanted = "a date" if clock.frequency else "a number"
    try:
        if clock.frequency:
            import pandas as pd  # slow to import

            if np.asarray(time).dtype.kind in "iuf":
                raise ValueError("it is a number")
            stamps = pd.to_datetime(np.ravel(time))
            if stamps.tz and clock.utc_offset is not None:
                stamps, clock = stamps.tz_convert(None), replace(clock, utc_offset=0)
            dates = stamps.tz_localize(None).to_numpy("M8[us]")
            time = [np.nan if np.isnat(d) else replace(clock, start=str(d)).origin for d in dates]
        elif np.asarray(time).dtype.kind not in "iuf":
            raise ValueError("it is no number")
        if np.isfinite(times := np.broadcast_to(np.asarray(time, float), starts)).all():
            return times
    except (TypeError, ValueError):
        pass
    raise ChaosbenchError(
        f"cannot read time= as {wanted}.\n"
        f"Give {wanted} for the history's last sample, or one for each start."
    )


def _columns(what: str, series: Series, names: Sequence[str], by_position: bool) -> Series:
    """Names decide where they can. Otherwise the order does, if there are none or `by_position`."""
    folded = [name.casefold() for name in series.names]
    if set(names) <= set(series.names):
        order = [series.names.index(name) for name in names]
    elif all(name.casefold() in folded for name in names):
        order = [folded.index(name.casefold()) for name in names]
    elif series.dim == len(names) and (by_position or _unnamed(series) or _numbered(names)):
        order = list(range(len(names)))
    else:
        raise ChaosbenchError(
            f"{what} has the variables {', '.join(series.names[:10])}, and the run needs "
            f"{', '.join(names[:10])}.\n"
            "Name the columns alike, or choose them with --column. One that has no value is not "
            "read."
        )
    return replace(series.select(order), names=tuple(names))


def _on_the_step(what: str, series: Series, own: Series) -> tuple[Series, bool]:
    plain = series.clock.name in (Clock.name, "index") and series.unit == Series.unit
    timed = series.source["timed"] if series.source else series.clock != Clock() or series.dt != 1
    if series.clock.name == "index":  # which only counts rows, unless the run's did too
        timed = own.clock.name == "index"
    if plain and series.dt == 1 and not (timed and own.dt == 1 and not own.clock.frequency):
        return replace(series, dt=own.dt, unit=own.unit, clock=Clock()), False
    other_unit = series.unit != own.unit and Series.unit not in (series.unit, own.unit)
    if other_unit or not np.isclose(series.dt, own.dt, rtol=1e-3, atol=0):
        raise ChaosbenchError(
            f"{what} has a step of {series.dt:g} ({series.unit}), and the run one of "
            f"{own.dt:g} ({own.unit}).\nGive one that is sampled like the training data."
        )
    if None in (
        series.clock.utc_offset,
        own.clock.utc_offset,
    ):  # both then read the same wall clock
        series = replace(series, clock=replace(series.clock, utc_offset=own.clock.utc_offset))
    return series, timed and series.clock.frequency == own.clock.frequency


def _unnamed(series: Series) -> bool:
    return _numbered(series.names) or not (series.source or {}).get("named", True)


def _numbered(names: Sequence[str]) -> bool:
    return all(name.removeprefix("column ").isdecimal() for name in names)
