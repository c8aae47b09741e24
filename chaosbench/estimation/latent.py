"""Fits a network and its hidden states to a record, with the smoother.

Any change of the hidden coordinates fits as well, and a fit from arbitrary ones is lost. So each
starts as a filter of the measurements, to which the first stage holds it. The allowed error of a
step is then lowered in stages, until the states are a rollout of the network itself.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from chaosbench.data.series import Series
from chaosbench.equations.network import Network
from chaosbench.estimation.annealing import rebalanced, rescaled, staged
from chaosbench.estimation.hidden import Design, blank, is_rough, regressed
from chaosbench.estimation.linearised import Linearised
from chaosbench.estimation.record import Estimate, Prior, Record
from chaosbench.estimation.smoother import smoothed
from chaosbench.typedefs import Array, Indices

_ANCHOR = 0.3  # of its spread: how far the first stage lets a hidden state stray
_LINEAR, _PRODUCT, _OUTER, _INNER = 3.0, 1.0, 3.0, 0.5  # how large weights are expected to be
_ITERATIONS, _TOLERANCE = 12, 0.3
_COOLING, _COLDEST, _HOTTEST = 0.3, 0.005, 30.0  # ratios of the error of a step to the noise
_NARROWED, _WIDENED = 5.0, 3.0  # the most by which a prior's width changes at once


@dataclass(frozen=True, eq=False)
class Stage:
    """A `fit` under a `prior`, with that `ratio` of the error of a step to the noise."""

    fit: Linearised
    prior: Prior
    ratio: float

    @classmethod
    def first(cls, series: Series, design: Design, rng: np.random.Generator) -> Self:
        """For a standardised `series`."""
        network, states = blank(series, design, is_rough(series))
        record, hidden = Record(series, 1), np.ones(len(design.hidden))
        values, error = regressed(network, states, record, rng)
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


def _kinds(network: Network) -> tuple[Indices, Array]:
    """For each weight, the group that shares its prior's width, and that width at first. A term has
    its own, the units share one in each rule, and what the units read one for each entry of x."""
    size, width, reads, units = network.size, network.width, network.reads, network.units
    outer = np.minimum(np.arange(width), width - units) + (width + 1) * np.arange(size)[:, None]
    inner = size * (width + 1) + np.tile(np.arange(reads), units)
    row = np.repeat([_LINEAR, _PRODUCT, _OUTER], [reads, width - reads - units, units])
    return np.append(outer, inner), np.append(np.tile(row, size), np.full(len(inner), _INNER))
