"""A user's own series, in a file or in memory."""

from dataclasses import dataclass
from typing import Any, Literal

from chaosbench.errors import ChaosbenchError
from chaosbench.series import Series
from chaosbench.systems.base import System
from chaosbench.typedefs import Positive


@dataclass(frozen=True, kw_only=True)
class OwnData(System):
    """The settings are those of `read_series`. `data` takes the place of the file at `path`."""

    path: str | None
    columns: list[str | int] | None
    dt: Positive | None
    fill: Literal["linear"] | None
    time: str | int | None
    decimal: Literal["point", "comma"] | None
    dayfirst: bool | None
    missing: float | str | None
    key: str | None
    data: Any

    def series(self) -> Series:
        from chaosbench.systems.reading.reader import as_series, read_series  # pandas is slow

        options = {key: getattr(self, key) for key in ("dt", "fill", "time", "dayfirst", "missing")}
        if self.data is not None:
            return as_series(self.data, self.columns, **options)
        if self.path is None:
            raise ChaosbenchError("system=file needs a file.\nAdd system.path=my.csv.")
        return read_series(self.path, self.columns, decimal=self.decimal, key=self.key, **options)
