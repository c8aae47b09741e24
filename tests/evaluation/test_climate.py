import numpy as np
import pytest
from scipy.stats import wasserstein_distance
from support import fitted, system

from chaosbench.evaluation.climate import climate_scores, distribution_distance, spectrum_distance


@pytest.mark.parametrize("name", ["mg", "lorenz", "henon"])
def test_two_true_trajectories_are_close_and_a_fixed_point_is_far(name):
    truth, other = (system(name, f"system.seed={seed}").simulate(40_000).values for seed in (0, 1))
    runs = other.reshape(4, 10_000, -1)
    resting = np.broadcast_to(truth.mean(axis=0), runs.shape)
    assert distribution_distance(runs, truth) < 0.1
    assert spectrum_distance(runs, truth) < 0.2
    assert distribution_distance(resting, truth) > 0.7
    assert spectrum_distance(resting, truth) == pytest.approx(1)


def test_the_distribution_distance_is_scipys_wasserstein_distance():
    rng = np.random.default_rng(0)
    runs, truth = rng.exponential(size=(2, 3000, 1)), 3 * rng.normal(size=(5000, 1))
    expected = wasserstein_distance(runs.ravel(), truth.ravel()) / truth.std()
    assert distribution_distance(runs, truth) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("name", "exponent"), [("lorenz", 0.906), ("henon", 0.419), ("mg", 0.075)])
def test_the_true_equations_stay_bounded_with_the_true_exponent(name, exponent):
    model, task = fitted(f"system={name}", "model=physics", "system.epsilon=0")
    scores = climate_scores(model, task, 100, exponent)
    assert scores.bounded == 1
    assert scores.lyapunov_exponent == pytest.approx(exponent, rel=0.15)


def test_a_map_that_escapes_is_not_bounded():
    model, task = fitted("system=henon", "model=physics", "system.epsilon=0.3")
    scores = climate_scores(model, task, 100, 0.419)
    assert (scores.bounded, scores.distribution) == (0, None)


def test_a_stable_linear_model_has_the_exponent_of_its_largest_root():
    model, task = fitted(
        "system=lorenz", "system.train_steps=5000", "system.noise=1e-3", "model=ar"
    )
    size, origin = 3 * model.context, np.zeros((1, model.context, 3))
    units = np.eye(size).reshape(size, -1, 3)
    following = model.forecast(units, 1) - model.forecast(origin, 1)
    companion = np.hstack([units[:, 1:], following]).reshape(size, size)
    expected = np.log(np.abs(np.linalg.eigvals(companion)).max()) / task.clean.dt
    assert expected < 0
    measured = climate_scores(model, task, 100, 0.906).lyapunov_exponent
    assert measured == pytest.approx(expected, rel=0.2)


def test_a_model_that_only_amplifies_a_nudge_for_a_while_is_not_taken_for_chaotic():
    model, task = fitted("system=lorenz", "system.train_steps=5000", "model=ar")
    assert climate_scores(model, task, 100, 0.906).lyapunov_exponent < 0
