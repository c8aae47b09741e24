"""A linear map of the inputs: with physics, the simplest hybrid."""

from dataclasses import dataclass

import numpy as np

from chaosbench.models.base import FitRecord, Step
from chaosbench.models.learner import Learner
from chaosbench.training.ridge import Ridge
from chaosbench.typedefs import Array


@dataclass(kw_only=True)
class Linear(Learner):
    trainer: Ridge

    def learn(self, inputs: Array, labels: Array, rng: np.random.Generator) -> FitRecord:
        self.weights = self.trainer.solve(inputs, labels)
        loss = np.square(inputs @ self.weights - labels).sum(axis=1).mean()
        return FitRecord([{"epoch": 1, "loss": loss}])

    def predictor(self, earlier: Array) -> Step:
        return lambda inputs: inputs @ self.weights
