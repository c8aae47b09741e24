"""Numbers as people write them, and the marks that stand for none."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from chaosbench.data.reading.options import option
from chaosbench.data.reading.table import Table
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

BLANK = re.compile(r"|na|n/a|#n/a|<na>|[-+]?nan|nat|null|none|missing|-{1,3}|\.|\?|\*+", re.I)
NEGATIVE_MARKS = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, -32768)
CUSTOMARY_MARKS = (*NEGATIVE_MARKS, 999.9, 9999, 9999.9, 99999, 1e20, 9.96921e36)


def _spelling(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}'’ \xa0\u202f]\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)"
    return re.compile(rf"[-+−]?(?:{digits}(?:[ed][-+−]?\d+)?|inf(?:inity)?)", re.I)


SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
PLAIN = {
    decimal: str.maketrans(f"{decimal}−dD", ".-ee", f"{group}'’ \xa0\u202f")
    for decimal, group in (".,", ",.")
}


def is_number(cell: str) -> bool:
    return bool(SPELLINGS["."].fullmatch(cell) or SPELLINGS[","].fullmatch(cell))


def to_number(cell: str, decimal: str) -> float:
    """The value of `cell`, or NaN."""
    return float(cell.translate(PLAIN[decimal])) if SPELLINGS[decimal].fullmatch(cell) else np.nan


def decimal_marks(cells: Iterable[str]) -> list[str]:
    """The decimal mark of each cell that can be read in one way only."""
    fits = ([mark for mark in ".," if SPELLINGS[mark].fullmatch(cell)] for cell in cells)
    return [marks[0] for marks in fits if len(marks) == 1]


def sample(column: pd.Series) -> list[str]:
    """The first cells that are not blank, as text."""
    head = column.iloc[:200].dropna()
    cells = (str(cell).strip() for cell in (head if len(head) else column.dropna().iloc[:200]))
    return [cell for cell in cells if not BLANK.fullmatch(cell)]


def is_numeric(column: pd.Series) -> bool:
    """Whether the column is meant to hold numbers, even if a few cells do not."""
    if column.dtype.kind in "iuf":
        return bool(column.iloc[:1].notna().any() or column.notna().any())
    cells = [] if column.dtype.kind in "mM" else sample(column)
    return 2 * sum(map(is_number, cells)) >= len(cells) > 0


def numbers(table: Table, at: int) -> Array:
    """Column `at` as float64 [rows], with NaN for blank cells."""
    column = table.frame[at]
    if column.dtype.kind in "iufb":
        return column.to_numpy(float, na_value=np.nan)
    codes, distinct = pd.factorize(column)
    cells = [str(cell).strip() for cell in distinct.tolist()]

    def quote(cell: int) -> str:
        place = table.place(int(np.argmax(codes == cell)))
        return f"{place} has {cells[cell][:40]!r} in {table.names[at]}"

    decimal = table.decimal
    if decimal is None:
        marks = decimal_marks(cells[:5000])
        doubtful = next((i for i, cell in enumerate(cells) if "," in cell and is_number(cell)), -1)
        if doubtful >= 0 and not marks:
            raise ChaosbenchError(
                f"{quote(doubtful)}, where the comma may mark decimals or thousands.\n"
                f"Use {option('decimal', 'comma')} or {option('decimal', 'point')}."
            )
        decimal = max(".,", key=marks.count)
    values = np.array([to_number(cell, decimal) for cell in cells] + [np.nan])
    for cell in np.flatnonzero(np.isnan(values[:-1])).tolist():
        if not BLANK.fullmatch(cells[cell]) and cells[cell] != table.blank:
            raise ChaosbenchError(
                f"{quote(cell)}, which is not a number.\nCorrect it, choose other columns or, if "
                f"it marks a missing value, use {option('missing', 'MARK')}."
            )
    return values[codes]


def without_marks(values: Array, declared: Iterable[float], customary: bool) -> Array:
    """A copy of `values` [rows] with NaN for infinities and missing-value marks.

    A `customary` mark such as -999 counts only where it outnumbers the values within a fifth of
    it, because a series that ranges that far may take the same value by chance.
    """
    values = values.copy()
    values[np.isinf(values)] = np.nan
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    declared = list(declared)
    for mark in [*declared, *(CUSTOMARY_MARKS if customary else ())]:
        margin = 1e-7 * abs(mark)  # a mark may have been stored in single precision
        if low - margin <= mark <= high + margin:
            distance = np.abs(values - mark)
            found = distance <= margin
            if mark in declared or 2 * found.sum() > (distance < abs(mark) / 5).sum():
                values[found] = np.nan
    return values
