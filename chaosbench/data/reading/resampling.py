"""Puts unevenly timed samples on an even grid."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chaosbench.data.angles import branch, unwrapped, wrapped
from chaosbench.data.reading.options import option
from chaosbench.data.reading.timeline import Timeline
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array, Flags

_NEAR = 0.5, 2.0  # steps: how far apart two samples must and may be to give a slope


def resampled(
    timeline: Timeline, values: Array, step: float | str, angles: Flags
) -> tuple[Timeline, Array, float]:
    """The times of a grid of that `step`, from the first sample on, that are the nearest to some
    sample; the `values` [rows, dim] there; and the step in the unit of the times, or in µs.

    The samples of one step are averaged. Their mean time is off the grid, so the value is moved
    along the line from the step before. No later step has a say, or a history would know its
    future.
    """
    stamps, size = timeline.stamps, _size(step, dated=timeline.stamps.dtype.kind == "M")
    ticks = (stamps - stamps[0]).astype(float) / size
    if (np.diff(ticks) < 0).any():
        raise ChaosbenchError(
            f"{timeline.name} goes backward.\nSort the rows, or name the column of trials with "
            "system.trial."
        )
    places, bins = np.unique(np.rint(ticks), return_inverse=True)
    found = np.full((len(places), values.shape[1]), np.nan)
    for column, moved in zip(unwrapped(values, angles).T, found.T, strict=True):
        measured = ~np.isnan(column)
        counts = np.bincount(bins[measured], minlength=len(places))
        kept = counts > 0
        time, mean = (
            np.bincount(bins[measured], each[measured], len(places))[kept] / counts[kept]
            for each in (ticks, column)
        )
        apart = np.diff(time, prepend=-np.inf)
        apart[(apart < _NEAR[0]) | (apart > _NEAR[1])] = np.inf
        moved[kept] = mean + np.diff(mean, prepend=mean[:1]) / apart * (places[kept] - time)
    low = branch(values, angles)
    elapsed = places * size
    grid = stamps[0] + (np.rint(elapsed).astype("m8[us]") if stamps.dtype.kind == "M" else elapsed)
    return replace(timeline, stamps=grid), wrapped(found, ~np.isnan(low), np.nan_to_num(low)), size


def _size(step: float | str, dated: bool) -> float:
    try:
        if dated and isinstance(step, str) and not step.replace(".", "").isdecimal():
            size = pd.Timedelta(step) / pd.Timedelta(1, "us")
        else:
            size = np.nan if dated else float(step)
    except ValueError:
        size = np.nan
    if not (1 if dated else 0) < size < np.inf:
        example, other = ("15min", "or 1h or 1D") if dated else ("0.01", "in the unit of the times")
        raise ChaosbenchError(
            f"resample={step} is not a step for these times.\n"
            f"Write it as in {option('resample', example)}, {other}."
        )
    return size
