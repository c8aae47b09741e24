"""A fitted learner: an encoding, features and a regressor, which together are a Dynamics."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from chaosbench.data.gaps import interpolated
from chaosbench.data.series import Series
from chaosbench.data.usable import well_preceded
from chaosbench.data.windows import windows
from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import Dynamical, in_context
from chaosbench.dynamics.rollout import Hidden, State
from chaosbench.estimation.ensemble import Direct, Filter
from chaosbench.models.encoding import Encoding
from chaosbench.models.features.base import Features
from chaosbench.models.features.kernel import Kernel
from chaosbench.models.regressors.linear_map import LinearMap
from chaosbench.runtime.progress import reporting
from chaosbench.typedefs import Array, Arrays, prefixed

_PROBES = 1000  # steps whose errors are measured, and fewer after a long warm-up


class Regressor(Protocol):
    def __call__(self, features: Array) -> Array:
        """[batch, width] -> the standardised labels [batch, dim]."""

    def state(self) -> Arrays: ...


@dataclass(frozen=True, eq=False)
class Fitted(Dynamical):
    """With a `filter`, a forecast starts from its estimate of the last window. Without one, a
    step errs by normal values times `error` [count, dim]."""

    encoding: Encoding
    features: Features
    regressor: Regressor
    filter: Filter | None = None
    error: Array | None = None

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
            return State(self.filter.estimate(self, Direct(), history, drive, memory).mean(axis=1))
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

    def sampled(
        self, history: Array, steps: int, drive: Array | None, draws: Draws
    ) -> Array | None:
        (history, drive), memory = in_context(self, history, steps, drive), self.least_history
        past, ahead, varied = drive[:, :-steps], drive[:, -memory - steps :], self
        if isinstance(self.regressor, LinearMap):
            regressor = self.regressor.varied(draws.members, draws.gain)
            varied = replace(self, features=self.features.for_members(), regressor=regressor)
        if self.filter:
            start = State(draws.around(self.filter.estimate(self, Direct(), history, past, memory)))
            paths = draws.rollout(varied, start, ahead, np.diag(self.filter.error))
            return draws.measured(paths, self.filter.noise)
        if self.error is None:
            return None
        with self.features.running():
            window, hidden = self.start(history, past)
            hidden = None if hidden is None else hidden[None].repeat(draws.members, axis=0)
            start = State(window[None].repeat(draws.members, axis=0), hidden)
            return draws.rollout(varied, start, ahead, self.error)

    def with_error(self, train: Series) -> Self:
        """With the covariance of its errors in one step, from all over `train`."""
        rows = np.flatnonzero(well_preceded(train, self.least_history, self.context))
        rows = rows[:: len(rows) // (_PROBES // (1 + self.features.warmup // 20)) + 1]
        if self.filter or not len(rows):
            return self
        histories = train.interpolated().histories(rows, self.context)
        with reporting(None):
            own = self.forecast(histories, 1, train.drive_around(rows, self.context, 1))[:, 0]
        known = np.isfinite(errors := own - train.values[rows])
        errors = np.where(known, errors, 0) / np.sqrt(np.maximum(known.sum(axis=0), 1))
        return replace(self, error=np.asarray(np.linalg.qr(errors, mode="r")))

    def slopes(self, window: Array, drive: Array) -> Array | None:
        """Of a step by its window, where they are known exactly: [batch, dim, memory * dim]."""
        encoding, layout, (memory, dim) = self.encoding, self.encoding.layout, window.shape[1:]
        if not isinstance(self.features, Kernel) or layout.physics or layout.label != "state":
            return None
        assert isinstance(self.regressor, LinearMap)
        found = self.features.slopes(encoding.encode(window, drive).inputs, self.regressor.weights)
        spread = encoding.input_scaler.spread
        found *= encoding.label_scaler.spread[:, None] / np.where(spread > 0, spread, np.inf)
        delayed = layout.embedding.vector(np.eye(memory * dim).reshape(-1, memory, dim))
        return found[..., -delayed.shape[1] :] @ delayed.T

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
            | ({} if self.error is None else {"error": self.error})
        )
