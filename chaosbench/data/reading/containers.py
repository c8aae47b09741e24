"""Files that are not text: .xlsx, .npy, .npz and .mat. Nothing in them is unpickled."""

import io
import math
import warnings
import zipfile

import numpy as np
import pandas as pd

from chaosbench.data.columns import column_indices
from chaosbench.data.reading.memory import array_table, frame_table
from chaosbench.data.reading.options import (
    MAX_BYTES,
    MAX_SHEET_BYTES,
    listing,
    option,
    require_size,
)
from chaosbench.data.reading.table import Table
from chaosbench.data.reading.text import read_text
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Arrays


def read_xlsx(raw: bytes, key: str | None, decimal: str | None) -> Table:
    """A sheet goes through the text reader, so that titles, units and footers are found alike."""
    _require_unpacked_size(raw, MAX_SHEET_BYTES)
    with warnings.catch_warnings(
        action="ignore"
    ):  # about styles and downcasting, which do not matter
        sheets = pd.read_excel(io.BytesIO(raw), None, header=None, dtype=object, engine="openpyxl")
        sheets = {
            name: cells.replace(r"[\r\n]+", " ", regex=True) for name, cells in sheets.items()
        }
    names = list(sheets)
    if key is not None:
        names = [_chosen(key, names)]
    tables = {}
    for name in names:
        text = sheets[name].to_csv(sep="\t", header=False, index=False)
        try:
            tables[name] = read_text(text.encode(), decimal)
        except ChaosbenchError:
            if name == names[-1] and not tables:
                raise
    # A sheet of notes may hold a date or a number, but not a run of rows.
    tables = {name: table for name, table in tables.items() if len(table.frame) > 3} or tables
    if len(tables) > 1:
        raise _several("sheets", list(tables))
    (table,) = tables.values()
    table.row_word = "row"
    return table


def read_npy(raw: bytes) -> Table:
    return _combine({"": np.load(io.BytesIO(raw), allow_pickle=False)})


def read_npz(raw: bytes, key: str | None) -> Table:
    _require_unpacked_size(raw, MAX_BYTES)
    with np.load(io.BytesIO(raw), allow_pickle=False) as archive:
        names = archive.files if key is None else [_chosen(key, archive.files)]
        return _combine({name: archive[name] for name in names})


def read_mat(raw: bytes, key: str | None) -> Table:
    from scipy.io import loadmat, whosmat

    if raw.startswith((b"MATLAB 7.3", b"\x89HDF")):
        raise ChaosbenchError("MATLAB's v7.3 format is not read.\nSave it with save(..., '-v7').")
    shapes = {
        name: shape
        for name, shape, kind in whosmat(io.BytesIO(raw))
        if kind in ("double", "single") or "int" in kind
    }
    names = list(shapes) if key is None else [_chosen(key, list(shapes))]
    require_size(sum(8 * math.prod(shapes[name]) for name in names))
    arrays = loadmat(io.BytesIO(raw), variable_names=names)
    return _combine({name: arrays[name] for name in names})


def _combine(arrays: Arrays) -> Table:
    """Arrays of one length side by side, such as t and y from an integrator."""
    scalars = [name for name, array in arrays.items() if array.size <= 1]
    arrays = {name: array.squeeze() for name, array in arrays.items() if array.size > 1}
    if not arrays:
        raise ChaosbenchError("there is no array of numbers.\nSave the series as a plain array.")
    lengths = {len(array) for array in arrays.values() if array.ndim == 1}
    matrices = sum(array.ndim > 1 for array in arrays.values())
    frames = []
    for name, array in arrays.items():
        turned = array.ndim == 2 and len(array) not in lengths and array.shape[1] in lengths
        table = array_table(array.T if turned else array)
        if len(arrays) == 1 and (array.ndim > 1 or array.dtype.names or not name):
            break
        names = [f"{name}{at + 1}" for at in table.frame.columns] if array.ndim > 1 else [name]
        frames.append(table.frame.set_axis(names, axis=1).reset_index(drop=True))
    if matrices > 1 or len(set(map(len, frames))) > 1:
        raise _several("arrays", list(arrays))
    if frames:
        table = frame_table(pd.concat(frames, axis=1))
    if scalars:
        table.notes.append(f"skipped single numbers: {listing(scalars)}")
    return table


def _require_unpacked_size(raw: bytes, limit: int) -> None:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        require_size(sum(member.file_size for member in archive.infolist()), limit)


def _chosen(key: str, names: list[str]) -> str:
    try:
        return names[column_indices(key, names)[0]]
    except ChaosbenchError:
        raise ChaosbenchError(
            f"there is no sheet or array {key}.\nChoose from: {listing(names, most=30)}."
        ) from None


def _several(things: str, names: list[str]) -> ChaosbenchError:
    return ChaosbenchError(
        f"several {things} may hold the series: {listing(names, most=30)}.\n"
        f"Choose one with {option('key', names[0])}."
    )
