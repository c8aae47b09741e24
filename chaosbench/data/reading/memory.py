"""Arrays and pandas objects as tables."""

import os
from typing import Any

import numpy as np
import pandas as pd

from chaosbench.data.reading.table import Table
from chaosbench.errors import ChaosbenchError


def array_table(data: Any) -> Table:
    """A table from anything that NumPy takes for [time] or [time, dim]."""
    remedy = "Give an array of shape [time] or [time, variables]."
    if isinstance(data, str | os.PathLike):
        raise ChaosbenchError(f"{data} is a name, not data.\nPass chaosbench.read_series(name).")
    try:
        array = np.asanyarray(data)
    except (TypeError, ValueError):
        raise ChaosbenchError(f"the rows are not all of one length.\n{remedy}") from None
    if array.dtype.names and array.ndim == 1:
        return frame_table(pd.DataFrame(array))
    if array.ndim not in (1, 2) or array.dtype.kind in "cV":
        raise ChaosbenchError(f"the data are {array.dtype} of shape {array.shape}.\n{remedy}")
    if array.ndim == 2 and array.shape[1] > max(100, 10 * len(array)):
        raise ChaosbenchError(f"the shape {array.shape} seems to have time second.\n{remedy}")
    if array.dtype.kind in "iuf":
        array = array.astype(float)
    return frame_table(pd.DataFrame(array))


def frame_table(data: pd.DataFrame | pd.Series) -> Table:
    """A table whose last column is the index, if that says more than the row number."""
    frame, index = pd.DataFrame(data), data.index
    if index.nlevels > 1:
        return frame_table(frame.reset_index(allow_duplicates=True))
    unnamed = list(frame.columns) == list(range(frame.shape[1]))
    header = ["" if unnamed else str(name).strip() for name in frame.columns]
    frame = frame.set_axis(range(len(header)), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    table = Table(frame, header)
    if index.name is not None or not index.equals(pd.RangeIndex(len(index))):
        plain = index.dtype.kind in "iu" and index.name is None
        table.index = len(header)
        table.header.append("index" if plain else str(index.name or "time"))
        frame[table.index] = index.array
    for at in frame.columns:
        if isinstance(frame[at].dtype, pd.PeriodDtype):
            frame[at] = frame[at].dt.to_timestamp()
    return table
