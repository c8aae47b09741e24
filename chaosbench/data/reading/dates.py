"""Dates as people write them."""

import re
import warnings
from datetime import datetime

import numpy as np
import pandas as pd

from chaosbench.data.reading.cells import is_number, sample
from chaosbench.data.reading.options import option
from chaosbench.data.reading.table import Table
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(MONTH_NAMES)})[a-z]*"
TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?", re.I)
DATE = re.compile(
    rf"(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d{{4}}(?:[-/]\d\d?|[- ]?Q[1-4]|M\d\d)|\d\d?[-/]\d{{4}}"
    rf"|(?:\d{{1,4}}[-/ ])?{_MONTH}(?:[-/ ]\d\d?,?)?[-/ ]\d{{2,4}}|\d{{4}}[- ]{_MONTH})"
    rf"(?:(?:T|,? +){TIME_OF_DAY.pattern} ?(?:Z|UTC|[-+]\d\d:?(?:\d\d)?)?)?",
    re.I,
)
_NAMED = ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %Y", "%Y %b", "%b %y")
_DIGITS = ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m %d", "%m %Y", "%YM%m")
_DAYS = (*_DIGITS, *_NAMED, *(day.replace("%b", "%B") for day in _NAMED))
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


def is_date(cell: str) -> bool:
    return bool(DATE.fullmatch(cell) or TIME_OF_DAY.fullmatch(cell))


def holds(column: pd.Series, pattern: re.Pattern[str]) -> bool:
    """Whether most of the column is text in this pattern."""
    cells = [] if column.dtype.kind in "iufbmM" else sample(column)
    return 2 * sum(bool(pattern.fullmatch(c)) and not is_number(c) for c in cells) > len(cells)


def dates(table: Table, column: pd.Series, dayfirst: bool | None) -> Array:
    """`column` as datetime64[us], with NaT for cells that are not dates."""
    if column.dtype.kind == "M":
        return _naive(table, column)
    column = column.astype(str)
    first = next(filter(DATE.fullmatch, sample(column)), "")
    if re.match(r"\d{4}[-/.]\d", first):
        stamps = _iso(table, column)
        return _iso(table, column.str.strip()) if np.isnat(stamps).any() else stamps
    if "Q" in first.upper():
        quarter = r"(?i)[- ]?Q([1-4])"
        return _iso(table, column.str.replace(quarter, _first_month, regex=True))

    dotted = re.match(r"\d+\.", first)
    dayfirst = True if dayfirst is None and dotted else dayfirst
    breaks = r"(?:[-/, ]|(?<!:\d\d)\.)+"
    spaced = column.str.strip().str.replace(breaks, " ", regex=True)
    barred = {True: "%m %d", False: "%d %m", None: "-"}[dayfirst]
    forms = [day + time for day in _DAYS for time in _TIMES if not day.startswith(barred)]
    readings = [
        pd.to_datetime(spaced, format=form, errors="coerce").to_numpy("M8[us]")
        for form in forms
        if _fits(re.sub(breaks, " ", first), form)
    ] or [np.full(len(column), "NaT", "M8[us]")]
    readings.sort(key=lambda stamps: int(np.isnat(stamps).sum()))
    if len(readings) == 1 or np.isnat(readings[1]).any() or (readings[0] == readings[1]).all():
        return readings[0]
    even = [stamps for stamps in readings if _roughly_even(stamps)]
    if len(even) == 1:
        table.notes.append("chose the order of day and month that gives even steps")
        return even[0]
    row = int(np.argmax(readings[0] != readings[1]))
    raise ChaosbenchError(
        f"{table.place(row)} has {column.iloc[row]}, where the day or the month may come first.\n"
        f"Use {option('dayfirst', True)} or {option('dayfirst', False)}."
    )


def _first_month(quarter: re.Match[str]) -> str:
    return f"-{3 * int(quarter[1]) - 2:02}"


def _fits(cell: str, form: str) -> bool:
    try:
        datetime.strptime(cell, form)
    except ValueError:
        return False
    return True


def _roughly_even(stamps: Array) -> bool:
    steps = np.abs(np.diff(stamps).astype(float))
    return len(steps) > 0 and bool(steps.max() < 1.2 * steps.min())


def _iso(table: Table, column: pd.Series) -> Array:
    try:
        with warnings.catch_warnings(action="error", category=FutureWarning):  # pandas 2 only warns
            times = pd.to_datetime(column, format="ISO8601", errors="coerce", cache=False)
        return _naive(table, times)
    except (ValueError, FutureWarning):
        # The offset from UTC changes, as it does with daylight saving.
        if column.str[11:19].nunique() == 1:
            return _iso(table, column.str[:10])
        table.notes.append("converted the times to UTC")
        return _naive(table, pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True))


def _naive(table: Table, column: pd.Series) -> Array:
    """Local times, unless a change of offset would make steps within a day uneven."""
    if column.dt.tz is not None:
        local, utc = column.dt.tz_localize(None), column.dt.tz_convert(None)
        column, offsets = local, (local - utc).dropna().unique()
        if (local - local.dt.normalize()).nunique() > 1:
            table.utc_offset = offsets[0].total_seconds()
            if len(offsets) > 1:
                table.notes.append("converted the times to UTC")
                column, table.utc_offset = utc, 0.0
    return column.to_numpy("M8[us]")


def from_parts(parts: list[Array]) -> Array:
    """datetime64[us] from year[, month, day, hour, minute, second], with NaT for no such date."""
    defaults = [np.full(len(parts[0]), value) for value in (0, 1, 1, 0, 0, 0)]
    fields = np.array([*parts, *defaults[len(parts) :]], float)
    valid = ((fields.T >= [1, 1, 1, 0, 0, 0]) & (fields.T < [10_000, 13, 32, 25, 60, 61])).all(1)
    year, month, day, hour, minute, second = np.where(valid, fields, 1)
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("M8[M]")
    days = months + (day - 1).astype("m8[D]")
    stamps = days + np.rint((hour * 3600 + minute * 60 + second) * 1e6).astype("m8[us]")
    stamps[~valid | (days.astype("M8[M]") != months)] = "NaT"
    return stamps
