"""What all trained models share. Any of them becomes a hybrid when it is given physics."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.models.base import FitRecord, Step, Stepper
from chaosbench.models.encoding import Encoding, Label
from chaosbench.physics import Physics
from chaosbench.series import Series, windows
from chaosbench.typedefs import Array, Arrays, Count, NonNegative


@dataclass(kw_only=True)
class Learner(Stepper):
    """Learns the map from an Encoding's inputs to its labels.

    `jitter` is noise added to the training inputs, relative to each variable's spread. The labels
    still lead to the unperturbed series, which teaches a forecast to return to the attractor.
    """

    dimension: Count
    delay: Count
    label: Label
    jitter: NonNegative
    physics: Physics | None
    seed: int

    least_examples: ClassVar[int] = 10

    def __post_init__(self) -> None:
        self.encoding = Encoding(self.dimension, self.delay, self.label, self.physics)

    @abstractmethod
    def learn(self, inputs: Array, labels: Array, rng: np.random.Generator) -> FitRecord:
        """Fit consecutive `inputs` [time, features] to `labels` [time, dim]."""

    @abstractmethod
    def predictor(self, earlier: Array) -> Step:
        """Warm up on the inputs `earlier` [starts, warmup, features], and return the map from
        each later input [starts, features] to its output [starts, dim]."""

    @property
    def earlier_inputs(self) -> int:
        """How many inputs the learner must have seen before its first prediction."""
        return 0

    @property
    def memory(self) -> int:
        return self.encoding.memory

    @property
    def context(self) -> int:
        return self.memory + self.earlier_inputs

    def check(self, train: Series) -> None:
        needed = self.context + self.least_examples
        if len(train) < needed:
            raise ChaosbenchError(
                f"the model needs at least {needed} training samples, and there are {len(train)}.\n"
                "Raise system.train_steps, or lower model.dimension or model.delay."
            )

    def fit(self, train: Series) -> FitRecord:
        rng = np.random.default_rng(self.seed)
        seen = values = train.values
        if self.jitter:
            seen = values + self.jitter * values.std(axis=0) * rng.normal(size=values.shape)
        return self.learn(*self.encoding.fit(seen, values), rng)

    def begin(self, history: Array) -> Step:
        encoding = self.encoding
        predict = self.predictor(encoding.inputs(windows(history, self.memory))[:, :-1])
        return lambda window: encoding.decode(window, predict(encoding.inputs(window)))

    def state(self) -> Arrays:
        return super().state() | prefixed("encoding.", self.encoding.state())

    def restore(self, state: Arrays) -> None:
        self.encoding.restore(part(state, "encoding."))
        super().restore({key: value for key, value in state.items() if "." not in key})


def prefixed(prefix: str, state: Arrays) -> Arrays:
    return {prefix + key: value for key, value in state.items()}


def part(state: Arrays, prefix: str) -> Arrays:
    """The entries of `state` under `prefix`."""
    return {key.removeprefix(prefix): v for key, v in state.items() if key.startswith(prefix)}
