"""Libraries of polynomial terms. Arrays here have a row per variable or term: [terms, batch]."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chaosbench.typedefs import Array, Indices

_LARGEST_TERM = 100


@dataclass(frozen=True)
class Polynomial:
    """The terms of degree 2 to `degree` in `samples` groups of `dim` variables, each within ±1.

    A term multiplies variables of one group whose indices, taken round a ring, are at most `reach`
    apart. With `reach` 0 the terms are Chebyshev polynomials, which stay well conditioned at any
    degree. With `headroom`, a variable may go that many times as far. Products are then of the
    variables over it, so that a ridge weighs more on the high degrees, which extrapolate worst.
    """

    samples: int
    dim: int
    degree: int
    reach: int
    headroom: float = 1.0

    @property
    def count(self) -> int:
        degrees = range(2, self.degree + 1)
        if self._all_pairs:
            return self.samples * sum(math.comb(self.dim + k - 1, k) for k in degrees)
        return self.samples * self.dim * sum(math.comb(self.reach + k - 1, k - 1) for k in degrees)

    def write(self, variables: Array, terms: Array) -> None:
        """Fill `terms` [count, batch] from `variables` [samples * dim, batch]."""
        x, at = np.clip(variables, -self._limit, self._limit), 0
        if self._chebyshev:
            twice = 2 * x
            before, last = np.ones_like(x), x
            for term in terms.reshape(self.degree - 1, *x.shape):
                np.multiply(twice, last, out=term)
                term -= before
                before, last = last, term
            return
        lower = x = x / self.headroom if self.headroom != 1 else x
        for parents, factors in self._products:
            lower = np.multiply(lower[parents], x[factors], out=terms[at : at + len(parents)])
            at += len(parents)

    @property
    def _chebyshev(self) -> bool:
        return self.reach == 0 or self.dim == 1

    @property
    def _limit(self) -> float:
        """A polynomial means nothing far outside its data, so the variables are held within this.
        Beyond 1 the Chebyshev polynomial of degree n is cosh(n arcosh x)."""
        steep = math.cosh(math.acosh(_LARGEST_TERM) / self.degree) if self._chebyshev else math.inf
        return self.headroom * min(1.25, 1 + 2 / self.degree, steep)

    @property
    def _all_pairs(self) -> bool:
        return 2 * self.reach + 1 >= self.dim

    @cached_property
    def _products(self) -> list[tuple[Indices, Indices]]:
        """For each degree, the term of the degree below and the variable that make each term."""
        dim, products = self.dim, []
        terms = [(group, first, 0) for group in range(self.samples) for first in range(dim)]
        for _ in range(self.degree - 1):
            grown = [
                (parent, group, first, offset)
                for parent, (group, first, least) in enumerate(terms)
                for offset in range(least, dim - first if self._all_pairs else self.reach + 1)
            ]
            parents, groups, firsts, offsets = np.array(grown).T
            products.append((parents, groups * dim + (firsts + offsets) % dim))
            terms = [term[1:] for term in grown]
        return products
