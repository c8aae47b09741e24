"""Closed-form least squares with a ridge penalty."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import MinLen

from chaosbench.typedefs import Array, NonNegative

BLOCK = 2048  # rows at a time


@dataclass(frozen=True)
class Ridge:
    """Where `ridge` is None, the model takes the one of the `ladder` that forecasts best."""

    ridge: NonNegative | None
    ladder: Annotated[list[NonNegative], MinLen(1)]


class LeastSquares:
    """Minimises mean(|features W - labels|²) + ridge |W|², from blocks of rows.

    It keeps only the R in the QR factorisation of [features, labels], so its memory does not grow
    with the rows. The normal equations would lose the digits that a long forecast depends on.
    """

    def __init__(self, blocks: Iterable[tuple[Array, Array]]) -> None:
        self.rows, self.factor = 0, np.zeros((0, 0))
        for features, labels in blocks:
            self.width, columns = features.shape[1], features.shape[1] + labels.shape[1]
            block = np.empty((len(features), columns), order="F")
            block[:, : self.width], block[:, self.width :] = features, labels
            before = self.factor if self.rows else np.zeros((columns, columns), order="F")
            self.factor = _stacked(before, block, triangular=False)
            self.rows += len(features)

    @classmethod
    def of(cls, features: Array, labels: Array) -> Self:
        blocks = range(0, len(features), BLOCK)
        return cls((features[at : at + BLOCK], labels[at : at + BLOCK]) for at in blocks)

    def solve(self, ridge: float) -> Array:
        """W: [features, outputs]."""
        from scipy.linalg import solve_triangular

        width, penalty = self.width, np.zeros_like(self.factor, order="F")
        # The floor is the rounding error of standardised features, and makes any problem regular.
        penalty[range(width), range(width)] = np.sqrt(self.rows * max(ridge, 1e-28))
        factor = _stacked(self.factor.copy("F"), penalty, triangular=True)
        return solve_triangular(factor[:width, :width], factor[:width, width:], check_finite=False)

    def error(self, weights: Array) -> float:
        """The mean squared norm of the residual."""
        residual = self.factor[:, : self.width] @ weights - self.factor[:, self.width :]
        return float(np.square(residual).sum() / self.rows)


def _stacked(factor: Array, rows: Array, triangular: bool) -> Array:
    """The R of `factor` with `rows` below it. Both are overwritten."""
    from scipy.linalg.lapack import dtpqrt  # slow to import

    panel = min(32 if len(factor) < 1000 else 96, len(factor))
    return dtpqrt(len(rows) * triangular, panel, factor, rows, overwrite_a=1, overwrite_b=1)[0]
