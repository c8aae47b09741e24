import numpy as np
import pytest
from scipy.stats import entropy
from support import system

from chaosbench.analysis.delay import mutual_information_delay
from chaosbench.analysis.dimension import cao_dimension


def first_variable(name, steps=None):
    return system(name).series().values[:steps, 0]


@pytest.mark.parametrize(
    ("name", "steps", "delays"),
    [
        ("henon", None, range(11, 16)),  # the curve is flat there, and rounding moves its minimum
        ("lorenz_x", None, [3]),
        ("lorenz", None, [16, 17, 18]),  # Fraser and Swinney (1986) found 0.16-0.17 time units
        ("sunspots", None, [35]),
        ("sst", None, [13]),
    ],
)
def test_the_first_minimum_is_the_known_one(name, steps, delays):
    assert mutual_information_delay(first_variable(name, steps), 100).delay in delays


def test_the_information_is_that_of_the_joint_histogram():
    x = first_variable("lorenz_x")
    joint = np.histogram2d(x[:-4], x[4:], np.linspace(x.min(), x.max(), 17))[0]
    expected = entropy(joint.ravel(), np.outer(joint.sum(1), joint.sum(0)).ravel())
    assert mutual_information_delay(x, 5).information[4] == pytest.approx(expected)


def test_a_curve_without_a_minimum_or_a_plateau_says_so():
    assert mutual_information_delay(first_variable("lorenz"), 10).delay is None
    assert cao_dimension(first_variable("lorenz"), 17, highest=2).plateau is None


def test_cao_finds_the_known_dimensions():
    assert cao_dimension(first_variable("henon"), 1).dimension == 2
    assert cao_dimension(first_variable("lorenz", 10_000), 17).dimension == 3


def test_cao_equals_a_search_through_all_pairs():
    x, means = first_variable("lorenz_x", 300), []
    for m in (2, 3):
        extended = np.stack([x[k * 2 : len(x) - (m - k) * 2] for k in range(m + 1)], axis=1)
        gaps = np.abs(extended[:, None] - extended[None])
        distance = gaps[..., :m].max(axis=2) + np.diag(np.full(len(extended), np.inf))
        nearest = gaps[np.arange(len(extended)), distance.argmin(axis=1)]
        means.append([np.mean(nearest.max(axis=1) / distance.min(axis=1)), nearest[:, m].mean()])
    estimate = cao_dimension(x, 2)
    assert [estimate.e1[1], estimate.e2[1]] == pytest.approx(np.divide(means[1], means[0]))


def test_e2_stays_near_one_on_white_noise():
    estimate = cao_dimension(np.random.default_rng(0).normal(size=5000), 1)
    assert estimate.e2 == pytest.approx(1, abs=0.1)
    assert estimate.dimension is None


def test_ties_give_no_nan():
    for x in (first_variable("sunspots"), np.tile([0.0, 1.0, 1.0], 200)):
        estimate = cao_dimension(x, 2)
        assert np.isfinite([estimate.e1, estimate.e2]).all()
