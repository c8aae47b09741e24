"""Calibrates a model's ensemble by its forecasts of quarters of the training part."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import Any, get_args

import numpy as np

from chaosbench.data.gaps import interpolated
from chaosbench.data.task import Task
from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import (
    Forecaster,
    Predictor,
    as_shown,
    context_of,
    is_built_in,
    recorded_fit,
    twin,
)
from chaosbench.errors import ChaosbenchError
from chaosbench.evaluation.bands import COVERAGE, half_widths, lead_blocks
from chaosbench.evaluation.probability import by_width, crps, member_errors
from chaosbench.evaluation.spread import Spread, central
from chaosbench.evaluation.task import HeldOutTask
from chaosbench.models.guard import Guard
from chaosbench.models.members import CENTRED_MEMBERS, Centre, centre_of, chunks, own_members
from chaosbench.runtime.progress import reporting
from chaosbench.selection.search import GAIN
from chaosbench.selection.validation import SHORT, Validation
from chaosbench.typedefs import Array

_EFFORT = 6000  # steps, from all the starts of a quarter
_FEWEST_STARTS = 5
_POINT_EFFORT = 50_000  # for a model without an ensemble, whose errors must do it all
_LARGE = 2500  # values in a forecast: beyond it an ensemble is smaller, and never the forecast
_FEW_MEMBERS, _FEWEST_STEPS = 12, 20
_RUNG, _RUNGS = 2.0, 5  # the factor between two gains, and the most steps by it
# The fall in ln CRPS that a step up or down needs, times the root of the independent starts.
# A calm quarter says little of the wild ones, so a lower gain needs more.
_WORTH = 0.1, 1.0
_KEPT = (0.25, 0.5, 0.7, 0.85, 1.0, 1.15, 1.35, 1.6, 2.0, 2.6)
_ADDED = (0.0, 0.15, 0.3, 0.5, 0.75, 1.0)
_MISSED, _CAUTION = 10.0, 5.0  # weights of the coverage, and of leaving the ensemble as it is
_PROBES, _APART = 10, 12  # leads of a block; and variables, up to which each has its own
_FELT = 0.01  # of the spread: smaller errors are no reason to forecast by an ensemble
_MIXED = 100  # errors that give the mixing


@dataclass(frozen=True, eq=False)
class _Fold:
    """A `model` that has not seen the `validation`'s quarter, and its guarded `path` there."""

    model: Predictor
    guard: Guard
    validation: Validation
    task: Task
    history: Array
    drive: Array
    path: Array

    @classmethod
    def of(cls, model: Predictor, validation: Validation, guard: Guard) -> "_Fold":
        task, length = validation.task(model.context), guard.context(model)
        context_of(model, task.train_steps)
        history, drive = task.histories(length), task.drive(length)
        path = guard.forecast(model, history, task.horizon, drive).values
        return cls(model, guard, validation, task, history, drive, path)

    def members(self, draws: Draws, steps: int) -> Array | None:
        """The path stands for those that diverge."""
        found, drive = [], self.drive[:, : self.history.shape[1] + steps]
        for rows in chunks(len(drive), draws.members, steps * self.path.shape[2]):
            own = own_members(self.model, self.guard, self.history[rows], steps, drive[rows], draws)
            if own is None:
                return None
            found.append(np.where(np.isnan(own), self.path[rows, None, :steps], own))
        return np.concatenate(found)

    def errors(self, values: Array) -> Array:
        """Of `values` [starts, members, steps, dim], in the logarithm where the drift has that."""
        series, drift = self.task.observed, self.guard.drift
        truth = drift.track(series.values)[self.task.starts[:, None] + np.arange(values.shape[2])]
        return member_errors(drift.lift(values), truth, series.angles)

    def independent(self, lead: float) -> float:
        """How many of its starts are, at that `lead`."""
        return min(len(self.task.starts), 1 + np.ptp(self.task.starts) / lead)


