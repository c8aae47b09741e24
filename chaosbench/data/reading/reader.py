"""The two ways in: `read_series` for a file, `as_series` for data in memory."""

import csv
import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chaosbench.data.columns import Columns, column_indices, with_inputs
from chaosbench.data.reading import containers
from chaosbench.data.reading.assemble import assemble
from chaosbench.data.reading.memory import array_table, frame_table
from chaosbench.data.reading.options import DECIMALS, Options, require_size
from chaosbench.data.reading.table import Table
from chaosbench.data.reading.text import read_text
from chaosbench.data.reading.trials import as_one
from chaosbench.data.series import Series
from chaosbench.errors import ChaosbenchError

File = str | os.PathLike[str]


def read_series(
    path: File | Sequence[File],
    columns: Columns | None = None,
    *,
    dt: float | None = None,
    fill: str | None = None,
    time: str | int | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    missing: float | str | None = None,
    key: str | None = None,
    trial: str | int | None = None,
    resample: float | str | None = None,
    inputs: Columns | None = None,
    angles: Columns | None = None,
) -> Series:
    """The evenly sampled series in a text, .xlsx, .npy, .npz or .mat file (docs/file-formats.md).

    `columns` and `time` are names, or numbers counted from 1; `time="none"` takes the rows as
    evenly spaced. `dt` is the step where no column gives it. Gaps are NaN, unless `fill="linear"`.
    `decimal` is "point" or "comma", and `dayfirst` settles dates such as 01/02/2024. `missing` is
    one more mark for a missing value, or "none" to read -999 and the like as values. `key` names
    a sheet or an array.

    Several paths are trials, and so are the rows of each id in the column `trial`. `resample` is
    the step of an even grid for uneven times, on which `angles` are averaged round the circle. The
    `inputs` are read even if they are not among the `columns`.
    """
    options = Options(
        dt, fill, time, decimal, dayfirst, missing, key, trial, resample, inputs, angles
    )
    if isinstance(path, str | os.PathLike):
        return _read(path, columns, options)
    return as_one([_read(one, columns, options) for one in path], [Path(one).name for one in path])


def _read(path: File, columns: Columns | None, options: Options) -> Series:
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path raises on an unknown ~user)
    try:
        raw = _bytes(file)
        table = _table(raw, file.suffix.lower(), options)
        return assemble(table, columns, options, str(file), hashlib.sha256(raw).hexdigest())
    except ChaosbenchError as error:
        raise type(error)(f"{file}: {error}") from None


def as_series(
    data: Any,
    columns: Columns | None = None,
    *,
    dt: float | None = None,
    fill: str | None = None,
    time: str | int | None = None,
    dayfirst: bool | None = None,
    missing: float | str | None = None,
    trial: str | int | None = None,
    resample: float | str | None = None,
    inputs: Columns | None = None,
    angles: Columns | None = None,
) -> Series:
    """A copy of an array [time] or [time, dim], a list, a pandas object or a Series, as a Series.

    The options are those of `read_series`. An array has a time column only if `time` names it.
    """
    options = Options(
        dt, fill, time, None, dayfirst, missing, None, trial, resample, inputs, angles
    )
    if isinstance(data, Series):
        return _copy(data, columns, options)
    if isinstance(data, pd.DataFrame | pd.Series):
        table = frame_table(data)
    else:
        table = array_table(data)
        if time is None and not any(table.header):
            options = replace(options, time="none")
    return assemble(table, columns, options, None, None)


def _copy(series: Series, columns: Columns | None, options: Options) -> Series:
    if options.dt is not None and not np.isclose(options.dt, series.dt, rtol=1e-3, atol=0):
        raise ChaosbenchError(
            f"dt={options.dt:g} contradicts the series' step of {series.dt:g}.\nLeave dt out."
        )
    if options.trial is not None or options.resample is not None:
        raise ChaosbenchError(
            "a Series has its trials and its step already.\n"
            "Give trial and resample where it is first read."
        )
    chosen = list(range(series.dim)) if columns is None else column_indices(columns, series.names)
    copy = series.select(with_inputs(chosen, options.inputs, series.names))
    copy.values[np.isinf(copy.values)] = np.nan
    if source := series.source:
        places = [source["places"][series.names.index(name)] for name in copy.names]
        copy = replace(copy, source=source | {"columns": list(copy.names), "places": places})
    return copy.interpolated() if options.fill else copy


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
