"""Between a series and a learner: its inputs, its labels and the physics that makes it a hybrid."""

from dataclasses import astuple, dataclass
from typing import Literal

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.models.embedding import Embedding
from chaosbench.physics import Physics
from chaosbench.series import Scaler, windows
from chaosbench.typedefs import Array, Arrays

Label = Literal["state", "increment"]

_BLOCK = 2048  # windows per call of the physics, which bounds its working memory


@dataclass
class Encoding:
    """Turns windows of a series into standardised inputs, and outputs back into samples.

    The label is the next sample, or its increment. The input is a delay vector and, with
    `physics`, the label that the physics predicts (Lei et al. 2020, Eq. 17 and 31).
    """

    embedding: Embedding
    label: Label
    physics: Physics | None

    @property
    def memory(self) -> int:
        """The length of a window."""
        span = self.embedding.span
        return max(span, self.physics.memory) if self.physics else span

    def fit(self, seen: Array, wanted: Array) -> tuple[Array, Array]:
        """Fit the scaling, and return the inputs [time, features] and labels [time, dim].

        The inputs come from `seen` and the labels lead to `wanted`; both are [time, dim].
        """
        past = windows(seen[:-1], self.memory)
        with np.errstate(all="ignore"):
            blocks = [self._features(past[at : at + _BLOCK]) for at in range(0, len(past), _BLOCK)]
            features, labels = np.concatenate(blocks), wanted[self.memory :] - self._origin(past)
            self._inputs, self._labels = Scaler.fit(features), Scaler.fit(labels)
        if not np.isfinite([*self._inputs.mean, *self._inputs.spread]).all():
            raise ChaosbenchError(
                "the physics gave values that are not finite on the training data.\n"
                "Lower system.epsilon or system.noise, or use a model without physics."
            )
        return self._inputs.scale(features), self._labels.scale(labels)

    def inputs(self, window: Array) -> Array:
        """[..., memory, dim] -> [..., features]."""
        features = self._features(window.reshape(-1, *window.shape[-2:]))
        return self._inputs.scale(features).reshape(*window.shape[:-2], -1)

    def decode(self, window: Array, output: Array) -> Array:
        """The sample that follows `window` [batch, memory, dim], from an `output` [batch, dim]."""
        return self._origin(window) + self._labels.unscale(output)

    def input_change(self, window: Array, change: Array) -> Array:
        """The derivative of the inputs at `window` [memory, dim] along each unit `change`."""
        step = 1e-6 * (self._labels.spread.max() or 1.0)
        inputs = self.inputs(np.concatenate([window[None], window + step * change]))
        return (inputs[1:] - inputs[0]) / step

    def sample_change(self, change: Array, output_change: Array) -> Array:
        """The derivative of `decode`, from those of the window and of the output."""
        return self._origin(change) + output_change * self._labels.spread

    def state(self) -> Arrays:
        return {
            "embedding": np.array([*astuple(self.embedding), self.label == "increment"]),
            "input_scaling": np.stack([self._inputs.mean, self._inputs.spread]),
            "label_scaling": np.stack([self._labels.mean, self._labels.spread]),
        }

    def restore(self, state: Arrays) -> None:
        dimension, delay, averaged, increment = state["embedding"].tolist()
        self.embedding = Embedding(dimension, delay, bool(averaged))
        self.label = "increment" if increment else "state"
        self._inputs = Scaler(*state["input_scaling"])
        self._labels = Scaler(*state["label_scaling"])

    def _origin(self, window: Array) -> Array | float:
        return window[:, -1] if self.label == "increment" else 0.0

    def _features(self, window: Array) -> Array:
        delays = self.embedding.vector(window)
        if self.physics is None:
            return delays
        predicted = self.physics.step(window[:, -self.physics.memory :])
        return np.concatenate([delays, predicted - self._origin(window)], axis=1)
