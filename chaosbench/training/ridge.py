"""Closed-form least squares with a ridge penalty."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chaosbench.typedefs import Array, NonNegative

_BLOCK = 4096


@dataclass(frozen=True)
class Ridge:
    """Minimises mean(|features W - labels|²) + ridge |W|²."""

    ridge: NonNegative

    def solve(self, features: Array, labels: Array) -> Array:
        """[rows, features] and [rows, outputs] -> W [features, outputs]."""
        rows, width = features.shape
        factor = triangular_factor(features, labels)
        left, singular, right = np.linalg.svd(factor[:, :width], full_matrices=False)
        kept = singular > singular[0] * width * np.finfo(float).eps
        gain = singular[kept] / (singular[kept] ** 2 + rows * self.ridge)
        return right[kept].T @ (gain[:, None] * (left[:, kept].T @ factor[:, width:]))


def triangular_factor(features: Array, labels: Array) -> Array:
    """The R in the QR factorisation of [features, labels], found a block of rows at a time.

    The normal equations would lose the digits that a long forecast depends on.
    """
    factor: Any = np.empty((0, features.shape[1] + labels.shape[1]))
    for at in range(0, len(features), _BLOCK):
        block = np.hstack([features[at : at + _BLOCK], labels[at : at + _BLOCK]])
        factor = np.linalg.qr(np.vstack([factor, block]), mode="r")
    return factor
