"""Forecasts that learn next to nothing. A model is only useful if it beats them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import TIME, FitRecord, Forecaster
from chaosbench.dynamics.physics import Physics
from chaosbench.estimation.seasons import MeanCycle, Season
from chaosbench.typedefs import Array, Arrays


class Persistence(Forecaster):
    """The last value, for ever."""

    context, batched, reads_gaps = 1, True, True

    def fit(self, train: Series) -> None:
        pass

    def forecast(self, history: Array, steps: int) -> Array:
        return np.broadcast_to(history[:, -1:], (len(history), steps, history.shape[2]))


class Climatology(Forecaster):
    """The training mean, which follows the season where there is one."""

    context, batched, reads_gaps = 1, True, True

    @property
    def needs(self) -> Collection[str]:
        return (TIME,) if self.cycle.season else ()

    def fit(self, train: Series) -> FitRecord:
        self.cycle = MeanCycle.fit(train)
        return FitRecord(facts={"periods": list(self.cycle.season.periods)} if self.needs else {})

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        mean = np.broadcast_to(self.cycle.mean, (len(history), steps, history.shape[2]))
        return mean if drive is None else mean + self.cycle.departure(drive[:, -steps:, 0])

    def state(self) -> Arrays:
        cycle = self.cycle
        return {"mean": cycle.mean, "waves": cycle.season.array, "weights": cycle.weights}

    def restore(self, state: Arrays) -> None:
        self.cycle = MeanCycle(state["mean"], Season.from_array(state["waves"]), state["weights"])


@dataclass
class PhysicsAlone(Forecaster):
    """The imperfect equations, uncorrected."""

    physics: Physics

    batched = reads_gaps = True

    @property
    def context(self) -> int:
        return self.physics.memory

    @property
    def needs(self) -> Collection[str]:
        return self.physics.needs

    def fit(self, train: Series) -> None:
        pass

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        return self.physics.forecast(history, steps, drive)

    def close_gaps(self, history: Array, drive: Array) -> Array:
        return self.physics.close_gaps(history, drive)
