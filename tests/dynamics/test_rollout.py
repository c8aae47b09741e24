import numpy as np
import pytest

from chaosbench import ChaosbenchError
from chaosbench.dynamics.physics import Physics
from chaosbench.dynamics.rollout import State, no_drive, rollout


def run(step, window, steps):
    starts, memory, _ = window.shape
    dynamics = Physics(memory, lambda window, drive: step(window))
    return rollout(dynamics, State(window), no_drive(starts, memory + steps))


def test_each_step_reads_the_ones_before_it():
    forecast = run(lambda window: window.sum(axis=1), np.ones((1, 2, 1)), 5)
    assert forecast.ravel().tolist() == [2, 3, 5, 8, 13]


def test_a_lost_forecast_stays_lost_and_disturbs_no_other():
    def step(window):
        assert np.isfinite(window).all()
        return np.where(window[:, -1] == 2, np.inf, window[:, -1] + 1)

    forecast = run(step, np.array([[[0.0], [1.0]], [[9.0], [10.0]]]), 4)[..., 0]
    np.testing.assert_equal(forecast, [[2, np.nan, np.nan, np.nan], [11, 12, 13, 14]])


def test_a_step_of_the_wrong_shape_is_not_broadcast():
    with pytest.raises(ChaosbenchError, match="returned the shape"):
        run(lambda window: window[0, -1], np.ones((3, 1, 2)), 5)
