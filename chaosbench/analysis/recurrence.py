"""Whether a whole series repeats itself."""

import numpy as np

from chaosbench.analysis.reconstruction import lagged_products, standardise
from chaosbench.typedefs import Array


def repeat_mismatch(x: Array) -> float:
    """The least of rms(x(t + s) - x(t)) / √2 over shifts s from a quarter to two thirds of `x`
    [time], in standard deviations.

    It is the noise level for a periodic series of any shape, and near 1 for one that forgets.
    """
    x = standardise(x)
    shifts = np.arange(len(x) // 4, 2 * len(x) // 3)
    energy, overlaps = np.concatenate([[0], np.cumsum(x**2)]), len(x) - shifts
    both = energy[overlaps] + energy[-1] - energy[shifts]
    # Against the overlap's own energy, or the quiet tail of a transient would count as a repeat.
    mismatch = 1 - 2 * lagged_products(x)[shifts] / np.maximum(both, 1e-12)
    return float(np.sqrt(max(mismatch.min(), 0.0)))
