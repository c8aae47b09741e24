"""Skill scores (Lei et al. 2020, Eq. 27-29). `truth` and `forecast` are [starts, steps, dim].

A forecast that is not finite is lost: its error is infinite, and it counts in every mean.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from chaosbench.typedefs import Array, Flags, Indices

Batch = Array | Sequence[Array]

_CHUNK = 60_000  # values at a time, which stay in the processor's cache


def squared_error(truth: Batch, forecast: Array, weights: Array) -> Array:
    """The squared norm of the error times `weights` [dim]: [starts, steps]."""
    with np.errstate(all="ignore"):
        total = np.concatenate([np.square(f - t) @ weights**2 for t, f in _chunks(truth, forecast)])
    return np.where(np.isfinite(total), total, np.inf)


def normalised_error(truth: Batch, forecast: Array, weights: Array) -> Array:
    """Eq. 27: [starts, steps]. `weights` [dim] hold the reciprocal of its denominator."""
    return np.sqrt(squared_error(truth, forecast, weights))


def mean_squared_error(truth: Batch, forecast: Array) -> Array:
    """The square of Eq. 28 at each lead time: [steps]."""
    with np.errstate(over="ignore"):
        return np.mean(squared_error(truth, forecast, np.ones(forecast.shape[-1])), axis=0)


def anomaly_correlation(truth: Batch, forecast: Array, climate: Array, weights: Array) -> Array:
    """Eq. 29 at each lead time: [steps]. `climate` is the training mean.

    A lost forecast counts as one with no anomaly. With no anomaly at all, the result is 0.
    """
    sums = np.zeros((3, forecast.shape[1]))
    with np.errstate(all="ignore"):
        for true, predicted in _chunks(truth, forecast):
            true, predicted = true - climate, predicted - climate
            pairs = (true, predicted), (predicted, predicted), (true, true)
            products = np.array([(a * b) @ weights**2 for a, b in pairs])
            products[:2, ~np.isfinite(products[1])] = 0
            sums += products.sum(axis=1)
        correlation = sums[0] / np.sqrt(sums[1]) / np.sqrt(sums[2])
    return np.where(np.isfinite(correlation), correlation, 0.0)


def first_step(reached: Flags) -> tuple[Indices, Flags]:
    """The first step, counted from 1, at which `reached` [..., steps] holds, and whether it is
    censored: where it never holds, the last step is a lower bound."""
    censored = np.asarray(~reached.any(axis=-1))
    return np.where(censored, reached.shape[-1], reached.argmax(axis=-1) + 1), censored


def _chunks(truth: Batch, forecast: Array) -> Iterator[tuple[Array, Array]]:
    starts = _CHUNK // forecast[0].size + 1
    for at in range(0, len(truth), starts):
        yield np.asarray(truth[at : at + starts]), forecast[at : at + starts]
