"""Checks a history with names and times against the series that a run was trained on."""

from dataclasses import replace

import numpy as np

from chaosbench.clock import Clock
from chaosbench.errors import ChaosbenchError
from chaosbench.series import Series


def matched(history: Series, own: Series, by_position: bool = False) -> Series:
    """`history` with the run's variables in the run's order, if it has them and the run's step.

    Names decide where they can. Otherwise the order does, if there are no names or `by_position`.
    """
    folded = [name.casefold() for name in history.names]
    if set(own.names) <= set(history.names):
        order = [history.names.index(name) for name in own.names]
    elif all(name.casefold() in folded for name in own.names):
        order = [folded.index(name.casefold()) for name in own.names]
    elif history.dim == own.dim and (by_position or _unnamed(history) or _unnamed(own)):
        order = list(range(own.dim))
    else:
        raise ChaosbenchError(
            f"the history has the variables {', '.join(history.names[:10])}, and the run needs "
            f"{', '.join(own.names[:10])}.\nName the columns alike, or choose them with --column."
        )
    history = replace(history, values=history.values[:, order], names=own.names, grid=own.grid)
    counted = history.clock.name in (Clock.name, "index") and history.unit == Series.unit
    if counted and history.dt == 1:  # it has no times of its own
        return replace(history, dt=own.dt, unit=own.unit, clock=Clock())
    other_unit = history.unit != own.unit and Series.unit not in (history.unit, own.unit)
    if other_unit or not np.isclose(history.dt, own.dt, rtol=1e-3, atol=0):
        raise ChaosbenchError(
            f"the history has a step of {history.dt:g} ({history.unit}), and the run one of "
            f"{own.dt:g} ({own.unit}).\nGive a history sampled like the training data."
        )
    return history


def _unnamed(series: Series) -> bool:
    return all(name.removeprefix("column ").isdecimal() for name in series.names)
