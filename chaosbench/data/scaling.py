"""Standardised values, and their first principal component."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from chaosbench.typedefs import Array


@dataclass(frozen=True, eq=False)
class Scaler:
    """Standardises each column. A constant column maps to 0, and back to its constant."""

    mean: Array
    spread: Array

    @classmethod
    def fit(cls, values: Array) -> Self:
        """From `values` [rows, columns], of which NaN is left out."""
        if not np.isnan((found := cls.over([values])).mean).any():
            return found
        measured = (column[~np.isnan(column), None] for column in values.T)
        each = [cls.over([column if len(column) else np.zeros((1, 1))]) for column in measured]
        return cls(np.hstack([one.mean for one in each]), np.hstack([one.spread for one in each]))

    @classmethod
    def over(cls, blocks: Iterable[Array]) -> Self:
        """From blocks of rows, one at a time."""
        rows, first, sums, squares = 0, np.zeros(0), np.zeros(()), np.zeros(())
        for block in blocks:
            first = first if rows else block[0]
            shifted = block - first  # or a large offset would swallow the spread
            sums = sums + shifted.sum(axis=0)
            squares = squares + np.einsum("rc,rc->c", shifted, shifted)
            rows += len(block)
        mean = first + sums / rows
        spread = np.sqrt(np.maximum(squares / rows - (sums / rows) ** 2, 0))
        return cls(mean, np.where(spread > 4 * np.finfo(float).eps * np.abs(mean), spread, 0.0))

    def scale(self, values: Array) -> Array:
        return (values - self.mean) / np.where(self.spread > 0, self.spread, np.inf)

    def unscale(self, scaled: Array) -> Array:
        return scaled * self.spread + self.mean


def leading_component(values: Array) -> Array:
    """One series [time] that stands for `values` [time, dim]: their first principal component."""
    scaled = Scaler.fit(values).scale(values)
    axis = np.linalg.eigh(scaled.T @ scaled)[1][:, -1]
    return scaled @ (axis * np.sign(axis[np.abs(axis).argmax()]))
