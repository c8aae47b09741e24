"""The stacked LSTM of Lei et al. (2020), trained as published or by a faster recipe."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from chaosbench.errors import ChaosbenchError, require_memory
from chaosbench.models.base import FitRecord
from chaosbench.models.encoding import Encoded, Examples
from chaosbench.models.learner import Learner, Predictor, part, prefixed
from chaosbench.models.steadying import UNTETHERED, Output, Steadying, tethered
from chaosbench.series import Series
from chaosbench.training import aicg
from chaosbench.training.descent import Descent
from chaosbench.training.device import choose_device, torch_settings
from chaosbench.training.ridge import LeastSquares
from chaosbench.training.sgd_aicg import SGDAICg
from chaosbench.typedefs import Array, Arrays, Count, Few, Natural, NonNegative, Positive, Units


@dataclass(kw_only=True)
class LSTM(Learner):
    """The output is a linear map of the input and of the top layer's state h (Eq. 9 and 18).

    The `paper` recipe trains on sliding windows of `sequence` inputs, each from a zero state and
    with a loss at its end, and forecasts the same way.

    The `tuned` recipe removes what a linear map explains, trains on the remainder with a loss at
    every step of a sequence but the first `burn_in`, refits the output layer by least squares,
    and carries the state through a forecast after `warmup` true samples.
    """

    layers: Few
    hidden: Units
    recipe: Literal["tuned", "paper"]
    sequence: Count
    burn_in: Natural
    warmup: Count
    whitening: Positive
    input_scale: Positive
    linear_ridge: NonNegative
    output_ridge: NonNegative
    trainer: Descent
    device: str
    threads: int | None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.tether = self.doubts = UNTETHERED
        if self.recipe == "tuned" and self.burn_in >= self.sequence:
            raise ChaosbenchError(
                f"model.burn_in={self.burn_in} leaves nothing of model.sequence={self.sequence} "
                "to learn from.\nLower model.burn_in."
            )

    @property
    def earlier_inputs(self) -> int:
        return self.sequence - 1 if self.recipe == "paper" else max(self.warmup, self.sequence)

    def check(self, train: Series) -> None:
        super().check(train)
        features = ((self.dimension or 8) + 1) * train.dim
        weights = 4 * self.hidden * (features + 2 * self.hidden * self.layers)
        activations = 8 * self.hidden * (self.layers * self.sequence * self.trainer.batch)
        require_memory(
            16 * (weights + activations) + 32 * len(train) * (features + self.hidden),
            "this LSTM",
            "Lower model.hidden, model.layers or trainer.batch.",
        )

    def learn(self, examples: Examples, rng: np.random.Generator) -> FitRecord:
        if self.recipe == "paper":
            return self._learn_as_published(*examples.arrays(), rng)
        return self._learn_remainder(examples, rng)

    def featuriser(self, earlier: Array) -> Predictor:
        """Warm up on the inputs `earlier`, and return the map to what the output reads."""
        follow = self.network.sliding if self.recipe == "paper" else self.network.carrying
        hidden = follow(earlier @ self.projection)
        return lambda now: _output_features(now.inputs, hidden(now.inputs @ self.projection))

    def predictor(self, earlier: Array) -> Predictor:
        featurise = self.featuriser(earlier)

        def predict(encoded: Encoded) -> Array:
            features = featurise(encoded)
            return tethered(features, features @ self.readout, self.tether, self.doubts)

        return predict

    def forecast(self, history: Array, steps: int) -> Array:
        with torch_settings(training=False):
            return super().forecast(history, steps)

    def state(self) -> Arrays:
        return super().state() | prefixed("network.", self.network.weights())

    def restore(self, state: Arrays) -> None:
        from chaosbench.models.lstm_network import StackedLSTM

        super().restore(state)
        self.network = StackedLSTM.from_weights(part(state, "network."), self.layers)

    def _learn_as_published(
        self, inputs: Array, labels: Array, rng: np.random.Generator
    ) -> FitRecord:
        width, dim = inputs.shape[1], labels.shape[1]
        direct = dim if self.physics else 0
        self.projection = np.eye(width)
        record = self._train(inputs, labels, rng, direct, scored=1)
        head = self.network.weights()["head.weight"].T
        self.readout = np.zeros((width + self.hidden + 1, dim))
        self.readout[width - direct : -1] = head
        return record

    def _learn_remainder(self, examples: Examples, rng: np.random.Generator) -> FitRecord:
        inputs, labels = examples.arrays()
        remainder = labels - inputs @ LeastSquares.of(inputs, labels).solve(self.linear_ridge)
        self.projection = self.input_scale * _principal_axes(inputs, self.whitening).copy("C")
        projected = inputs @ self.projection
        scaled = remainder / (remainder.std() or 1.0)
        record = self._train(projected, scaled, rng, direct=0, scored=self.sequence - self.burn_in)

        def install(output: Output) -> None:
            self.readout, self.tether, self.doubts = output.weights, output.tether, output.doubts

        with torch_settings():
            rows = _output_features(inputs, self.network.states(projected))[self.earlier_inputs :]
            problem, ridge = LeastSquares.of(rows, labels[self.earlier_inputs :]), self.output_ridge
            record.facts |= Steadying(
                self, self.featuriser, install, examples.series, problem, ridge, lambda: [rows]
            ).solve()
        return record

    def _train(
        self, inputs: Array, labels: Array, rng: np.random.Generator, direct: int, scored: int
    ) -> FitRecord:
        from chaosbench.models.lstm_network import Sequences, StackedLSTM

        device = choose_device(self.device)
        with torch_settings() as cores:
            network = StackedLSTM(
                inputs.shape[1], self.hidden, self.layers, labels.shape[1], direct
            )
            network.initialise(rng, transparent=self.recipe == "tuned")
            objective = Sequences(network.to(device), inputs, labels, self.sequence, scored)
            history = self.trainer.train(objective, rng, self.threads or cores)
            record = FitRecord(history.rows(0), {"device": device})
            if isinstance(self.trainer, SGDAICg):
                row = aicg.estimate(objective, self.trainer, rng)
                record.candidates = [{"hidden": self.hidden, "restart": 0, **row, "selected": True}]
                record.facts["gdf"] = row["gdf_method"]
        # Forecasts run on the CPU, so a saved run gives the same ones on a machine with no GPU.
        self.network = network.cpu().requires_grad_(False)
        return record


def _output_features(inputs: Array, hidden: Array) -> Array:
    return np.hstack([inputs, hidden, np.ones((len(inputs), 1))])


def _principal_axes(inputs: Array, floor: float) -> Array:
    """A projection onto principal components, whitened down to `floor` times the top variance."""
    variances, axes = np.linalg.eigh(inputs.T @ inputs / len(inputs))
    variances = np.maximum(variances, 0) + np.finfo(float).tiny
    kept = variances >= 1e-3 * min(floor, 1) * variances[-1]
    gains = 1 / np.sqrt(variances[kept] + floor * variances[-1])
    return axes[:, kept] * (gains / np.sqrt(np.mean(variances[kept] * gains**2)))
