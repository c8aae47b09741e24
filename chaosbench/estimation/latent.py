"""Fits a network and its hidden states to a record, with the smoother.

Any change of the hidden coordinates fits as well, and a fit from arbitrary ones is lost. So each
starts as a filter of the measurements, to which the first stage holds it. The allowed error of a
step is then lowered in stages, until the states are a rollout of the network itself.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from typing import Annotated, Literal, Self, cast

import numpy as np
from annotated_types import Interval

from chaosbench.data.scaling import Scaler, leading_component
from chaosbench.data.series import Series
from chaosbench.equations.network import Network
from chaosbench.estimation.annealing import rebalanced, rescaled, staged
from chaosbench.estimation.linearised import Linearised, Misfit
from chaosbench.estimation.record import Estimate, Prior, Record
from chaosbench.estimation.seasons import periods
from chaosbench.estimation.smoother import smoothed
from chaosbench.runtime.progress import reporting, track
from chaosbench.typedefs import Array, Indices, Natural

Guess = Literal["slope", "curvature", "level", "energy", "input"]

_LEAK, _INPUT_LEAK = 0.3, 0.6  # of a running mean, for each radian of the record's usual cycle
_SMOOTH = 0.4  # the correlation of successive samples, below which a record is a map
_ANCHOR = 0.3  # of its spread: how far the first stage lets a hidden state stray
_LINEAR, _PRODUCT, _OUTER, _INNER = 3.0, 1.0, 3.0, 0.5  # how large weights are expected to be
_ITERATIONS, _TOLERANCE = 12, 0.3
_COOLING, _COLDEST, _HOTTEST = 0.3, 0.005, 30.0  # ratios of the error of a step to the noise
_SHARPER = 4.0  # times the usual cycle: how fast a driven state is expected to change
_STIRRED, _RANDOM_INNER = 0.05, 0.7  # the first weights of the units, beside a linear network
_RIGID, _ROLLOUTS = 1e-4, 50  # the ratio and the iterations of a fit that is one rollout
_FIRST_DAMPING, _SETTLED = 100.0, 0.02  # its damping at first, and a gain that ends it
_HELD = 30.0  # measurements, as which a first state is held in each step: or it would fit a trend
_TEMPERED, _TEMPERINGS = 2.0, 3  # times the error of a stretch; and how often that is found anew
_NARROWED, _WIDENED = 5.0, 3.0  # the most by which a prior's width changes at once


@dataclass(frozen=True)
class Design:
    """What each `hidden` state starts as, and the Network's `degree` and `units`."""

    hidden: list[Guess]
    degree: Annotated[int, Interval(ge=1, le=5)] = 1
    units: Natural = 0

    def weights(self, series: Series) -> int:
        """How many its network has."""
        size = series.dim + len(self.hidden)
        forcing = 2 * len(periods(series)) + len(series.roles.inputs)
        width = comb(size + self.degree, size) + forcing + self.units
        return size * width + self.units * (size + forcing + 1)


