"""A slow change or one shift of level, under dynamics that stay the same."""

import numpy as np
from scipy.interpolate import BSpline
from scipy.spatial import KDTree

from chaosbench.analysis.reconstruction import delay_vectors, spread_indices, time_scale
from chaosbench.typedefs import Array

_KNOTS = np.linspace(0, 1, 9)  # of the finest spline
_SHAPE = 8  # samples, a time scale apart
_STRETCHES, _PAIRS = 4000, 800
_GAIN, _FURTHER_GAIN = 2.0, 1.25  # factors by which a first and a finer curve cut the mismatch
_SLOWER = 200  # time scales of the rest that the record must span
_PIECE = 50  # time scales in a piece of a spline, at least
_NEGLIGIBLE = 0.15  # standard deviations of the rest


def drift(x: Array) -> Array | None:
    """The drift [time] in the standardised `x` [time], or None where there is none.

    A curve fitted to `x` itself would also follow the system's own slow wandering. So it is fitted
    to pairs of stretches with the same shape: their means differ by d(t₁) - d(t₂), the drift alone.
    """
    times = np.linspace(0, 1, len(x))
    some = spread_indices(len(x), _STRETCHES)
    basis = _splines(3, _KNOTS)
    rest = x - BSpline(basis.t, np.linalg.lstsq(basis(times[some]), x[some])[0], basis.k)(times)
    lag = time_scale(rest)
    if _SLOWER * lag > len(x) or rest.std() < 1e-6:
        return None
    stretches = delay_vectors(x, _SHAPE, lag)
    starts = spread_indices(len(stretches), _STRETCHES)
    levels, middles = stretches[starts].mean(axis=1), times[starts + (_SHAPE - 1) * lag // 2]
    shapes, asked = stretches[starts] - levels[:, None], spread_indices(len(starts), _PAIRS)
    found = KDTree(shapes, balanced_tree=False).query(shapes[asked], 6, eps=0.5)[1]
    apart = np.abs(starts[found] - starts[asked, None]) > _SHAPE * lag
    first, second = np.broadcast_to(asked[:, None], found.shape)[apart], found[apart]
    if len(first) < len(asked):
        return None
    gaps = levels[first] - levels[second]
    best, mismatch = None, np.median(np.abs(gaps))
    shift = times[np.abs(np.diff(x, 3)).argmax() + 2]  # the first sample after the worst break
    curves = [_splines(1, [0, 1]), _splines(0, [0, shift, 1]), _splines(3, [0, 1])]
    if _PIECE * lag <= _KNOTS[1] * len(x):
        curves.append(basis)
    for basis in curves:
        terms = basis(middles[first]) - basis(middles[second])
        weights = _least_absolute(terms, gaps)
        left = np.median(np.abs(terms @ weights - gaps))
        if (_GAIN if best is None else _FURTHER_GAIN) * left < mismatch:
            best, mismatch = BSpline(basis.t, weights, basis.k)(times), left
    if best is None or np.ptp(best) < _NEGLIGIBLE * rest.std():
        return None
    return best - best.mean()


def _splines(degree: int, knots: Array | list[float]) -> BSpline:
    """Every B-spline with these `knots`."""
    return BSpline(np.pad(knots, degree, mode="edge"), np.eye(degree + len(knots) - 1), degree)


def _least_absolute(terms: Array, targets: Array) -> Array:
    """Reweighted least squares, so that pairs which are alike only by chance count little."""
    trust = np.ones(len(targets))
    for _ in range(10):
        weighted = terms.T * trust
        weights = np.linalg.lstsq(weighted @ terms, weighted @ targets, rcond=1e-10)[0]
        misses = np.abs(terms @ weights - targets)
        trust = 1 / np.maximum(misses, 0.1 * np.median(misses) + 1e-12)
    return weights
