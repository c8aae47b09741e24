"""The states behind a user's record, by the equations of a run."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from chaosbench.data.angles import wrapped
from chaosbench.data.clock import Clock
from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import INPUTS, Forecaster
from chaosbench.errors import ChaosbenchError
from chaosbench.models.mechanistic import Mechanistic
from chaosbench.runs.starts import Starts

if TYPE_CHECKING:
    import pandas as pd


def estimated(
    model: Forecaster, own: Series, record: Any, time: Any, residuals: bool
) -> pd.DataFrame:
    """For a run on the series `own`. `Run.estimate` explains the rest."""
    import pandas as pd  # slow to import

    if not isinstance(model, Mechanistic):
        raise ChaosbenchError(
            "this run's model has no fitted equations to estimate states with.\n"
            "Run model=calibrated, model=discovered or model=hybrid_discovered."
        )
    starts, law = Starts.of(own, record, None, time), model.tracked.law
    values, inputs = starts.values[0], starts.inputs[0]
    if len(starts.values) > 1 or np.isinf(values).any() or np.isnan(values).all():
        raise ChaosbenchError(
            "this is not one record of finite values.\nGive [time, columns], with NaN for a gap."
        )
    for at in np.flatnonzero(np.isnan(inputs).all(axis=0)) if INPUTS in law.needs else ():
        raise ChaosbenchError(f"the record has no value of {own.roles.inputs[at]}.\nAdd them.")
    times = starts.drive(0, set(law.needs) - {INPUTS})[0, :, 0]
    series = replace(own, values=values, inputs=inputs, clock=Clock(start=float(times[0])))
    states = model.tracked.estimate(series)
    fitted = law.columns(states, series.drive)
    table = dict(zip(own.names, own.as_written(fitted).T, strict=True))
    for name, state, hidden in zip(law.statement.rules, states.T, law.hidden, strict=True):
        table |= {f"{name} (state)" if name in table else name: state} if hidden else {}
    if residuals:
        misses = wrapped(values - fitted, own.angles)
        for name, seen, miss in zip(own.names, own.as_written(values).T, misses.T, strict=True):
            table |= {f"{name} measured": seen, f"{name} residual": miss}
    index = getattr(record, "index", None) if hasattr(record, "iloc") else None
    if index is None or len(index) != len(values):
        clock = record.clock if isinstance(record, Series) else series.clock
        if own.clock.frequency and starts.times is not None and not isinstance(record, Series):
            clock = own.clock.after(round((times[0] - own.clock.origin) / own.dt), own.dt)
        index = pd.Index(clock.times(0, len(values), own.dt), name=own.clock.name)
    return pd.DataFrame(table, index=index)
