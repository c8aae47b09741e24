"""A system of which only some variables are observed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chaosbench.series import Series, column_indices
from chaosbench.systems.base import System


@dataclass(frozen=True)
class PartlyObserved(System):
    """It has no physics, since the equations need every variable."""

    whole: System
    columns: Sequence[str | int]

    def series(self) -> Series:
        return self._observe(self.whole.series())

    def simulate(self, steps: int) -> Series:
        return self._observe(self.whole.simulate(steps))

    def exponent(self) -> float | None:
        return self.whole.exponent()

    def _observe(self, series: Series) -> Series:
        chosen = column_indices(self.columns, series.names)
        names = tuple(series.names[index] for index in chosen)
        filled = None if series.filled is None else series.filled[:, chosen]
        return replace(
            series, values=series.values[:, chosen], names=names, grid=None, filled=filled
        )
