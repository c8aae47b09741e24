"""A system as an instrument would record it: in trials, with gaps, or in only some variables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chaosbench.data.columns import column_indices, with_inputs
from chaosbench.data.series import Series
from chaosbench.equations.python import Equations
from chaosbench.equations.statement import Statement
from chaosbench.equations.text import is_file
from chaosbench.errors import ChaosbenchError
from chaosbench.systems.base import Simulated, System

_LEAST_PAUSE = 400  # samples between trials, so that one does not go on where the last one ended
_SHORTEST_TRIAL = 10
_SPARSEST = 5  # variables for each one that is measured


@dataclass(frozen=True)
class Measured(System):
    """Of the `whole` system, only the `columns` and the `inputs` are kept. Its samples are shared
    out among that many `trials`, and the share `gaps` of its values are missing at random."""

    whole: System
    columns: Sequence[str | int] | None
    inputs: Sequence[str | int] | None
    trials: int | None
    gaps: float
    seed: int

    def __post_init__(self) -> None:
        if self.trials and not isinstance(self.whole, Simulated):
            raise ChaosbenchError(
                "system.trials is for a simulated system.\nFor your own data, name the column of "
                "ids with system.trial, or give several files."
            )

    def series(self) -> Series:
        if self.trials and isinstance(self.whole, Simulated):
            return self.simulate(self.whole.train_steps + self.whole.test_steps)
        return self._observe(self.whole.series())

    def simulate(self, steps: int) -> Series:
        if not self.trials:
            return self._observe(self.whole.simulate(steps))
        if (length := steps // self.trials) < _SHORTEST_TRIAL:
            raise ChaosbenchError(
                f"{steps} samples make trials of {length}.\n"
                "Lower system.trials, or raise system.train_steps."
            )
        stride = length + _LEAST_PAUSE
        series = self.whole.simulate(stride * self.trials)
        return self._observe(
            series.take([slice(at, at + length) for at in range(0, len(series), stride)])
        )

    def physics(self) -> Any:
        """Only equations that name their states can do without some of them."""
        own = self.whole.physics()
        return own if self.columns is None or isinstance(own, Equations) or is_file(own) else None

    def equations(self) -> Statement | None:
        """Those of a simulation, unless too little of it is measured to estimate the rest."""
        if not isinstance(whole := self.whole, Simulated):
            return None
        enough = _SPARSEST * len(self.columns or whole.names) >= len(whole.names)
        return whole.equations() if enough else None

    def exponent(self) -> float | None:
        return self.whole.exponent()

    def _observe(self, series: Series) -> Series:
        if self.columns is not None:
            chosen = with_inputs(
                column_indices(self.columns, series.names), self.inputs, series.names
            )
            series = replace(series.select(chosen), grid=None)
        if not self.gaps:
            return series
        lost = np.random.default_rng([self.seed, 2]).random(series.values.shape) < self.gaps
        lost[:, column_indices(self.inputs, series.names) if self.inputs else []] = False
        return replace(series, values=np.where(lost, np.nan, series.values))
