"""Gives the columns of a record the roles that the user has named."""

from dataclasses import replace
from itertools import compress

import numpy as np

from chaosbench.data.angles import branch, unwrapped
from chaosbench.data.columns import Columns, column_indices
from chaosbench.data.series import Roles, Series
from chaosbench.errors import ChaosbenchError

_DEGREES = 180


def roles_of(
    series: Series,
    inputs: Columns | None = None,
    targets: Columns | None = None,
    angles: Columns | None = None,
    period: float | None = None,
) -> Roles:
    """A number counts the columns as they stand in the source."""
    known = list(series.names)
    if places := (series.source or {}).get("places"):
        known = ["(not read)"] * max(places)
        for place, name in zip(places, series.names, strict=True):
            known[place - 1] = name

    def named(key: str, wanted: Columns | None) -> tuple[str, ...]:
        try:
            found = tuple(known[at] for at in column_indices(wanted, known)) if wanted else ()
            column_indices(found or series.names[:1], series.names)
        except ChaosbenchError as error:
            raise ChaosbenchError(f"in system.{key}, {error}") from None
        return found

    roles = Roles(
        series.names,
        named("inputs", inputs),
        named("targets", targets),
        named("angles", angles),
        period,
    )
    for key, names in (("targets", roles.targets), ("angles", roles.angles)):
        for name in sorted(set(names) & set(roles.inputs)):
            raise ChaosbenchError(
                f"{name} is in both system.inputs and system.{key}, but an input is never "
                "forecast.\nLeave it out of one of them."
            )
    if len(roles.inputs) == series.dim:
        raise ChaosbenchError("every column is an input.\nLeave one out of system.inputs.")
    if period is not None and period <= 2 * series.dt * (1 - 1e-9):
        raise ChaosbenchError(
            f"system.period={period:g} is under two steps of {series.dt:g} ({series.unit}).\n"
            "Give it in the data's time units."
        )
    for name in roles.angles:
        if (
            np.abs(np.diff(series.values[:, series.names.index(name)]))[series.ages()[1:] > 0]
            > _DEGREES
        ).any():
            raise ChaosbenchError(
                f"the angle {name} jumps by over {_DEGREES} in a step, as one in degrees does.\n"
                "Give it in radians."
            )
    constant = cast(series, roles).parameters if roles.inputs else ()
    roles = replace(roles, parameters=tuple(compress(roles.inputs, constant)))
    lows = zip(
        series.names, branch(series.values, np.isin(series.names, roles.angles)), strict=True
    )
    return replace(roles, turns={name: float(low) for name, low in lows if not np.isnan(low)})


def cast(series: Series, roles: Roles) -> Series:
    """`series`, which has the columns of the `roles`, with its inputs apart and its angles
    unwrapped. A variable that was filled in has its gaps again: only inputs stay filled."""
    series = replace(series, roles=roles, inputs=None, filled_inputs=None)
    if roles.inputs:
        inputs = series.select([series.names.index(name) for name in roles.inputs])
        series = series.select([at for at, n in enumerate(series.names) if n not in roles.inputs])
        series = replace(series, inputs=inputs.values, filled_inputs=inputs.filled)
    if series.filled is not None:
        series = replace(series, values=np.where(series.filled, np.nan, series.values), filled=None)
    if roles.turns:
        trials = [unwrapped(series.values[span], series.wrapping) for span in series.spans]
        series = replace(series, values=np.concatenate(trials))
    return series
