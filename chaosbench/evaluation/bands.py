"""How far a forecast is likely to be off at each lead time."""

import numpy as np

from chaosbench.evaluation.task import Task
from chaosbench.typedefs import Array, Flags, Indices

COVERAGE = 0.9
_BLOCK = 100_000  # errors at a time


def half_widths(forecast: Array, task: Task) -> Array:
    """The error that a share COVERAGE of new forecasts should stay within: [horizon, dim].

    It is the split-conformal quantile of the held-out errors against the observed values. Each
    lead is averaged with those within a tenth of it, since one quantile alone is noisy.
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
    errors = np.abs(forecast[:, leads] - task.observed.values[task.starts[:, None] + leads])
    errors[np.isnan(errors)] = np.inf
    errors[~scored[:, leads]] = np.nan  # sorted last
    errors = np.ascontiguousarray(errors.transpose(1, 2, 0))
    errors.sort()
    counts = scored[:, leads].sum(axis=0)
    ranks = np.clip(np.round((counts + 1) * COVERAGE).astype(int), 1, np.maximum(counts, 1)) - 1
    return errors[np.arange(len(leads)), :, ranks]
