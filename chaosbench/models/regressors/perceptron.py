"""One multilayer perceptron in float64, with its derivatives (Qiao et al. 2023, Eq. 21-38)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from chaosbench.typedefs import Array, Arrays


@dataclass(frozen=True)
class Perceptron:
    """Sigmoid hidden layers and a linear output. `sizes` run from the input to the output.

    The weights are one vector: each layer's matrix [out, in + 1], whose last column is the bias.
    Inputs are [rows, features].
    """

    sizes: tuple[int, ...]

    @property
    def parameters(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))

    def matrices(self, weights: Array) -> list[Array]:
        matrices, at = [], 0
        for inputs, outputs in pairwise(self.sizes):
            matrices.append(weights[at : at + (inputs + 1) * outputs].reshape(outputs, inputs + 1))
            at += (inputs + 1) * outputs
        return matrices

    def initial(self, rng: np.random.Generator) -> Array:
        """Hidden units that turn at places spread over standardised inputs, and a small output."""
        weights = rng.uniform(-1, 1, self.parameters)
        *hidden, output = self.matrices(weights)
        for matrix in hidden:
            matrix[:, :-1] *= 3 / np.sqrt(matrix.shape[1] - 1)
            matrix[:, -1] *= 2
        output /= output.shape[1]
        return weights

    def outputs(self, weights: Array, inputs: Array) -> Array:
        """[rows, outputs]."""
        matrices = self.matrices(weights)
        return _feed(matrices[-1], self._activations(matrices, inputs)[-1]).T

    def jacobian(self, weights: Array, inputs: Array) -> Array:
        """The gradient matrix M of Eq. 10, with a row per row and output: [rows * outputs, P]."""
        matrices = self.matrices(weights)
        activations = self._activations(matrices, inputs)
        jacobian = np.empty((self.parameters, len(inputs) * self.sizes[-1]))
        at = 0
        for below, slope in zip(activations, self._slopes(matrices, activations), strict=True):
            count = len(slope) * (len(below) + 1)
            block = jacobian[at : at + count].reshape(len(slope), len(below) + 1, len(inputs), -1)
            np.multiply(slope[:, None], below[None, :, :, None], out=block[:, :-1])
            block[:, -1] = slope
            at += count
        return jacobian.T

    def input_jacobian(self, weights: Array, inputs: Array) -> Array:
        """Eq. 43-44: [rows, outputs, features]."""
        matrices = self.matrices(weights)
        first = self._slopes(matrices, self._activations(matrices, inputs))[0]
        return np.tensordot(first, matrices[0][:, :-1], axes=(0, 0))

    def _activations(self, matrices: list[Array], inputs: Array) -> list[Array]:
        """What each layer reads: [units, rows]."""
        activations = [inputs.T]
        for matrix in matrices[:-1]:
            # The sigmoid, in a form that cannot overflow.
            activations.append(0.5 + 0.5 * np.tanh(_feed(matrix / 2, activations[-1])))
        return activations

    def _slopes(self, matrices: list[Array], activations: list[Array]) -> list[Array]:
        """The derivative of the outputs by each layer's feed: [units, rows or 1, outputs]."""
        slopes = [np.eye(self.sizes[-1])[:, None]]
        for matrix, units in zip(matrices[:0:-1], activations[:0:-1], strict=True):
            above = np.tensordot(matrix[:, :-1], slopes[0], axes=(0, 0))
            slopes.insert(0, above * (units * (1 - units))[:, :, None])
        return slopes


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with its `weights`, as a regressor."""

    perceptron: Perceptron
    weights: Array

    def __call__(self, features: Array) -> Array:
        return self.perceptron.outputs(self.weights, features)

    def state(self) -> Arrays:
        return {"sizes": np.array(self.perceptron.sizes), "weights": self.weights}

    @classmethod
    def restored(cls, state: Arrays) -> Self:
        return cls(Perceptron(tuple(state["sizes"].tolist())), state["weights"])


def _feed(matrix: Array, below: Array) -> Array:
    return matrix[:, :-1] @ below + matrix[:, -1:]
