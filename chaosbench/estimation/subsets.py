"""The best subset of the coefficients of a quadratic cost, each of which has a price."""

from dataclasses import dataclass

import numpy as np

from chaosbench.typedefs import Array, Flags

_RIDGE = 1e-13  # of the diagonal, for terms that are the same but for rounding
_MOST_MOVES = 200


@dataclass(frozen=True, eq=False)
class Subsets:
    """A change d from the `values` [terms] costs c = [d, 1]ᵀ `gram` [d, 1]. A subset's merit is
    `spare` ln max(c, `floor`) and its `prices`; less is better. Terms outside it are 0, and those
    that are `kept` are in every one."""

    gram: Array
    values: Array
    prices: Array
    kept: Flags
    spare: float
    floor: float

    def solved(self, chosen: Flags) -> tuple[float, Array]:
        """The merit, and the values."""
        cost, change = self._fitted(chosen)[:2]
        return float(self._worth(cost) + self.prices[chosen].sum()), self.values + change[:-1]

    def pruned(self, chosen: Flags) -> Flags:
        """The best subset on the way down from `chosen`, as the least useful term is dropped."""
        cost, change, inverse = self._fitted(chosen)
        places = np.flatnonzero(chosen)
        values, left = (self.values + change[:-1])[places], ~self.kept[places]
        best, least, chosen = chosen, np.inf, chosen.copy()
        while True:
            if (merit := self._worth(cost) + self.prices[chosen].sum()) < least:
                best, least = chosen.copy(), merit
            if not left.any():
                return best
            losses = np.where(left, values**2 / np.diag(inverse).clip(1e-300), np.inf)
            at = int((losses / self.prices[places].clip(1)).argmin())
            column = inverse[at] / inverse[at, at]
            values, inverse = values - values[at] * column, inverse - np.outer(column, inverse[at])
            cost, left[at], chosen[places[at]] = cost + losses[at], False, False

    def improved(self, chosen: Flags, allowed: Flags) -> Flags:
        """By dropping, adding and swapping terms, until none of these gains."""
        merit, every = self.solved(chosen)[0], np.arange(len(chosen))
        for _ in range(_MOST_MOVES):
            fewer = [chosen & (every != at) for at in np.flatnonzero(chosen & ~self.kept)]
            options = [*fewer, *(self.with_one_more(one, allowed) for one in (chosen, *fewer))]
            merits = [self.solved(option)[0] for option in options]
            if not min(merits) < merit - 1e-6:
                break
            merit, chosen = min(merits), options[int(np.argmin(merits))]
        return chosen

    def with_one_more(self, chosen: Flags, allowed: Flags) -> Flags:
        cost, change, inverse = self._fitted(chosen)
        shared, own = self.gram[:-1, :-1][chosen], np.diag(self.gram)[:-1]
        novel = np.maximum(own - (shared * (inverse @ shared)).sum(axis=0), 10 * _RIDGE * own)
        merits = self._worth(cost - (self.gram[:-1] @ change) ** 2 / novel) + self.prices
        best = np.where(allowed & ~chosen, merits, np.inf).argmin()
        return chosen | (allowed & (np.arange(len(chosen)) == best))

    def _fitted(self, chosen: Flags) -> tuple[float, Array, Array]:
        """The least cost, its [d, 1], and the inverse of the curvature."""
        change, places = np.append(np.where(chosen, 0, -self.values), 1), np.flatnonzero(chosen)
        rows, sizes = self.gram[places], np.sqrt(np.diag(self.gram)[places])
        scaled = rows[:, places] / np.outer(sizes, sizes) + _RIDGE * np.eye(len(places))
        inverse = np.linalg.inv(scaled) / np.outer(sizes, sizes)
        change[places] = -inverse @ (rows @ change)
        return float(change @ self.gram @ change), change, inverse

    def _worth(self, cost: float | Array) -> Array:
        return self.spare * np.log(np.maximum(cost, self.floor))
