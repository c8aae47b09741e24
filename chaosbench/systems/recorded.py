"""The recorded series that ship with the package. data/NOTICE.md credits their sources."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from chaosbench.series import Series
from chaosbench.systems.base import System


@dataclass(frozen=True)
class Recorded(System):
    record: Literal["sunspots", "sst"]

    def series(self) -> Series:
        table = np.loadtxt(
            Path(__file__).parent / "data" / f"{self.record}.csv", str, delimiter=","
        )
        return Series(table[1:, 1:].astype(float), 1.0, (str(table[0, 1]),), unit="months")
