"""Forecasts that learn next to nothing. A model is only useful if it beats them."""

from dataclasses import dataclass

import numpy as np

from chaosbench.models.base import Forecaster, Step, Stepper
from chaosbench.physics import Physics
from chaosbench.series import Series
from chaosbench.typedefs import Array


class Persistence(Forecaster):
    """The last value, for ever."""

    context, batched = 1, True

    def fit(self, train: Series) -> None:
        pass

    def forecast(self, history: Array, steps: int) -> Array:
        return np.broadcast_to(history[:, -1:], (len(history), steps, history.shape[2]))


class Climatology(Forecaster):
    """The training mean, for ever."""

    context, batched = 1, True

    def fit(self, train: Series) -> None:
        self.mean = train.values.mean(axis=0)

    def forecast(self, history: Array, steps: int) -> Array:
        return np.broadcast_to(self.mean, (len(history), steps, len(self.mean)))


@dataclass
class PhysicsAlone(Stepper):
    """The imperfect equations, uncorrected."""

    physics: Physics

    batched = True

    @property
    def context(self) -> int:
        return self.physics.memory

    def fit(self, train: Series) -> None:
        pass

    def begin(self, history: Array) -> Step:
        return self.physics.step
