"""reservoirpy's echo state network as a Forecaster, to be scored on the same data and starts."""

import time
from dataclasses import dataclass

import numpy as np
from reservoirpy.nodes import Reservoir, Ridge

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.data.windows import windows
from chaosbench.dynamics.forecaster import Forecaster
from chaosbench.dynamics.physics import Physics
from chaosbench.selection.validation import Validation
from chaosbench.typedefs import Array

WARMUP = 100


@dataclass
class ReservoirpyESN(Forecaster):
    """Standardised data, three links a unit, and the input also fed to the readout."""

    units: int
    radius: float
    leak: float
    input_scale: float
    ridge: float
    input_connectivity: float = 1.0
    solver: str = "qr"
    bias: float = 0.5
    physics: Physics | None = None

    batched = True

    @property
    def context(self) -> int:
        return WARMUP + self.memory

    @property
    def memory(self) -> int:
        return self.physics.memory if self.physics else 1

    def inputs(self, values: Array) -> Array:
        past = windows(values, self.memory)
        parts = [past[:, -1], self.physics.step(past)] if self.physics else [past[:, -1]]
        return np.hstack([self.scaler.scale(part) for part in parts])

    def fit(self, train: Series) -> None:
        self.scaler = Scaler.fit(train.values)
        self.reservoir = Reservoir(
            self.units,
            lr=self.leak,
            sr=self.radius,
            input_scaling=self.input_scale,
            input_connectivity=self.input_connectivity,
            rc_connectivity=3 / self.units,
            bias=np.random.default_rng(0).uniform(-self.bias, self.bias, self.units),
            seed=0,
        )
        inputs, labels = (
            self.inputs(train.values[:-1]),
            self.scaler.scale(train.values[self.memory :]),
        )
        features = np.hstack([self.reservoir.run(inputs), inputs])
        self.readout = Ridge(self.ridge, solver=self.solver).fit(features, labels, warmup=WARMUP)

    def forecast(self, history: Array, steps: int) -> Array:
        """One start after another, since a reservoir has one state."""
        paths = np.concatenate([history, np.empty((len(history), steps, history.shape[2]))], axis=1)
        with np.errstate(all="ignore"):
            for path in paths:
                self.reservoir.reset()
                self.reservoir.run(self.inputs(path[: self.context - 1]))
                for now in range(self.context, len(path)):
                    inputs = self.scaler.scale(path[now - 1])
                    if self.physics:
                        predicted = self.physics.step(path[None, now - self.memory : now])[0]
                        inputs = np.concatenate([inputs, self.scaler.scale(predicted)])
                    features = np.concatenate([self.reservoir.step(inputs), inputs])
                    path[now] = self.scaler.unscale(self.readout.step(features))
        return paths[:, self.context :]


def random_search(train: Series, horizon: int, seconds: float) -> ReservoirpyESN:
    """The best of as many random settings as `seconds` allow, by the loss that our models use."""
    rng, end = np.random.default_rng(0), time.monotonic() + seconds
    validation, tried = Validation(train, min(horizon, 500), effort=1), []
    while time.monotonic() < end:
        model = ReservoirpyESN(
            units=int(rng.choice([300, 500, 1000])),
            radius=rng.uniform(0.05, 1.2),
            leak=rng.uniform(0.2, 1),
            input_scale=10 ** rng.uniform(-1.5, 0.3),
            ridge=10 ** rng.uniform(-14, -4),
        )
        model.fit(validation.fit)
        tried.append((validation.losses(model)[0], model))
    return min(tried, key=lambda pair: pair[0])[1]
