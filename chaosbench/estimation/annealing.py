"""Finds the noise and the model's error along with the fit.

A chaotic fit has many minima once the equations are taken as exact. So they are first allowed an
error as large as the noise, which is then lowered in stages. The evidence says where to stop.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from chaosbench.equations.substeps import accurate
from chaosbench.estimation.linearised import Linearised, noise_share
from chaosbench.estimation.record import EXCESS, Estimate, Prior, Record
from chaosbench.estimation.smoother import smoothed
from chaosbench.typedefs import Array

RATIOS = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001)  # of the error of a step to the noise
SIGNIFICANT = 12.0  # a fall in the score

_ITERATIONS, _TOLERANCE = 8, 0.3
_ACCURACY, _FINEST = 2e-3, 1e-8  # of the noise, and of the scale: the integrator's error
_LOOSEST = 0.12  # of the scale: the largest error at which parameters are fitted
_PROBES = 200
_ROUNDS, _LONGEST_MOVE = 15, 3.0  # of the errors' own updates, and the largest factor in one
_HIGHEST_RATIO = 100.0
_RESCALED = 10  # times: the most by which a scale changes at once


def staged(record: Record, estimate: Estimate, ratio: float) -> Estimate:
    """With that `ratio` of error to noise, and an integrator that is accurate enough for it."""
    share = noise_share(record, estimate)
    rows = np.flatnonzero(record.follows)[:: len(record) // _PROBES + 1]
    allowed = max(_FINEST, share * max(_ACCURACY, ratio / 30))
    # A fit may hug a wall, beyond which the equations are stiff.
    near = estimate.windows[rows]
    near = near + share * estimate.scale * np.random.default_rng(0).normal(size=near[:, :1].shape)
    law = accurate(estimate.law, near, record.drives[rows], estimate.scale, allowed)
    return replace(estimate, law=law, error=ratio * share * estimate.scale)


def stages(
    record: Record, estimate: Estimate, prior: Prior, ratios: Sequence[float] = RATIOS
) -> Iterator[Linearised]:
    """The fit at each of the `ratios`, from the one before."""
    for ratio in ratios:
        # Given much error, free parameters would make the equations forget it, by going stiff.
        is_loose = ratio > RATIOS[1] and ratio * noise_share(record, estimate) > _LOOSEST
        start, own = staged(record, estimate, ratio), prior.held() if is_loose else prior
        fit = smoothed(record, start, own, _ITERATIONS, _TOLERANCE)
        yield fit
        estimate = rescaled(record, rebalanced(fit))
        # Otherwise one column could be given up as noise, and its state used to fit the others.
        if (excess := estimate.noise / record.most_noise).max() > EXCESS:
            estimate = replace(estimate, noise=record.most_noise * np.sqrt(np.mean(excess**2)))


def annealed(
    record: Record,
    estimate: Estimate,
    prior: Prior,
    ratios: Sequence[float] = RATIOS,
    hopeless: float = np.inf,
) -> Linearised:
    """The fit with exact equations, unless the evidence is clearly for another stage. It ends at
    once at a `hopeless` score, or when nothing but rounding is left."""
    best, worse = None, 0
    for fit in stages(record, estimate, prior, ratios):
        if best is None or fit.score < best.score:
            best, worse = fit, 0
        elif (worse := worse + (fit.score > best.score + 5 * SIGNIFICANT)) == 2:
            break
        if best.score > hopeless or fit.is_at_rounding:
            break
    assert best
    return fit if is_exact(fit) and fit.score < best.score + SIGNIFICANT else best


def is_exact(fit: Linearised) -> bool:
    """Whether the equations were taken to have next to no error."""
    estimate = fit.estimate
    return bool((estimate.error < 2 * RATIOS[-1] * fit.noise_share * estimate.scale).all())


def rebalanced(fit: Linearised, errors_too: bool = False) -> Estimate:
    """With the noise of each column, and perhaps the error of each state, at the size of its own
    residuals for their degrees of freedom (MacKay 1992)."""
    estimate, record = fit.estimate, fit.record
    (of_steps, of_views), variance = fit.freedom, fit.variance

    def factors(residuals: Array, freedom: Array) -> Array:
        own = (np.square(residuals).sum(axis=0) / variance + 1e-3) / (freedom + 1e-3)
        # The plain update is the square root of this, and creeps where a size tends to 0.
        return (own if errors_too else np.sqrt(own)).clip(1 / _LONGEST_MOVE, _LONGEST_MOVE)

    noise = estimate.noise * factors(fit.misfit.views, of_views) * np.sqrt(variance)
    error = estimate.error * np.sqrt(variance)
    error = error * factors(fit.misfit.steps, of_steps) if errors_too else error
    estimate = replace(estimate, noise=record.floored(noise))
    unit = noise_share(record, estimate) * estimate.scale
    return replace(estimate, error=unit * np.clip(error / unit, RATIOS[-1], _HIGHEST_RATIO))


def with_own_errors(fit: Linearised, prior: Prior) -> Linearised:
    """Each state's error is found on its own, from a `fit` in which they were in proportion."""
    for _ in range(_ROUNDS):
        other = smoothed(fit.record, rebalanced(fit, errors_too=True), prior, 3, _TOLERANCE)
        if not other.score < fit.score:
            break
        fit, gain = other, fit.score - other.score
        if gain < 0.5:
            break
    return fit


def rescaled(record: Record, estimate: Estimate) -> Estimate:
    """A state's scale is the spread of its column, or else its own."""
    law, spread, scale = estimate.law, estimate.states.std(axis=0), estimate.scale
    scale = np.where(spread > 0, spread, scale).clip(scale / _RESCALED, scale * _RESCALED)
    plain = (law.direct >= 0) & ~law.logged
    scale[law.direct[plain]] = record.spread[plain]
    return replace(estimate, scale=scale)
