"""The recorded series that ship with the package. data/NOTICE.md credits their sources."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from chaosbench.data.series import Series
from chaosbench.systems.base import System


@dataclass(frozen=True)
class Recorded(System):
    record: Literal["sunspots", "sst"]

    def series(self) -> Series:
        from chaosbench.data.reading.reader import read_series  # pandas is slow to import

        return replace(read_series(Path(__file__).parent / f"data/{self.record}.csv"), source=None)
