import numpy as np
import pytest

import chaosbench
from chaosbench.analysis.divergence import neighbour_divergence
from chaosbench.analysis.lyapunov import largest_exponent
from chaosbench.analysis.reconstruction import time_scale


def orbit(step, length=10_000):
    x = [0.1234]
    while len(x) < length:
        x.append(step(x[-1]))
    return np.array(x)


def logistic(x):
    return 4 * x * (1 - x)


@pytest.mark.parametrize(
    ("system", "published"), [("lorenz", 0.906), ("henon", 0.419), ("mg", 0.075)]
)
def test_exponent_is_within_a_tenth_of_the_published_one(system, published):
    series = chaosbench.simulate(system, steps=10_000)
    estimate = largest_exponent(series.values[:, 0], series.dt)
    assert estimate.exponent == pytest.approx(published, rel=0.1)
    assert estimate.interval[0] < estimate.exponent < estimate.interval[1]


@pytest.mark.parametrize(
    ("step", "exact"), [(logistic, np.log(2)), (lambda x: 1.9 * min(x, 1 - x), np.log(1.9))]
)
def test_exponent_of_a_map_is_the_analytic_one(step, exact):
    assert largest_exponent(orbit(step)).exponent == pytest.approx(exact, rel=0.02)


def test_coarse_sampling_brings_no_spurious_exponent():
    series = chaosbench.simulate("lorenz_x", steps=10_000)
    assert largest_exponent(series.values[:, 0], series.dt).exponent == pytest.approx(0.906, 0.1)


def test_exponent_survives_quantisation():
    x = np.round(40 * chaosbench.simulate("henon", steps=5000).values[:, 0])
    assert largest_exponent(x).exponent == pytest.approx(0.419, rel=0.1)


def test_damped_oscillation_has_its_decay_rate():
    t = 0.1 * np.arange(3000)
    estimate = largest_exponent(np.exp(-0.01 * t) * np.sin(t), dt=0.1)
    assert estimate.exponent == pytest.approx(-0.01, rel=0.2)


def test_divergence_is_fitted_before_it_saturates():
    curve = neighbour_divergence(orbit(logistic), dimension=2, lag=1, dt=0.5)
    assert curve.slope == pytest.approx(2 * np.log(2), rel=0.05)
    assert curve.log_distance[curve.fit[1]] < curve.unrelated - 1
    assert not curve.bounded


def test_time_scale_of_a_sine_is_where_its_autocorrelation_is_three_quarters():
    expected = 200 * np.arccos(0.75) / (2 * np.pi)
    assert time_scale(np.sin(2 * np.pi * np.arange(10_000) / 200)) == pytest.approx(expected, abs=1)


def test_short_series_is_refused():
    with pytest.raises(chaosbench.ChaosbenchError, match="too few"):
        largest_exponent(orbit(logistic, 50))