def rehearsed(
    model: Forecaster,
    task: HeldOutTask,
    make: Callable[[], Forecaster],
    validated: Sequence[tuple[Predictor, Validation]],
) -> list[_Fold]:
    """The quarters on which the `model` was `validated`, or else its `rehearsals`; less those that
    leave too little to fit or to forecast. `make` builds it anew."""
    train, folds = task.train, []
    count = len(validated) or model.rehearsals(train)
    for early in (False, True)[: count or 1 + (len(train) < SHORT)]:
        validation = Validation(train, task.horizon, _EFFORT, early)
        with suppress(ChaosbenchError if is_built_in(model) else Exception), reporting(None):
            own = validated[early][0] if validated else model
            if count and not validated:
                (own := twin(model, make)).check(as_shown(own, validation.fit))
                recorded_fit(own, validation.fit)
            folds.append(_Fold.of(own, validation, task.guard))
    return [fold for fold in folds if len(fold.task.starts) >= _FEWEST_STARTS]


def calibrated(folds: list[_Fold], centre: Centre | None) -> Spread:
    """Where the `centre` is None, it is the one that lowers the validation loss clearly, or else
    the path."""
    guard = folds[0].guard
    with reporting(None), np.errstate(all="ignore"):
        steps, dim = min(fold.task.horizon for fold in folds), guard.extent.shape[1]
        if folds[0].members(Draws(2), 1) is None:
            more = (replace(fold.validation, effort=_POINT_EFFORT) for fold in folds)
            folds = [
                _Fold.of(fold.model, one, guard) for fold, one in zip(folds, more, strict=True)
            ]
            return _from_errors(folds, [fold.path for fold in folds], steps)
        large = steps * dim > _LARGE

        @cache
        def members(gain: float, trial: bool = False) -> list[Array]:
            draws = Draws(_FEW_MEMBERS if large else CENTRED_MEMBERS, gain)
            short = min(steps, max(_FEWEST_STEPS, _LARGE // (4 * dim)))
            found = (fold.members(draws, short if trial else fold.task.horizon) for fold in folds)
            return [one for one in found if one is not None]

        luck = 1 / np.sqrt(sum(fold.independent(steps**0.5) for fold in folds))
        gain = _best_gain(lambda gain: _score(folds, members(gain, large)), luck)
        found = members(gain, False)
        spread = _from_errors(folds, [np.median(one, axis=1) for one in found], steps)
        errors = [fold.errors(one[:, :, :steps]) for fold, one in zip(folds, found, strict=True)]
        kept, added = _shares(folds, np.concatenate(errors), spread)
        centres = [centre] if centre else get_args(Centre)[: 1 if large else None]
        options = [(one, gain / share) for one in centres for share in (1, _RUNG)]
        centre, sharper = min(
            options, key=lambda one: _loss(folds, one[0], partial(members, one[1], False))
        )
        return replace(
            spread, kept=kept, added=added, gain=gain, centre=centre, centre_gain=sharper
        )


def _score(folds: list[_Fold], members: list[Array]) -> float:
    """The logarithm of the CRPS, as a mean over the leads k with the weights 1 / √k."""
    steps, weights = min(one.shape[2] for one in members), folds[0].task.yardstick.weights
    pairs = zip(folds, members, strict=True)
    each = np.concatenate([crps(fold.errors(one[:, :, :steps])) for fold, one in pairs])
    curve = np.nansum(each, axis=0) @ weights
    return float(np.average(np.log(curve + 1e-300), weights=np.arange(1, steps + 1) ** -0.5))


def _best_gain(score: Callable[[float], float], luck: float) -> float:
    """From 1 upward, or else downward, while each step gains more than it would by `luck`."""
    for factor, worth in zip((_RUNG, 1 / _RUNG), _WORTH, strict=True):
        gain = 1.0
        for _ in range(_RUNGS):
            if not score(gain * factor) < score(gain) - worth * luck:
                break
            gain *= factor
        if gain != 1:
            break
    return gain


def _loss(folds: list[_Fold], centre: Centre, members: Callable[[], list[Array]]) -> float:
    """Of that forecast, on validation. The path, which is far cheaper, has a head start."""
    path = centre == "path"
    forecasts = (
        [fold.path for fold in folds] if path else [centre_of(one, centre) for one in members()]
    )
    each = [
        replace(fold.validation, floor=_FELT).loss_of(fold.task, forecast)
        for fold, forecast in zip(folds, forecasts, strict=True)
    ]
    return float(np.exp(np.log(each).mean())) * (GAIN if path else 1)


def _from_errors(folds: list[_Fold], forecasts: list[Array], steps: int) -> Spread:
    pairs = list(zip(folds, forecasts, strict=True))
    each = np.array([half_widths(one, fold.task, fold.guard.drift)[:steps] for fold, one in pairs])
    widths = np.sqrt(np.nansum(each**2, axis=0) / (~np.isnan(each)).sum(axis=0))
    # A lead or a variable that was never measured takes the next lead's width, or the range.
    widths = interpolated(widths)
    widths = np.where(np.isnan(widths), np.ptp(folds[0].guard.extent, axis=0) / 2, widths)
    errors = np.concatenate([fold.errors(one[:, None, :steps])[:, 0] for fold, one in pairs])
    worst = np.fmax.reduce(np.abs(errors[:, 0]))
    errors = np.nan_to_num(errors / widths, posinf=0, neginf=0).clip(-3, 3)
    memory = (errors[:, 1:] * errors[:, :-1]).sum(axis=(0, 1)) / np.square(errors).sum(axis=(0, 1))
    flat = errors.reshape(-1, errors.shape[2])
    mixing: Any = np.linalg.qr(np.random.default_rng(0).permutation(flat)[:_MIXED], mode="r")
    return replace(Spread.of_widths(widths, worst), memory=np.nan_to_num(memory), mixing=mixing)


def _shares(folds: list[_Fold], errors: Array, spread: Spread) -> tuple[Array, Array]:
    """`kept` and `added`, from the members' `errors`. In each block of leads they minimise the
    CRPS, plus the misses of the coverage in each third of the starts by width, plus a pull towards
    the ensemble as it is, which fades with the number of independent starts."""
    _, count, steps, dim = errors.shape
    random, blocks = spread.errors(count, steps) * spread.widths, lead_blocks(steps)
    options, chosen = np.array(list(product(_KEPT, _ADDED))), []
    some = np.unique(np.linspace(0, dim - 1, min(dim, _APART)).astype(int))
    for block in blocks:
        leads = np.unique(block[np.linspace(0, len(block) - 1, _PROBES).astype(int)])
        own, extra = errors[:, :, leads][..., some], random[:, leads][..., some]
        middle = np.median(own, axis=1, keepdims=True)
        costs = np.array([_costs(middle + a * (own - middle) + b * extra) for a, b in options])
        costs = np.nan_to_num(costs[:, 0] / costs[:, 0].min(axis=0)) + _MISSED * costs[:, 1]
        independent = sum(fold.independent(leads.mean() + 1) for fold in folds)
        if dim > _APART:
            costs, independent = (
                costs.mean(axis=1, keepdims=True).repeat(dim, axis=1),
                3 * independent,
            )
        pull = (np.log(options[:, 0]) ** 2 + options[:, 1] ** 2) * _CAUTION / independent
        chosen.append(options[(costs + pull[:, None]).argmin(axis=0)])
    at, middles = np.log(np.arange(1, steps + 1)), [np.log(block + 1).mean() for block in blocks]
    weights = np.array([np.interp(at, middles, one) for one in np.eye(len(blocks))])
    kept, added = np.tensordot(weights, chosen, (0, 0)).transpose(2, 0, 1)
    return np.ascontiguousarray(kept), np.ascontiguousarray(added)


def _costs(errors: Array) -> tuple[Array, Array]:
    """For each variable, the CRPS and the mean squared miss of the coverage."""
    low, high = central(errors, COVERAGE)
    counts, inside = (~np.isnan(low)).sum(axis=1), ((low <= 0) & (high >= 0)).sum(axis=1)
    misses = by_width(np.nansum(high - low, axis=1) / counts, inside, counts) - COVERAGE
    return np.nansum(crps(errors), axis=(0, 1)), np.square(np.nan_to_num(misses)).mean(axis=0)