@dataclass(frozen=True, eq=False)
class Stage:
    """A `fit` under a `prior`, with that `ratio` of the error of a step to the noise."""

    fit: Linearised
    prior: Prior
    ratio: float

    @classmethod
    def first(cls, series: Series, design: Design, rng: np.random.Generator) -> Self:
        """For a standardised `series`."""
        network, states = _blank(series, design, _is_map(series))
        record, hidden = Record(series, 1), np.ones(len(design.hidden))
        values, error = _regressed(network, states, record, rng)
        anchored = replace(
            series,
            values=np.hstack([series.values, states[:, series.dim :]]),
            names=tuple(f"z{at}" for at in range(network.size)),
        )
        noise, scale = record.most_noise, np.ones(network.size)
        share = float(np.sqrt(np.mean(noise**2)))
        ratio = float(np.clip(error / share, 1, _HOTTEST))
        law = network.law(values)
        prior = replace(Prior.of(law, _kinds(network)[1]), centre=0 * values)
        start = Estimate(
            law, states, np.append(noise, _ANCHOR * hidden), ratio * share * scale, scale
        )
        held = smoothed(Record(anchored, 1), start, prior, _ITERATIONS, _TOLERANCE).estimate
        law = replace(network, measured=series.dim).law(held.law.values)
        return cls._at(record, replace(held, law=law, noise=noise), prior, _COOLING * ratio)

    @classmethod
    def rolled_out(cls, series: Series, design: Design, rng: np.random.Generator) -> Self:
        """For a system that follows its inputs and forgets its start. From a linear network, the
        states are one rollout throughout. Its misses run in long stretches, each of which is worth
        one measurement, so the fit takes the noise for that much larger."""
        network, states = _blank(series, design, is_map=True)
        turn = max(network.turn, min(_SHARPER * network.turn, 1))
        network, record = replace(network, measured=series.dim, turn=turn), Record(series, 1)
        linear = _regressed(replace(network, degree=1, units=0), states, record, rng)[0]
        outer = _STIRRED * rng.normal(size=(network.size, network.width))
        outer[:, : network.width - network.units] = 0
        outer[:, : network.reads] = linear.reshape(network.size, -1)
        inner = _RANDOM_INNER * rng.normal(size=(network.units, network.reads))
        law = network.law(np.append(outer, inner))
        prior = replace(Prior.of(law, np.ones(len(law.values))), centre=0 * law.values)
        scale = np.ones(network.size)
        estimate = _run(series, Estimate(law, states, np.ones(series.dim), scale, scale))
        if not np.abs(estimate.states).max() < _HOTTEST:
            raise FloatingPointError("the linear network is unstable")
        for _ in range(_TEMPERINGS):
            with reporting(None):
                fit = _shot(record, staged(record, estimate, _RIGID), prior)
            misses = fit.misfit.views * fit.estimate.noise
            noise = record.floored(_TEMPERED * _stretch_error(misses, record.measured.sum(axis=0)))
            if (noise > estimate.noise / 2).all():
                break
            estimate = replace(fit.estimate, noise=np.maximum(noise, estimate.noise / 10))
        return cls(fit, prior, _RIGID)

    @classmethod
    def _at(cls, record: Record, estimate: Estimate, prior: Prior, ratio: float) -> Self:
        start = staged(record, estimate, ratio)
        return cls(smoothed(record, start, prior, _ITERATIONS, _TOLERANCE), prior, ratio)

    @property
    def network(self) -> Network:
        return cast(Network, self.fit.estimate.law.rule)

    @property
    def is_last(self) -> bool:
        return _COOLING * self.ratio < _COLDEST or self.fit.is_at_rounding

    @cached_property
    def score(self) -> float:
        """-2 ln of the evidence for each measurement, with the weights integrated out too."""
        cost = self.prior.cost(self.fit.estimate.law.values)
        total = self.fit.score + cost + np.linalg.slogdet(self._precision)[1]
        return float(np.nan_to_num(total / self.fit.record.measured.sum(), nan=np.inf))

    def next(self) -> Self:
        """With less error. The noise and the prior's widths follow the fit (MacKay 1992), so a term
        that is not needed is shrunk away."""
        record, prior, values = self.fit.record, self.prior, self.fit.estimate.law.values
        groups, known = _kinds(self.network)[0], 1 - np.diag(np.linalg.inv(self._precision))
        sizes = np.bincount(groups, values**2) / np.maximum(np.bincount(groups, known), 1e-9)
        width = np.sqrt(sizes[groups]).clip(prior.width / _NARROWED, prior.width * _WIDENED)
        estimate = rescaled(record, rebalanced(self.fit))
        return self._at(record, estimate, replace(prior, width=width), _COOLING * self.ratio)

    @cached_property
    def _precision(self) -> Array:
        """Of the weights, in units of their prior's widths."""
        width, fit = self.prior.width, self.fit
        return fit.gram[:-1, :-1] * np.outer(width, width) / fit.variance + np.eye(len(width))


