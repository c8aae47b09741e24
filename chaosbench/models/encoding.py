"""Between a series and a learner: its inputs, its labels and the physics that makes it a hybrid."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.models.embedding import Embedding
from chaosbench.physics import Physics
from chaosbench.series import Scaler, windows
from chaosbench.training.ridge import BLOCK, LeastSquares
from chaosbench.typedefs import Array, Arrays

Label = Literal["state", "increment", "correction", "auto"]

_PROBES = 2000


class Encoded(NamedTuple):
    """A batch of windows, as a learner sees it. All but `inputs` are in physical units."""

    inputs: Array  # [batch, features], standardised
    window: Array  # [batch, memory, dim]
    predicted: Array | None  # [batch, dim], by the physics
    origin: Array | float  # what the label is measured from


@dataclass
class Encoding:
    """Turns windows of a series into standardised inputs, and outputs back into samples.

    The input is a delay vector and, with `physics`, its forecast (Lei et al. 2020, Eq. 17 and 31).
    The label is the next `state`, its `increment`, or the `correction` that the physics needs.
    `auto` takes whichever of them varies least.
    """

    embedding: Embedding
    label: Label
    physics: Physics | None

    @property
    def memory(self) -> int:
        """The length of a window."""
        span = self.embedding.span
        return max(span, self.physics.memory) if self.physics else span

    def fit(self, seen: Array, wanted: Array) -> "Examples":
        """Fit the scaling. Inputs come from `seen` and labels lead to `wanted`: [time, dim]."""
        past, following = windows(seen[:-1], self.memory), wanted[self.memory :]
        blocks, predicted = [slice(at, at + BLOCK) for at in range(0, len(past), BLOCK)], None
        with np.errstate(all="ignore"):
            if self.physics:
                predicted = np.concatenate([self.predict(past[block]) for block in blocks])
                if not np.isfinite(predicted.var(axis=0)).all():
                    raise ChaosbenchError(
                        "the physics gave values that are not finite on the training data.\n"
                        "Mend it, or use a model without physics."
                    )
        if self.label == "auto":
            sizes = _label_sizes(past[:, -1], predicted, following)
            self.label = min(sizes, key=sizes.__getitem__)
        examples = Examples(self, past, predicted, wanted)
        self.input_scaler = Scaler.over(
            self._features(past[block], examples.predicted_at(block)) for block in blocks
        )
        self.label_scaler = Scaler.fit(following - self._origin(past, predicted))
        return examples

    def predict(self, window: Array) -> Array:
        assert self.physics is not None
        return self.physics.step(window[:, -self.physics.memory :])

    def encode(self, window: Array, predicted: Array | None = None) -> Encoded:
        if self.physics and predicted is None:
            predicted = self.predict(window)
        inputs = self.input_scaler.scale(self._features(window, predicted))
        return Encoded(inputs, window, predicted, self._origin(window, predicted))

    def decode(self, encoded: Encoded, output: Array) -> Array:
        """The next samples [batch, dim]."""
        return encoded.origin + self.label_scaler.unscale(output)

    def state(self) -> Arrays:
        return {
            "embedding": np.array(astuple(self.embedding)),
            "label": np.array(get_args(Label).index(self.label)),
            "input_scaling": np.stack(astuple(self.input_scaler)),
            "label_scaling": np.stack(astuple(self.label_scaler)),
        }

    def restore(self, state: Arrays) -> None:
        dimension, delay, averaged = state["embedding"].tolist()
        self.embedding = Embedding(dimension, delay, bool(averaged))
        self.label = get_args(Label)[state["label"].item()]
        self.input_scaler = Scaler(*state["input_scaling"])
        self.label_scaler = Scaler(*state["label_scaling"])

    def _origin(self, window: Array, predicted: Array | None) -> Array | float:
        if self.label == "correction" and predicted is not None:
            return predicted
        return 0.0 if self.label == "state" else window[:, -1]

    def _features(self, window: Array, predicted: Array | None) -> Array:
        delays = self.embedding.vector(window)
        if predicted is None:
            return delays
        return np.hstack(
            [delays, predicted if self.label == "state" else predicted - window[:, -1]]
        )


@dataclass(frozen=True, eq=False)
class Examples:
    """The training examples in time order. They are encoded when asked for, to save memory."""

    encoding: Encoding
    past: Array
    predicted: Array | None
    series: Array  # [time, dim], which the labels lead to

    @property
    def following(self) -> Array:
        return self.series[self.encoding.memory :]

    def __len__(self) -> int:
        return len(self.past)

    def __getitem__(self, rows: slice | Array) -> tuple[Encoded, Array]:
        """The inputs, and their standardised labels [rows, dim]."""
        encoded = self.encoding.encode(self.past[rows], self.predicted_at(rows))
        return encoded, self.encoding.label_scaler.scale(self.following[rows] - encoded.origin)

    def predicted_at(self, rows: slice | Array) -> Array | None:
        return None if self.predicted is None else self.predicted[rows]

    def arrays(self) -> tuple[Array, Array]:
        encoded, labels = self[:]
        return encoded.inputs, labels

    def blocks(self, stride: int = 1) -> Iterator[tuple[Encoded, Array]]:
        """Every `stride`th example, a block at a time."""
        for at in range(0, len(self), BLOCK * stride):
            yield self[at : at + BLOCK * stride : stride]


def _label_sizes(latest: Array, predicted: Array | None, following: Array) -> dict[Label, float]:
    scaler = Scaler.fit(following)
    origins: dict[Label, Array | float | None] = {
        "state": 0.0,
        "increment": latest,
        "correction": predicted,
    }
    return {
        label: scaler.scale(following - origin).var(axis=0).sum()
        for label, origin in origins.items()
        if origin is not None
    }


def is_useless(physics: Physics, values: Array) -> bool:
    """Whether `physics` forecasts `values` [time, dim] worse than the last sample or the mean does,
    and adds little to a linear model either."""
    stride = len(values) // _PROBES + 1
    past = windows(values[:-1], physics.memory)[::stride]
    following = values[physics.memory :: stride]
    with np.errstate(all="ignore"):
        predicted = physics.step(past)
        sizes = _label_sizes(past[:, -1], predicted, following)
    if not 1.2 * min(sizes["state"], sizes["increment"]) < sizes["correction"] < np.inf:
        return False
    own, labels = past.reshape(len(past), -1), Scaler.fit(following).scale(following)
    errors = []
    for features in (own, np.hstack([own, predicted])):
        problem = LeastSquares.of(Scaler.fit(features).scale(features), labels)
        errors.append(problem.error(problem.solve(1e-10)))
    return errors[1] > errors[0] / 2
