"""Which rows of a record with gaps and trials a model may learn from."""

from dataclasses import replace

import numpy as np

from chaosbench.data.gaps import at_the_end
from chaosbench.data.series import Series
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Flags

_PLENTY, _ENOUGH = 1 / 3, 0.1  # of the rows
_LONG_GAP = 32  # rows
_FEWEST = 100  # rows, below which a share that is enough is still too few


def well_preceded(series: Series, memory: int, context: int) -> Flags:
    """The rows that have a `context` of samples before them in their trial, and no gap in it.

    Where that leaves under a third of them, a shorter stretch must be free of gaps: the `memory`
    that a model reads directly, if that leaves a tenth, or else what leaves a third.
    """
    ages = series.ages()
    if not (inside := ages >= context).any():  # its trials are short, and get what warm-up they can
        inside = ages >= min(memory, ages.max())
    clear = replace(series, values=np.where(_stopped(series), 0, series.values)).ages(complete=True)
    needed = min(context, int(np.quantile(clear[inside], 1 - _PLENTY)))
    if (clear[inside] >= memory).sum() >= max(_ENOUGH * inside.sum(), _FEWEST):
        needed = max(needed, memory)
    return inside & (clear >= needed)


def labelled(series: Series, rows: Flags) -> Flags:
    """Which values of these `rows` are labels: [time, dim]. Rows that lack some variable are left
    out where they are the fewer, so that all variables share one problem."""
    measured = ~np.isnan(series.values) & rows[:, None]
    if series.inputs is not None:
        known = ~np.isnan(series.inputs[:, ~series.parameters]).any(axis=1, keepdims=True)
        measured = measured & known if (measured & known).any() else measured
    complete = (measured | _stopped(series)).all(axis=1, keepdims=True)
    return (
        measured & complete
        if 2 * (complete & measured).any(axis=1).sum() >= measured.any(axis=1).sum()
        else measured
    )


def _stopped(series: Series) -> Flags:
    """The gap of each variable that has long ceased to be measured: [time, dim]. Forecasts will
    have to do without it, so those rows are learned from."""
    trailing = at_the_end(np.isnan(series.values))
    return trailing & (trailing[~trailing.all(axis=1)].sum(axis=0) >= _LONG_GAP)


def unbroken(series: Series) -> Series:
    """For analyses that need every sample: the series without incomplete rows at its ends."""
    if series.trials:
        raise ChaosbenchError("the analysis is of one record.\nGive one trial: series.split()[0].")
    rows = np.flatnonzero(~np.isnan(series.values).any(axis=1))
    if len(rows) == len(series):
        return series
    if len(rows) and not len(breaks := np.flatnonzero(np.diff(rows) > 1)):
        return series.take([slice(int(rows[0]), int(rows[-1]) + 1)])
    first = series.clock.labels(int(rows[breaks[0]]) + 1 if len(rows) else 0, 1, series.dt)[0]
    raise ChaosbenchError(
        f"values are missing at {len(series) - len(rows):,} of {len(series):,} steps, first at "
        f"{first}, and the analysis needs them all.\n"
        "Interpolate them with --fill linear (fill='linear'), or keep a stretch without gaps."
    )
