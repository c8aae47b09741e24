from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from support import SMALL_TASK, record

import chaosbench
from chaosbench.estimation.saturation import rails

RNG = np.random.default_rng(0)
WAVE = (2 * np.sin(np.arange(600) / 9) + 0.05 * RNG.normal(size=600))[:, None]


def test_a_clipped_sensor_has_a_rail_on_that_side_alone():
    assert rails(record(np.minimum(WAVE, 1.5))).tolist() == [[-np.inf], [1.5]]


@pytest.mark.parametrize("seed", range(5))
def test_coarse_values_are_no_rail(seed):
    slow = lfilter([1], [1, -0.97], np.random.default_rng(seed).normal(size=(2000, 1)), axis=0)
    assert not np.isfinite(rails(record(np.round(slow / 3)))).any()


def test_a_level_that_one_input_led_to_is_no_rail():
    steps = np.resize(np.repeat([0.0, 1.0], 50), 600)[:, None]
    settled = record(np.round(lfilter([0, 0.5], [1, -0.5], steps, axis=0), 2))
    assert not np.isfinite(rails(replace(settled, inputs=steps))).any()


def test_forecasts_and_members_keep_to_a_rail_unless_their_history_has_passed_it():
    data = np.minimum(WAVE, 1.5)
    run = chaosbench.load(chaosbench.run("model=ar", *SMALL_TASK, data=data).path)
    assert run.ensemble(data, 60, 50).max() == 1.5 >= run.forecast(data, 60).max()
    assert run.ensemble(np.minimum(WAVE, 1.6), 60, 50).max() > 1.6
