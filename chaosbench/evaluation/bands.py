"""How far a forecast is likely to be off at each lead time."""

import numpy as np

from chaosbench.evaluation.task import Task
from chaosbench.series import windows
from chaosbench.typedefs import Array

COVERAGE = 0.9


def half_widths(forecast: Array, task: Task) -> Array:
    """The error that a share COVERAGE of new forecasts should stay within: [horizon, dim].

    It is the split-conformal quantile of the held-out errors against the observed values. Each
    lead is averaged with those within a tenth of it, since one quantile alone is noisy.
    """
    errors = np.abs(forecast - windows(task.observed.values, task.horizon)[task.starts])
    errors[np.isnan(errors)] = np.inf
    errors[~task.scored] = np.nan  # sorted last
    errors = np.ascontiguousarray(errors.transpose(1, 2, 0))
    errors.sort()
    counts = task.scored.sum(axis=0)
    ranks = np.clip(np.round((counts + 1) * COVERAGE).astype(int), 1, np.maximum(counts, 1)) - 1
    widths, leads = errors[np.arange(task.horizon), :, ranks], np.arange(task.horizon)
    finite = np.isfinite(widths)
    sums, terms = (
        np.cumsum(np.vstack([np.zeros_like(part[:1]), part]), axis=0)
        for part in (np.where(finite, widths, 0), finite.astype(float))
    )
    reach = np.minimum(leads // 10, 10)
    first, last = leads - reach, np.minimum(leads + reach + 1, task.horizon)
    smooth = (sums[last] - sums[first]) / np.maximum(terms[last] - terms[first], 1)
    return np.where(finite, smooth, widths)
