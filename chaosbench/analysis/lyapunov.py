"""The largest Lyapunov exponent of a series, from the Jacobians of local fits.

The method is that of Sano and Sawada (1985) and Eckmann et al. (1986), with the higher-order fits
of Brown, Bryant and Abarbanel (1991).
"""

import math
from dataclasses import dataclass
from operator import mul

import numpy as np
from scipy.spatial import KDTree

from chaosbench.analysis.reconstruction import delay_vectors, spread_indices, untied, working_lag
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

SHORTEST = 200  # samples
NEAR_BEST = 2.0  # fits whose error is within this factor of the least all have a say

_DIMENSIONS = (1, 2, 3, 4, 5, 6, 8)
_RIDGE, _MOST_RIDGE = 3e-7, 2e-5  # per neighbour, in a neighbourhood scaled to radius 1
_TRIALS = 800  # predictions by which an embedding is judged
_BLOCKS, _STUDENT = 10, 2.262  # the 97.5% point of Student's t for the mean of that many blocks
_CHUNK = 250  # fits solved at once, which bounds the memory


@dataclass(frozen=True, eq=False)
class LyapunovEstimate:
    """`exponent` and `interval` are per unit of time. `dimension` and `lag` (in samples) give the
    embedding that predicts best, and `error` is its rms error one lag ahead, in standard
    deviations. The exponent means nothing unless that error is well below 1."""

    exponent: float
    interval: tuple[float, float]
    dimension: int
    lag: int
    error: float


