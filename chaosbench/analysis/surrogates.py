"""A test against linear noise, by surrogate series (Schreiber and Schmitz 1996, 2000)."""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.spatial import KDTree
from scipy.special import ndtri

from chaosbench.analysis.reconstruction import delay_vectors, spread_indices, untied
from chaosbench.typedefs import Array

_SURROGATES = 39
_ITERATIONS = 20
_LONGEST = 6000  # samples tested, after thinning to about four a lag
_DIMENSION, _NEIGHBOURS, _PREDICTIONS = 4, 3, 500


@dataclass(frozen=True, eq=False)
class SurrogateTest:
    """The prediction `error` of the series and the `surrogate_errors`, in standard deviations."""

    error: float
    surrogate_errors: Array

    @property
    def p_value(self) -> float:
        """One-sided, by rank: it cannot be less than 1 / (surrogates + 1)."""
        as_good = int((self.surrogate_errors <= self.error).sum())
        return (1 + as_good) / (1 + len(self.surrogate_errors))

    @property
    def error_ratio(self) -> float:
        return self.error / float(np.median(self.surrogate_errors))


def surrogate_test(x: Array, lag: int, rng: np.random.Generator) -> SurrogateTest:
    """Is `x` [time] more predictable than noise with the same spectrum and the same values?

    The null hypothesis is a Gaussian linear process seen through a monotonic function. The
    statistic is the mean absolute error of a forecast from the nearest delay vectors.
    """
    stride = max(1, lag // 4)
    ranks = untied(x)[::stride][:_LONGEST].argsort().argsort()
    # Normal scores undo the monotonic function. Surrogates of skewed values miss the spectrum.
    x, lag = _end_matched(ndtri((ranks + 0.5) / len(ranks))), round(lag / stride)
    errors = [_prediction_error(iaaft(x, rng), lag) for _ in range(_SURROGATES)]
    return SurrogateTest(_prediction_error(x, lag), np.array(errors))


def iaaft(x: Array, rng: np.random.Generator) -> Array:
    """A shuffle of `x` [time] with nearly its spectrum: the iterated amplitude-adjusted Fourier
    transform, which imposes the Fourier amplitudes and the sorted values in turn."""
    amplitudes, ordered, surrogate = np.abs(fft.rfft(x)), np.sort(x), rng.permutation(x)
    for _ in range(_ITERATIONS):
        spectrum = fft.rfft(surrogate)
        spectrum *= amplitudes / np.maximum(np.abs(spectrum), 1e-100)
        surrogate[fft.irfft(spectrum, len(x)).argsort()] = ordered
    return surrogate


def _end_matched(x: Array) -> Array:
    """The stretch, of at least 80% of `x`, that joins its own start most smoothly. The Fourier
    transform would spread a jump there over the surrogates as noise, which `x` does not have."""
    heads = delay_vectors(x, 3, 1)
    lengths = {fft.next_fast_len(n) for n in range(int(0.8 * len(x)), len(heads))}
    joins = []
    for length in (n for n in lengths if n < len(heads)):
        gaps = ((heads[length:] - heads[:-length]) ** 2).sum(axis=1)
        joins.append((gaps.min(), int(gaps.argmin()), length))
    _, start, length = min(joins)
    return x[start : start + length]


def _prediction_error(x: Array, lag: int) -> float:
    # One lag of a flow is mostly linear extrapolation, at which the surrogates are as good.
    lead = 1 if lag == 1 else 3 * lag
    vectors = delay_vectors(x[:-lead], _DIMENSION, lag)
    future, asked = x[-len(vectors) :], spread_indices(len(vectors), _PREDICTIONS)
    window = 2 * lag
    tree = KDTree(vectors, balanced_tree=False, compact_nodes=False)
    found = tree.query(vectors[asked], _NEIGHBOURS + 2 * window + 1)[1]
    apart = np.abs(found - asked[:, None]) > window
    used = apart & (apart.cumsum(axis=1) <= _NEIGHBOURS)
    return float(np.abs((future[found] * used).sum(axis=1) / _NEIGHBOURS - future[asked]).mean())
