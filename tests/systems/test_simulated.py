import numpy as np
import pytest
from scipy.integrate import solve_ivp
from support import system

from chaosbench.data.windows import windows

SIMULATED = ["mg", "ks", "henon", "lorenz", "ks_periodic", "lorenz96"]


def order(errors):
    """The slope of the error as the step is halved."""
    return np.log2(errors[-2] / errors[-1])


def ks_rate(_, u, dx=35 / 64):
    """Eq. 35, written out with ghost points."""
    v = np.concatenate([[u[0], 0], u, [0, u[-1]]])
    fourth = (v[:-4] - 4 * v[1:-3] + 6 * u - 4 * v[3:-1] + v[4:]) / dx**4
    second = (v[3:-1] - 2 * u + v[1:-3]) / dx**2
    return -fourth - second - (v[3:-1] ** 2 - v[1:-3] ** 2) / (4 * dx)


def lorenz_rate(_, s):
    return [10 * (s[1] - s[0]), -s[0] * s[2] + 28 * s[0] - s[1], s[0] * s[1] - 8 / 3 * s[2]]


def exact(rate, state, duration):
    return solve_ivp(rate, (0, duration), state, "DOP853", rtol=1e-13, atol=1e-13).y[:, -1]


def test_lorenz_converges_to_scipy_at_fourth_order():
    start = np.array([2.4151, 3.6936, 15.1426])
    errors = [
        np.abs(
            system("lorenz", "system.dt=0.2", f"system.max_step={h}").step(start[None, None])
            - exact(lorenz_rate, start, 0.2)
        ).max()
        for h in (0.01, 0.0025, 0.00125)
    ]
    assert errors[0] < 1e-3
    assert order(errors) == pytest.approx(4, abs=0.2)


def test_ks_converges_to_scipy_at_fourth_order():
    start = system("ks").simulate(1).values
    truth = exact(ks_rate, start[0, 1:-1], 0.25)
    errors = [
        np.abs(system("ks", f"system.max_step={h}").step(start[None])[0, 1:-1] - truth).max()
        for h in (1 / 8, 1 / 128, 1 / 256)
    ]
    assert errors[0] < 5e-4
    assert order(errors) == pytest.approx(4, abs=0.3)


def test_mackey_glass_converges_to_scipy_at_second_order():
    def rate(delayed):
        return lambda t, x: 2 * delayed(t - 2) / (1 + delayed(t - 2) ** 9.65) - x

    options = {"rtol": 1e-12, "atol": 1e-12, "dense_output": True}
    first = solve_ivp(rate(lambda t: 0.5), (0, 2), [0.5], **options)
    second = solve_ivp(rate(first.sol), (2, 4), first.y[:, -1], **options)
    errors = [
        abs(
            system("mg", f"system.dt={dt}", "system.transient=0").simulate(round(4 / dt)).values[-1]
            - second.y[0, -1]
        )[0]
        for dt in (0.1, 0.02, 0.01)
    ]
    assert errors[0] < 5e-3
    assert order(errors) == pytest.approx(2, abs=0.1)


def test_lorenz96_and_periodic_ks_agree_with_scipy():
    k = 2 * np.pi * np.fft.rfftfreq(64, 35 / 64)
    rates = {
        "lorenz96": lambda _, x: (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 8,
        "ks_periodic": lambda _, u: np.fft.irfft(
            (k**2 - k**4) * np.fft.rfft(u) - 0.5j * k * np.fft.rfft(u**2)
        ),
    }
    for name, rate in rates.items():
        series = system(name).simulate(2)
        assert series.values[1] == pytest.approx(exact(rate, series.values[0], series.dt), abs=5e-4)


def test_henon_starts_where_the_paper_does():
    first = 1 - 1.4 * 0.3032**2 + 0.3 * 1.005
    expected = [first, 1 - 1.4 * first**2 - 0.3 * 0.3032]
    assert system("henon").series().values[:2, 0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("mg", 0.075),
        ("ks", 0.058),
        ("henon", 0.419),
        ("lorenz", 0.906),
        ("ks_periodic", 0.075),
        ("lorenz96", 1.66),
    ],
)
def test_the_measured_exponent_is_the_published_one(name, published):
    source = system(name)
    assert source.measure_exponent() == pytest.approx(published, rel=0.06)
    assert source.exponent() == published


def test_other_parameters_get_their_own_exponent():
    # With b = 0 and a = 2 the map is the fully chaotic logistic map, whose exponent is ln 2.
    source = system("henon", "system.a=1.999999", "system.b=0")
    assert source.exponent() == pytest.approx(np.log(2), rel=0.02)


def test_the_attractors_have_the_published_size():
    mg, ks = system("mg").series().values, system("ks").simulate(15000).values
    assert (mg.mean(), mg.std()) == pytest.approx((0.925, 0.238), abs=0.005)
    assert np.sqrt(np.mean(ks[:, 1:-1] ** 2)) == pytest.approx(1.18, abs=0.03)
    assert not ks[:, [0, -1]].any()


@pytest.mark.parametrize("name", SIMULATED)
def test_physics_is_the_truth_only_without_its_error(name):
    values = system(name).simulate(200).values

    def error(epsilon, kind="parameter"):
        physics = system(name, f"system.epsilon={epsilon}", f"system.error={kind}").physics()
        stepped = physics.step(windows(values[:-1], physics.memory))
        return np.abs(stepped - values[physics.memory :]).max()

    assert error(0) < 1e-12
    assert error(0.05) > 1e-3
    assert 1e-3 < error(0, "structural") < 0.5


def test_the_papers_mackey_glass_physics_is_an_euler_increment():
    history = np.linspace(0.6, 1.2, 21)[None, :, None]
    stepped = system("mg", "experiment=paper1").physics().step(history)
    assert stepped[0, 0] - 1.2 == pytest.approx(0.1 * (2 * 0.6 / (1 + 0.6**9.65) - 1.05 * 1.2))


def test_another_seed_gives_another_trajectory():
    first, other = (system("mg", f"system.seed={seed}").simulate(50).values for seed in (0, 1))
    assert np.abs(first - other).max() > 0.01
