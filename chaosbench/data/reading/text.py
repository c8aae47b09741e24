"""Delimited and whitespace text. Python looks at both ends, and pandas' C parser reads the rest."""

import io
import re
import warnings
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
from numpy.lib import NumpyVersion

from chaosbench.data.reading.cells import decimal_marks, is_number, to_number
from chaosbench.data.reading.layout import COMMENT, HASH, SPACES, Layout, find_layout, split
from chaosbench.data.reading.options import counted
from chaosbench.data.reading.table import Table
from chaosbench.errors import ChaosbenchError

WINDOW = 1_000_000  # bytes at each end in which titles and footers are sought
MAX_COLUMNS = 10_000
# Before version 3.1, pandas drops the last digits of a number unless it is told not to.
EXACT = {"float_precision": "round_trip"} if NumpyVersion(pd.__version__) < "3.1.0" else {}
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+Z?)?")
COMMENTS = re.compile(rf"(?m)^[ \t]*{HASH}[^\r\n]*| +# [^\r\n]*".encode())
DECLARED_MARK = re.compile(
    r"(?:missing|fill|no.?data)[ _]?(?:values?|data)?[\s\":=,;]+([-+]?\d+(?:\.\d+)?(?:e\+?\d+)?)",
    re.I,
)


def read_text(raw: bytes, decimal: str | None) -> Table:
    if b"\0" in raw:
        raise UnicodeError
    raw = raw.decode("utf-8-sig", errors="replace").encode()
    if b"\r" in raw and (b"\r\r\n" in raw[:WINDOW] or b"\n" not in raw[:WINDOW]):
        raw = raw.replace(b"\r\r\n", b"\n").replace(b"\r", b"\n")
    window = min(WINDOW, sum(map(len, islice(io.BytesIO(raw), 2000))))
    whole = None if len(raw) == window else -1
    head = [line.decode() for line in raw[:window].splitlines(keepends=True)[:whole]]
    layout = find_layout(head, decimal)
    start = layout.first_row(head)
    header, units = layout.names(head[:start])

    tail = raw[-window:].splitlines(keepends=True)[-200:][0 if whole is None else 1 :]
    footer: list[str] = []
    while len(tail) > 1 and not layout.is_data(tail[-1].decode()):
        footer.insert(0, tail.pop().decode())
    body = raw[len("".join(head[:start]).encode()) : len(raw) - len("".join(footer).encode())]
    if b"#" in body:
        body = COMMENTS.sub(b"", body)

    ends = head[start : start + 50] + [line.decode() for line in tail[-20:]]
    rows = [split(line, layout.separator) for line in ends if layout.is_data(line)]
    marks = set(decimal_marks(cell for row in rows for cell in row[:50]))
    decimal = decimal or (marks.pop() if len(marks) == 1 else None)
    width = max(layout.width, len(header))
    iso = [at for at, cell in enumerate(rows[0] if rows else ()) if ISO_DATE.fullmatch(cell)]
    frame = _parse(body, layout, max([width, *map(len, rows)]), decimal, iso, start)
    frame = _regular(frame, body, layout, width, start)

    table = Table(frame, (header + [""] * width)[:width], units, "line", decimal)
    _read_margins(table, head[:start], footer)
    return table


def _read_margins(table: Table, above: list[str], below: list[str]) -> None:
    """Take the missing-value marks that the lines around the data declare, and note the rest."""
    table.marks = [float(mark) for mark in DECLARED_MARK.findall("".join(above + below))]
    titles, footer = (
        [line.strip() for line in lines if re.search(r"\w", line) and not COMMENT.match(line)]
        for lines in (above, below)
    )
    if titles and not any(table.header):
        table.notes.append(
            f"found no column names in the {counted(len(titles), 'line')} above the data"
        )
    if footer:
        table.notes.append(
            f"skipped {counted(len(footer), 'line')} after the data, from {footer[0][:40]!r}"
        )
        if footer[0].startswith("-") and is_number(footer[0]):  # NOAA PSL declares its mark so
            table.marks.append(to_number(footer[0], table.decimal or "."))


def _parse(
    body: bytes, layout: Layout, width: int, decimal: str | None, iso: list[int], start: int
) -> pd.DataFrame:
    """Every line as a row, indexed by its number in the file."""
    if width > MAX_COLUMNS:
        raise ChaosbenchError(
            f"there are {width:,} columns, and the limit is {MAX_COLUMNS:,}.\n"
            "Save a row for each time and a column for each variable."
        )
    read = partial(
        pd.read_csv,
        sep=r"\s+" if layout.separator == SPACES else layout.separator,
        names=range(width),
        index_col=False,
        decimal=decimal or ".",
        parse_dates=iso,
        date_format="ISO8601",
        skipinitialspace=f"{layout.separator} ".encode() in body[:10_000],
        skip_blank_lines=False,
        **EXACT,
    )
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = read(io.BytesIO(body))
        if any(dtype == np.object_ for dtype in frame.dtypes):
            frame = read(io.BytesIO(body), low_memory=False)  # chunks may have differed in type
    except pd.errors.ParserError as error:
        if line := re.search(r"in line (\d+)", str(error)):
            raise _ragged(start + int(line[1]), "more", layout) from None
        raise ChaosbenchError("a quotation mark is never closed.\nRemove it.") from None
    frame.index += start + 1
    return frame


def _regular(
    frame: pd.DataFrame, body: bytes, layout: Layout, width: int, start: int
) -> pd.DataFrame:
    """`frame` without empty lines and trailing flags. A row whose cells have shifted is refused."""
    for extra in frame.columns[width:]:
        for line, cell in frame[extra].dropna().items():
            if is_number(str(cell)):
                raise _ragged(line, "more", layout)
    frame = frame.iloc[:, :width]
    doubtful = np.flatnonzero(frame[max(layout.valued)].isna())
    if width == 1 or not len(doubtful):
        return frame  # in a lone column an empty line is a missing value
    lines = body.splitlines()
    counts = {row: len(lines[row].split()) for row in doubtful.tolist() if row < len(lines)}
    if layout.separator == SPACES:
        for row, count in counts.items():
            if 0 < count <= max(layout.valued) and row < len(frame) - 1:
                raise _ragged(start + row + 1, "fewer", layout)
    return frame.drop(index=[start + row + 1 for row, count in counts.items() if not count])


def _ragged(line: int, comparison: str, layout: Layout) -> ChaosbenchError:
    return ChaosbenchError(
        f"line {line} has {comparison} cells than the {layout.width} of the other lines.\n"
        "Correct it, and write NaN for a missing value."
    )
