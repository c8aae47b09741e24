"""Cycles of a forcing, such as the year: their waves, and a record's mean over them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.training.ridge import LeastSquares
from chaosbench.typedefs import Array

_HARMONICS = (1, 2, 3, 4, 6, 8, 12, 18, 26)
_FOLDS, _FOLDS_THAT_GAIN = 4, 3
_GAIN = 0.97  # by which a cycle of the calendar must lower the squared error
_FEWEST_CYCLES = 2.5  # in the training part, for one of the calendar to be tried
_ROWS, _RIDGE = 5000, 1e-8


@dataclass(frozen=True)
class Season:
    """The `waves` cos(2π (t / period - phase)), each a pair of a period and a phase."""

    waves: tuple[tuple[float, float], ...] = ()

    @classmethod
    def of(cls, period: float, harmonics: int, series: Series) -> Self:
        """A cosine and a sine for each harmonic that the series' step resolves. One of just two
        steps has a single wave, which peaks at the samples."""
        waves = []
        for length in (period / k for k in range(1, harmonics + 1)):
            if np.isclose(length, 2 * series.dt, rtol=1e-9, atol=0):
                waves.append((length, series.clock.origin / length % 1))
            elif length > 2 * series.dt:
                waves += [(length, 0.0), (length, 0.25)]
        return cls(tuple(waves))

    @classmethod
    def from_array(cls, waves: Array) -> Self:
        return cls(tuple(map(tuple, waves.tolist())))

    def __len__(self) -> int:
        return len(self.waves)

    def __add__(self, other: "Season") -> "Season":
        return Season(self.waves + other.waves)

    @property
    def periods(self) -> tuple[float, ...]:
        """Of the first harmonics: each is longer than the wave before it."""
        lengths = [0.0, *(period for period, _ in self.waves)]
        return tuple(later for earlier, later in pairwise(lengths) if later > earlier)

    @property
    def array(self) -> Array:
        return np.array(self.waves, dtype=float).reshape(-1, 2)

    def at(self, time: Array) -> Array:
        """[...] -> [..., waves]."""
        periods, phases = self.array.T
        return np.cos(2 * np.pi * (time[..., None] % periods / periods - phases))


@dataclass(frozen=True, eq=False)
class MeanCycle:
    """Each variable's `mean` [dim], and the `weights` [waves, dim] of its `season`."""

    mean: Array
    season: Season
    weights: Array

    @classmethod
    def fit(cls, train: Series) -> Self:
        scaler, season = Scaler.fit(train.values), find_season(train)
        if not season:
            return cls(scaler.mean, season, np.zeros((0, train.dim)))
        problem = LeastSquares.of(_terms(season, train.drive[:, 0]), scaler.scale(train.values))
        weights = problem.solve(_RIDGE)
        return cls(scaler.unscale(weights[0]), season, weights[1:] * scaler.spread)

    def departure(self, time: Array) -> Array:
        """Of the cycle from the mean: [...] -> [..., dim]."""
        return self.season.at(time) @ self.weights


def periods(train: Series) -> list[float]:
    """The one that the user gave or else, for dates, those of the calendar that fit the record."""
    if train.roles.period:
        return [train.roles.period]
    longest = len(train) * train.dt / _FEWEST_CYCLES
    return [period for period in train.clock.cycles if 2 * train.dt < period <= longest]


def find_season(train: Series) -> Season:
    """For each of the `periods` in turn, the harmonics whose fit to three quarters of the record
    errs least on the fourth, summed over all four. A cycle of the calendar is kept only if it gains
    on most quarters, and by 3% in all."""
    found = Season()
    if not (candidates := periods(train)):
        return found
    rows = np.sort(np.random.default_rng(0).permutation(len(train))[:_ROWS])
    time, values = train.drive[rows, 0], Scaler.fit(train.values).scale(train.values[rows])
    folds, values = np.arange(len(rows)) * _FOLDS // len(rows), values[:, train.targets]

    def errors(season: Season) -> Array:
        terms, sums = _terms(season, time), np.zeros(_FOLDS)
        for fold in range(_FOLDS):
            if not np.isnan(values[~(held := folds == fold)]).all():
                weights = LeastSquares.of(terms[~held], values[~held]).solve(_RIDGE)
                sums[fold] = np.nansum(np.square(terms[held] @ weights - values[held]))
        return sums

    before = errors(found)
    for period in candidates:
        options = dict.fromkeys(found + Season.of(period, count, train) for count in _HARMONICS)
        after, best = min(((errors(one), one) for one in options), key=lambda pair: pair[0].sum())
        gains = after.sum() < _GAIN * before.sum() and (after < before).sum() >= _FOLDS_THAT_GAIN
        if gains or train.roles.period:
            found, before = best, after
    return found


def _terms(season: Season, time: Array) -> Array:
    return np.column_stack([np.ones(len(time)), season.at(time)])
