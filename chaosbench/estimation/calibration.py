"""Fits the parameters and the states of a law, from as many starts as it takes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from chaosbench.data.series import Series
from chaosbench.equations.law import STIFF, Law
from chaosbench.estimation.annealing import (
    RATIOS,
    SIGNIFICANT,
    annealed,
    is_exact,
    rebalanced,
    stages,
    with_own_errors,
)
from chaosbench.estimation.linearised import Linearised
from chaosbench.estimation.record import Estimate, Prior, Record, excerpt
from chaosbench.estimation.residuals import MOST_MISSED, Residuals
from chaosbench.estimation.smoother import smoothed
from chaosbench.estimation.starting import (
    first_estimate,
    guessed,
    rough_prior,
    simulated,
    with_hidden_states,
)
from chaosbench.runtime.progress import past_soft_limit, track
from chaosbench.typedefs import Array

_SEARCH_WORK, _MOST_WORK = 3.4e7, 3e8  # multiplications of one factorisation
_FEWEST_ROWS, _MOST_SEARCHED = 300, 3000
_SCATTER = 0.5  # of a further start's parameters, in the logarithm
_STIFF_STARTS = 3
_FIRST_ROWS = 30  # of a record that grows
_AGREED = 3  # starts that must reach the best minimum, for an inexact fit to be believed
_ALIKE = 0.1  # a difference in the score, for each measurement
_AS_LIKELY = 4.0  # a difference in the score
_FEW_VALUES, _SHORT = 80, 500  # measurements
_TO_CONVERGENCE = 25, 1e-3  # iterations, and their tolerance
_BALANCINGS = _TILTS = 6


@dataclass(frozen=True, eq=False)
class Calibration:
    """The best `fit` of that many `starts`, under its `prior`. `rivals` are the parameters at which
    other starts ended that are about as likely."""

    fit: Linearised
    prior: Prior
    residuals: Residuals
    starts: int = 1
    rivals: tuple[Array, ...] = ()

    @property
    def law(self) -> Law:
        return self.fit.estimate.law

    @property
    def score(self) -> float:
        return self.fit.score + self.prior.cost(self.law.values)

    @property
    def settled(self) -> bool:
        """Whether no other start could do better."""
        residuals = self.residuals
        return residuals.negligible or (residuals.outcome == "fitted" and is_exact(self.fit))


def row_work(law: Law) -> int:
    """The multiplications that a row costs the smoother, roughly."""
    return law.size * (law.size * (law.memory + 1)) ** 2 + 1000


def searched(series: Series, law: Law) -> Record:
    """The part of a long series on which minima are sought."""
    rows = int(np.clip(_SEARCH_WORK / row_work(law), _FEWEST_ROWS, _MOST_SEARCHED))
    return Record.of(excerpt(series, rows, 10 * law.memory), law)


def searched_fit(record: Record, law: Law, starts: int, rng: np.random.Generator) -> Calibration:
    """From the rough parameters, and then from others while the residuals are not mere noise."""
    first = first_estimate(record, law)
    prior, tried = rough_prior(record, first), list[Calibration]()
    starts = starts if first.law.substeps != STIFF else min(starts, _STIFF_STARTS)
    options = _starts(record, first, prior, rng, lambda: tried[0].law)
    for _, (start, ratios) in zip(track(range(starts), "starts"), options, strict=False):
        tried.append(judged(annealed(record, start, prior, ratios), prior))
        best = (tried := sorted(tried, key=lambda one: one.score))[0]
        alike = best.score + max(SIGNIFICANT, _ALIKE * best.fit.spare)
        agreed = sum(one.score < alike for one in tried) >= _AGREED
        # On a short record, a wrong minimum too may leave nothing but noise.
        is_sure = best.settled and best.fit.spare > _SHORT
        if is_sure or (agreed and best.residuals.outcome != "failed") or past_soft_limit():
            break
    rivals = tuple(one.law.values for one in tried[1:] if one.score < best.score + _AS_LIKELY)
    return replace(best, starts=len(tried), rivals=rivals)


def judged(fit: Linearised, prior: Prior) -> Calibration:
    """With the error of each state, where the equations have any."""
    found = Calibration(fit, prior, Residuals.of(fit))
    if is_exact(fit) or found.residuals.negligible:
        return found
    # A few dozen values cannot tell the errors of the steps from those of the measurements.
    if fit.spare < _FEW_VALUES and (exact := taken_as_exact(found)):
        return exact
    return Calibration(fit := with_own_errors(fit, prior), prior, Residuals.of(fit))


def taken_as_exact(found: Calibration) -> Calibration | None:
    """The fit in which the equations have no error, if they can follow the record that way. Those
    that are not chaotic may, though they are rough, and then forecast better far ahead."""
    for fit in stages(found.fit.record, found.fit.estimate, found.prior, RATIOS[1:]):
        if fit.left_over > MOST_MISSED:
            return None
    fit = smoothed(fit.record, rebalanced(fit), found.prior, *_TO_CONVERGENCE)
    return replace(found, fit=fit, residuals=Residuals.of(fit))


def completed(found: Calibration, series: Series) -> Calibration:
    """Fitted to the whole `series`, as far as the work allows, and to convergence. The rough values
    then only hold the parameters that the data do not."""
    law, fit = found.law, found.fit
    width = np.maximum(found.prior.width, np.abs(law.values))
    prior = replace(found.prior, width=width)
    if found.residuals.outcome != "failed":
        fit = lengthened(fit, prior, series, int(_MOST_WORK / row_work(law)))
    for _ in range(_BALANCINGS):
        fit = smoothed(fit.record, rebalanced(fit), prior, *_TO_CONVERGENCE)
        if fit.is_at_rounding or np.allclose(
            rebalanced(fit).noise, fit.estimate.noise, rtol=0.05, atol=0
        ):
            break
    residuals = Residuals.of(fit)
    if residuals.outcome == "fitted" and not (is_exact(fit) or residuals.negligible):
        fit = _unbiased(fit, prior)
    rivals = found.rivals if fit.record is found.fit.record else ()
    return Calibration(fit, prior, residuals, found.starts, rivals)


def lengthened(fit: Linearised, prior: Prior, series: Series, rows: int) -> Linearised:
    """The fit to about that many `rows` of the `series`, if those are more. The parameters are good
    already, and wait for the states."""
    if min(rows, len(series)) <= len(fit.record) or fit.is_at_rounding:
        return fit
    law = fit.estimate.law
    record = Record.of(excerpt(series, rows, 10 * law.memory), law)
    start = restarted(record, rebalanced(fit), fit.estimate.states.mean(axis=0))
    longer = annealed(record, start, prior.held(), RATIOS[:3])
    if is_exact(fit):
        longer = annealed(record, rebalanced(longer), prior, RATIOS[2:])
    return judged(longer, prior).fit


def restarted(record: Record, known: Estimate, guess: Array) -> Estimate:
    """A start on another `record`, with the law and the sizes that are `known`."""
    start = replace(known, states=guessed(record, known.law, guess).states)
    return with_hidden_states(record, start)


def _starts(
    record: Record,
    first: Estimate,
    prior: Prior,
    rng: np.random.Generator,
    best: Callable[[], Law],
) -> Iterator[tuple[Estimate, Sequence[float]]]:
    """Each with the ratios to anneal it by. Equations that are not chaotic need no annealing, which
    may even lead them astray."""
    yield first, RATIOS
    law, middle = first.law, first.states.mean(axis=0)
    run = simulated(record, first) if law.hidden.any() else None
    if law.hidden.any() and not law.statement.start:  # they may have been lost while it was rough
        yield restarted(record, replace(first, law=best()), middle), RATIOS
    yield run or first, RATIOS[3:]
    yield restarted(record, replace(first, law=_grown(record, first, prior)), middle), RATIOS
    for ratios in cycle((RATIOS, RATIOS[2:])):
        factors = np.exp(_SCATTER * rng.normal(size=len(law.values)))
        values = np.where(law.values, law.values * factors, prior.width * (factors - 1) / 10)
        values = np.where(prior.free, values.clip(prior.low, prior.high), law.values)
        guess = middle + first.scale * rng.normal(size=law.size) / 2
        yield restarted(record, replace(first, law=law.at(values)), guess), ratios


def _grown(record: Record, first: Estimate, prior: Prior) -> Law:
    """Fitted to ever longer beginnings of the record. A wrong frequency of a forcing is out of step
    with a long one, and would be given up."""
    law, rows = first.law, _FIRST_ROWS + record.memory
    while rows < len(record):
        part = Record(record.series.head(rows), record.memory)
        if part.follows.any() and part.measured.any(axis=0).all():
            start = replace(first, law=law, states=first.states[:rows])
            law = annealed(part, start, prior, RATIOS[:3]).estimate.law
        rows *= 2
    return law


def _unbiased(fit: Linearised, prior: Prior) -> Linearised:
    """Where the steps are random, the likeliest states flatter the equations. With the states
    integrated out, the cost gains the logarithm of a determinant, whose slope is added."""
    record, free = fit.record, np.flatnonzero(prior.free)
    for _ in range(_TILTS if len(free) else 0):
        estimate = rebalanced(fit, errors_too=True)
        here = Linearised.at(record, estimate, prior)
        gram, moves = here.reduction
        nudges = 1e-2 / np.sqrt(np.diag(gram)[:-1] + prior.width[free] ** -2)
        tilt = np.zeros(len(free))
        for column, (at, nudge) in enumerate(zip(free, nudges, strict=True)):
            values = estimate.law.values + nudge * (np.arange(len(prior.free)) == at)
            states = estimate.states + nudge * moves[..., column]
            there = Linearised.at(
                record,
                replace(estimate, law=estimate.law.at(values), states=states),
                prior.held(),
                here.misfit,
            )
            tilt[column] = there.undamped.log_determinant - here.undamped.log_determinant
        fit = smoothed(record, estimate, prior, 3, 1e-2, tilt / nudges / 2)
        if (np.abs(fit.estimate.law.values - estimate.law.values)[free] < 10 * nudges).all():
            break
    return fit
