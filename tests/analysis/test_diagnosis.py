import json

import numpy as np
import pytest
from scipy.signal import lfilter

import chaosbench
from chaosbench.analysis.diagnosis import diagnose
from chaosbench.analysis.surrogates import iaaft
from chaosbench.data.series import Series
from chaosbench.report.analysis_figure import draw_analysis

NOISE = "not distinguishable from noise"
TIME = np.arange(1500)
SINE = np.sin(0.21 * TIME)
TWO = SINE + 0.7 * np.sin(0.21 * 2**0.5 * TIME)
SIGNALS = {
    "white": (lambda white: white, NOISE),
    "ar1": (lambda white: lfilter([1], [1, -0.9], white), NOISE),
    "walk": (np.cumsum, NOISE),
    "cubed resonance": (lambda white: lfilter([1], [1, -1.9, 0.98], white) ** 3, NOISE),
    "noisy sine": (lambda white: SINE + 0.05 * white, "regular"),
    "noisy two": (lambda white: TWO + 0.05 * white, "regular"),
    "seasons and trend": (lambda white: SINE + TIME / 100 + 0.1 * white, "regular"),
}


def henon(steps):
    return chaosbench.simulate("henon", steps=steps).values


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", SIGNALS)
def test_noise_and_noisy_cycles_are_not_chaotic(name, seed):
    make, verdict = SIGNALS[name]
    found = diagnose(make(np.random.default_rng(seed).normal(size=len(TIME))), 1.0, seed)
    assert (found.verdict, found.horizon) == (verdict, None)


@pytest.mark.parametrize("x", [SINE, TWO], ids=["sine", "two"])
def test_cycles_are_regular_with_exponent_zero(x):
    found = diagnose(x, 1.0)
    low, high = found.lyapunov_interval
    assert found.verdict == "regular"
    assert -0.01 < low < 0 < high < 0.01


@pytest.mark.parametrize(
    "x",
    [
        np.sign(SINE),
        TIME % 2,
        TIME,
        TIME == 700,
        TIME == 0,
        TIME > 700,
        TIME[:30] % 7,
        np.cumsum(np.random.default_rng(0).normal(size=200)),
    ],
    ids=["square", "alternating", "ramp", "spike", "first", "step", "shortest", "just long enough"],
)
def test_ties_give_finite_results_and_no_chaos(x):
    found = diagnose(x, 1.0)
    assert found.verdict != "chaotic"
    json.dumps(found.to_dict(), allow_nan=False)


def test_noisy_lorenz_is_chaotic_and_has_the_horizon_of_its_definition():
    series = chaosbench.simulate("lorenz", steps=10_000)
    x = series.values[:, :1]
    found = diagnose(x + 0.01 * x.std() * np.random.default_rng(0).normal(size=x.shape), series.dt)
    assert (found.verdict, found.p_value) == ("chaotic", 1 / 40)
    assert found.lyapunov_exponent == pytest.approx(0.906, rel=0.2)
    assert found.initial_error * np.exp(found.lyapunov_exponent * found.horizon) == pytest.approx(1)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False)) == found.to_dict()


def test_a_map_has_delay_one():
    found = diagnose(henon(2000), 1.0)
    assert (found.verdict, found.delay, found.dimension) == ("chaotic", 1, 2)


def test_several_variables_are_combined_and_constant_ones_ignored():
    series = chaosbench.simulate("lorenz", steps=10_000)
    found = diagnose(np.column_stack([np.ones(len(series)), series.values]), series.dt)
    assert found.lyapunov_exponent == pytest.approx(0.906, rel=0.1)


def test_units_and_offset_change_nothing():
    x = np.round(henon(1000), 2)
    expected = diagnose(x, 1.0).to_dict()
    for scale, offset in [(1.8, 273.15), (1e-200, 0), (1e200, 0), (-1, 0)]:
        assert diagnose(scale * x + offset, 1.0).to_dict() == expected


def test_short_series_has_too_little_data():
    found = diagnose(henon(100), 1.0)
    assert (found.verdict, found.lyapunov_exponent) == ("too little data", None)


@pytest.mark.parametrize(
    ("x", "dt", "cause"),
    [
        (np.full(500, 0.1), 1.0, "constant"),
        (SINE[:10], 1.0, "too few"),
        (np.append(SINE, np.nan), 1.0, "missing"),
        (SINE, 0.0, "time step"),
    ],
)
def test_bad_input_names_its_cause(x, dt, cause):
    with pytest.raises(chaosbench.ChaosbenchError, match=f"{cause}.*\n."):
        diagnose(x, dt)


def test_surrogate_keeps_the_values_and_the_autocorrelation():
    rng = np.random.default_rng(0)
    x = lfilter([1], [1, -0.8], rng.normal(size=2048))
    surrogate = iaaft(x, rng)
    assert np.array_equal(np.sort(surrogate), np.sort(x))
    assert abs(np.corrcoef(x, surrogate)[0, 1]) < 0.2
    assert np.corrcoef(surrogate[1:], surrogate[:-1])[0, 1] == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize("steps", [40, 500])
def test_figure_takes_any_name(tmp_path, steps):
    x, path = henon(steps), tmp_path / "analysis.png"
    draw_analysis(path, diagnose(x, 1.0), Series(x, 1.0, (r"$\bad$",), unit=r"$\worse$"))
    assert path.stat().st_size > 10_000
