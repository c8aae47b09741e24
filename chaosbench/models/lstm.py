"""The stacked LSTM of Lei et al. (2020), trained as published or by a faster recipe."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from annotated_types import Interval

from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import FitRecord
from chaosbench.errors import ChaosbenchError
from chaosbench.models.encoding import Encoding
from chaosbench.models.examples import Examples
from chaosbench.models.features.recurrent import Recurrent
from chaosbench.models.fitted import Fitted
from chaosbench.models.method import Method
from chaosbench.models.regressors.linear_map import LinearMap
from chaosbench.models.regressors.steadying import steady_fit
from chaosbench.runtime.machine import require_memory
from chaosbench.training import aicg
from chaosbench.training.descent import Descent
from chaosbench.training.device import choose_device, torch_settings
from chaosbench.training.ridge import LeastSquares
from chaosbench.training.sgd_aicg import SGDAICg
from chaosbench.typedefs import (
    Array,
    Arrays,
    Count,
    Few,
    Natural,
    NonNegative,
    Positive,
    Units,
    part,
)

if TYPE_CHECKING:
    from chaosbench.models.features.lstm_network import StackedLSTM

_FEWER_UPDATES, _LOWER_RATE = 4, 0.3  # through rollouts, than on single steps


@dataclass(frozen=True, kw_only=True)
class LSTM(Method):
    """The output is a linear map of the input and of the top layer's state h (Eq. 9 and 18).

    The `paper` recipe trains on sliding windows of `sequence` inputs, each from a zero state and
    with a loss at its end, and forecasts the same way.

    The `tuned` recipe removes what a linear map explains, trains on the remainder with a loss at
    every step of a sequence but the first `burn_in`, refits the output layer by least squares,
    and carries the state through a forecast after `warmup` true samples. With a `rollout` of
    that many steps, it is trained further on its own forecasts in place of that refit.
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
    rollout: Annotated[int, Interval(ge=0, le=1000)] = 0
    trainer: Descent
    device: str
    threads: int | None

    def check_settings(self) -> None:
        if self.recipe == "paper" and self.rollout:
            raise ChaosbenchError(
                "the paper's recipe trains on one step at a time.\n"
                "Leave out model.rollout, or use model.recipe=tuned."
            )
        if self.recipe == "tuned" and self.burn_in >= self.sequence:
            raise ChaosbenchError(
                f"model.burn_in={self.burn_in} leaves nothing of model.sequence={self.sequence} "
                "to learn from.\nLower model.burn_in."
            )

    @property
    def warmup_steps(self) -> int:
        return self.sequence - 1 if self.recipe == "paper" else max(self.warmup, self.sequence)

    def check(self, train: Series) -> None:
        super().check(train)
        features = ((self.dimension or 8) + 1) * train.dim
        features += self.layout.driven_width(len(train.roles.inputs))
        weights = 4 * self.hidden * (features + 2 * self.hidden * self.layers)
        activations = 8 * self.hidden * (self.layers * self.sequence * self.trainer.batch)
        require_memory(
            16 * (weights + activations) + 32 * len(train) * (features + self.hidden),
            "this LSTM",
            "Lower model.hidden, model.layers or trainer.batch.",
        )

    def learn(self, examples: Examples, rng: np.random.Generator) -> tuple[Fitted, FitRecord]:
        learn = self._learn_as_published if self.recipe == "paper" else self._learn_remainder
        features, output, record = learn(examples, rng)
        return Fitted(examples.encoding, features, output), record

    def parts(
        self, encoding: Encoding, features: Arrays, regressor: Arrays
    ) -> tuple[Recurrent, LinearMap]:
        from chaosbench.models.features.lstm_network import StackedLSTM

        network = StackedLSTM.from_weights(part(features, "network."), self.layers)
        return self._features(network, features["projection"]), LinearMap.restored(regressor)

    def _features(self, network: "StackedLSTM", projection: Array) -> Recurrent:
        return Recurrent(network, projection, self.warmup_steps, sliding=self.recipe == "paper")

    def _learn_as_published(
        self, examples: Examples, rng: np.random.Generator
    ) -> tuple[Recurrent, LinearMap, FitRecord]:
        encoded, labels = examples[:]
        width, dim = encoded.inputs.shape[1], labels.shape[1]
        direct = dim if self.physics else 0
        network, record = self._train(encoded.inputs, labels, rng, direct, scored=1)
        weights = np.zeros((width + self.hidden + 1, dim))
        weights[width - direct : -1] = network.weights()["head.weight"].T
        return self._features(network, np.eye(width)), LinearMap(weights), record

    def _learn_remainder(
        self, examples: Examples, rng: np.random.Generator
    ) -> tuple[Recurrent, LinearMap, FitRecord]:
        (inputs, *_), labels = examples[:]
        linear = LeastSquares.of(inputs, labels).solve(self.linear_ridge)
        remainder = labels - inputs @ linear
        projection = self.input_scale * _principal_axes(inputs, self.whitening).copy("C")
        size, scored = np.nanstd(remainder) or 1.0, self.sequence - self.burn_in
        scaled = remainder / size
        network, record = self._train(inputs @ projection, scaled, rng, direct=0, scored=scored)
        features = self._features(network, projection)
        if self.rollout:
            head = size * network.weights()["head.weight"].T
            weights = np.vstack([linear, head, np.zeros((1, labels.shape[1]))])
            return features, self._through_rollouts(features, weights, examples, rng), record
        with torch_settings():
            blocks = features.blocks(examples)
            problem = LeastSquares.of_measured(lambda: blocks)
            output, facts = steady_fit(
                examples, features, lambda: blocks, problem, self.output_ridge
            )
        record.facts |= facts
        return features, output, record

    def _through_rollouts(
        self, features: Recurrent, weights: Array, examples: Examples, rng: np.random.Generator
    ) -> LinearMap:
        """Trains the network of the `features` on, and gives their output."""
        from chaosbench.models.features.lstm_rollouts import Rollouts

        trainer, lstm = self.trainer, features.network.lstm
        updates = max(1, trainer.updates // _FEWER_UPDATES)
        with torch_settings():
            for name, weight in lstm.named_parameters():
                weight.requires_grad_("bias_hh" not in name)
            objective = Rollouts(features, weights, examples, self.rollout)
            replace(trainer, lr=_LOWER_RATE * trainer.lr, updates=updates).train(objective, rng)
        lstm.requires_grad_(False)
        return LinearMap(objective.output.detach().double().numpy())

    def _train(
        self, inputs: Array, labels: Array, rng: np.random.Generator, direct: int, scored: int
    ) -> tuple["StackedLSTM", FitRecord]:
        from chaosbench.models.features.lstm_network import Sequences, StackedLSTM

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
        return network.cpu().requires_grad_(False), record


def _principal_axes(inputs: Array, floor: float) -> Array:
    """A projection onto principal components, whitened down to `floor` times the top variance."""
    variances, axes = np.linalg.eigh(inputs.T @ inputs / len(inputs))
    variances = np.maximum(variances, 0) + np.finfo(float).tiny
    kept = variances >= 1e-3 * min(floor, 1) * variances[-1]
    gains = 1 / np.sqrt(variances[kept] + floor * variances[-1])
    return axes[:, kept] * (gains / np.sqrt(np.mean(variances[kept] * gains**2)))
