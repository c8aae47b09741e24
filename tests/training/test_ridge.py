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


def test_the_normal_equations_of_a_wide_problem_predict_as_qr_does():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(4500, 3))
    features, labels = np.tanh(inputs @ rng.normal(size=(3, 700)) / 3 + 0.3), inputs**2
    blocks = [(features[at : at + 1500], labels[at : at + 1500]) for at in (0, 1500, 3000)]
    by_qr, normal = (features @ LeastSquares(blocks, least).solve(1e-9) for least in (0, 1e-9))
    assert 0 < np.abs(normal - by_qr).max() < 0.01 * np.abs(by_qr - labels).max()
