"""Skill scores (Lei et al. 2020, Eq. 27-29). `truth` and `forecast` are [starts, steps, dim].

A forecast that is not finite is lost: its error is infinite, and it counts in every mean.
"""

import numpy as np

from chaosbench.typedefs import Array, Flags, Indices


def squared_error(truth: Array, forecast: Array, weights: Array) -> Array:
    """The squared norm of the error times `weights` [dim]: [starts, steps]."""
    with np.errstate(all="ignore"):
        gap = forecast - truth
        total = np.einsum("std,std,d->st", gap, gap, weights**2)
    return np.where(np.isfinite(total), total, np.inf)


def normalised_error(truth: Array, forecast: Array, weights: Array) -> Array:
    """Eq. 27: [starts, steps]. `weights` [dim] hold the reciprocal of its denominator."""
    return np.sqrt(squared_error(truth, forecast, weights))


def mean_squared_error(truth: Array, forecast: Array) -> Array:
    """The square of Eq. 28 at each lead time: [steps]."""
    with np.errstate(over="ignore"):
        return np.mean(squared_error(truth, forecast, np.ones(truth.shape[-1])), axis=0)


def anomaly_correlation(truth: Array, forecast: Array, climate: Array, weights: Array) -> Array:
    """Eq. 29 at each lead time: [steps]. `climate` is the training mean.

    A lost forecast counts as one with no anomaly. With no anomaly at all, the result is 0.
    """
    with np.errstate(all="ignore"):
        true, predicted = truth - climate, forecast - climate
        predicted[~np.isfinite(predicted).all(axis=2)] = 0

        def product(a: Array, b: Array) -> Array:
            return np.asarray(np.einsum("std,std,d->t", a, b, weights**2))

        norm = np.sqrt(product(true, true) * product(predicted, predicted))
        correlation = product(true, predicted) / norm
    return np.where(np.isfinite(correlation), correlation, 0.0)


def first_step(reached: Flags) -> tuple[Indices, Flags]:
    """The first step, counted from 1, at which `reached` [..., steps] holds, and whether it is
    censored: where it never holds, the last step is a lower bound."""
    censored = np.asarray(~reached.any(axis=-1))
    return np.where(censored, reached.shape[-1], reached.argmax(axis=-1) + 1), censored
