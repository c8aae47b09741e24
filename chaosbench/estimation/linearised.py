"""The residuals of an estimate, and the linear problem near it: its solution and its evidence."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from chaosbench.data.angles import wrapped
from chaosbench.dynamics.rollout import State
from chaosbench.equations.formulas import Function
from chaosbench.estimation.banded import Banded, Factorised
from chaosbench.estimation.record import Estimate, Prior, Record
from chaosbench.typedefs import Array

_CHUNK = 400_000  # values of the Jacobians at a time
_DIFFUSE = 1e3  # times a state's scale: how little is known of it where a trial begins
_UNDEFINED = 1.0  # times the scale: the cost of a step or a view that has no value
_ROUNDING = 1e-11  # of the spread
_PROBED = 20_000  # residuals in all, by which their degrees of freedom are counted


class Misfit(NamedTuple):
    """The scaled residuals of the `steps` [rows - memory, size] and the `views` [rows, columns].
    One that has no value is 0, and adds to the `penalty`."""

    steps: Array
    views: Array
    penalty: float

    @classmethod
    def of(cls, record: Record, estimate: Estimate) -> Self:
        law, states, past = estimate.law, estimate.states, estimate.windows
        following = np.concatenate(
            [law.advance(State(past[at]), record.drives[at])[0] for at in _chunks(estimate, 1)]
        )
        steps = wrapped(following - states[law.memory :], record.turning(law))
        steps = np.where(record.follows[:, None], steps, 0)
        views = record.departures(law.observe(states, record.series.drive))
        steps, views, penalty = steps / estimate.error, views / estimate.noise, 0.0
        for residuals, size in (
            (steps, estimate.scale / estimate.error),
            (views, record.spread / estimate.noise),
        ):
            if (undefined := ~(np.abs(residuals) < 1e6 * size)).any():
                penalty += float(undefined.sum(axis=0) @ np.square(_UNDEFINED * size))
                residuals[undefined] = 0
        return cls(steps, views, penalty)

    @property
    def cost(self) -> float:
        return (
            float(np.vdot(self.steps, self.steps) + np.vdot(self.views, self.views)) + self.penalty
        )


@dataclass(frozen=True, eq=False)
class Linearised:
    """The problem near an `estimate`. `pulls` are the derivatives of both kinds of residual by the
    free parameters and by any further terms."""

    record: Record
    estimate: Estimate
    misfit: Misfit
    jacobian: Banded
    pulls: tuple[Array, Array]

    @classmethod
    def at(
        cls,
        record: Record,
        estimate: Estimate,
        prior: Prior,
        misfit: Misfit | None = None,
        terms: Function | None = None,
    ) -> Self:
        law, past, size = estimate.law, estimate.windows, estimate.law.size
        steps, pulls = np.zeros((len(past), size, (law.memory + 1) * size)), []
        for at in _chunks(estimate, size + len(law.values)):
            step, following = (past[at], record.drives[at]), estimate.states[law.memory :][at]
            found = law.with_terms(*step, terms, following) if terms else law.linearised(*step)
            steps[at, :, :-size] = found.by_state
            added = found.by_parameter.shape[2] - len(law.values)
            pulls.append(found.by_parameter[..., np.append(prior.free, [True] * added) > 0])
        steps[:, :, -size:] = -np.eye(size)
        weights = (record.follows[:, None] / estimate.error)[..., None]
        seen = law.observed(estimate.states, record.series.drive)
        looks = (record.measured / estimate.noise)[..., None]
        of_views = np.pad(seen.by_parameter[..., prior.free], [(0, 0), (0, 0), (0, added)])
        parts = (
            steps * weights,
            seen.by_state * looks,
            np.concatenate(pulls) * weights,
            of_views * looks,
        )
        for part in parts:
            if not np.abs(part).max(initial=0) < 1e100:
                part[~(np.abs(part) < 1e100)] = 0
        misfit = misfit or Misfit.of(record, estimate)
        return cls(record, estimate, misfit, Banded.of(*parts[:2]), parts[2:])

    def factorised(self, damping: float) -> Factorised:
        """A `damping` of 1 holds each state as one more measurement would."""
        estimate = self.estimate
        weights = np.full((len(self.record), 1), damping / self.noise_share**2)
        weights[self.record.firsts] += _DIFFUSE**-2
        return self.jacobian.factorised(weights / estimate.scale**2)

    @property
    def noise_share(self) -> float:
        return noise_share(self.record, self.estimate)

    @cached_property
    def undamped(self) -> Factorised:
        return self.factorised(0)

    def reduced(self, solver: Factorised) -> tuple[Array, Array]:
        """With the states at their best, a change d of the parameters costs [d, 1]ᵀ G [d, 1], and
        moves the states by M [d, 1]. Gives G, which is the Schur complement, and M."""
        sets = (np.dstack(pair) for pair in zip(self.pulls, self.misfit[:2], strict=True))
        moves, *left = solver.absorb(*sets)
        held = moves * np.sqrt(solver.damping)[..., None]
        flat = [part.reshape(-1, part.shape[2]) for part in (*left, held)]
        return np.sum([part.T @ part for part in flat], axis=0), moves

    @cached_property
    def reduction(self) -> tuple[Array, Array]:
        return self.reduced(self.undamped)

    @property
    def gram(self) -> Array:
        return self.reduction[0]

    @cached_property
    def shrinkage(self) -> tuple[Array, Array]:
        """A parameter that shrinks a hidden state shrinks its residuals too, and explains nothing
        by that. Gives the slope and the curvature that this adds to `gram`."""
        hidden = self.estimate.law.hidden
        states = self.estimate.states[:, hidden]
        states = states - states.mean(axis=0)
        sizes = np.square(states).sum(axis=0)
        shares = states / np.where(sizes, sizes, np.inf)
        growth = np.einsum("ts,tsp->sp", shares, self.reduction[1][:, hidden, :-1])
        costs = np.square(self.misfit.steps[:, hidden]).sum(axis=0)
        return costs @ growth, (growth.T * costs) @ growth

    def chance_residuals(self, sets: int) -> tuple[Array, Array]:
        """What the fit would leave of that many `sets` of white residuals, of both kinds."""
        record, rng = self.record, np.random.default_rng(0)
        masks = record.follows[:, None] & np.ones(self.estimate.law.size, bool), record.measured
        probes = (rng.choice([-1.0, 1.0], (*m.shape, sets)) * m[..., None] for m in masks)
        return self.undamped.absorb(*probes)[1:]

    @cached_property
    def freedom(self) -> tuple[Array, Array]:
        """The degrees of freedom in the residuals of each state's steps, and of each column."""
        left = self.chance_residuals(int(np.clip(_PROBED // len(self.record), 2, 200)))
        steps, views = (np.square(part).sum(axis=(0, 2)) for part in left)
        share = self.spare / max(steps.sum() + views.sum(), 1e-300)
        return share * steps, share * views

    @property
    def spare(self) -> int:
        """Measurements, less unknowns."""
        unknowns = len(self.record.firsts) * self.estimate.law.size + self.pulls[0].shape[2]
        return max(1, int(self.record.measured.sum()) - unknowns)

    @property
    def variance(self) -> float:
        """The factor on all variances that suits the residuals, or else their rounding."""
        return max(self.misfit.cost / self.spare, (np.finfo(float).eps / self.noise_share) ** 2)

    @property
    def left_over(self) -> float:
        """The noise that suits the residuals, as a share of the spread."""
        return self.noise_share * self.variance**0.5

    @property
    def is_at_rounding(self) -> bool:
        return self.left_over < _ROUNDING

    @cached_property
    def score(self) -> float:
        """-2 ln of the probability of the measurements, but for a constant, by Laplace's method:
        with the states integrated out, and that factor on the variances. Less is better."""
        record, estimate = self.record, self.estimate
        sizes = record.measured.sum(axis=0) @ np.log(estimate.noise)
        sizes += record.follows.sum() * np.log(estimate.error).sum()
        sizes += len(record.firsts) * np.log(estimate.scale).sum()
        spare = self.spare + self.pulls[0].shape[2]
        return float(spare * np.log(self.variance) + 2 * sizes + self.undamped.log_determinant)


def noise_share(record: Record, estimate: Estimate) -> float:
    """The noise, as a share of the spread: its rms over the columns."""
    return float(np.sqrt(np.mean(np.square(estimate.noise / record.spread))))


def _chunks(estimate: Estimate, derivatives: int) -> list[slice]:
    law = estimate.law
    rows = max(256, _CHUNK // (law.size * derivatives * 4 * max(1, law.substeps)))
    rows = max(16, 25 * rows // law.size**2) if law.statement.dynamics and derivatives > 1 else rows
    return [slice(at, at + rows) for at in range(0, len(estimate.states) - law.memory, rows)]