def usual_turn(series: Series) -> float:
    """The rms frequency of what stands clear of the noise, in radians for each sample."""
    x = leading_component(series.interpolated().longest_trial().values)
    power = np.abs(np.fft.rfft((x - x.mean()) * np.hanning(len(x) + 2)[1:-1])) ** 2
    floor = np.median(power[2 * len(power) // 3 :]) / np.log(2)
    around = np.convolve(np.pad(power, 7), np.ones(15) / 15, "valid")
    power = power * (around > 3 * floor)
    turns = 2 * np.pi * np.fft.rfftfreq(len(x))
    return float(np.sqrt(power @ turns**2 / power.sum())) if power[1:].any() else 1.0


def _blank(series: Series, design: Design, is_map: bool) -> tuple[Network, Array]:
    """A network all of whose states are measured, and a first guess of them."""
    turn, inputs = usual_turn(series), Scaler.fit(series.drive[:, 1:])
    states = _first_states(series, design.hidden, turn, _is_map(series))
    network = Network(
        size=states.shape[1],
        measured=states.shape[1],
        degree=design.degree,
        units=design.units,
        turn=turn,
        is_map=is_map,
        periods=np.array(periods(series)),
        scaling=np.array([inputs.mean, np.where(inputs.spread > 0, inputs.spread, 1)]),
        walls=np.outer([-np.inf, np.inf], np.ones(states.shape[1])),
    )
    return network, states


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


def _is_map(series: Series) -> bool:
    values = series.interpolated().values
    return bool(np.mean(values[1:] * values[:-1]) < _SMOOTH)


def _first_states(series: Series, hidden: list[Guess], turn: float, is_map: bool) -> Array:
    """The smoothed columns, and then the guesses, each less what those before it explain. A map's
    `slope` and `curvature` are its last two samples."""
    from scipy.signal import lfilter, savgol_filter  # slow to import

    closed = series.interpolated().values
    x, inputs = leading_component(closed), series.drive[:, 1:]
    u = leading_component(inputs) if inputs.size else x
    length = max(5, int(np.pi / 2 / turn) | 1)

    def smooth(values: Array, order: int = 0) -> Array:
        if is_map:
            return values[np.maximum(np.arange(len(values)) - order, 0)]
        return savgol_filter(values, length + 2 * (order > 1), 3, order, axis=0, mode="nearest")

    def running(values: Array, leak: float) -> Array:
        kept = np.exp(-leak * turn)
        return lfilter([1 - kept], [1, -kept], values - values.mean())

    def guess(kind: Guess, span: slice) -> Array:
        if kind in ("slope", "curvature"):
            return smooth(x[span], 1 + (kind == "curvature"))
        leak = _INPUT_LEAK if kind == "input" else _LEAK
        return running({"level": x, "energy": x**2, "input": u}[kind][span], leak)

    columns = np.concatenate([smooth(closed[span]) for span in series.spans])
    guesses = [np.concatenate([guess(kind, span) for span in series.spans]) for kind in hidden]
    axes = np.linalg.qr(np.column_stack([np.ones(len(x)), columns, *guesses]))[0]
    return np.hstack([columns, np.sqrt(len(x)) * axes[:, 1 + series.dim :]])


def _regressed(
    network: Network, states: Array, record: Record, rng: np.random.Generator
) -> tuple[Array, float]:
    """Random inner weights, and outer ones that give the `states`' changes; and their miss."""
    inner = rng.normal(size=(network.units, network.reads)) * 0.8 / np.sqrt(network.reads - 1)
    inner[:, -1] = 0.7 * rng.normal(size=network.units)
    values = np.append(np.zeros(network.size * network.width), inner)
    changes, drives = np.diff(states, axis=0)[record.follows], record.drives[record.follows]
    at = states[:-1][record.follows] + (not network.is_map) * changes / 2
    arguments = network.law(values).arguments_at(at, drives.mean(axis=1))
    features = network.turn * network.features(arguments)[1]
    ridge = 0.1 * network.turn**2 * np.eye(network.width)
    outer = np.linalg.solve(features @ features.T + ridge, features @ changes)
    return np.append(outer.T, inner), float(np.std(changes - features.T @ outer))


def _kinds(network: Network) -> tuple[Indices, Array]:
    """For each weight, the group that shares its prior's width, and that width at first. A term has
    its own, the units share one in each rule, and what the units read one for each entry of x."""
    size, width, reads, units = network.size, network.width, network.reads, network.units
    outer = np.minimum(np.arange(width), width - units) + (width + 1) * np.arange(size)[:, None]
    inner = size * (width + 1) + np.tile(np.arange(reads), units)
    row = np.repeat([_LINEAR, _PRODUCT, _OUTER], [reads, width - reads - units, units])
    return np.append(outer, inner), np.append(np.tile(row, size), np.full(len(inner), _INNER))
