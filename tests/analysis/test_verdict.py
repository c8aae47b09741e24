import numpy as np
import pytest
from scipy.integrate import odeint
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter
from support import system

import chaosbench
from chaosbench.analysis.consensus import Tolerance, agreed_exponent
from chaosbench.analysis.diagnosis import diagnose
from chaosbench.analysis.lyapunov import LyapunovEstimate
from chaosbench.data.series import Series
from chaosbench.report.analysis_summary import diagnosis

TIME = np.arange(2000)
TURN = 2 * np.pi


def lorenz(steps=2000):
    return system("lorenz", "system.dt=0.05").simulate(steps).values[:, 0]


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def random_cycles(shape, period, correlation=0.0):
    lengths, heights = 1 + 0.08 * lfilter([1], [1, -correlation], noise(2, 200))
    phase = np.interp(TIME, np.cumsum(period * lengths) - period * lengths[0], np.arange(200))
    return heights[phase.astype(int)] * shape(phase % 1)


def heartbeat(phase):
    return np.exp(-(((phase - 0.3) / 0.04) ** 2)) + 0.4 * np.exp(-(((phase - 0.65) / 0.08) ** 2))


@pytest.mark.parametrize(
    "x",
    [
        random_cycles(lambda phase: np.sin(TURN * phase), 30),
        random_cycles(lambda phase: np.sin(TURN * phase), 20, correlation=0.7),
        random_cycles(heartbeat, 45),
        np.exp(4 * np.sin(np.cumsum(0.3 + 0.03 * noise(2000)))),
    ],
    ids=["breaths", "correlated breaths", "heartbeats", "diffusing phase"],
)
def test_random_cycles_beat_their_surrogates_and_are_still_not_chaotic(x):
    found = diagnose(x, 1.0)
    assert (found.verdict, found.p_value) == ("not distinguishable from noise", 1 / 40)
    assert "no better than linear correlation" in found.reason


def test_a_wrapped_quasi_periodic_angle_is_regular():
    found = diagnose((0.21 * TIME + 0.8 * np.sin(0.0627 * TIME)) % TURN, 1.0)
    assert (found.verdict, [made.kind for made in found.adjustments]) == ("regular", ["angle"])


def test_noise_does_not_bias_the_exponent_out_of_its_interval():
    x = lorenz(4000)
    found = diagnose(x + 0.05 * x.std() * noise(4000), 0.05)
    assert found.lyapunov_exponent == pytest.approx(0.906, rel=0.15)
    assert found.lyapunov_interval[0] < 0.906 < found.lyapunov_interval[1]


def test_chaos_on_a_strong_cycle_is_not_regular():
    assert diagnose(400 * np.sin(0.2 * TIME) + lorenz(), 0.05).verdict == "chaotic"


def test_a_regular_variable_does_not_hide_a_chaotic_one():
    found = diagnose(np.column_stack([np.sin(0.2 * TIME), lorenz()]), 0.05, names=["drive", "x"])
    assert (found.verdict, found.variable) == ("chaotic", "x")


def test_chaos_of_many_dimensions_shows_in_all_the_variables_together():
    model = system("lorenz96", "system.variables=12")
    found = diagnose(model.simulate(6000).values, model.dt)
    assert (found.verdict, found.together) == ("chaotic", True)
    low, high = found.lyapunov_interval
    assert low < model.measure_exponent(10, 1000) < high < 2 * low


def test_a_random_field_is_not_chaotic():
    found = diagnose(np.tanh(9 * gaussian_filter(noise(1000, 12), (4, 2))), 1.0)
    assert found.verdict == "not distinguishable from noise"
    assert found.joint.error_ratio > 0.8


def test_a_short_clean_record_blames_its_length_and_not_noise():
    found = diagnose(lorenz(300), 0.05)
    assert found.verdict == "too little data"
    assert "fewer than 20 cycles" in found.reason


def test_estimates_that_disagree_give_no_exponent():
    def estimate(rate):
        return LyapunovEstimate(rate, (rate - 0.1, rate + 0.1), 3, 1, error=0.1)

    tolerance = Tolerance(agreement=2, bias=1)
    agreed = agreed_exponent([estimate(1.0), estimate(1.2)], tolerance, slope=0.9)
    assert [agreed.value, *agreed.interval] == pytest.approx([1.1, 0.9 / 1.12, 1.3 * 1.12])
    assert agreed_exponent([estimate(1.0), estimate(2.1)], tolerance) is None
    assert agreed_exponent([estimate(1.0), estimate(1.2)], tolerance, slope=0.5) is None


def test_what_was_mended_is_named_in_the_result_and_its_summary():
    x = lorenz() + TIME / 100
    x[700] = 1e6
    series = Series(x[:, None], 0.05, ("volts",))
    found = chaosbench.analyze(series)
    assert found.lyapunov_exponent == pytest.approx(0.906, rel=0.1)
    named = {made["kind"]: made for made in found.to_dict()["adjustments"]}
    assert named["outliers"]["rows"] == [700]
    assert named["drift"]["size"] == pytest.approx(20, rel=0.02)
    shown = "\n".join(diagnosis(found, series))
    assert "1 outlier in volts, at sample 701" in shown
    assert "drift from volts, over which its level changes by 20" in shown


def sprott_i(x, y, z):
    """Its exponent is 0.012 (Sprott 1994)."""
    return [-0.2 * y, x + z, x + y * y - z]


def roessler_period_four(x, y, z):
    return [-y - z, x + 0.2 * y, 0.2 + z * (x - 4)]


@pytest.mark.parametrize(
    ("rate", "dt", "verdict"), [(sprott_i, 0.35, "chaotic"), (roessler_period_four, 0.2, "regular")]
)
def test_thin_bands_of_chaos_are_told_from_a_cycle_under_noise(rate, dt, verdict):
    y = odeint(lambda state, _: rate(*state), [0.05] * 3, dt * np.arange(6000))[3000:, 1]
    found = diagnose(y + 0.01 * y.std() * noise(3000), dt)
    assert found.verdict == verdict
    assert "repeats itself" in found.reason or "stay similar" in found.reason
