"""What the estimators share: a series free of its units, its time scale and its delay vectors."""

import numpy as np
from scipy import fft

from chaosbench.data.windows import embedding_span, windows
from chaosbench.typedefs import Array

_GRID = 2.0**-24  # in standard deviations: far above rounding errors, far below any real signal


def standardise(x: Array) -> Array:
    """`x` [time] with mean 0 and variance 1, on a fine grid that absorbs the rounding errors of a
    change of units, so that ties stay ties. Its sign is chosen so that it starts above 0."""
    centred = x / (np.abs(x).max() or 1.0)
    centred -= centred.mean()
    steps = np.round(centred / ((centred.std() or 1.0) * _GRID))
    return steps * np.copysign(_GRID, steps[np.argmax(steps != 0)])


def untied(x: Array) -> Array:
    """`standardise(x)` with a fixed dither, so that no two delay vectors are at distance zero."""
    return standardise(x) + 4 * _GRID * np.random.default_rng(0).uniform(-1, 1, len(x))


def delay_vectors(x: Array, dimension: int, lag: int) -> Array:
    """A view of every delay vector of `x` [time], oldest sample first: [vector, dimension]."""
    return windows(x[:, None], embedding_span(dimension, lag))[:, ::lag, 0]


def lagged_products(x: Array) -> Array:
    """The sum over t of x(t) x(t + k), for each k from 0 to len(x) - 1."""
    size = fft.next_fast_len(2 * len(x), real=True)
    return fft.irfft(np.abs(fft.rfft(x, size)) ** 2, size)[: len(x)]


def time_scale(x: Array) -> int:
    """The samples over which `x` [time] changes appreciably: 1 for a map, about an eighth of the
    period for an oscillation.

    It is the lag at which the autocorrelation falls below 3/4. Where the fall all but stalls on the
    way, as for a fast oscillation that rides on a slow one, it is the lag of the fastest fall.
    """
    products = lagged_products(standardise(x))
    crossing = int(np.argmax(products < 0.75 * products[0]))
    if crossing < 2:
        return 1
    falls = -np.diff(products[1 : crossing + 1])  # the fall from lag 0 is mostly noise
    fastest = int(falls.argmax())
    return 1 + fastest if falls[fastest:].min() < 0.25 * falls[fastest] else crossing


def working_lag(x: Array) -> int:
    """`time_scale`, shortened where `x` would hold fewer than a hundred such lags."""
    return max(1, min(time_scale(x), len(x) // 100))


def spread_indices(count: int, most: int) -> Array:
    """At most `most` of the integers below `count`, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)


def moving_average(values: Array, length: int) -> Array:
    """The means of `length` successive rows of `values`. Like any filter of finite memory, it
    leaves the Lyapunov exponents as they are."""
    sums = np.cumsum(np.concatenate([np.zeros_like(values[:1]), values]), axis=0)
    return (sums[length:] - sums[:-length]) / length


def noise_level(x: Array) -> float:
    """The standard deviation of white noise on a smooth `x` [time], from the median size of its
    sixth differences, whose weights have squares that sum to 924."""
    return float(np.median(np.abs(np.diff(x, 6))) / (0.6745 * 924**0.5))


def principal_components(values: Array, most: int, least_share: float = 1e-4) -> Array:
    """[time, component] of the standardised `values` [time, dim], largest first, down to
    `least_share` of the first one's variance. Their variances sum to 1."""
    scaled = np.column_stack([standardise(column) for column in values.T])
    variances, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    kept = np.flatnonzero(variances > least_share * variances[-1])[::-1][:most]
    return scaled @ axes[:, kept] / variances[kept].sum() ** 0.5


def rms_length(misses: Array) -> float:
    """Of the rows of `misses` [row, dim]."""
    return float(np.sqrt((misses**2).sum(axis=1).mean()))


def regression_error(known: Array, targets: Array) -> float:
    """The rms miss of the least-squares fit of `targets` [row, dim] to `known` [row, term]. It is
    never quite 0, so that other errors can be divided by it."""
    return rms_length(known @ np.linalg.lstsq(known, targets)[0] - targets) + 1e-9
