from itertools import product

import numpy as np
import pytest

from chaosbench.estimation.subsets import Subsets


@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_the_subset_that_trying_all_of_them_does(seed):
    rng = np.random.default_rng(seed)
    terms = rng.normal(size=(200, 8)) + rng.normal(size=(200, 1))
    target, values = terms @ (rng.random(8) < 0.4) + rng.normal(size=200), rng.normal(size=8)

    def merit(chosen):
        own = terms[:, chosen]
        misses = target - own @ np.linalg.lstsq(own, target)[0]
        return 200 * np.log(misses @ misses) + 8 * sum(chosen)

    both, every = np.column_stack([terms, terms @ values - target]), np.ones(8, bool)
    subsets = Subsets(both.T @ both, values, np.full(8, 8.0), ~every, 200, 0)
    found = subsets.improved(subsets.pruned(every), every)
    best = min(map(list, product([False, True], repeat=8)), key=merit)
    assert found.tolist() == best
    assert subsets.solved(found)[0] == pytest.approx(merit(best))
