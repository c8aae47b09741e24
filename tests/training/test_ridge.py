import numpy as np
import pytest
import scipy.linalg

from chaosbench.training.ridge import LeastSquares


@pytest.mark.parametrize("seed", range(4))
def test_it_solves_the_penalised_problem_as_scipy_does(seed):
    rng = np.random.default_rng(seed)
    rows, width, ridge = rng.integers(5, 10_000), rng.integers(1, 30), 10 ** rng.uniform(-8, 0)
    features, labels = rng.normal(size=(rows, width)), rng.normal(size=(rows, 2))
    stacked = np.vstack([features, np.sqrt(rows * ridge) * np.eye(width)])
    expected = scipy.linalg.lstsq(stacked, np.vstack([labels, np.zeros((width, 2))]))[0]
    assert LeastSquares.of(features, labels).solve(ridge) == pytest.approx(expected)


def test_it_keeps_digits_that_the_normal_equations_lose():
    features = np.vander(np.linspace(0, 1, 500), 13)  # condition number 7e8
    weights = LeastSquares.of(features, features.sum(axis=1, keepdims=True)).solve(0)
    assert weights == pytest.approx(np.ones((13, 1)), abs=1e-5)
