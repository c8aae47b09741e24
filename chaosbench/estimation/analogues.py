"""The View of a law, which guesses hidden states from those of similar moments in a record."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from chaosbench.data.angles import wrapped
from chaosbench.equations.law import Law
from chaosbench.estimation.record import Estimate, Record
from chaosbench.typedefs import Array, Arrays, Flags

_KEPT, _FEWER = 400, 100  # windows of a record: if any state is hidden, and if none is
_NEAREST = 0.15  # the share of them that count as similar


@dataclass(frozen=True, eq=False)
class Analogues:
    """`known` [count, memory, size] are windows of estimated states, and `seen` [count, columns]
    the view of their last. Columns are compared in units of their `spread`."""

    law: Law
    known: Array
    seen: Array
    spread: Array
    angles: Flags

    @classmethod
    def of(cls, record: Record, estimate: Estimate) -> Self:
        law, rows = estimate.law, np.flatnonzero(record.follows)
        count = min(_KEPT if law.hidden.any() else _FEWER, len(rows))
        rows = rows[np.linspace(0, len(rows) - 1, count).astype(int)]
        known = estimate.windows[rows]
        seen = law.observe(known[:, -1], record.drives[rows, -2])
        return cls(law, known, seen, record.spread, record.series.angles)

    def state(self) -> Arrays:
        return {key: getattr(self, key) for key in ("known", "seen", "spread", "angles")}

    def observe(self, states: Array, drive: Array) -> Array:
        return self.law.observe(states, drive)

    def guesses(self, measured: Array, gaps: Flags) -> Array:
        law, apart = self.law, measured.mean(axis=1)[:, None, -1] - self.seen
        distances = np.nansum(np.square(wrapped(apart, self.angles) / self.spread), axis=2)
        count = min(len(self.known), max(_NEAREST * len(self.known), 3 * law.size))
        ranks = np.linspace(0, count - 1, measured.shape[1]).astype(int)
        states = self.known[np.argsort(distances, axis=1, kind="stable")[:, ranks]]
        own, direct = law.direct >= 0, law.direct[law.direct >= 0]
        values = np.exp(measured, where=law.logged, out=measured.copy())[..., own]
        like = states[..., direct]
        values += gaps[..., own] * (like - like.mean(axis=1, keepdims=True))
        states[..., direct] = np.where(np.isnan(values), like, values)
        return states
