"""The dimension of an embedding, by Cao's method (Qiao et al. 2023, Algorithm 2)."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from chaosbench.data.windows import embedding_span, windows
from chaosbench.typedefs import Array

_QUERIES = 2000  # points whose neighbour is looked up; every point can be that neighbour
_PLATEAU = 0.85  # E1 is on its plateau from here on, if it also stops changing
_TOLERANCE = 0.1  # the ε of Algorithm 2


@dataclass(frozen=True, eq=False)
class DimensionEstimate:
    """`e1[m - 1]` and `e2[m - 1]` belong to the dimension m. `plateau` is the first m at which E1
    stops changing, or None where it does not in that range."""

    plateau: int | None
    e1: Array
    e2: Array

    @property
    def deterministic(self) -> bool:
        """Whether E2 leaves 1, as it does not for independent noise."""
        return bool((np.abs(self.e2 - 1) > _TOLERANCE).any())

    @property
    def dimension(self) -> int | None:
        return self.plateau if self.deterministic else None


def cao_dimension(x: Array, delay: int, highest: int = 10) -> DimensionEstimate:
    """E1 and E2 (Eq. 15-20) of `x` [time], in the maximum norm, up to the dimension `highest` or
    as far as the series' length allows."""
    highest = min(highest, len(x) // (2 * delay) - 1)
    means = np.array([_neighbour_means(x, delay, m) for m in range(1, highest + 2)]).reshape(-1, 2)
    ratios = np.divide(means[1:], means[:-1], out=np.ones_like(means[1:]), where=means[:-1] > 0)
    e1, e2 = ratios.T
    level = np.flatnonzero((e1[:-1] > _PLATEAU) & (np.abs(np.diff(e1)) < _TOLERANCE))
    return DimensionEstimate(int(level[0]) + 1 if len(level) else None, e1, e2)


def _neighbour_means(x: Array, delay: int, dimension: int) -> tuple[float, float]:
    """E and E* (Eq. 17 and 19). Neighbours at distance zero are skipped."""
    extended = windows(x[:, None], embedding_span(dimension + 1, delay))[:, ::delay, 0]
    vectors, following = extended[:, :-1], extended[:, -1]
    # One of each group of equal vectors, found by sorting on a projection that mixes all columns.
    mixed = sum(column * np.exp(-k / 3) for k, column in enumerate(vectors.T))
    distinct = np.unique(mixed, return_index=True)[1]
    if len(distinct) < 2:
        return 0.0, 0.0
    asked = np.linspace(0, len(vectors) - 1, min(_QUERIES, len(vectors))).astype(int)
    tree = KDTree(vectors[distinct], balanced_tree=False, compact_nodes=False)
    distances, found = tree.query(vectors[asked], k=2, p=np.inf)
    apart = distances[:, 1] > 1e-12 * np.ptp(x)
    if not apart.any():
        return 0.0, 0.0
    gaps = np.abs(following[asked] - following[distinct[found[:, 1]]])[apart]
    return float(np.maximum(1, gaps / distances[apart, 1]).mean()), float(gaps.mean())
