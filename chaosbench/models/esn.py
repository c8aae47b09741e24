"""An echo state network (Jaeger and Haas 2004); with physics, that of Pathak et al. (2018)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.models.encoding import Encoded, Examples
from chaosbench.models.learner import Predictor
from chaosbench.models.readout import Readout
from chaosbench.series import Series
from chaosbench.training.ridge import BLOCK
from chaosbench.typedefs import Array, Count, Factor, NonNegative, Positive, Units

_LINKS = 3  # into each unit from other units, and as many from the inputs
_SEGMENTS = 32


@dataclass(kw_only=True)
class ESN(Readout):
    """r ← (1 - leak) r + leak tanh(W r + W_in u + b), for the inputs u and `hidden` units r.

    W has the spectral `radius`. The readout sees u and r, with half of the units squared, which
    breaks the symmetry of tanh. Settings are tried on a reservoir of `trial_hidden` units. A short
    series gets at most a unit for every five samples, and a `warmup` of at most a tenth of it.
    """

    hidden: Units
    trial_hidden: Count
    radius: NonNegative | None
    leak: Factor | None
    input_scale: Positive | None
    warmup: Count

    @property
    def earlier_inputs(self) -> int:
        return self.warmup

    def check(self, train: Series) -> None:
        self.warmup = max(1, min(self.warmup, len(train) // 10))
        super().check(train)

    def choose_settings(self, train: Series) -> None:
        if self.unsettled:
            self.hidden = max(2, min(self.hidden, len(train) // 5))
        super().choose_settings(train)

    def stand_in(self) -> Self:
        return replace(self, hidden=min(self.hidden, self.trial_hidden))

    def worth_trying(self, train: Series) -> bool:
        """Delays that outnumber the units would be most of the readout, and of its cost."""
        delayed = ((self.dimension or 1) - 1) * train.dim
        return delayed <= self.trial_hidden and super().worth_trying(train)

    def width(self, dim: int) -> int:
        return 1 + ((self.dimension or 1) + bool(self.physics)) * dim + self.hidden

    def prepare(self, examples: Examples) -> None:
        self._draw(np.random.default_rng([self.seed, 1]), examples[:1][0].inputs.shape[1])

    def features(self, examples: Examples, stride: int) -> Iterator[tuple[Array, Array]]:
        """The series is cut into segments that drive copies of the reservoir side by side."""
        usable = len(examples) - self.warmup
        segments = int(np.clip(usable // (5 * self.warmup), 1, _SEGMENTS))
        length = usable // segments
        firsts, advance = np.arange(segments) * length, self._reservoir(segments)
        for inputs in self._across(examples, firsts, range(self.warmup))[0]:
            advance(inputs)
        chunk = stride * BLOCK // segments
        for at in range(self.warmup, self.warmup + length, chunk):
            steps = range(at, min(at + chunk, self.warmup + length))
            inputs, labels = self._across(examples, firsts, steps)
            block = np.empty((len(inputs[::stride]), self.width(labels.shape[2]), segments))
            for now, step_inputs in enumerate(inputs):
                units = advance(step_inputs)
                if now % stride == 0:
                    _write_features(step_inputs, units, block[now // stride])
            yield (
                block.swapaxes(0, 1).reshape(block.shape[1], -1).T,
                labels[::stride].reshape(-1, labels.shape[2]),
            )

    def featuriser(self, earlier: Array) -> Predictor:
        advance = self._reservoir(len(earlier))
        for inputs in earlier.swapaxes(0, 1):
            advance(inputs)
        features = np.empty((1 + earlier.shape[2] + self.hidden, len(earlier)))

        def featurise(encoded: Encoded) -> Array:
            _write_features(encoded.inputs, advance(encoded.inputs), features)
            return features.T

        return featurise

    def _across(self, examples: Examples, firsts: Array, steps: range) -> tuple[Array, Array]:
        """The inputs and labels at these steps of each segment: [steps, segments, ...]."""
        encoded, labels = examples[np.add.outer(steps, firsts).ravel()]
        shape = len(steps), len(firsts), -1
        return encoded.inputs.reshape(shape), labels.reshape(shape)

    def _draw(self, rng: np.random.Generator, inputs: int) -> None:
        """`sources` and `links` give each unit's row of [W, W_in, b]."""
        size = self.hidden
        units, recurrent = rng.integers(size, size=(size, _LINKS)), rng.normal(size=(size, _LINKS))
        # The spectral radius, as the mean growth of a vector under repeated multiplication.
        vector, growth = rng.normal(size=size), []
        for _ in range(300):
            vector = (recurrent * vector[units]).sum(axis=1)
            growth.append(np.linalg.norm(vector))
            vector /= growth[-1]
        recurrent *= (self.radius or 0.0) / np.exp(np.log(growth[100:]).mean())
        # Inputs near each other in the vector, since variables in order are often neighbours.
        reads = (
            rng.integers(inputs, size=(size, 1)) + rng.integers(5, size=(size, _LINKS))
        ) % inputs
        driven = (self.input_scale or 1.0) * rng.uniform(-1, 1, (size, _LINKS))
        self.sources = np.hstack([units, size + reads, np.full((size, 1), size + inputs)])
        self.links = np.hstack([recurrent, driven, rng.uniform(-0.5, 0.5, (size, 1))])

    def _reservoir(self, copies: int) -> Callable[[Array], Array]:
        """A function from inputs [copies, features] to the next state [hidden, copies]."""
        from scipy.sparse import csr_array  # slow to import

        size, leak = self.hidden, self.leak or 1.0
        rows = np.arange(size + 1) * self.links.shape[1]
        matrix = csr_array((self.links.ravel(), self.sources.ravel(), rows))
        matrix.check_format(full_check=True)  # a saved run may be damaged
        state = np.zeros((matrix.shape[1], copies))
        state[-1], units = 1, state[:size]

        def advance(inputs: Array) -> Array:
            state[size:-1] = inputs.T
            drive = matrix @ state
            if leak == 1:
                return np.tanh(drive, out=units)
            units[:] += leak * (np.tanh(drive, out=drive) - units)
            return units

        return advance


def _write_features(inputs: Array, units: Array, features: Array) -> None:
    half = len(units) // 2
    features[0], features[1 : -len(units)] = 1, inputs.T
    features[-len(units) : len(features) - half] = units[half:]
    np.square(units[:half], out=features[len(features) - half :])
