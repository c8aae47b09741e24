"""The reservoir of an echo state network (Jaeger and Haas 2004)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from chaosbench.dynamics.rollout import Hidden
from chaosbench.models.encoding import Encoded
from chaosbench.models.examples import Examples
from chaosbench.models.features.base import Features
from chaosbench.training.ridge import BLOCK, Blocks
from chaosbench.typedefs import Array, Arrays

_LINKS = 3  # into each unit from other units, and as many from the inputs
_NEAR = 5  # inputs, among which a unit's are drawn
_SEGMENTS, _WARMUPS_IN_A_SEGMENT = 32, 5
_POWERS, _FIRST_POWERS = 300, 100  # by which the spectral radius is measured, and those left out


@dataclass(frozen=True, eq=False)
class Reservoir(Features):
    """r ← (1 - leak) r + leak tanh(W r + W_in u + b), for the inputs u and the units r.

    `sources` and `links` give each unit's row of [W, W_in, b]. The features are 1, u and r, with
    half of the units squared, which breaks the symmetry of tanh. The hidden state is [r, u, 1].
    """

    sources: Array
    links: Array
    leak: float
    steps: int

    @property
    def warmup(self) -> int:
        return self.steps

    def start(self, earlier: Array) -> Array:
        state = np.zeros((self._matrix.shape[1], len(earlier)))
        state[-1] = 1
        for inputs in earlier.swapaxes(0, 1):
            self._advance(state, inputs)
        return state.T

    def read(self, encoded: Encoded, hidden: Hidden) -> tuple[Array, Hidden]:
        assert hidden is not None
        state = hidden.T.copy()
        features = np.empty_like(state)
        _write_features(encoded.inputs, self._advance(state, encoded.inputs), features)
        return features.T, state.T

    def blocks(self, examples: Examples, stride: int = 1) -> Blocks:
        """The series is cut into segments that drive copies of the reservoir side by side."""
        usable = len(examples) - self.steps
        segments = int(np.clip(usable // (_WARMUPS_IN_A_SEGMENT * self.steps), 1, _SEGMENTS))
        length = usable // segments

        def across(steps: range) -> tuple[Array, Array]:
            """The inputs and labels at these steps of each segment: [steps, segments, ...]."""
            encoded, labels = examples[np.add.outer(steps, np.arange(segments) * length).ravel()]
            shape = len(steps), segments, -1
            return encoded.inputs.reshape(shape), labels.reshape(shape)

        state = self.start(across(range(self.steps))[0].swapaxes(0, 1)).T
        chunk = stride * BLOCK // segments
        for at in range(self.steps, self.steps + length, chunk):
            inputs, labels = across(range(at, min(at + chunk, self.steps + length)))
            block = np.empty((len(inputs[::stride]), len(state), segments))
            for now, step_inputs in enumerate(inputs):
                units = self._advance(state, step_inputs)
                if now % stride == 0:
                    _write_features(step_inputs, units, block[now // stride])
            yield (
                block.swapaxes(0, 1).reshape(block.shape[1], -1).T,
                labels[::stride].reshape(-1, labels.shape[2]),
            )

    def state(self) -> Arrays:
        numbers = {"leak": np.array(self.leak), "warmup": np.array(self.steps)}
        return {"sources": self.sources, "links": self.links} | numbers

    @classmethod
    def restored(cls, state: Arrays) -> Self:
        return cls(state["sources"], state["links"], float(state["leak"]), int(state["warmup"]))

    @cached_property
    def _matrix(self) -> Any:
        from scipy.sparse import csr_array  # slow to import

        rows = np.arange(len(self.links) + 1) * self.links.shape[1]
        matrix = csr_array((self.links.ravel(), self.sources.ravel(), rows))
        matrix.check_format(full_check=True)  # a saved run may be damaged
        return matrix

    def _advance(self, state: Array, inputs: Array) -> Array:
        """Moves the `state` [units + inputs + 1, copies] on in place, and returns its units."""
        units = state[: len(self.links)]
        state[len(units) : -1] = inputs.T
        feed = self._matrix @ state
        if self.leak == 1:
            return np.tanh(feed, out=units)
        np.tanh(feed, out=feed)
        feed -= units
        feed *= self.leak
        units += feed
        return units


def draw_links(
    size: int, inputs: int, radius: float, scale: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The sources and links of a W with that spectral `radius`, and a W_in of that `scale`."""
    units, recurrent = rng.integers(size, size=(size, _LINKS)), rng.normal(size=(size, _LINKS))
    # The spectral radius, as the mean growth of a vector under repeated multiplication.
    vector, growth = rng.normal(size=size), []
    for _ in range(_POWERS):
        vector = (recurrent * vector[units]).sum(axis=1)
        growth.append(np.linalg.norm(vector))
        vector /= growth[-1]
    recurrent *= radius / np.exp(np.log(growth[_FIRST_POWERS:]).mean())
    # Inputs near each other in the vector, since variables in order are often neighbours.
    reads = rng.integers(inputs, size=(size, 1)) + rng.integers(_NEAR, size=(size, _LINKS))
    driven = scale * rng.uniform(-1, 1, (size, _LINKS))
    sources = np.hstack([units, size + reads % inputs, np.full((size, 1), size + inputs)])
    return sources, np.hstack([recurrent, driven, rng.uniform(-0.5, 0.5, (size, 1))])


def _write_features(inputs: Array, units: Array, features: Array) -> None:
    half = len(units) // 2
    features[0], features[1 : -len(units)] = 1, inputs.T
    features[-len(units) : len(features) - half] = units[half:]
    np.square(units[:half], out=features[len(features) - half :])
