"""A Gaussian process as features: its kernel at inducing points (Quiñonero-Candela and Rasmussen
2005, the subset of regressors)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.dynamics.rollout import Hidden
from chaosbench.models.encoding import Encoded
from chaosbench.models.features.base import Features
from chaosbench.training.evidence import distances, matern, matern_fall
from chaosbench.typedefs import Array, Arrays

_WAVES = 128
_CHUNK = 30_000  # values at a time, which stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Kernel(Features):
    """The kernel between the inputs over their `lengths` and the `points`; the inputs; 1.

    Far from the points these fade, and with them all doubt. So an ensemble's members also read
    waves of those `frequencies` [count, inputs], whose random sums are draws of the process.
    """

    points: Array
    lengths: Array
    frequencies: Array
    with_waves: bool = False

    @classmethod
    def of(
        cls, inputs: Array, lengths: Array, tolerance: float, most: int, rng: np.random.Generator
    ) -> tuple[Self, Array]:
        """Each further point is the row of `inputs` that those before it leave most in doubt, until
        that variance is below the `tolerance`. Also gives the Cholesky factor of their kernel."""
        scaled, left, chosen = inputs / lengths, np.ones(len(inputs)), list[int]()
        factor = np.zeros((min(most, len(inputs)), len(inputs)))
        while not chosen or (len(chosen) < len(factor) and left.max() > tolerance):
            done, at = len(chosen), int(left.argmax())
            row = matern(distances(scaled[at, None], scaled))[0] - factor[:done, at] @ factor[:done]
            factor[done] = row / np.sqrt(left[at])
            left -= factor[done] ** 2
            chosen.append(at)
        # The spectrum of this kernel is Student's t with five degrees of freedom.
        frequencies = rng.normal(size=(_WAVES, len(lengths))) / np.sqrt(
            rng.chisquare(5, (_WAVES, 1)) / 5
        )
        return cls(scaled[chosen], lengths, frequencies), np.tril(factor[: len(chosen), chosen].T)

    def read(self, encoded: Encoded, hidden: Hidden) -> tuple[Array, Hidden]:
        inputs, count = encoded.inputs, len(self.points)
        features = np.ones((len(inputs), count + inputs.shape[1] + 1))
        features[:, count:-1] = inputs
        for first in range(0, len(inputs), step := _CHUNK // count + 1):
            rows = slice(first, first + step)
            features[rows, :count] = matern(distances(inputs[rows] / self.lengths, self.points))
        if self.with_waves:
            return np.hstack([features, self.waves(inputs / self.lengths)]), None
        return features, None

    def for_members(self) -> Self:
        return replace(self, with_waves=True)

    def waves(self, scaled: Array) -> Array:
        """Of inputs over their lengths. Single precision is several times faster, and enough."""
        turns = (scaled @ self.frequencies.T).astype(np.float32)
        return np.hstack([np.cos(turns), np.sin(turns)]) / np.sqrt(len(self.frequencies))

    def slopes(self, inputs: Array, weights: Array) -> Array:
        """Of the features times `weights`, by the inputs: [batch, outputs, inputs]."""
        scaled, count = inputs / self.lengths, len(self.points)
        falls = matern_fall(distances(scaled, self.points))
        towards = np.tensordot(falls, weights[:count, :, None] * self.points[:, None], 1)
        towards -= (falls @ weights[:count])[..., None] * scaled[:, None]
        return towards / self.lengths + weights[count:-1].T

    def state(self) -> Arrays:
        return {"points": self.points, "lengths": self.lengths, "frequencies": self.frequencies}


@dataclass(frozen=True, eq=False)
class Whitened(Features):
    """A `kernel`'s features times the `axes`, in which their prior is a plain ridge."""

    kernel: Kernel
    axes: Array

    @classmethod
    def of(cls, kernel: Kernel, factor: Array, linear: float) -> Self:
        """From the Cholesky `factor` of its points, and the variance of the `linear` part."""
        from scipy.linalg import solve_triangular  # slow to import

        count, width = kernel.points.shape
        axes = np.diag(np.sqrt(linear / np.append(np.full(count + width, width), 1)))
        axes[:count, :count] = solve_triangular(factor.T, np.eye(count))
        return cls(kernel, axes)

    def read(self, encoded: Encoded, hidden: Hidden) -> tuple[Array, Hidden]:
        return self.kernel.read(encoded, None)[0] @ self.axes, None

    def with_draws(self, weights: Array, rng: np.random.Generator) -> Array:
        """For each column of these `weights`, those of the kernel's features and waves. They add a
        draw of the process, less what the points explain of it (Wilson et al. 2020)."""
        kernel, count = self.kernel, len(self.kernel.points)
        draws = rng.normal(size=(2 * len(kernel.frequencies), weights.shape[1]))
        explained = self.axes[:count].T @ (kernel.waves(kernel.points) @ draws)
        return np.vstack([self.axes @ (weights - explained), draws])
