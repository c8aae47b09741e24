"""Fits a network with hidden states to a driven record, as one rollout."""

from dataclasses import replace
from typing import cast

import numpy as np

from chaosbench.data.series import Series
from chaosbench.equations.network import Network
from chaosbench.estimation.annealing import staged
from chaosbench.estimation.hidden import Design, blank, regressed
from chaosbench.estimation.latent import Stage
from chaosbench.estimation.linearised import Linearised, Misfit
from chaosbench.estimation.record import Estimate, Prior, Record
from chaosbench.runtime.progress import reporting, track
from chaosbench.typedefs import Array

_SHARPER = 4.0  # times the usual cycle: how fast a driven state is expected to change
_STIRRED, _RANDOM_INNER = 0.05, 0.7  # the first weights of the units, beside a linear network
_RIGID, _ROLLOUTS = 1e-4, 50  # the ratio and the iterations of a fit that is one rollout
_FIRST_DAMPING, _SETTLED = 100.0, 0.02  # its damping at first, and a gain that ends it
_HELD = 30.0  # measurements, as which a first state is held in each step: or it would fit a trend
_TEMPERED, _TEMPERINGS = 2.0, 3  # times the error of a stretch; and how often that is found anew
_UNSTABLE = 30.0  # times the spread


def rolled_out(series: Series, design: Design, rng: np.random.Generator) -> Stage:
    """For a system that follows its inputs and forgets its start. From a linear network, the
    states are one rollout throughout. Its misses run in long stretches, each of which is worth
    one measurement, so the fit takes the noise for that much larger."""
    network, states = blank(series, design, is_map=True)
    turn = max(network.turn, min(_SHARPER * network.turn, 1))
    network, record = replace(network, measured=series.dim, turn=turn), Record(series, 1)
    linear = regressed(replace(network, degree=1, units=0), states, record, rng)[0]
    outer = _STIRRED * rng.normal(size=(network.size, network.width))
    outer[:, : network.width - network.units] = 0
    outer[:, : network.reads] = linear.reshape(network.size, -1)
    inner = _RANDOM_INNER * rng.normal(size=(network.units, network.reads))
    law = network.law(np.append(outer, inner))
    prior = replace(Prior.of(law, np.ones(len(law.values))), centre=0 * law.values)
    scale = np.ones(network.size)
    estimate = _run(series, Estimate(law, states, np.ones(series.dim), scale, scale))
    if not np.abs(estimate.states).max() < _UNSTABLE:
        raise FloatingPointError("the linear network is unstable")
    for _ in range(_TEMPERINGS):
        with reporting(None):
            fit = _shot(record, staged(record, estimate, _RIGID), prior)
        misses = fit.misfit.views * fit.estimate.noise
        noise = record.floored(_TEMPERED * _stretch_error(misses, record.measured.sum(axis=0)))
        if (noise > estimate.noise / 2).all():
            break
        estimate = replace(fit.estimate, noise=np.maximum(noise, estimate.noise / 10))
    return Stage(fit, prior, _RIGID)


def _shot(record: Record, estimate: Estimate, prior: Prior) -> Linearised:
    """Levenberg-Marquardt on the weights and the first states, from which the others are run anew
    each time. The smoother's own steps would steer an unstable network along the record."""
    here, damping = Linearised.at(record, estimate, prior), _FIRST_DAMPING
    held = np.zeros(estimate.states.shape)
    held[record.firsts] = _HELD / estimate.noise.mean() ** 2
    for _ in track(range(_ROLLOUTS), "rollouts"):
        (gram, moves), law = here.reduced(here.jacobian.factorised(held)), here.estimate.law
        curvature = gram[:-1, :-1] + np.diag((1 + damping) / prior.width**2)
        change = -np.linalg.solve(curvature, gram[:-1, -1] + law.values / prior.width**2)
        states = here.estimate.states + moves @ [*change, 1 / (1 + damping)]
        moved = _run(
            record.series, replace(estimate, law=law.at(law.values + change), states=states)
        )
        misfit = Misfit.of(record, moved)
        gain = (
            here.misfit.cost + prior.cost(law.values) - misfit.cost - prior.cost(moved.law.values)
        )
        if not gain > 0:
            damping *= 4
            continue
        here, damping = Linearised.at(record, moved, prior, misfit), damping / 2.5
        if gain < _SETTLED and damping < 1:
            break
    return here


def _run(series: Series, estimate: Estimate) -> Estimate:
    """With the states of a rollout from the first of each trial."""
    network, states = cast(Network, estimate.law.rule), estimate.states.copy()
    for span in series.spans:
        states[span] = network.path(estimate.law.values, states[span.start], series.drive[span])
    return replace(estimate, states=states)


def _stretch_error(misses: Array, counts: Array) -> Array:
    """The rms of each column of `misses`, times the root of how many in a row are alike."""
    length = len(misses)
    sums = np.fft.irfft(np.abs(np.fft.rfft(misses, 2 * length, axis=0)) ** 2, axis=0)[:length]
    alike = np.logical_and.accumulate(sums > 0)
    return np.sqrt((2 * (sums * alike).sum(axis=0) - sums[0]) / np.maximum(counts, 1))
