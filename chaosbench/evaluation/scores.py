"""Skill scores (Lei et al. 2020, Eq. 27-29), from the values that were measured."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from chaosbench.typedefs import Array, Flags, Indices


@dataclass(frozen=True, eq=False)
class Sums:
    """Over the starts, each [steps, dim]: of the squared `error`, of the products of the `true` and
    the `predicted` anomaly with themselves and with each other, and the `count` of their terms."""

    error: Array
    true: Array
    predicted: Array
    product: Array
    count: Array

    @classmethod
    def of(cls, chunks: Iterable[tuple[Array, Array, Array]]) -> Self:
        """From the error and the two anomalies, each [starts, steps, dim]. The first two are NaN
        where nothing was measured."""
        sums: Array = np.zeros(())
        for error, true, predicted in chunks:
            count = np.full(error.shape[1:], len(error))
            if (gaps := np.isnan(true)).any():
                error, true, predicted = (np.where(gaps, 0, v) for v in (error, true, predicted))
                count -= gaps.sum(axis=0)
            pairs = (error, error), (true, true), (predicted, predicted), (true, predicted)
            sums = sums + np.array([*(np.einsum("skd,skd->kd", *pair) for pair in pairs), count])
        return cls(*sums)

    @property
    def mean_squared_error(self) -> Array:
        """NaN where a variable was never measured at a lead."""
        return self.error / np.where(self.count > 0, self.count, np.nan)

    def anomaly_correlation(self, weights: Array | None = None) -> Array:
        """Eq. 29 of each variable [steps, dim] or, with their `weights`, of all [steps]. With no
        anomaly it is 0, and with no measurement NaN."""
        parts = [self.product, self.true, self.predicted, self.count]
        product, true, predicted, count = (
            parts if weights is None else (p @ weights**2 for p in parts)
        )
        size = np.sqrt(true) * np.sqrt(predicted)
        return np.where(count > 0, product / np.where(size > 0, size, np.inf), np.nan)


def first_step(reached: Flags) -> tuple[Indices, Flags]:
    """The first step, counted from 1, at which `reached` [..., steps] holds, and whether it is
    censored: where it never holds, the last step is a lower bound."""
    censored = np.asarray(~reached.any(axis=-1))
    return np.where(censored, reached.shape[-1], reached.argmax(axis=-1) + 1), censored


def first_measured_step(reached: Flags, measured: Flags) -> tuple[Indices, Flags]:
    """The same, but the steps since the last one that was `measured` earn nothing."""
    steps, censored = first_step(reached)
    leads = np.arange(1, reached.shape[-1] + 1)
    passed = measured & (leads < (steps + censored)[..., None])
    return np.maximum((passed * leads).max(axis=-1) + ~censored, 1), censored
