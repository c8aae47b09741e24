"""Scores of an ensemble against what was measured."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.data.angles import wrapped
from chaosbench.dynamics.forecaster import Predictor
from chaosbench.evaluation.bands import COVERAGE
from chaosbench.evaluation.skill import at_leads
from chaosbench.evaluation.spread import Spread, central
from chaosbench.evaluation.summary import EnsembleScores
from chaosbench.evaluation.task import HeldOutTask
from chaosbench.models.guard import Forecasts
from chaosbench.typedefs import Array, Flags

_VALUES = 2_500_000  # of all the members that are scored, unless that leaves too few starts
_FEWEST_STARTS = 6


def member_errors(members: Array, truth: Array, angles: Flags) -> Array:
    """Of `members` [starts, members, steps, dim]. Those of an angle all take the same turn."""
    middle = np.median(members, axis=1, keepdims=True)
    return members - middle + wrapped(middle - truth[:, None], angles)


def crps(errors: Array) -> Array:
    """The continuous ranked probability score E|X - y| - E|X - X'| / 2 (Gneiting and Raftery 2007),
    from the members' `errors` X - y [starts, members, ...]: [starts, ...]."""
    count = errors.shape[1]
    ranks = (2 * np.arange(count) + 1 - count) / count**2
    return np.abs(errors).mean(axis=1) - np.tensordot(ranks, np.sort(errors, axis=1), (0, 1))


def by_width(widths: Array, inside: Array, counts: Array) -> Array:
    """The coverage in each third of the starts, from the narrowest bands to the widest. Each start
    has that many values `inside`, of its `counts`. All are [starts, ...], and it gives [3, ...]."""
    order = np.argsort(widths, axis=0, kind="stable")
    inside, counts = (
        np.array(
            [third.sum(axis=0) for third in np.array_split(np.take_along_axis(v, order, 0), 3)]
        )
        for v in (inside, counts)
    )
    return inside / np.where(counts > 0, counts, np.nan)


@dataclass(frozen=True, eq=False)
class Probability:
    """`curves` have a value for each lead. `inside` and `counts` [leads, dim] are how many values
    lay in the band, of those that were measured."""

    curves: dict[str, Array]
    inside: Array
    counts: Array
    summary: EnsembleScores

    @classmethod
    def of(
        cls, spread: Spread, model: Predictor, forecasts: Forecasts, task: HeldOutTask, members: int
    ) -> Self:
        """From evenly spaced starts. A lone target is scored in its own units, and several
        each in those of its spread."""
        series, total = task.observed, len(task.starts)
        count = max(_FEWEST_STARTS, _VALUES // (members * task.horizon * series.dim))
        some = np.unique(np.linspace(0, total - 1, min(total, count)).astype(int))
        task, length = replace(task, starts=task.starts[some]), task.guard.context(model)
        given = task.histories(length), task.drive(length), forecasts.of(some)
        scored = series.targets & (task.yardstick.size > 0)
        units = task.yardstick.size[scored] if scored.sum() > 1 else 1.0
        sums, starts = np.zeros((5, task.horizon, series.dim)), []
        for rows, found in spread.members(model, task.guard, *given, members):
            truth = series.values[task.starts[rows, None] + np.arange(task.horizon)]
            errors = member_errors(found, truth, series.angles)
            known, (low, high) = ~np.isnan(truth), central(errors, COVERAGE)
            inside = (low <= 0) & (high >= 0)
            parts = crps(errors), errors.var(axis=1), errors.mean(axis=1) ** 2, inside, known
            sums += np.where(known, parts, 0).sum(axis=1)
            widths = np.ptp(central(found, COVERAGE), axis=0)[..., scored] / units
            starts.append(
                [v.sum(axis=(1, 2)) for v in (widths, inside[..., scored], known[..., scored])]
            )
        score, variance, error, inside, counts = sums[..., scored]
        measured = np.where(counts.any(axis=1), counts.sum(axis=1), np.nan)
        curves = {
            "crps": (score / units).sum(axis=1) / measured,
            "coverage": inside.sum(axis=1) / measured,
            "spread": np.sqrt((variance / units**2).sum(axis=1) / measured),
            "ensemble_error": np.sqrt((error / units**2).sum(axis=1) / measured),
        }
        summary = EnsembleScores(
            members=members,
            starts=len(some),
            centre=spread.centre,
            **{key: at_leads(curve) for key, curve in curves.items()},
            mean_crps=float((score / units).sum() / max(counts.sum(), 1)),
            mean_coverage=float(inside.sum() / max(counts.sum(), 1)),
            coverage_by_width=tuple(by_width(*np.hstack(starts))),
        )
        return cls(curves, sums[3], sums[4], summary)
