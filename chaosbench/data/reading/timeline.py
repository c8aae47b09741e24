"""Which columns give the time, and the time of each row."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chaosbench.data.columns import column_indices
from chaosbench.data.reading.cells import is_numeric, numbers
from chaosbench.data.reading.dates import (
    DATE,
    MONTH_NAMES,
    TIME_OF_DAY,
    dates,
    from_parts,
    holds,
)
from chaosbench.data.reading.layout import TIME_UNITS
from chaosbench.data.reading.options import Options, option
from chaosbench.data.reading.table import Table
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

TIME_NAMES = {"time", "times", "date", "datetime", "timestamp", "zeit", "datum", "temps", "fecha"}
LIKELY_TIME_NAMES = {"t", "epoch", "elapsed", "decimal", "jahr", *TIME_UNITS}
COUNTER = re.compile(r"|unnamed: \d+|index|idx|id|row(names)?|samples?|steps?|no\.?|[#ikn]", re.I)
PARTS = (
    "year|yr|yyyy|jahr",
    "month|mon?|mm|monat",
    "day|dy|dd|tag",
    "hour|hr|hh",
    "min(ute)?",
    "sec(ond)?",
)


@dataclass(frozen=True)
class Timeline:
    """`stamps` [rows] are float64 or datetime64[us]. A `counter` numbers rows and sets no step."""

    stamps: Array
    columns: list[int]
    name: str
    unit: str = "time units"
    counter: bool = False


def find_timeline(table: Table, options: Options) -> Timeline | None:
    if isinstance(options.time, str) and options.time.lower() == "none":
        return None
    among = list(range(len(table.header)))
    if options.time is not None:
        among = column_indices(options.time, table.names)
    elif len(among := [at for at in among if at != table.trial]) == 1:
        return None
    elif table.index in among:
        among.insert(0, among.pop())
    timeline = _written(table, among, options.dayfirst) or _in_parts(table, among)
    if timeline is None:
        at = among[0] if options.time is not None else _numeric_column(table, among)
        if at is None:
            return None
        timeline = _numeric(table, at)
    unreadable = ~np.isfinite(timeline.stamps)
    if unreadable.any():
        row = int(unreadable.argmax())
        cells = " ".join(map(str, table.frame.iloc[row, timeline.columns].dropna().tolist()))
        raise ChaosbenchError(
            f"{table.place(row)} has {cells[:40]!r} in {timeline.name}, which is not a time.\n"
            f"Correct it, or take the rows as evenly spaced with {option('time', 'none')}."
        )
    return timeline


def is_bookkeeping(table: Table, at: int, timeline: Timeline | None) -> bool:
    """Whether column `at` is a saved index, or tells the time over again."""
    name = table.header[at]
    if at in (table.index, table.trial) or (timeline and at in timeline.columns):
        return True
    if not is_numeric(table.frame[at]) or len(table.header) == 1:
        return False
    if any(table.header[: table.index]) and COUNTER.fullmatch(name):
        values = numbers(table, at)
        if _whole(values) and (_monotonic(values) or (at == 0 and name[:7] in ("", "Unnamed"))):
            return True
    if timeline is None:
        return False
    if timeline.stamps.dtype.kind == "M":
        if any(re.fullmatch(part, name, re.I) for part in PARTS):
            return True
        years = 1970 + timeline.stamps[:1000].astype("M8[Y]").astype(int)
        if table.frame[at].dtype.kind in "if" and np.ptp(years) + len(timeline.columns) > 1:
            return bool((np.floor(numbers(table, at)[:1000]) == years).all())
    return bool(_words(name)[0] in TIME_NAMES) and _monotonic(numbers(table, at))


def unfold_months(table: Table) -> Table:
    """A table of years by twelve months as two columns. Any other table is left as it is."""
    months = [name[:3].lower() for name in table.header[1:13]]
    bare = len(table.header) == 13 and months in ([""] * 12, [str(m) for m in range(1, 13)])
    if not (bare or tuple(months) == MONTH_NAMES) or not is_numeric(table.frame[0]):
        return table
    table = replace(table, frame=table.frame.dropna(how="all"))
    years = numbers(table, 0)
    if not _years(years) or (len(years) > 1 and np.median(np.abs(np.diff(years))) != 1):
        return table
    order = slice(None, None, 1 if years[0] <= years[-1] else -1)
    values = np.column_stack([numbers(table, at) for at in range(1, 13)])[order].ravel()
    stamps = from_parts([years[order].repeat(12), np.tile(np.arange(1, 13), len(years))])
    frame = pd.DataFrame({0: stamps, 1: values}, table.frame.index[order].repeat(12))
    table.notes.append("read each row as a year and its twelve months")
    return replace(table, frame=frame, header=["date", "value"], units=[], index=None)


def _written(table: Table, among: list[int], dayfirst: bool | None) -> Timeline | None:
    """Dates, with any column of the time of day; or else times of day or durations alone."""
    frame = table.frame
    hours = [at for at in frame.columns if holds(frame[at], TIME_OF_DAY)][:1]
    for at in among:
        column = frame[at]
        if column.dtype.kind == "m":
            return Timeline(column.dt.total_seconds().to_numpy(), [at], table.names[at], "seconds")
        if column.dtype.kind == "M" or holds(column, DATE):
            if hours:
                days = column.astype(str).str.strip().str.removesuffix(" 00:00:00")
                column = days + " " + frame[hours[0]].astype(str)
            return Timeline(
                dates(table, column, dayfirst), [at, *hours], table.header[at] or "date"
            )
    if hours and hours[0] in among:
        text = frame[hours[0]].astype(str).str.replace(",", ".")
        text = text.str.replace(r"^(\d+:\d+)$", r"\1:00", regex=True)
        seconds = pd.to_timedelta(text, errors="coerce").dt.total_seconds().to_numpy()
        return Timeline(seconds, hours, table.header[hours[0]] or "time", "seconds")
    return None


def _in_parts(table: Table, among: list[int]) -> Timeline | None:
    """Year, month and so on in columns of their own."""
    columns: list[int] = []
    parts: list[Array] = []
    for part in PARTS:
        if any(table.header):
            found = [at for at, name in enumerate(table.header) if re.fullmatch(part, name, re.I)]
        elif parts and (np.diff(parts) != 0).any(axis=0).all():
            break  # the rows are told apart already, so the next column is a variable
        else:
            found = list(table.frame.columns[:-1][len(columns) :])
        if not found or (not columns and found[0] not in among):
            break
        if is_numeric(table.frame[found[0]]):
            values = numbers(table, found[0])
        elif len(parts) == 1:
            names = table.frame[found[0]].astype(str).str.strip().str[:3].str.lower()
            values = names.map(dict(zip(MONTH_NAMES, range(1, 13), strict=True))).to_numpy(float)
        else:
            break
        if not any(table.header) and not (_whole(values) if parts else _years(values)):
            break
        columns.append(found[0])
        parts.append(values)
    if len(parts) < 2:
        return None
    stamps = from_parts(parts)
    if not any(table.header) and np.isnat(stamps).mean() > 0.1:
        return None
    return Timeline(stamps, columns, "date")


def _numeric_column(table: Table, among: list[int]) -> int | None:
    """The likeliest time column: one named so, or else one that only rises or only falls."""
    among = [at for at in among if is_numeric(table.frame[at])]
    for at in among:
        word, *rest = _words(table.header[at])
        if word in TIME_NAMES and (not rest or rest[-1] in TIME_UNITS):
            return at
        if word in TIME_NAMES | LIKELY_TIME_NAMES and _monotonic(numbers(table, at), ties=True):
            return at
    for at in among:
        if at == table.index:
            return at
        if table.frame[at].dtype.kind in "iuf" and _monotonic(values := numbers(table, at)):
            steps = np.diff(values)
            usual = np.nanmedian(steps)
            even = np.mean(np.abs(steps - usual) < 0.3 * abs(usual))
            exact = np.mean(np.abs(steps - usual) < 0.01 * abs(usual))
            unnamed = at == (table.trial == 0) and not table.header[at]
            if exact > 0.8 or (unnamed and (even > 0.8 or len(values) > 20)):
                table.notes.append(f"took {table.names[at]} for the time")
                return at
    return None


def _numeric(table: Table, at: int) -> Timeline:
    values, name = numbers(table, at), table.header[at]
    words = _words(f"{name} {''.join(table.units[at : at + 1])}")
    unit = next((TIME_UNITS[word] for word in reversed(words) if word in TIME_UNITS), None)
    stamps = _calendar(values, words, unit) if np.isfinite(values).all() else None
    if stamps is not None:
        return Timeline(stamps, [at], name or "date")
    counter = bool(COUNTER.fullmatch(name)) and _whole(values)
    if counter and at != table.index:
        counter = len(values) > 1 and bool(np.median(np.abs(np.diff(values))) == 1)
    return Timeline(values, [at], name or "time", unit or "time units", counter)


def _calendar(values: Array, words: list[str], unit: str | None) -> Array | None:
    """The dates that `values` plainly stand for, if any."""
    low, high = float(values.min()), float(values.max())
    dated = bool({"date", "datum", "datetime", "jahr"} & set(words)) or unit == "years"
    for digits in (2, 4):  # yyyymm and yyyymmdd
        if 1000 <= low / 10**digits <= high / 10**digits < 2300 and _whole(values):
            rest = [values // 10**power % 100 for power in range(digits - 2, -1, -2)]
            stamps = from_parts([values // 10**digits, *rest])
            if not np.isnat(stamps).any():
                return stamps
    if 1000 <= low <= high < 2300 and unit in (None, "years") and len(values) > 1:
        months = 12 * np.median(np.abs(np.diff(values)))
        if _whole(values) and (dated or (words == [""] and low > 1500)):
            return from_parts([values])
        if abs(months - 1) < 0.15 or (dated and abs(months - 3) < 0.15):
            # A quarter of a month is added so that stamps at its start or middle both round well.
            return (np.floor((values - 1970) * 12 + 0.25).astype(int).astype("M8[M]")).astype(
                "M8[us]"
            )
    if dated and unit is None and 10_000 < low <= high < 80_000:  # a spreadsheet's day numbers
        return np.datetime64("1899-12-30", "us") + np.rint(values * 86_400).astype("m8[s]")
    for scale, epoch_unit in ((1e6, "seconds"), (1e3, "ms")):
        if 3e14 < low * scale <= high * scale < 4e15 and unit in (None, epoch_unit):
            return np.rint(values * scale).astype(np.int64).astype("M8[us]")
    return None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower()) or [""]


def _whole(values: Array) -> bool:
    return bool((values == np.floor(values)).all())


def _years(values: Array) -> bool:
    return bool(values.min() >= 1000 and values.max() < 2300) and _whole(values)


def _monotonic(values: Array, ties: bool = False) -> bool:
    """Whether the values run one way, but for the few faults that a time column may have."""
    steps = np.diff(values)
    steps = steps[steps != 0] if ties else steps
    faults = len(steps) - max((steps > 0).sum(), (steps < 0).sum())
    return len(steps) > (0 if ties else 1) and bool(
        faults <= min(len(steps) // 8, 2 + len(steps) // 50)
    )
