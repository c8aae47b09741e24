"""Fits to records that SciPy simulated, whose parameters, states and noise are known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from support import LORENZ, SMALL_TASK, cli, fit_equations, lorenz, noisy, solved

import chaosbench
from chaosbench import ChaosbenchError
from chaosbench.report import summary

pytestmark = pytest.mark.usefixtures("no_figures")

STATES = lorenz(1000)
TRUE = [10, 28, 8 / 3]
X_ALONE = pd.DataFrame({"x": noisy(STATES[:, 0], 0.05)})
ALL = pd.DataFrame(noisy(STATES, 0.1), columns=list("xyz"))


def assert_near(run, true, widest):
    """Within two half-widths of intervals that are no wider than that share."""
    table = run.parameters[run.parameters["high"] > run.parameters["low"]]
    half = (table["high"] - table["low"]) / 2
    assert (np.abs(table["value"] - true) < 2 * half).all(), table
    assert (half < widest * np.abs(true)).all(), table


def said(run):
    return " ".join(summary.findings(run))


def test_parameters_noise_and_hidden_states_are_found_from_one_gappy_column():
    data = X_ALONE.mask(np.random.default_rng(0).random(X_ALONE.shape) < 0.2)
    data.iloc[[0, -1]] = X_ALONE.iloc[[0, -1]]
    run = fit_equations(LORENZ, data, dt=0.02)
    assert_near(run, TRUE, 0.03)
    found = run.facts.equations
    assert (found.outcome, found.hidden, found.error) == ("fitted", ["y", "z"], {})
    assert found.noise["x"] == pytest.approx(0.05 * STATES[:, 0].std(), rel=0.1)
    assert found.spectrum.exponents[:2] == pytest.approx([0.906, 0], abs=0.08)
    sigma, _, beta = run.parameters["value"]  # volumes shrink at a constant rate
    assert sum(found.spectrum.exponents) == pytest.approx(-(sigma + 1 + beta), abs=0.01)
    assert found.spectrum.dimension == pytest.approx(2.06, abs=0.02)
    estimate = chaosbench.load(run.path).estimate(data, residuals=True)
    assert list(estimate) == ["x", "y", "z", "x measured", "x residual"]
    assert (estimate[list("xyz")] - STATES).std().max() < 0.1
    assert estimate["x residual"].std() == pytest.approx(found.noise["x"], rel=0.1)


def test_written_equations_load_again_and_give_the_same_forecast():
    run = fit_equations(LORENZ, ALL, dt=0.02)
    history, own = ALL[-400:], run.forecast(ALL[-400:], 30)
    Path("given.yaml").unlink()
    np.testing.assert_array_equal(chaosbench.load(run.path).forecast(history, 30), own)
    again = fit_equations(None, ALL, dt=0.02, physics=run.path / "equations.yaml")
    assert again.forecast(history, 30) == pytest.approx(own, abs=0.02)
    plain = fit_equations(None, ALL, dt=0.02, physics=run.path / "equations.yaml", model="physics")
    sigma, rho, beta = run.parameters["value"]
    expected = solved(
        lambda t, u: (sigma * (u[1] - u[0]), u[0] * (rho - u[2]) - u[1], u[0] * u[1] - beta * u[2]),
        *(STATES[-1], 21, 0.02),
    )
    assert chaosbench.load(plain.path).forecast(STATES, 20) == pytest.approx(expected[1:], abs=1e-3)


def test_a_short_history_will_do():
    run = fit_equations(LORENZ, X_ALONE, dt=0.02)
    errors = [
        run.forecast(X_ALONE[at - 50 : at].to_numpy(), 10)[:, 0] - STATES[at : at + 10, 0]
        for at in range(800, 990, 20)
    ]
    assert np.median(np.abs(errors)) < 0.5


def test_bounds_bind_and_fixed_values_stay():
    text = LORENZ.replace("13", "{value: 13, min: 10.5}").replace(
        "2}", "{value: 2.6667, fixed: true}}"
    )
    table = (run := fit_equations(text, ALL, dt=0.02)).parameters
    assert "Held at a bound: sigma." in said(run)
    assert table.loc["sigma", ["value", "low"]].tolist() == [10.5, 10.5]
    assert table.loc["beta"].tolist() == [2.6667] * 3


def test_each_column_has_its_own_noise_and_a_view_may_be_nonlinear():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": STATES[:, 0], "power": 0.1 * STATES[:, 2] ** 2})
    data += [1.5, 0.5] * rng.normal(size=data.shape)
    text = LORENZ.replace("2}", "2, gain: 0.13}") + "observe: {power: gain * z^2}\nstart: {z: 20}"
    run = fit_equations(text, data, dt=0.02)
    assert_near(run, [*TRUE, 0.1], 0.03)
    assert run.facts.equations.noise == pytest.approx({"x": 1.5, "power": 0.5}, rel=0.1)


def test_trials_with_an_input_share_their_parameters():
    def trial(seed):
        u = np.sin((1 + seed / 3) * 0.1 * np.arange(150))
        rate = lambda t, y: (y[1], -2 * y[0] - 0.3 * y[1] + np.interp(t, 0.1 * np.arange(150), u))  # noqa: E731
        return pd.DataFrame(
            {"u": u, "x": noisy(solved(rate, [seed, 0], 150, 0.1)[:, 0], 0.05, seed)}
        )

    text = "rates: {x: v, v: -k * x - c * v + u}\nparameters: {k: 1.4, c: 0}"
    run = fit_equations(
        text, None, "system.inputs=[u]", trials=[trial(k) for k in range(5)], dt=0.1
    )
    assert_near(run, [2, 0.3], 0.05)


def test_a_lag_is_fitted():
    rng, x = np.random.default_rng(0), [0.5] * 2001
    for _ in range(60_000):  # Euler's method, at a hundredth of the step
        x.append(x[-1] + 0.001 * (2 * x[-2001] / (1 + x[-2001] ** 9.65) - x[-1]))
    data = np.array(x[2000::100]) + 0.02 * rng.normal(size=601)
    text = "rates: {x: a * x(t - tau) / (1 + x(t - tau)^9.65) - x}\nparameters: {a: 1.6, tau: 2.3}"
    run = fit_equations(text, pd.DataFrame({"x": data}), dt=0.1)
    assert run.parameters["value"].tolist() == pytest.approx([2, 2], rel=0.01)


def test_stiff_equations_are_fitted():
    states = solved(
        lambda t, y: (y[1], -2 * y[2], 1e5 * (y[0] - y[2])), [1, 0, 1], 120, 0.1, "Radau"
    )
    text = "rates: {x: v, v: -k * w, w: 1e5 * (x - w)}\nparameters: {k: 1.5}"
    assert_near(
        fit_equations(text, pd.DataFrame({"x": noisy(states[:, 0], 0.05)}), dt=0.1), [2], 0.01
    )


def test_a_relaxation_oscillator_is_fitted_between_its_jumps():
    x = solved(lambda t, y: (y[1], 100 * (1 - y[0] ** 2) * y[1] - y[0]), [2, 0], 260, 1.0, "Radau")
    text = "rates: {x: v, v: mu * (1 - x^2) * v - x}\nparameters: {mu: 80}"
    run = fit_equations(text, pd.DataFrame({"x": noisy(x[:, 0], 0.02)}))
    assert_near(run, [100], 0.03)


def test_an_epidemic_is_fitted_from_its_cases_and_its_start():
    def rate(t, y):
        return -0.4e-6 * y[0] * y[1], 0.4e-6 * y[0] * y[1] - 0.15 * y[1]

    cases = 0.4e-6 * solved(rate, [1e6, 100], 100, 1.0).prod(axis=1)
    cases *= np.exp(0.1 * np.random.default_rng(0).normal(size=100))
    text = "let: {new: b * S * I / 1e6}\nrates: {S: -new, I: new - g * I}\nobserve: {cases: new}\n"
    text += "relative: cases\nstart: {S: 1e6, I: 100}\nparameters: {b: 0.45, g: 0.15}"
    assert_near(fit_equations(text, pd.DataFrame({"cases": cases})), [0.4, 0.15], 0.1)


def test_an_angle_may_move_by_more_than_half_a_turn_in_a_step():
    states = [(1.0, 0.0)]
    for _ in range(300):
        p = 0.8 * states[-1][1] + 7 * np.sin(states[-1][0])
        states.append((states[-1][0] + p, p))
    data = pd.DataFrame(
        states + 0.02 * np.random.default_rng(0).normal(size=(301, 2)), columns=["a", "p"]
    )
    text = "let: {q: g * p + K * sin(a)}\nnext: {a: a + q, p: q}\nparameters: {g: 0.7, K: 6}"
    run = fit_equations(text, data.assign(a=data["a"] % (2 * np.pi)), "system.angles=[a]")
    assert_near(run, [0.8, 7], 0.01)


def test_outliers_spoil_neither_the_fit_nor_a_forecast():
    data = X_ALONE.copy()
    data.iloc[25::50] += 30 * np.resize([1, -1], (20, 1))
    run = fit_equations(LORENZ, data, dt=0.02)
    assert run.facts.equations.outliers == 16
    assert_near(run, TRUE, 0.03)
    forecast = run.forecast(data[:926], 20)[:, 0]  # the history ends with one
    assert np.abs(forecast - STATES[926:946, 0]).max() < 1


def test_a_random_process_has_no_bias_from_its_noise():
    """The likeliest states alone would give over 0.9."""
    rng = np.random.default_rng(0)
    x = lfilter([1], [1, -0.8], rng.normal(size=4000)) + rng.normal(size=4000)
    run = fit_equations("next: {x: a * x}\nparameters: {a: 0.5}", pd.DataFrame({"x": x}))
    assert_near(run, [0.8], 0.05)
    found = run.facts.equations
    assert (found.noise["x"], found.error["x"]) == pytest.approx((1, 1), abs=0.12)


def test_a_wrong_frequency_is_found_from_another_start():
    x = solved(lambda t, y: (y[1], np.cos(1.2 * t) - y[0] - 0.5 * y[1]), [0, 0], 1000, 0.25)[:, 0]
    text = "rates: {x: v, v: cos(w * t) - k * x - 0.5 * v}\nparameters: {w: 1.05, k: 1.2}"
    run = fit_equations(text, pd.DataFrame({"x": noisy(x, 0.05)}), dt=0.25)
    assert_near(run, [1.2, 1], 0.02)
    assert run.facts.equations.starts > 1


def test_wrong_equations_fail_without_intervals_and_auto_passes_them_over():
    text = (
        "rates: {x: -y - z, y: x + a * y, z: b + z * (x - c)}\nparameters: {a: 0.2, b: 0.2, c: 5}"
    )
    run = fit_equations(text, ALL[:400], "model.starts=2", dt=0.02)
    assert "FAILED" in said(run)
    assert run.parameters[["low", "high"]].isna().all(axis=None)
    only = ["model.candidates=['calibrated model.starts=1']", "model.baselines=[climatology]"]
    chosen = fit_equations(text, ALL[:400], *only, dt=0.02, model="auto")
    assert chosen.facts.winner == "climatology"
    assert chosen.facts.ranking[1].outcome.startswith("failed")


def test_a_missing_term_is_noticed_and_widens_the_intervals_to_the_truth():
    run = fit_equations(
        LORENZ.replace(" - y\n", "\n"),
        pd.DataFrame(noisy(STATES, 0.03), columns=list("xyz")),
        dt=0.02,
    )
    assert run.facts.equations.outcome == "approximate"
    assert_near(run, TRUE, 1)


@pytest.mark.parametrize(
    ("changes", "data", "groups"),
    [
        ({"beta *": "beta * k *", "2}": "2, k: 1.2, idle: 1}"}, ALL, [["beta", "k"], ["idle"]]),
        (
            {"x * y": "k * x * y", "- z)": "- m * z)", "2}": "2, k: 1.2, m: 1}"},
            X_ALONE,
            [["k", "m"]],
        ),
    ],
)
def test_parameters_that_cannot_be_separated_are_named(changes, data, groups):
    text = LORENZ
    for old, new in changes.items():
        text = text.replace(old, new)
    run = fit_equations(text, data, dt=0.02)
    assert run.facts.equations.undetermined == groups
    assert f"cannot separate {', '.join(groups[0])}" in said(run)
    assert run.parameters.loc["k", "high"] == np.inf
    assert run.parameters.loc["rho", "value"] == pytest.approx(28, rel=0.01)


def test_a_record_too_short_to_score_is_fitted_whole_and_says_so():
    def rate(t, y):
        return y[0] * (0.55 - 0.028 * y[1]), y[1] * (0.024 * y[0] - 0.8)

    counts = solved(rate, [33, 6], 21, 1.0) * np.exp(
        0.2 * np.random.default_rng(0).normal(size=(21, 2))
    )
    pd.DataFrame(counts, columns=["Hare", "Lynx"]).to_csv("pelts.csv", index=False)
    equations = Path(__file__).parents[2] / "examples/equations/lynx_hare.yaml"
    job = "system=file", "system.path=pelts.csv", f"system.physics={equations}", "hydra.run.dir=run"
    printed = cli("run", *job, "model=calibrated").stdout
    assert "too little to score: 5 held-out samples" in printed
    assert_near(run := chaosbench.load("run"), [0.55, 0.028, 0.8, 0.024], 0.4)
    assert run.facts.equations.rows == 21
    assert r"\frac{d\mathrm{hare}}{dt} &amp;= \alpha" in Path("run/report.html").read_text()
    assert Path("run/figures/estimate.png").exists()


def test_a_black_box_is_fitted_and_must_be_given_again():
    def rate(t, y, k):
        return np.array([y[1], -k * np.interp(y[0], [-9, 0, 9], [-18, 0, 9])])

    x = solved(lambda t, y: rate(t, y, 2), [1, 0], 200, 0.1)[:, 0]
    equations, data = (
        chaosbench.Equations(rate, ["x", "v"], {"k": 1.5}),
        pd.DataFrame({"x": noisy(x, 0.05)}),
    )
    run = fit_equations(None, data, dt=0.1, physics=equations)
    assert_near(run, [2], 0.01)
    with pytest.raises(ChaosbenchError, match="needs Python code"):
        chaosbench.load(run.path).forecast(data, 3)
    again = chaosbench.load(run.path, physics=equations)
    np.testing.assert_array_equal(again.forecast(data, 3), run.forecast(data, 3))


def test_a_plain_right_hand_side_has_its_physics_args_fitted():
    def rate(t, u, sigma, rho):
        return sigma * (u[1] - u[0]), u[0] * (rho - u[2]) - u[1], u[0] * u[1] - 8 / 3 * u[2]

    run = fit_equations(None, ALL, "system.physics_args={sigma:13,rho:22}", dt=0.02, physics=rate)
    assert_near(run, TRUE[:2], 0.03)


def test_changed_equations_are_another_run():
    fit_equations(LORENZ, ALL[:200], "hydra.run.dir=run", dt=0.02)
    with pytest.raises(ChaosbenchError, match="another run"):
        fit_equations(LORENZ.replace("13", "12"), ALL[:200], "hydra.run.dir=run", dt=0.02)


def test_auto_fits_a_bundled_system_of_which_one_column_is_measured():
    job = "system=lorenz", "system.columns=[x]", "system.noise=0.05", "system.train_steps=1500"
    others = "model.candidates=[calibrated,'nvar model.search.trials=2']", "evaluator.horizon=150"
    run = chaosbench.run("model=auto", *job, *SMALL_TASK, *others)
    assert run.facts.winner == "calibrated"
    assert_near(chaosbench.load(run.path), TRUE, 0.03)


def test_equations_without_a_value_are_refused_before_any_fit():
    with pytest.raises(ChaosbenchError, match="line 5: the equation of z is not finite"):
        fit_equations(LORENZ.replace("x * y", "log(-z)"), ALL, dt=0.02)


def test_a_model_without_equations_has_no_estimate():
    run = fit_equations(None, ALL, model="persistence")
    with pytest.raises(ChaosbenchError, match="no fitted equations"):
        run.estimate(ALL)
