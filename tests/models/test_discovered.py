"""The terms that are found in records that SciPy simulated."""

import numpy as np
import pandas as pd
import pytest
from support import LORENZ, SMALL_TASK, fit_equations, lorenz, noisy, solved

import chaosbench
from chaosbench import ChaosbenchError
from chaosbench.report import equations, summary

pytestmark = pytest.mark.usefixtures("no_figures")


def discovered(values, names, *overrides, noise=0.05, **more):
    data = pd.DataFrame(noisy(values, noise), columns=names) if noise else values
    return fit_equations(None, data, *overrides, model="discovered", **more)


def assert_terms(run, expected, within=0.05):
    found = {name: run.parameters["value"][name] for name in run.facts.equations.terms}
    assert found == pytest.approx(expected, rel=within)


def test_lorenz_is_read_out_of_thirty_percent_noise():
    run = discovered(lorenz(2500), list("xyz"), noise=0.3, dt=0.02)
    true = {"x_x": -10, "x_y": 10, "y_x": 28, "y_y": -1, "y_x_z": -1, "z_z": -8 / 3, "z_x_y": 1}
    assert_terms(run, true, 0.12)
    assert equations.lines(run)[2].startswith("dz/dt = -2.6")


def test_a_cubic_flow_is_found_under_any_names():
    states = solved(lambda t, y: (y[1], 2 * (1 - y[0] ** 2) * y[1] - y[0]), [0.1, 0], 600, 0.1)
    run = discovered(states, ["Air gap (µm)", "sin"], dt=0.1)
    true = {"Air_gap_sin": 1, "sin__Air_gap": -1, "sin__sin": 2, "sin__Air_gap2_sin": -2}
    assert_terms(run, true)
    data = pd.DataFrame(states, columns=["Air gap (µm)", "sin"])
    assert (
        fit_equations(
            None, data, dt=0.1, physics=run.path / "equations.yaml"
        ).facts.equations.outcome
        != "failed"
    )


def test_a_variable_far_from_zero_is_measured_from_its_level():
    states = solved(lambda t, y: (y[1], 2 * (1 - y[0] ** 2) * y[1] - y[0]), [2, 0], 600, 0.1)
    run = discovered(states / 10 + [300, 0], ["x", "v"], dt=0.1)
    assert_terms(run, {"x_v": 1, "v_x": -1, "v_v": 2, "v_x2_v": -200})
    assert "(x - 300)^2 v" in equations.lines(run)[1]


def test_a_hybrid_finds_a_term_in_a_hidden_state():
    x = solved(lambda t, y: (y[1], 2 * (1 - y[0] ** 2) * y[1] - y[0]), [2, 0], 500, 0.1)[:, 0]
    text = "rates: {x: v, v: c * v - k * x}\nparameters: {c: 1, k: 1.2}"
    run = fit_equations(
        text, pd.DataFrame({"x": noisy(x, 0.03)}), model="hybrid_discovered", dt=0.1
    )
    assert_terms(run, {"v_x2_v": -2})


def test_clean_data_get_no_term_for_the_integrators_error():
    states = solved(lambda t, y: (y[1], 1.5 * (1 - y[0] ** 2) * y[1] - y[0]), [2, 0], 600, 0.1)
    run = discovered(pd.DataFrame(states, columns=["x", "v"]), None, noise=0, dt=0.1)
    assert_terms(run, {"x_v": 1, "v_x": -1, "v_v": 1.5, "v_x2_v": -1.5}, within=1e-6)


def test_a_map_with_a_delay_is_found():
    run = chaosbench.run("system=henon", "system.noise=0.05", "model=discovered", *SMALL_TASK)
    assert_terms(run, {"y_1": 1, "y_y2": -1.4, "y_y_lag1": 0.3})


def test_angles_inputs_and_listed_terms_are_offered():
    times = 0.1 * np.arange(800)
    push = np.sin(0.7 * times) + np.cos(0.31 * times)

    def rate(t, y):
        return y[1], 1.5 * np.interp(t, times, push) - np.sin(y[0]) - 0.3 * abs(y[1]) * y[1]

    states = solved(rate, [0, 0], 800, 0.1) + 0.03 * np.random.default_rng(0).normal(size=(800, 2))
    data = pd.DataFrame(
        {"a": (states[:, 0] + np.pi) % (2 * np.pi) - np.pi, "w": states[:, 1], "u": push}
    )
    job = "system.angles=[a]", "system.inputs=[u]", "model.terms=['abs(w)*w','exp(w)']"
    run = discovered(data, None, *job, noise=0, dt=0.1)
    assert_terms(run, {"a_w": 1, "w_sin_a": -1, "w_u": 1.5, "w_abs_w_w": -0.3})


@pytest.mark.parametrize(("lost", "expected"), [(" - y\n", {"y_y": -1}), ("\n", {})])
def test_a_hybrid_finds_the_missing_term_and_no_other(lost, expected):
    data = pd.DataFrame(noisy(lorenz(1200), 0.05), columns=list("xyz"))
    run = fit_equations(LORENZ.replace(lost, "\n"), data, model="hybrid_discovered", dt=0.02)
    assert_terms(run, expected)
    assert run.parameters["value"]["rho"] == pytest.approx(28, rel=0.01)


@pytest.mark.parametrize("record", ["sunspots", "white"])
def test_it_says_where_no_sparse_equations_fit(record):
    white = np.random.default_rng(0).normal(size=(500, 2))
    run = fit_equations(
        None, white if record == "white" else chaosbench.simulate(record), model="discovered"
    )
    assert summary.findings(run)[0].startswith("No sparse equations fit")
    assert not equations.lines(run)


def test_a_listed_term_is_checked_before_any_fit():
    with pytest.raises(ChaosbenchError, match=r"in model\.terms: the name q is unknown"):
        discovered(lorenz(100), list("xyz"), "model.terms=['exp(q)']")
