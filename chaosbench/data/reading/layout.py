"""The layout of a text table, judged from its first lines: separator, header and first row."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from statistics import mean, mode

from chaosbench.data.reading.cells import BLANK, is_number
from chaosbench.data.reading.dates import is_date
from chaosbench.data.reading.options import option
from chaosbench.errors import ChaosbenchError

SPACES = " "
ONE_COLUMN = "\x1f"
TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "seconds"),
    **dict.fromkeys(("min", "minute", "minutes"), "minutes"),
    **dict.fromkeys(("h", "hr", "hour", "hours"), "hours"),
    **dict.fromkeys(("d", "day", "days"), "days"),
    **dict.fromkeys(("week", "weeks"), "weeks"),
    **dict.fromkeys(("month", "months"), "months"),
    **dict.fromkeys(("yr", "year", "years"), "years"),
    **dict.fromkeys(("us", "µs", "μs"), "µs"),
    **{unit: unit for unit in ("ms", "ns", "ps")},
}
UNIT = re.compile(r"[(\[].*[)\]]|units?|-|%|°.*|(?i:yyyy|dd|mm)[-/.].*|kg|[cmk]?[mVA]|\w+/\w")
_SHEET_ERROR = "[A-Z/0]+[!?]"  # after the # of #DIV/0! or #NAME?
HASH = f"#(?!N/A|{_SHEET_ERROR})"  # that opens a comment
SPOILT = re.compile(rf"\b\d+[.,]\d|\d．|^#{_SHEET_ERROR}")
COMMENT = re.compile(rf"\s*(?:{HASH}|%|//)+")


def split(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def is_text(cell: str) -> bool:
    return not (is_value(cell) or BLANK.fullmatch(cell))


@dataclass(frozen=True)
class Layout:
    """`width` is the usual number of cells in a row, and `valued` the columns that are not text."""

    separator: str
    width: int
    valued: list[int]

    def is_data(self, line: str) -> bool:
        cells = split(line, self.separator)
        if COMMENT.match(line) or (self.width > 3 and 2 * len(cells) < self.width):
            return False
        present = [cells[at] for at in self.valued if at < len(cells) and cells[at]]
        if not present or cells == ["", *map(str, range(max(1, len(cells) - 1)))]:
            return False  # the second is how pandas saves columns that have no names
        if is_value(present[0]):
            return True
        return not any(map(is_text, present)) and set("".join(present)) != {"-"}

    def first_row(self, lines: list[str]) -> int:
        """Where the data begin. A spoilt row just under the header is data, and no header."""
        start = next((at for at, line in enumerate(lines) if self.is_data(line)), 0)
        rows = [split(line, self.separator) for line in lines[start : start + 5]]
        numbered = start == 0 and rows[0] == [*map(str, range(self.width))]
        decimals = all("." in cell for row in rows[1:] for cell in row)
        if numbered and decimals and (self.width > 2 or self._opens_with_an_outlier(lines)):
            return 1  # pandas heads unnamed columns 0, 1, 2
        if start >= 2 and not COMMENT.match(lines[start - 2]):
            above, row = (split(line, self.separator) for line in lines[start - 2 : start])
            headed = self._full(above) and not any(map(is_value, above))
            if headed and any(map(SPOILT.search, row)) and len(row) == len(above):
                return start - 1
        return start

    def names(self, lines: list[str]) -> tuple[list[str], list[str]]:
        """The header and the units, from the `lines` above the data."""
        units: list[str] = []
        lines = [line for line in lines if re.search(r"\w|%", line)]
        for at, line in reversed(list(enumerate(lines))):
            comment = COMMENT.match(line)
            cells = self._cells(line[comment.end() :] if comment else line)
            unit_like = [c in TIME_UNITS or bool(UNIT.fullmatch(c)) for c in cells if c]
            above = self._cells(lines[at - 1]) if at else []
            if not units and any(unit_like) and self._full(above):
                units = cells
                if 2 * sum(unit_like) >= len(unit_like) and not COMMENT.match(lines[at - 1]):
                    continue
                units = []
            named = sum(map(bool, cells))
            fits = len(cells) == self.width or not (comment or self.separator == SPACES)
            if fits and named >= max(1, len(self.valued) - 1) and len(cells) > max(self.valued):
                numbered = [cell for cell in cells if cell] == [*map(str, range(named))]
                return ([""] * len(cells) if numbered else cells), units
            if not comment or all(map(COMMENT.match, lines)):
                break
        return [], []

    def _opens_with_an_outlier(self, lines: list[str]) -> bool:
        """Whether the first row lies further from the next rows than they do from each other."""
        rows = [split(line, self.separator) for line in lines[:200] if line.strip()]
        with suppress(ValueError):
            for first, *rest in zip(*([float(cell) for cell in row] for row in rows), strict=True):
                steps = [abs(after - before) for before, after in pairwise(rest)]
                if abs(rest[0] - first) > 2 * max(steps):
                    return True
        return False

    def _full(self, cells: list[str]) -> bool:
        return len(cells) > max(self.valued) and all(cells[at] for at in self.valued if at)

    def _cells(self, line: str) -> list[str]:
        cells = split(line, self.separator)
        if self.separator == SPACES and len(cells) > self.width:
            return re.split(r"\s+(?![\s(\[])", line.strip())  # "time (s)" is one name
        if self.separator == SPACES and len(cells) == self.width - 1 and line.startswith('"'):
            return ["", *cells]  # R gives its row names no heading
        return cells


def find_layout(lines: list[str], decimal: str | None) -> Layout:
    lines = [line for line in lines if line.strip() and not COMMENT.match(line)]
    body = [line for line in lines[:300] if re.search(r"\d", line)][-30:]
    separator = _separator(body, lines[0], decimal) if body else SPACES
    rows = [cells for line in body if any(map(is_value, cells := split(line, separator)))]
    if not rows:
        raise ChaosbenchError(
            "there are no rows of numbers.\nGive a table with a row for each time, and no units "
            "or other text beside the numbers."
        )
    width = mode(len(cells) for cells in reversed(rows))
    columns = zip(*(cells for cells in rows if len(cells) == width), strict=True)
    valued = [
        at
        for at, cells in enumerate(columns)
        if sum(map(is_value, cells)) >= max(1, sum(map(is_text, cells)))
    ]
    return Layout(ONE_COLUMN if width == 1 else separator, width, valued or [0])


def _separator(body: list[str], top: str, decimal: str | None) -> str:
    def share(separator: str) -> float:
        rows = (split(line, separator) for line in body)
        return mean(sum(map(is_value, row)) / max(1, sum(map(bool, row))) for row in rows)

    def divides(separator: str) -> bool:
        return 2 * sum(len(split(line, separator)) > 1 for line in body) > len(body)

    for separator in "\t;|":
        if divides(separator) and share(separator) > 0:
            return separator
    if not divides(",") or (divides(SPACES) and share(SPACES) > share(",")):
        return SPACES
    numeric = [line.strip() for line in body if not any(map(is_text, split(line, ",")))]
    if numeric and all(re.fullmatch(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?", line) for line in numeric):
        if decimal:
            return ONE_COLUMN if decimal == "," else ","
        if top.strip() in numeric or is_number(top.strip()):
            raise ChaosbenchError(
                f"rows such as {numeric[-1]} may be two columns, or one with a decimal comma.\n"
                f"Use {option('decimal', 'point')} or {option('decimal', 'comma')}."
            )
        if "," not in top:
            return ONE_COLUMN
    return ","