def largest_exponent(x: Array, dt: float = 1.0, lag: int | None = None) -> LyapunovEstimate:
    """λ = lim ln |J(n) ... J(1) v| / (n lag dt) for `x` [time], sampled every `dt`.

    J(i) is the Jacobian of the map that advances a delay vector by one lag, from a weighted
    quadratic fit to that vector's neighbours. The result is the median over the dimensions, at most
    three, that predict best. The interval spans their 95% intervals, from ten blocks of time.
    The `lag`, in samples, is by default the series' own time scale.
    """
    if len(x) < SHORTEST:
        raise ChaosbenchError(
            f"{len(x)} samples are too few for a Lyapunov exponent.\nGive at least {SHORTEST}."
        )
    lag, x = lag or working_lag(x), untied(x)
    maps = sorted((_LocalMap(x, m, lag) for m in _DIMENSIONS), key=lambda local: local.error)
    maps = [local for local in maps[:3] if local.error <= NEAR_BEST * maps[0].error]
    steps = _TRIALS  # enough where nothing is predictable
    if maps[0].error < 0.5:
        steps = int(np.clip(len(x) // 3, 3400, 8000))
        for local in maps:
            local.widen_against_noise()
    best = min(maps, key=lambda local: local.error)

    exponent, interval = pooled_rate([local.growth(steps) / (lag * dt) for local in maps])
    return LyapunovEstimate(exponent, interval, best.dimension, lag, best.error)


def pooled_rate(growths: list[Array]) -> tuple[float, tuple[float, float]]:
    """The median of the means of several series of growth rates, and the span of their 95%
    intervals, each from ten blocks of time."""
    rates, margins = np.empty((2, len(growths)))
    for at, growth in enumerate(growths):
        blocks = [block.mean() for block in np.array_split(growth, _BLOCKS)]
        rates[at], margins[at] = growth.mean(), _STUDENT * np.std(blocks, ddof=1) / _BLOCKS**0.5
    return float(np.median(rates)), (float((rates - margins).min()), float((rates + margins).max()))


class _LocalMap:
    """The sample one lag after a delay vector, as a quadratic function around any such vector."""

    def __init__(self, x: Array, dimension: int, lag: int) -> None:
        self.dimension, self.lag = dimension, lag
        extended = delay_vectors(x, dimension + 1, lag)
        self.vectors, self.following = np.ascontiguousarray(extended[:, :-1]), extended[:, -1]
        # In a finely sampled flow, all the neighbours would otherwise lie on one or two passes.
        self.stride = max(1, round(lag / 12))
        self.tree = KDTree(self.vectors[:: self.stride], balanced_tree=False)
        self.fewest = self.neighbours = min((dimension + 1) * (dimension + 2) + 26, self.tree.n)
        self.slope_ridge = _RIDGE
        self.error, self.radius = self._trial(self.neighbours)
        # Slopes across the attractor are set by the misfit alone. Left free, they give exponents
        # that the system does not have.
        self.slope_ridge = min(max((self.error / self.radius) ** 2, _RIDGE), _MOST_RIDGE)

    def widen_against_noise(self) -> None:
        """Take more neighbours where noise fills the neighbourhood, as it flattens the slopes."""
        for _ in range(2):
            wider = min(3 * self.neighbours, 300, self.tree.n // 10)
            if self.error < 0.25 * self.radius or wider <= self.neighbours:
                return
            error, radius = self._trial(wider)
            if error > 1.05 * self.error:
                return
            self.neighbours, self.error, self.radius = wider, error, radius

    def growth(self, fits: int) -> Array:
        """The log growth at successive lags, from at most `fits` fits. Where they suffice, it is
        the mean of several chains that start a fraction of a lag apart."""
        steps = min(len(self.vectors) // self.lag, fits)
        starts = np.linspace(0, self.lag, min(fits // steps, self.lag, 4), endpoint=False)
        chains = [start + self.lag * np.arange(steps) for start in starts.astype(int)]
        return np.mean([_log_growth(self._fit(at, self.neighbours)[1]) for at in chains], axis=0)

    def _trial(self, neighbours: int) -> tuple[float, float]:
        """The rms prediction error, and the median radius of the neighbourhoods."""
        times = spread_indices(len(self.vectors), _TRIALS)
        predicted, _, radii = self._fit(times, neighbours)
        error = np.sqrt(np.mean((predicted - self.following[times]) ** 2))
        return float(error), float(np.median(radii))

    def _fit(self, times: Array, neighbours: int) -> tuple[Array, Array, Array]:
        """The value and gradient of the fit, and its radius, at each of the `times`."""
        m = self.dimension
        first, second = np.triu_indices(m)
        penalty = neighbours * np.diag([1e-12] + [self.slope_ridge] * m + [_RIDGE] * len(first))
        solutions, radii = [], []
        for chunk in np.array_split(times, -(-len(times) // _CHUNK)):
            distances, found = self.tree.query(self.vectors[chunk], neighbours)
            found, radius = found * self.stride, distances[:, -1:]
            offsets = (self.vectors[found] - self.vectors[chunk, None]) / radius[..., None]
            offsets = np.ascontiguousarray(offsets.swapaxes(1, 2))
            terms = np.concatenate(
                [np.ones_like(offsets[:, :1]), offsets, offsets[:, first] * offsets[:, second]], 1
            )
            # A Theiler window: a point and those next to it in time have no say in its own fit.
            apart = np.abs(found - chunk[:, None]) > self.lag // 2
            # The nearest points count most, unless the neighbourhood was widened to average noise.
            taper = 0.1 + (distances / radius) ** 2 if neighbours == self.fewest else 1.0
            root_weights = apart / taper
            terms *= root_weights[:, None]
            targets = self.following[found] * root_weights
            normal = terms @ terms.swapaxes(1, 2) + penalty
            solved = np.linalg.solve(normal, terms @ targets[..., None])
            solutions.append(solved[:, : m + 1, 0])
            radii.append(radius)
        solution, radius = np.concatenate(solutions), np.concatenate(radii)
        return solution[:, 0], solution[:, 1:] / radius, radius[:, 0]


def _log_growth(gradients: Array) -> Array:
    """The log growth of a tangent vector at each step, under the companion matrices of `gradients`
    [steps, dimension]. The first steps, in which it turns to the fastest direction, are left out.
    """
    # Plain floats: on so few numbers they are several times quicker than arrays.
    change, sizes = [1.0] * gradients.shape[1], []
    for gradient in gradients.tolist():
        change = [*change[1:], sum(map(mul, gradient, change)) or 1e-12]
        size = math.hypot(*change)
        change = [part / size for part in change]
        sizes.append(size)
    return np.log(sizes[min(20, len(sizes) // 10) :])
