"""One smooth map fitted to a whole record, by kernel ridge regression."""

from itertools import pairwise

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from chaosbench.analysis.reconstruction import rms_length, spread_indices
from chaosbench.analysis.tangent import tangent_growth
from chaosbench.data.windows import embedding_span, windows
from chaosbench.typedefs import Array

_ROWS = 6000  # fitted, spread over the record
_CENTRES = 300
_WIDTH = 1.5  # of the kernel, in standard deviations
_FADING = 3.0  # in a distance, the oldest sample of a state counts e to the minus this
_FOLDS = 5
_RIDGES = (1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 1.0)
_POLYNOMIAL_PENALTY = 1e-2  # against that on the kernels
_FORECASTS = 60  # from each fold
_CHAINS, _CHAIN_STEPS = 10, 400  # tangent vectors followed at once, and the fewest steps of each
_NUDGE = 1e-5  # of the central differences


def squared_distances(a: Array, b: Array) -> Array:
    """[len(a), len(b)], between rows."""
    return np.maximum((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T, 0)


def matern(squares: Array) -> Array:
    """k = (1 + r + r² / 3) exp(-r), where r² is 5 times the squared distance."""
    r = np.sqrt(5 * squares)
    return (1 + r + r * r / 3) * np.exp(-r)


class KernelMap:
    """f(s) = Σ w(c) k(s, c) + p(s): the sample one `lag` after the state s.

    A state is `memory` rows of `values` [time, dim], a lag apart. The centres c are states spread
    over the attractor, k is `matern`, and p is linear or `quadratic`. Noise of the size `jitter`
    on the fitted states makes the map contract across the attractor, where there are no data.

    Each fifth of the record is predicted by a fit to the rest. `error` is the rms miss of that.
    """

    def __init__(
        self, values: Array, memory: int, lag: int, quadratic: bool = False, jitter: float = 0.0
    ) -> None:
        self.memory, self.lag, self.quadratic = memory, lag, quadratic
        self.record = windows(values, embedding_span(memory + 1, lag))[:, ::lag]
        fading = np.exp(-_FADING * np.arange(memory)[::-1, None] / memory)
        self.scales = fading / (np.linalg.norm(fading) * _WIDTH)
        rows = self.record[spread_indices(len(self.record), _ROWS)]
        states, targets = rows[:, :-1], rows[:, -1]
        states = states + jitter * np.random.default_rng(0).normal(size=states.shape)
        self.centres = _far_apart(self._points(states), min(_CENTRES, len(rows) // 3))
        self._fit(self._features(states), targets)

    def forecast_error(self, steps: int) -> float:
        """The rms miss after `steps` lags, of forecasts in a fifth that was not fitted."""
        misses, lead = [], (steps - 1) * self.lag
        folds = np.array_split(np.arange(len(self.record) - lead), _FOLDS)
        lowest, highest = self.record[:, 0].min(axis=0), self.record[:, 0].max(axis=0)
        for times, weights in zip(folds, self.fold_weights, strict=True):
            starts = times[spread_indices(len(times), _FORECASTS)]
            states = self.record[starts, :-1]
            for _ in range(steps):
                following = np.clip(self._features(states) @ weights, lowest, highest)
                states = np.concatenate([states[:, 1:], following[:, None]], axis=1)
            misses.append(states[:, -1] - self.record[starts + lead, -1])
        return rms_length(np.concatenate(misses))

    def growth(self, most: int) -> Array:
        """The log growth of a tangent vector at `most` lags along the record, or at all of them."""
        lags = len(self.record) // self.lag
        chains = int(np.clip(lags // _CHAIN_STEPS, 1, _CHAINS))
        starts = self.lag * (lags // chains) * np.arange(chains)

        def tangent(now: int, change: Array) -> Array:
            states, nudge = self.record[starts + now * self.lag, :-1], _NUDGE * change
            ends = self._features(np.concatenate([states + nudge, states - nudge])) @ self.weights
            return (ends[:chains] - ends[chains:]) / (2 * _NUDGE)

        shape = self.record[starts, :-1].shape
        return tangent_growth(tangent, min(lags, most) // chains, shape).T.ravel()

    def _points(self, states: Array) -> Array:
        return (states * self.scales).reshape(len(states), -1)

    def _features(self, states: Array) -> Array:
        flat = states.reshape(len(states), -1)
        terms = [matern(squared_distances(self._points(states), self.centres)), flat]
        if self.quadratic:
            terms += [flat[:, at, None] * flat[:, at:] for at in range(flat.shape[1])]
        return np.hstack([*terms, np.ones((len(flat), 1))])

    def _fit(self, features: Array, targets: Array) -> None:
        count, identity = len(self.centres), np.eye(features.shape[1])
        penalty = _POLYNOMIAL_PENALTY * identity
        penalty[:count, :count] = matern(squared_distances(self.centres, self.centres))
        edges = np.linspace(0, len(features), _FOLDS + 1).astype(int)
        folds = [(features[a:b], targets[a:b]) for a, b in pairwise(edges)]
        grams, moments = [f.T @ f for f, _ in folds], [f.T @ y for f, y in folds]
        gram, moment = np.sum(grams, axis=0), np.sum(moments, axis=0)
        gram += 1e-14 * np.trace(gram) * identity  # or rounding could make it indefinite

        def solve(ridge: float, without: int | None = None) -> Array:
            left, right = gram + ridge * penalty, moment
            if without is not None:
                left, right = left - grams[without], right - moments[without]
            return cho_solve(cho_factor(left, check_finite=False), right, check_finite=False)

        def trial(ridge: float) -> float:
            return sum(np.abs(folds[k][0] @ solve(ridge, k) - folds[k][1]).mean() for k in (1, 3))

        ridge = min(_RIDGES, key=trial)
        self.weights, self.fold_weights = solve(ridge), [solve(ridge, k) for k in range(_FOLDS)]
        fitted = [f @ weights for (f, _), weights in zip(folds, self.fold_weights, strict=True)]
        self.error = rms_length(np.concatenate(fitted) - targets)


def _far_apart(points: Array, count: int) -> Array:
    """`count` of the `points`, each the farthest from those before it."""
    norms, nearest, chosen = (points * points).sum(axis=1), np.full(len(points), np.inf), [0]
    while len(chosen) < count:
        nearest = np.minimum(nearest, norms + norms[chosen[-1]] - 2 * (points @ points[chosen[-1]]))
        chosen.append(int(nearest.argmax()))
    return points[chosen]
