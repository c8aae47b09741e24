import numpy as np
import pytest
from support import system

from chaosbench.analysis.angles import wrapping_period
from chaosbench.analysis.preparation import prepare
from chaosbench.dynamics.integrators import runge_kutta4_orbit

TIME = np.arange(2000)
NOISE = np.random.default_rng(0).normal(size=len(TIME))
PHASE = 0.21 * TIME + 0.8 * np.sin(0.0627 * TIME)


@pytest.fixture(scope="module")
def lorenz():
    return system("lorenz", "system.dt=0.05").simulate(len(TIME)).values[:, 0]


def prepared(x):
    found = prepare(x, ["x"])
    return found.values[:, 0], {made.kind: made for made in found.adjustments}


@pytest.mark.parametrize(
    ("rows", "size"),
    [
        ([700], 9.9e37),
        ([0, 1999], -1e6),
        (range(300, 306), 9.9e37),
        (range(125, 2000, 250), 20),
        ([400, 401, 900, 901], 25),
    ],
    ids=["overload", "ends", "burst", "spikes", "pairs"],
)
def test_outliers_are_named_and_replaced(lorenz, rows, size):
    x = lorenz.copy()
    x[list(rows)] += size
    mended, made = prepared(x)
    assert list(made) == ["outliers"]
    assert made["outliers"].rows == tuple(rows)
    assert np.array_equal(np.delete(mended, rows), np.delete(lorenz, rows))
    assert np.abs(mended).max() <= 1.01 * np.abs(lorenz).max()


def test_spikes_in_a_map_get_the_values_that_they_hid():
    clean = system("henon").simulate(2000).values[:, 0]
    x = clean + 2.5 * (TIME % 250 == 100)
    assert prepared(x)[0] == pytest.approx(clean, abs=0.15)


def test_a_systems_own_spikes_are_left_alone():
    def rossler(x, y, z):
        return -y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)

    z = runge_kutta4_orbit(rossler, np.array([1.0, -5, 0]), 0.2, 4, 4000)[:, 2]
    for x in (z, z[::3], np.exp(9 * np.sin(PHASE)), 1.0 * (TIME % 100 == 7)):
        mended, made = prepared(x)
        assert np.array_equal(mended, x)
        assert not made


@pytest.mark.parametrize(
    "slow",
    [
        TIME / 100,
        TIME / 1000,
        25 * np.exp(-TIME / 500),
        8 * np.sin(TIME / 250),
        9.0 * (TIME > 1200),
    ],
)
def test_drift_is_removed_and_the_systems_own_wandering_is_not(lorenz, slow):
    mended, made = prepared(lorenz + slow)
    assert np.std(mended - lorenz) < 0.01 * lorenz.std()
    assert made["drift"].size == pytest.approx(np.ptp(slow), rel=0.03)
    assert not prepared(lorenz)[1]


@pytest.mark.parametrize(("turn", "start"), [(2 * np.pi, -np.pi), (360, 0), (1, 0), (24, 0)])
def test_a_wrapped_angle_has_its_turn(turn, start):
    x = start + (PHASE / (2 * np.pi) % 1) * turn
    assert wrapping_period(x) == pytest.approx(turn, rel=1e-3)
    assert prepare(x, ["a"]).names == ("sin(a)", "cos(a)")


def test_an_angle_that_only_swings_across_the_wrap_is_unwrapped(lorenz):
    mended, made = prepared(lorenz % 360)
    assert np.ptp(mended - lorenz) < 1e-9
    assert list(made) == ["angle"]


@pytest.mark.parametrize(
    "x",
    [
        np.sign(np.sin(PHASE)),
        np.pi * np.sin(PHASE),
        360 * (TIME % 2),
        np.clip(NOISE, -np.pi, np.pi),
    ],
)
def test_other_jumps_and_ranges_are_no_angles(x):
    assert wrapping_period(x) is None


def test_a_wide_series_is_cut_down_and_says_so():
    found = prepare(np.random.default_rng(0).normal(size=(50, 1000)))
    assert found.values.shape == (50, 128)
    assert found.adjustments[0].note.startswith("128 of the 1,000 variables")
