"""How far a forecast is likely to be off at each lead time."""

import numpy as np

from chaosbench.data.angles import wrapped
from chaosbench.data.task import Task
from chaosbench.estimation.drift import Drift
from chaosbench.typedefs import Array, Indices

COVERAGE = 0.9
_FEWEST, _ENOUGH = 3, 20  # independent errors
_CHANGED, _LEAST_RATIO = 0.25, 0.5
_PAIRS = 500
WIDEST_LOG = 20
_BLOCK = 100_000  # errors at a time


def half_widths(forecast: Array, task: Task, drift: Drift) -> Array:
    """The error that a share COVERAGE of new forecasts should stay within: [horizon, dim].

    It is the split-conformal quantile of the task's errors against the observed values, widened
    where few of them are independent. Each lead is averaged with those within a tenth of it, since
    one quantile alone is noisy. For a variable that the `drift` logs, it is an error of the
    logarithm, so that the band grows with the level.
    """
    leads = np.arange(task.horizon)
    blocks = np.array_split(leads, min(task.horizon, forecast.size // _BLOCK + 1))
    widths = np.vstack([_quantiles(forecast, task, drift, block) for block in blocks])
    if drift.drifts.any() and not task.observed.trials:
        widths *= _wandering(task, drift)
    finite = np.isfinite(widths)
    sums, terms = (
        np.cumsum(np.vstack([np.zeros_like(part[:1]), part]), axis=0)
        for part in (np.where(finite, widths, 0), finite.astype(float))
    )
    reach = np.minimum(leads // 10, 10)
    first, last = leads - reach, np.minimum(leads + reach + 1, task.horizon)
    smooth = (sums[last] - sums[first]) / np.maximum(terms[last] - terms[first], 1)
    return np.where(finite, smooth, widths)


def lead_blocks(steps: int) -> list[Indices]:
    """The leads, counted from 0, in blocks that each reach three times as far as the last."""
    edges = [3**power for power in range(20) if 1.5 * 3**power < steps]
    return np.split(np.arange(steps), edges)


def band(values: Array, widths: Array, drift: Drift) -> tuple[Array, Array]:
    """The low and the high end of the band with these `half_widths` round a forecast."""
    # A forecast of zero, or one that errs by many powers of ten, has no proportion to keep.
    widths = np.where(drift.logged & ((values <= 0) | (widths > WIDEST_LOG)), np.nan, widths)
    return drift.lower(drift.lift(values) - widths), drift.lower(drift.lift(values) + widths)


def _wandering(task: Task, drift: Drift) -> Array:
    """By how much a drifting variable usually strays further than it did from the starts.

    The held-out part of a random walk holds one or two independent errors of a long lead k, and the
    whole record five times as many. So the errors are scaled by (V(k) / v(k))^(w / 2), where V and
    v are the mean squares of x(t + k) - x(t) - k slope, over the record and over the starts. The
    weight w = 1 / (1 + (n / 20)²) fades as the number n of leads that fit among the starts grows.
    Where v is over four times V the series has changed, and its errors stand as they are.
    """
    leads, values = np.arange(1, task.horizon + 1), drift.track(task.observed.interpolated().values)
    values = values - drift.slope * np.arange(len(values))[:, None]

    def mean_square(lasts: Indices, lead: int) -> Array:
        return np.square(values[lasts + lead] - values[lasts]).mean(axis=0) + 1e-300

    ratios = [
        mean_square(np.linspace(0, len(values) - 1 - lead, _PAIRS).astype(int), lead)
        / mean_square(task.starts - 1, lead)
        for lead in leads.tolist()
    ]
    weights = 1 / (1 + ((np.ptp(task.starts) + 1) / leads / _ENOUGH) ** 2)
    factors = np.clip(ratios, _LEAST_RATIO, 1e3) ** (weights[:, None] / 2)
    return np.where(drift.drifts & (np.array(ratios) > _CHANGED), factors, 1)


def errors_at(leads: Indices, forecast: Array, task: Task, drift: Drift) -> Array:
    """Against the observed values, at some `leads` counted from 0: [starts, leads, dim]."""
    truth = drift.track(task.observed.values)[task.starts[:, None] + leads]
    return wrapped(drift.lift(forecast[:, leads]) - truth, task.observed.angles)


def _quantiles(forecast: Array, task: Task, drift: Drift, leads: Indices) -> Array:
    """At some of the `leads`: [leads, dim]. NaN where nothing was measured."""
    errors = errors_at(leads, forecast, task, drift)
    counts = (~np.isnan(errors)).sum(axis=0)
    independent = np.minimum(
        _independent(np.where(np.isnan(errors), 0, errors)), np.maximum(counts, _FEWEST)
    )
    errors = np.ascontiguousarray(np.abs(errors).transpose(1, 2, 0))
    errors.sort()  # with NaN last
    ranks = np.clip(np.round((counts + 1) * COVERAGE).astype(int), 1, np.maximum(counts, 1)) - 1
    # Student's t for that many samples, over the normal quantile, to first order.
    return np.take_along_axis(errors, ranks[..., None], axis=2)[..., 0] * (1 + 1 / independent)


def _independent(errors: Array) -> Array:
    """How many independent errors those of the starts [starts, ...] are worth, for their spread.

    Starts that lie close together in a slow series make much the same error.
    """
    with np.errstate(all="ignore"):
        alike = (errors[1:] * errors[:-1]).sum(axis=0) / np.square(errors).sum(axis=0)
    alike = np.nan_to_num(alike).clip(0, 1) ** 2
    return np.maximum(len(errors) * (1 - alike) / (1 + alike), _FEWEST)
