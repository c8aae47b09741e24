"""The plainest ways to close gaps, which are NaN in arrays [..., time, dim]."""

import numpy as np

from chaosbench.typedefs import Array, Flags, Indices


def interpolated(values: Array) -> Array:
    """Each gap is a straight line between its neighbours, or level with the only one that it has.
    A variable without any value stays NaN."""
    if not (gaps := np.isnan(values)).any():
        return values
    last = values.shape[-2] - 1
    before = _latest_measured(values)
    after = last - _latest_measured(values[..., ::-1, :])[..., ::-1, :]
    before, after = np.where(before < 0, after, before), np.where(after > last, before, after)
    low, high = (np.take_along_axis(values, at.clip(0, last), axis=-2) for at in (before, after))
    share = (np.arange(last + 1)[:, None] - before) / np.maximum(after - before, 1)
    return np.where(gaps, low + share * (high - low), values)


def held(values: Array) -> Array:
    """Each gap holds the last value before it. With none, it stays NaN."""
    return np.take_along_axis(values, np.maximum(_latest_measured(values), 0), axis=-2)


def at_the_end(gaps: Flags) -> Flags:
    """Those of the `gaps` [time, dim] that no value follows."""
    return np.logical_and.accumulate(gaps[::-1])[::-1]


def _latest_measured(values: Array) -> Indices:
    """The time of the last value so far, or -1."""
    times = np.arange(values.shape[-2])[:, None]
    return np.maximum.accumulate(np.where(np.isnan(values), -1, times), axis=-2)
