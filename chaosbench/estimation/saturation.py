"""Variables that cannot pass a limit, as a full tank or a sensor at the end of its scale."""

import numpy as np

from chaosbench.data.series import Series
from chaosbench.typedefs import Array, Flags

_VISITS, _STAY = 2, 3  # at a limit, and the samples of each
_FEWEST, _PILED = 10, 3  # samples there, and how many times as many as at the next value
_VARIED = 0.1  # of an input's range


def no_rails(dim: int) -> Array:
    return np.outer([-np.inf, np.inf], np.ones(dim))


def rails(train: Series) -> Array:
    """The least and the greatest value that each variable can take, where the record shows one,
    and otherwise infinite: [2, dim]."""
    found, inputs = no_rails(train.dim), train.drive[:, 1:]
    for side, extremes in enumerate((np.fmin.reduce(train.values), np.fmax.reduce(train.values))):
        there = train.values == extremes
        for at in np.flatnonzero((there.sum(axis=0) >= _FEWEST) & ~train.angles):
            if _piles_up(train.values[:, at], there[:, at], side) and _despite(
                inputs, there[:, at]
            ):
                found[side, at] = extremes[at]
    return found


def _piles_up(values: Array, there: Flags, side: int) -> bool:
    """It stays `there` again and again, and not just because its values are few."""
    edges = np.flatnonzero(np.diff(there, prepend=False, append=False))
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1][:: 1 - 2 * side]
    stays = np.count_nonzero(edges[1::2] - edges[::2] >= _STAY)
    return bool(stays >= _VISITS and len(counts) > 1 and counts[0] >= _PILED * counts[1])


def _despite(inputs: Array, there: Flags) -> bool:
    """What settles `there` under one input may go further under another."""
    quartiles = np.quantile(inputs[there], [0.25, 0.75], axis=0)
    return bool((np.ptp(quartiles, axis=0) >= _VARIED * np.ptp(inputs, axis=0)).all())
