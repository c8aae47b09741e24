"""A user's own series, in a file or in memory."""

from dataclasses import dataclass
from typing import Any, Literal

from chaosbench.data.series import Series
from chaosbench.errors import ChaosbenchError
from chaosbench.systems.base import System
from chaosbench.typedefs import Positive

_OPTIONS = ("dt", "fill", "time", "dayfirst", "missing", "trial", "resample", "inputs", "angles")


@dataclass(frozen=True)
class Trials:
    """Several `records` in memory, each in any form that one may have."""

    records: list[Any]


@dataclass(frozen=True, kw_only=True)
class OwnData(System):
    """The settings are those of `read_series`. `data` takes the place of the file at `path`."""

    path: str | list[str] | None
    columns: list[str | int] | None
    inputs: list[str | int] | None
    angles: list[str | int] | None
    trial: str | int | None
    dt: Positive | None
    resample: Positive | str | None
    fill: Literal["linear"] | None
    time: str | int | None
    decimal: Literal["point", "comma"] | None
    dayfirst: bool | None
    missing: float | str | None
    key: str | None
    data: Any

    def series(self) -> Series:
        from chaosbench.data.reading.reader import as_series, read_series  # pandas is slow
        from chaosbench.data.reading.trials import as_one

        options = {key: getattr(self, key) for key in _OPTIONS}
        if isinstance(self.data, Trials):
            labels = [f"trial {number}" for number in range(1, len(self.data.records) + 1)]
            parts = [as_series(record, self.columns, **options) for record in self.data.records]
            return as_one(parts, labels)
        if self.data is not None:
            return as_series(self.data, self.columns, **options)
        if self.path is None:
            raise ChaosbenchError("system=file needs a file.\nAdd system.path=my.csv.")
        return read_series(self.path, self.columns, decimal=self.decimal, key=self.key, **options)
