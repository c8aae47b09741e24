"""The kernel of a Gaussian process, and the choice of its scales by the evidence (Rasmussen and
Williams 2006, Eq. 4.17, 5.8 and 5.9)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from chaosbench.runtime.progress import reporting, track
from chaosbench.typedefs import Array

_ITERATIONS, _TOLERANCE = 40, 1e-4
_SLOPES, _LINEAR, _NOISE = (1e-3, 30.0), (1e-4, 1e3), (1e-11, 1e3)  # their bounds
_PULL = 0.2  # of the prior on each logarithm, which keeps a short record from extremes


@dataclass(frozen=True, eq=False)
class Scales:
    """Labels have the covariance  amplitude · [k(r) + linear · (1 + x·x' / count) + noise · δ],
    where k is `matern`, r = |(x - x') / lengths|, and x has `count` entries. `score` is -2 ln of
    the evidence for each label."""

    lengths: Array
    linear: float
    noise: float
    amplitude: float = 1.0
    score: float = np.inf

    @classmethod
    def fit(cls, inputs: Array, labels: Array) -> Self:
        """For standardised `inputs` [rows, count] and `labels` [rows, outputs]."""
        from scipy.optimize import minimize  # slow to import

        count = inputs.shape[1]
        first = np.log([*[0.5 / np.sqrt(count)] * count, 0.3, 0.01])
        pull = np.append(np.full(count + 1, _PULL), 0)
        steps = track(range(10 * _ITERATIONS), "length scales")

        def cost(logs: Array) -> tuple[float, Array]:
            next(steps, None)
            value, slope, _ = evidence(logs, inputs, labels)
            value, slope = value + pull @ (logs - first) ** 2, slope + 2 * pull * (logs - first)
            return value / len(labels), slope / len(labels)

        bounds = np.log([*[_SLOPES] * count, _LINEAR, _NOISE])
        options = {"maxiter": _ITERATIONS, "ftol": _TOLERANCE}
        with reporting(None):
            logs = minimize(cost, first, jac=True, bounds=bounds, options=options).x
        value, _, amplitude = evidence(logs, inputs, labels)
        *slopes, linear, noise = np.exp(logs)
        return cls(1 / np.array(slopes), linear, noise, amplitude, value / labels.size)


def distances(one: Array, other: Array) -> Array:
    """√5 times those between the rows of both."""
    squares = one @ (-10 * other.T)
    squares += 5 * np.einsum("rc,rc->r", other, other)
    squares += 5 * np.einsum("rc,rc->r", one, one)[:, None]
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def matern(r: Array) -> Array:
    """(1 + r + r² / 3) exp(-r), of the `distances`."""
    return (1 + r * (1 + r / 3)) * np.exp(-r)


def matern_fall(r: Array) -> Array:
    """Its derivative by the first point is this, times the way to the second."""
    return 5 / 3 * (1 + r) * np.exp(-r)


def evidence(logs: Array, inputs: Array, labels: Array) -> tuple[float, Array, float]:
    """-2 ln of the evidence but for a constant, at the best amplitude; its derivatives by the
    `logs` of 1 / lengths, linear and noise; and that amplitude."""
    from scipy.linalg.lapack import dpotrf, dpotri

    (rows, outputs), (linear, noise) = labels.shape, np.exp(logs[-2:])
    points = inputs * np.exp(logs[:-2])
    r, plain = distances(points, points), linear * (1 + inputs @ inputs.T / inputs.shape[1])
    covariance = matern(r) + plain
    covariance.flat[:: rows + 1] += noise + 1e-13 * plain.trace()
    factor = dpotrf(covariance.T, lower=1, overwrite_a=1)[0]
    volume = 2 * np.log(np.diag(factor)).sum()
    inverse = dpotri(factor, lower=1, overwrite_c=1)[0]
    inverse += np.tril(inverse, -1).T
    weights = inverse @ labels
    amplitude = float(np.vdot(weights, labels)) / labels.size + 1e-300
    pull = outputs * inverse.T - weights @ weights.T / amplitude
    falls = pull * matern_fall(r)
    by_length = 2 * ((falls @ points) * points).sum(axis=0) - 2 * falls.sum(axis=1) @ points**2
    slope = np.append(by_length, [np.vdot(pull, plain), noise * pull.trace()])
    return labels.size * np.log(amplitude) + outputs * volume, slope, amplitude
