"""What every format is read into."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass
class Table:
    """Columns as they stand in the source, before any is taken for time or a variable.

    The columns of `frame` are 0, 1, …, and its index is the line or row number for messages.
    `header` and `units` hold "" where the source gives none. `marks` and `blank` are the numbers
    and the word declared to mean a missing value.
    """

    frame: pd.DataFrame
    header: list[str]
    units: list[str] = field(default_factory=list)
    row_word: str = "row"
    decimal: str | None = None
    marks: list[float] = field(default_factory=list)
    blank: str = ""
    index: int | None = None  # the column that was a pandas index
    trial: int | None = None  # the column of ids, where these rows are one trial
    utc_offset: float | None = None  # in seconds, of times of day that came with a zone
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        if self.header[: self.index] == [""]:
            return ["x", *self.header[1:]]
        return [name or f"column {at}" for at, name in enumerate(self.header, start=1)]

    def place(self, row: int) -> str:
        return f"{self.row_word} {self.frame.index[row]}"
