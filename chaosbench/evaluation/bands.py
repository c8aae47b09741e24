"""How far a forecast is likely to be off at each lead time."""

import numpy as np

from chaosbench.evaluation.task import Task
from chaosbench.typedefs import Array, Flags, Indices

COVERAGE = 0.9
_FEWEST = 3
_BLOCK = 100_000  # errors at a time


def half_widths(forecast: Array, task: Task) -> Array:
    """The error that a share COVERAGE of new forecasts should stay within: [horizon, dim].

    It is the split-conformal quantile of the held-out errors against the observed values,
    widened where few of them are independent. Each lead is averaged with those within a tenth of
    it, since one quantile alone is noisy.
    """
    leads = np.arange(task.horizon)
    blocks = np.array_split(leads, min(task.horizon, forecast.size // _BLOCK + 1))
    scored = task.scored
    widths = np.vstack([_quantiles(forecast, task, scored, block) for block in blocks])
    finite = np.isfinite(widths)
    sums, terms = (
        np.cumsum(np.vstack([np.zeros_like(part[:1]), part]), axis=0)
        for part in (np.where(finite, widths, 0), finite.astype(float))
    )
    reach = np.minimum(leads // 10, 10)
    first, last = leads - reach, np.minimum(leads + reach + 1, task.horizon)
    smooth = (sums[last] - sums[first]) / np.maximum(terms[last] - terms[first], 1)
    return np.where(finite, smooth, widths)


def _quantiles(forecast: Array, task: Task, scored: Flags, leads: Indices) -> Array:
    """At some of the `leads`: [leads, dim]."""
    errors = forecast[:, leads] - task.observed.values[task.starts[:, None] + leads]
    independent = _independent(np.where(np.isfinite(errors) & scored[:, leads, None], errors, 0))
    errors = np.abs(errors)
    errors[np.isnan(errors)] = np.inf
    errors[~scored[:, leads]] = np.nan  # sorted last
    errors = np.ascontiguousarray(errors.transpose(1, 2, 0))
    errors.sort()
    counts = scored[:, leads].sum(axis=0)
    ranks = np.clip(np.round((counts + 1) * COVERAGE).astype(int), 1, np.maximum(counts, 1)) - 1
    # Student's t for that many samples, over the normal quantile, to first order.
    return errors[np.arange(len(leads)), :, ranks] * (1 + 1 / independent)


def _independent(errors: Array) -> Array:
    """How many independent errors those of the starts [starts, ...] are worth, for their spread.

    Starts that lie close together in a slow series make much the same error.
    """
    with np.errstate(all="ignore"):
        alike = (errors[1:] * errors[:-1]).sum(axis=0) / np.square(errors).sum(axis=0)
    alike = np.nan_to_num(alike).clip(0, 1) ** 2
    return np.maximum(len(errors) * (1 - alike) / (1 + alike), _FEWEST)
