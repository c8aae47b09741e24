"""Finds the few terms that a law lacks.

Near a fit, the smoother's cost is quadratic in the coefficients of all possible terms, with the
states free to follow. The best subset under that cost is fitted in full, and kept if the evidence
agrees. Then the cost is taken anew, since better equations give better states.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from chaosbench.data.series import Series
from chaosbench.equations.formulas import Function
from chaosbench.equations.law import Law
from chaosbench.equations.syntax import parsed
from chaosbench.equations.terms import Term
from chaosbench.estimation.annealing import RATIOS, annealed, is_exact, rebalanced, rescaled, staged
from chaosbench.estimation.calibration import lengthened
from chaosbench.estimation.linearised import Linearised
from chaosbench.estimation.record import Estimate, Prior, Record
from chaosbench.estimation.subsets import Subsets
from chaosbench.runtime.progress import past_soft_limit, track
from chaosbench.typedefs import Array, Flags

_ROUNDS, _TRIED = 14, 3  # and the most subsets that are fitted in one
_PATIENCE = 36  # substeps of the subsets that were fitted. Those of a gain count half
_MOST_ROWS, _MOST_VALUES = 20_000, 10_000_000  # of the last round, and of its derivatives
_WIDE = 1e3  # times the coefficient with which a term would move its state by its scale in a step
_FINEST = 3e-6  # of the spread: what is left below that is the integrator's error
_MOST_GAIN = 1e-2  # of the cost: a fall below that in one round is not believed
_PERFECT = -1e10  # a score
_MILD = 8  # substeps
_LOOSE = 0.03  # a ratio of error to noise
_PER_DEGREE = 3.0
_MANY, _MOST_TERMS = 6, 16  # for each state, on average

Added = list[tuple[int, Term, float]]  # the state, the term and its coefficient


@dataclass(frozen=True, eq=False)
class Found:
    """The `fit` of the law with the `chosen` terms [states, terms], under that `prior`."""

    chosen: Flags
    fit: Linearised
    prior: Prior
    merit: float


@dataclass(frozen=True, eq=False)
class Discovery:
    """Each of the `terms` may be added to the rule of each state. `extend` makes the law with some.
    `start` is the fit of the law without any, and `base` its prior.

    A term costs ln N + 2 ln K, for N measurements and K possible terms of its degree or less: the
    extended BIC of Chen and Chen (2008). Each degree above the first costs 3 more.
    """

    terms: Sequence[Term]
    extend: Callable[[Added], Law]
    base: Prior
    start: Linearised

    @property
    def record(self) -> Record:
        return self.start.record

    @property
    def first(self) -> Estimate:
        return self.start.estimate

    def best(self, series: Series) -> Found:
        """The search is on the record of the `start`. If that is only a part of the `series`, the
        terms are then weighed again on more of it."""
        start, top = self.start, int(self._degrees.max())
        none = np.zeros((self.first.law.size, len(self.terms)), bool)
        found = Found(none, start, self.base, self._merit(start, none))
        found = self._improved(found, min(2, top), top)
        degree = min(top, max(2, self._degree_of(found)))
        width = self.first.law.size**2 * int((self._degrees <= degree).sum())
        rows = min(_MOST_ROWS, _MOST_VALUES // width)
        if found.merit < _PERFECT / 2 or not is_exact(found.fit) or past_soft_limit():
            return found
        if (longer := lengthened(found.fit, found.prior, series, rows)) is found.fit:
            return found
        again = replace(self, start=longer)
        found = replace(found, fit=longer, merit=again._merit(longer, found.chosen))
        return again._improved(found, degree, degree)

    def _improved(self, best: Found, degree: int, top: int) -> Found:
        """With terms of that `degree` at first, and then up to the `top`."""
        seen, wasted = {best.chosen.tobytes()}, 0
        for _ in track(range(_ROUNDS), "terms"):
            before = best
            for chosen, values in self._offers(before, degree, last=degree == top):
                if chosen.tobytes() not in seen:
                    seen.add(chosen.tobytes())
                    other = self._fitted(before, chosen, values)
                    best = other if other.merit < best.merit else best
                    steps = 1 if is_exact(other.fit) else other.fit.estimate.law.substeps or _MILD
                    wasted += steps // 2 if other is best else steps
                if best is not before or wasted >= _PATIENCE:
                    break
            if (best is before and degree == top) or wasted >= _PATIENCE or past_soft_limit():
                break
            degree = min(top, degree + (best is before or best.chosen.sum(axis=1).mean() > _MANY))
        return best

    def _offers(self, found: Found, degree: int, last: bool) -> Iterator[tuple[Flags, Array]]:
        """With exact equations the cost is quadratic only close by. So in the `last` round it is
        also taken with some error allowed, which sees further."""
        estimate = rebalanced(found.fit)
        if found.merit < _PERFECT / 2:
            coarser = replace(estimate, noise=_FINEST * self.record.spread)
            estimate = staged(self.record, coarser, RATIOS[-1])
        yield from self._proposals(found, estimate, degree)[:_TRIED]
        if last and is_exact(found.fit):
            loose = staged(self.record, estimate, _LOOSE)
            yield from self._proposals(found, loose, self._degree_of(found))[:_TRIED]

    def _degree_of(self, found: Found) -> int:
        return int(self._degrees[found.chosen.any(axis=0)].max(initial=1))

    @cached_property
    def _degrees(self) -> Array:
        return np.array([term.degree for term in self.terms])

    @cached_property
    def _open(self) -> Flags:
        """Which rules may take terms: [states, 1]. dx/dt = v only says what a hidden v is."""
        rules = self.first.law.statement.rules
        hidden = set(compress(rules, self.first.law.hidden))
        return np.array([[rule.strip() not in hidden] for rule in rules.values()])

    @cached_property
    def _prices(self) -> Array:
        rivals = (self._degrees[:, None].clip(1) >= self._degrees).sum(axis=1) * self.first.law.size
        return (
            np.log(self.record.measured.sum())
            + 2 * np.log(rivals)
            + _PER_DEGREE * (self._degrees.clip(1) - 1)
        )

    @cached_property
    def _widths(self) -> Array:
        """Of the prior of each coefficient: [states, terms]."""
        law, record = self.first.law, self.record
        arguments = law.arguments_of(self.first.windows, record.drives)
        values = _library(law, self.terms)(arguments)
        spread = np.nan_to_num(np.nanstd(np.where(np.isfinite(values), values, np.nan), axis=1))
        spread = np.where(spread > 0, spread, 1 / _WIDE)
        return _WIDE * self.first.scale[:, None] / spread / (1 if law.statement.is_map else law.dt)

    def _merit(self, fit: Linearised, chosen: Flags) -> float:
        """Fits that are closer than the integrator can be differ only in their terms."""
        is_perfect = fit.left_over < _FINEST
        return (_PERFECT if is_perfect else fit.score) + float((chosen * self._prices).sum())

    def _proposals(
        self, found: Found, estimate: Estimate, degree: int
    ) -> list[tuple[Flags, Array]]:
        """Subsets of the terms up to that `degree`, with all parameters, best first."""
        law, free, known = estimate.law, self.base.free, len(self.base.free)
        offered = (self._degrees <= degree) | found.chosen.any(axis=0)
        terms = [term for term, own in zip(self.terms, offered, strict=True) if own]
        only_base = np.pad(free, (0, len(law.values) - known))
        here = Linearised.at(
            self.record, estimate, replace(found.prior, free=only_base), terms=_library(law, terms)
        )
        coefficients = np.zeros(found.chosen.shape)
        coefficients[found.chosen] = law.values[known:]

        def joined(of_base: Array | float, of_terms: Array | float) -> Array:
            own = np.broadcast_to(of_terms, coefficients.shape)[:, offered]
            return np.concatenate([np.broadcast_to(of_base, known)[free], own.ravel()])

        values = joined(law.values[:known], coefficients)
        widths, centre = joined(self.base.width, self._widths), joined(self.base.centre, 0)
        prior = np.hstack([np.eye(len(values)), (values - centre)[:, None]]) / widths[:, None]
        spare = self.record.measured.sum() - len(self.record.firsts) * law.size
        floor = max(_MOST_GAIN * here.misfit.cost, spare * (_FINEST / here.noise_share) ** 2)
        kept, degrees = joined(1, 0) > 0, joined(0, np.where(self._open, self._degrees, np.inf))
        gram = here.gram + prior.T @ prior
        gram[-1, :-1] = gram[:-1, -1] = gram[-1, :-1] - here.shrinkage[0]
        subsets = Subsets(gram, values, joined(0, self._prices), kept, spare, floor)
        starts = [joined(1, found.chosen) > 0]
        starts += [subsets.pruned(degrees <= limit) for limit in range(1, degree + 1)]
        most = kept.sum() + _MOST_TERMS * law.size
        options = [subsets.improved(one, degrees <= degree) for one in starts if one.sum() <= most]
        options.append(subsets.with_one_more(starts[0], degrees <= degree))
        proposals = []
        for one in sorted(np.unique(options, axis=0), key=lambda one: subsets.solved(one)[0]):
            solved = subsets.solved(one)[1]
            chosen, own = np.zeros_like(found.chosen), law.values[:known].copy()
            chosen[:, offered], own[free] = one[~kept].reshape(law.size, -1), solved[kept]
            own = own.clip(self.base.low, self.base.high)
            if one.sum() <= most:
                proposals.append((chosen, np.concatenate([own, solved[one & ~kept]])))
        return proposals

    def _fitted(self, near: Found, chosen: Flags, values: Array) -> Found:
        known, base = len(self.base.free), self.base
        pairs = zip(np.argwhere(chosen).tolist(), values[known:].tolist(), strict=True)
        law = self.extend([(state, self.terms[term], value) for (state, term), value in pairs])
        # A wrong term often makes a law stiff, and is not worth the time.
        law = replace(law, may_be_stiff=not 0 < self.first.law.substeps < _MILD)
        prior = Prior.of(law, np.concatenate([base.width, self._widths[chosen]]))
        prior = replace(prior, centre=np.pad(base.centre, (0, len(values) - known)))
        estimate = replace(rescaled(self.record, rebalanced(near.fit)), law=law.at(values))
        ratios: Sequence[float] = RATIOS[2:]
        if not is_exact(near.fit):  # one column's noise may have stood in for the missing terms
            estimate, ratios = replace(estimate, noise=self.record.most_noise), RATIOS
        hopeless = np.inf if near.merit < _PERFECT / 2 else near.fit.score + near.fit.spare
        fit = annealed(self.record, estimate, prior, ratios, hopeless)
        return Found(chosen, fit, prior, self._merit(fit, chosen))


def _library(law: Law, terms: Sequence[Term]) -> Function:
    return law.function([parsed(term.text) for term in terms])
