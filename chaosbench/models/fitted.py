"""A fitted learner: an encoding, features and a regressor, which together are a Dynamics."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from chaosbench.data.gaps import interpolated
from chaosbench.data.windows import windows
from chaosbench.dynamics.forecaster import Dynamical
from chaosbench.dynamics.rollout import Hidden, State
from chaosbench.estimation.ensemble import Direct, Filter
from chaosbench.models.encoding import Encoding
from chaosbench.models.features.base import Features
from chaosbench.typedefs import Array, Arrays, prefixed


class Regressor(Protocol):
    def __call__(self, features: Array) -> Array:
        """[batch, width] -> the standardised labels [batch, dim]."""

    def state(self) -> Arrays: ...


@dataclass(frozen=True, eq=False)
class Fitted(Dynamical):
    """With a `filter`, a forecast starts from its estimate of the last window."""

    encoding: Encoding
    features: Features
    regressor: Regressor
    filter: Filter | None = None

    @property
    def least_history(self) -> int:
        return self.encoding.layout.memory

    @property
    def context(self) -> int:
        return self.least_history + (self.filter.steps if self.filter else self.features.warmup)

    @property
    def needs(self) -> Collection[str]:
        return {*self.encoding.layout.needs, *self.features.needs}

    def start(self, history: Array, drive: Array) -> State:
        memory, warmup = self.least_history, self.features.warmup
        if self.filter:
            return State(self.filter.estimate(self, Direct(), history, drive, memory))
        earlier = np.zeros((len(history), 0, len(self.encoding.input_scaler.mean)))
        if warmup:
            past = windows(history[:, -memory - warmup : -1], memory)
            drives = windows(drive[:, -memory - warmup :], memory + 1)
            encoded = self.encoding.encode(*(v.reshape(-1, *v.shape[2:]) for v in (past, drives)))
            earlier = encoded.inputs.reshape(len(history), warmup, -1)
        return State(history[:, -memory:], self.features.start(earlier))

    def advance(self, state: State, drive: Array) -> tuple[Array, Hidden]:
        encoded = self.encoding.encode(state.window, drive)
        features, hidden = self.features.read(encoded, state.hidden)
        return self.encoding.decode(encoded, self.regressor(features)), hidden

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        with self.features.running():
            return super().forecast(history, steps, drive)

    def close_gaps(self, history: Array, drive: Array) -> Array:
        """A filter passes over gaps by itself, once it has a value to start from."""
        if self.filter:
            history, first = history.copy(), max(0, history.shape[1] - self.context)
            history[:, first] = interpolated(history)[:, first]
            return history
        with self.features.running():
            return super().close_gaps(history, drive)

    def state(self) -> Arrays:
        return (
            prefixed("encoding.", self.encoding.state())
            | prefixed("features.", self.features.state())
            | prefixed("regressor.", self.regressor.state())
            | prefixed("filter.", self.filter.state() if self.filter else {})
        )
