"""Skill scores (Lei et al. 2020, Eq. 27-29). `truth` and `forecast` are [starts, steps, dim]."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from chaosbench.typedefs import Array, Flags, Indices

Batch = Array | Sequence[Array]

_CHUNK = 60_000  # values at a time, which stay in the processor's cache


def squared_error(truth: Batch, forecast: Array, weights: Array) -> Array:
    """The square of Eq. 27: [starts, steps]. `weights` [dim] are 1 over its denominator."""
    return np.concatenate([np.square(f - t) @ weights**2 for t, f in _chunks(truth, forecast)])


@dataclass(frozen=True, eq=False)
class Sums:
    """Over the starts, each [steps, dim]: of the squared `error`, and of the products of the `true`
    and the `predicted` anomaly with themselves and with each other."""

    error: Array
    true: Array
    predicted: Array
    product: Array

    @classmethod
    def of(cls, truth: Batch, forecast: Array, climate: Array) -> Self:
        """Anomalies are from the `climate`, the training mean."""
        sums = np.zeros((4, *forecast.shape[1:]))
        for true, predicted in _chunks(truth, forecast):
            error, true, predicted = predicted - true, true - climate, predicted - climate
            pairs = (error, error), (true, true), (predicted, predicted), (true, predicted)
            for total, pair in zip(sums, pairs, strict=True):
                total += np.einsum("skd,skd->kd", *pair)
        return cls(*sums)

    def anomaly_correlation(self, weights: Array | None = None) -> Array:
        """Eq. 29 of each variable [steps, dim] or, with their `weights`, of all [steps]. With no
        anomaly it is 0."""
        parts = [self.product, self.true, self.predicted]
        product, true, predicted = parts if weights is None else (p @ weights**2 for p in parts)
        size = np.sqrt(true) * np.sqrt(predicted)
        return product / np.where(size > 0, size, np.inf)


def first_step(reached: Flags) -> tuple[Indices, Flags]:
    """The first step, counted from 1, at which `reached` [..., steps] holds, and whether it is
    censored: where it never holds, the last step is a lower bound."""
    censored = np.asarray(~reached.any(axis=-1))
    return np.where(censored, reached.shape[-1], reached.argmax(axis=-1) + 1), censored


def _chunks(truth: Batch, forecast: Array) -> Iterator[tuple[Array, Array]]:
    starts = _CHUNK // forecast[0].size + 1
    for at in range(0, len(truth), starts):
        yield np.asarray(truth[at : at + starts]), forecast[at : at + starts]
