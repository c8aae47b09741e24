"""What the smoother is given, and what it estimates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from chaosbench.data.angles import wrapped
from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.data.windows import windows
from chaosbench.equations.law import Law
from chaosbench.typedefs import Array, Flags, Indices

EXCESS = 1.5  # times `most_noise`: beyond it, what is taken for noise is misfit

_ROUNDING = 1e-14  # of the spread: the least noise
_QUIETEST = 1e-3  # of the noisiest column's share
_ANGLE_SPREAD = 1.8  # of an angle that is anywhere on the circle
_STRETCHES, _SHORTEST_STRETCH = 3, 300  # of an excerpt


@dataclass(frozen=True, eq=False)
class Record:
    """A `series` as a law with that `memory` views it. The spread of its columns may be known from
    a longer one."""

    series: Series
    memory: int
    known_spread: Array | None = None

    @classmethod
    def of(cls, series: Series, law: Law) -> Self:
        return cls(replace(series, values=as_viewed(series.values, law)), law.memory)

    def __len__(self) -> int:
        return len(self.series)

    @cached_property
    def measured(self) -> Flags:
        return ~np.isnan(self.series.values)

    @cached_property
    def follows(self) -> Flags:
        """Which rows, of those after the first window, have a whole window in their own trial."""
        return self.series.ages()[self.memory :] >= self.memory

    @cached_property
    def firsts(self) -> Indices:
        """The rows that no step leads to."""
        return np.flatnonzero(self.series.ages() < self.memory)

    @cached_property
    def drives(self) -> Array:
        """Of each step: [rows - memory, memory + 1, 1 + inputs]."""
        return windows(self.series.drive, self.memory + 1)

    @cached_property
    def spread(self) -> Array:
        """Of each column. A constant one takes the others'."""
        if self.known_spread is not None:
            return self.known_spread
        spread = Scaler.fit(self.series.values).spread
        spread = np.where(self.series.angles, np.minimum(spread, _ANGLE_SPREAD), spread)
        return np.where(spread > 0, spread, spread.max() or 1.0)

    @cached_property
    def most_noise(self) -> Array:
        """That each column can have, if it is white: from the third differences."""
        found = self.spread / 2
        for at, column in enumerate(self.series.values.T):
            if len(steps := np.diff(column[~np.isnan(column)], 3)):
                found[at] = min(found[at], np.sqrt(np.mean(steps**2) / 20))
        return self.floored(found)

    def floored(self, noise: Array) -> Array:
        shares = noise / self.spread
        return self.spread * shares.clip(max(_ROUNDING, _QUIETEST * shares.max()), 1)

    def turning(self, law: Law) -> Flags:
        """Which states are angles."""
        return np.isin(np.arange(law.size), law.direct[self.series.angles])

    def departures(self, seen: Array) -> Array:
        """Of `seen` [rows, columns] from the measurements, and 0 in their gaps."""
        return np.where(self.measured, wrapped(seen - self.series.values, self.series.angles), 0)


@dataclass(frozen=True, eq=False)
class Estimate:
    """The `states` [rows, size] of a record under a `law`, whose steps err by `error` [size] and
    whose view by `noise` [columns]. `scale` [size] is how much each state varies."""

    law: Law
    states: Array
    noise: Array
    error: Array
    scale: Array

    @property
    def windows(self) -> Array:
        return windows(self.states[:-1], self.law.memory)


@dataclass(frozen=True, eq=False)
class Prior:
    """The parameters that are `free` are taken to lie about `width` from their `centre`, and
    between `low` and `high`. All are [parameters]."""

    centre: Array
    width: Array
    low: Array
    high: Array
    free: Flags

    @classmethod
    def of(cls, law: Law, width: Array) -> Self:
        """About the law's present values."""
        given = law.statement.parameters.values()
        low, high, fixed = np.reshape([(p.low, p.high, p.fixed) for p in given], (-1, 3)).T
        return cls(law.values, width, low, high, fixed == 0)

    @classmethod
    def holding(cls, law: Law) -> Self:
        return cls.of(law, np.ones(len(law.values))).held()

    def held(self) -> Self:
        return replace(self, free=np.zeros_like(self.free))

    def cost(self, values: Array) -> float:
        return float(np.square((values - self.centre) / self.width)[self.free].sum())


def as_viewed(values: Array, law: Law) -> Array:
    """`values` [..., columns], with the logarithm of those that the law has so. There, a value that
    is not positive is a gap."""
    if not law.logged.any():
        return values
    return np.where(law.logged, np.log(np.where(values > 0, values, np.nan)), values)


def excerpt(series: Series, rows: int, least: int = 0) -> Series:
    """About that many `rows`, from all over the series, in stretches of at `least` so many."""
    if len(series) <= rows:
        return series
    length = max(least, min(rows, _SHORTEST_STRETCH), rows // max(_STRETCHES, len(series.spans)))
    pieces = [
        slice(first, min(first + length, span.stop))
        for span in series.spans
        for first in range(span.start, max(span.start + 1, span.stop - length // 2), length)
    ]
    pieces = [piece for piece in pieces if not np.isnan(series.values[piece]).all()]
    usual = np.mean([piece.stop - piece.start for piece in pieces])
    chosen = np.linspace(len(pieces) - 1, 0, max(1, min(len(pieces), round(rows / usual))))
    return series.take([pieces[at] for at in np.unique(chosen.round().astype(int))])
