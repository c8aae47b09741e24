"""The two ways in: `read_series` for a file, `as_series` for data in memory."""

import csv
import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chaosbench.errors import ChaosbenchError
from chaosbench.series import Series, column_indices
from chaosbench.systems.reading import containers
from chaosbench.systems.reading.assemble import Columns, assemble
from chaosbench.systems.reading.memory import array_table, frame_table
from chaosbench.systems.reading.options import DECIMALS, Options, require_size
from chaosbench.systems.reading.table import Table
from chaosbench.systems.reading.text import read_text


def read_series(
    path: str | os.PathLike[str],
    columns: Columns = None,
    *,
    dt: float | None = None,
    fill: str | None = None,
    time: str | int | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    missing: float | str | None = None,
    key: str | None = None,
) -> Series:
    """The evenly sampled series in a text, .xlsx, .npy, .npz or .mat file (docs/file-formats.md).

    `columns` and `time` are names, or numbers counted from 1; `time="none"` takes the rows as
    evenly spaced. `dt` is the step where no column gives it. `fill="linear"` interpolates gaps.
    `decimal` is "point" or "comma", and `dayfirst` settles dates such as 01/02/2024. `missing` is
    one more mark for a missing value, or "none" to read -999 and the like as values. `key` names
    a sheet or an array.
    """
    options = Options(dt, fill, time, decimal, dayfirst, missing, key)
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path raises on an unknown ~user)
    try:
        raw = _bytes(file)
        table = _table(raw, file.suffix.lower(), options)
        return assemble(table, columns, options, str(file), hashlib.sha256(raw).hexdigest())
    except ChaosbenchError as error:
        raise ChaosbenchError(f"{file}: {error}") from None


def as_series(
    data: Any,
    columns: Columns = None,
    *,
    dt: float | None = None,
    fill: str | None = None,
    time: str | int | None = None,
    dayfirst: bool | None = None,
    missing: float | str | None = None,
) -> Series:
    """A copy of an array [time] or [time, dim], a list, a pandas object or a Series, as a Series.

    The options are those of `read_series`. An array has a time column only if `time` names it.
    """
    options = Options(dt, fill, time, dayfirst=dayfirst, missing=missing)
    if isinstance(data, Series):
        return _copy(data, columns, options)
    if isinstance(data, pd.DataFrame | pd.Series):
        table = frame_table(data)
    else:
        table = array_table(data)
        if time is None and not any(table.header):
            options = replace(options, time="none")
    return assemble(table, columns, options, None, None)


def _copy(series: Series, columns: Columns, options: Options) -> Series:
    if options.dt is not None and not np.isclose(options.dt, series.dt, rtol=1e-3, atol=0):
        raise ChaosbenchError(
            f"dt={options.dt:g} contradicts the series' step of {series.dt:g}.\nLeave dt out."
        )
    chosen = list(range(series.dim)) if columns is None else column_indices(columns, series.names)
    names = tuple(series.names[at] for at in chosen)
    copy = replace(
        series,
        values=series.values[:, chosen].astype(float, order="C"),
        names=names,
        grid=None if series.grid is None else series.grid[chosen],
        filled=None if series.filled is None else series.filled[:, chosen],
        source=series.source and {**series.source, "columns": list(names)},
    )
    if np.isfinite(copy.values).all():
        return copy
    times = pd.Index(series.clock.times(0, len(series), series.dt), name=series.clock.name)
    mended = as_series(pd.DataFrame(copy.values, times, names), fill=options.fill)
    return replace(mended, grid=copy.grid, unit=series.unit)


def _bytes(file: Path) -> bytes:
    try:
        if not file.is_file():
            problem = "this is not a file" if file.exists() else "there is no such file"
            raise ChaosbenchError(f"{problem}.\nCheck the path.")
        require_size(file.stat().st_size)
        raw = file.read_bytes()
    except OSError as error:
        raise ChaosbenchError(f"{error.strerror}.\nCheck the path and its permissions.") from None
    if not raw or raw.isspace():
        raise ChaosbenchError("the file is empty.\nGive a file with a row for each time.")
    return raw


def _table(raw: bytes, suffix: str, options: Options) -> Table:
    decimal = DECIMALS.get(options.decimal or "")
    try:
        match suffix:
            case ".xlsx" | ".xlsm":
                return containers.read_xlsx(raw, options.key, decimal)
            case ".npy":
                return containers.read_npy(raw)
            case ".npz":
                return containers.read_npz(raw, options.key)
            case ".mat":
                return containers.read_mat(raw, options.key)
    except (ChaosbenchError, ImportError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise ChaosbenchError(
            f"this is not a sound {suffix} file, or it holds Python objects, which are never "
            "loaded.\nSave it again with plain numbers."
        ) from error
    try:
        return read_text(raw, decimal)
    except (UnicodeError, csv.Error):
        raise ChaosbenchError(
            "this is not a table in UTF-8 text.\nSave it as UTF-8 CSV, .xlsx, .npy, .npz or .mat."
        ) from None
