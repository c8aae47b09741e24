"""Ensembles and bands: against closed forms, against fresh futures, and as users ask for them."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scoringrules
from scipy.signal import lfilter
from scipy.stats import norm
from support import BRIEF, cli, own_model

import chaosbench
from chaosbench import ChaosbenchError
from chaosbench.data.windows import windows
from chaosbench.dynamics.draws import Draws
from chaosbench.evaluation.probability import crps
from chaosbench.runs.outlook import outlook

pytestmark = pytest.mark.usefixtures("no_figures")

PHI = 0.8
AR = lfilter([1], [1, -PHI], np.random.default_rng(0).normal(size=4000))
GP = "model=gp", "model.dimension=1", "model.delay=1", "model.smoothing=0", "model.rows=200"


def run(*overrides, data=AR):
    return chaosbench.run(*BRIEF, "evaluator.horizon=10", *overrides, data=data)


def logistic(samples, seed):
    """Each step has a little noise of its own."""
    x = [0.3]
    for kick in 0.001 * np.random.default_rng(seed).normal(size=samples - 1):
        x.append(3.9 * x[-1] * (1 - x[-1]) + kick)
    return np.array(x)[:, None]


@pytest.mark.parametrize("members", [1, 2, 7, 50])
def test_crps_is_that_of_scoringrules(members):
    rng = np.random.default_rng(members)
    values, truth = rng.gamma(2, size=(30, members, 4)), rng.normal(size=(30, 4))
    expected = scoringrules.crps_ensemble(truth, values, m_axis=1, estimator="nrg")
    assert crps(values - truth[:, None]) == pytest.approx(expected)


@pytest.mark.parametrize("members", [1, 2, 5, 32])
def test_draws_are_the_normal_quantiles_in_some_order(members):
    draws = next(Draws(members).stream("any", 3))
    expected = norm.ppf((np.arange(members) + 0.5) / members)
    assert np.sort(draws, axis=0) == pytest.approx(np.tile(expected, (3, 1)).T)


def test_an_autoregression_has_its_analytic_band_and_scores():
    fitted = run("model=ar", "evaluator.starts=400")
    size = np.sqrt(np.cumsum(PHI ** (2 * np.arange(10))))
    for level in (0.5, 0.9):
        low, high = fitted.band(AR, 10, level)
        assert np.mean((high - low)[:, 0] / size) == pytest.approx(
            2 * norm.ppf(0.5 + level / 2), 0.1
        )
    curves = fitted.curves
    assert curves["crps"].to_numpy() == pytest.approx(size / np.sqrt(np.pi), rel=0.15)
    assert (curves["spread"] / curves["ensemble_error"]).mean() == pytest.approx(1, abs=0.15)
    assert fitted.metrics["ensemble"]["mean_coverage"] == pytest.approx(0.9, abs=0.04)


def test_the_fan_and_the_horizon_follow_the_start():
    fitted, fresh = run(*GP, "evaluator.horizon=20", data=logistic(1500, 0)), logistic(3000, 1)
    stretches = windows(fresh, 30)[::10]
    low, high = fitted.band(stretches[:, :24], 6)
    inside = (low <= stretches[:, 24:]) & (stretches[:, 24:] <= high)
    widths = (high - low).mean(axis=(1, 2))
    thirds = np.array_split(np.argsort(widths), 3)
    assert widths[thirds[2]].mean() > 1.5 * widths[thirds[0]].mean()
    assert [inside[third].mean() for third in thirds] == pytest.approx([0.9] * 3, abs=0.07)

    def horizon(at):
        return outlook(
            fitted, 5, chaosbench.Series(stretches[at, :24], 1.0, fitted.tail.names)
        ).horizon

    calm, wild = (np.mean([horizon(at) for at in third[::10]]) for third in thirds[::2])
    assert calm > wild + 1


@pytest.mark.parametrize("model", [GP, ["model=persistence"], ["model=ar", "evaluator.members=0"]])
def test_members_depend_on_their_own_history_alone_and_are_saved(model):
    fitted, histories = run(*model, data=AR[:600]), windows(AR[:, None], 40)[:300:100]
    together = fitted.ensemble(histories, 14, members=9)
    assert together.shape == (3, 9, 14, 1) and (together.std(axis=1) > 0.3).all()
    assert chaosbench.load(fitted.path).ensemble(histories[1], 6, 9) == pytest.approx(
        together[1, :, :6], abs=1e-4
    )
    low, high = fitted.band(histories, 14)
    assert (low < fitted.forecast(histories, 14)).all() and (
        fitted.forecast(histories, 14) < high
    ).all()


@pytest.mark.parametrize("model", [GP, ["model=parrot"], ["model=auto", "model.candidates=[]"]])
def test_the_held_out_part_does_not_reach_an_ensemble(model):
    changed = np.append(AR[:480], 3 * AR[2000:2120])
    one, other = (run(*model, data=data).ensemble(AR[:200], 8, 10) for data in (AR[:600], changed))
    assert (one == other).all()


def test_a_band_that_failed_its_test_is_widened_for_a_real_forecast():
    data = np.append(AR[:1600], AR[1600:2000] + 2 * np.random.default_rng(1).normal(size=400))
    fitted = run("model=climatology", data=np.clip(data, AR.min(), AR.max()))
    low, high = fitted.band(fitted.tail, 10)
    found = outlook(fitted, 10)
    assert found.widened and (found.high - found.low).mean() > 1.2 * (high - low).mean()


def test_members_keep_what_is_possible_and_pass_over_gaps():
    data = np.exp(AR[:800] / 2)
    history = np.append(data[:100], [np.nan, data[101], np.nan, np.nan])
    members = run("model=ar", data=data).ensemble(history, 10, 200)
    assert members.min() == 0 and np.isfinite(members).all()


def test_an_angle_s_band_runs_through_the_end_of_its_turn():
    turning = np.cumsum(0.5 + 0.05 * np.random.default_rng(0).normal(size=900))
    fitted = run("model=ar", "system.angles=[1]", data=turning % (2 * np.pi))
    low, high = fitted.band(turning % (2 * np.pi), 20)
    assert (low < high).all() and (high - low).max() < 2
    assert fitted.metrics["ensemble"]["mean_coverage"] > 0.7


def test_memory_does_not_grow_with_the_starts():
    fitted, peaks = run("model=ar"), []
    for starts in (30, 300):
        tracemalloc.start()
        fitted.band(windows(AR[:, None], 40)[:starts], 100)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


OWN = """
import chaosbench, numpy as np

class Own(chaosbench.Forecaster):
    context = 1
    def fit(self, train):
        pass
    def forecast(self, history, steps):
        return 0 * history.repeat(steps, axis=1)
    def ensemble(self, history, steps, members):
        draws = np.random.default_rng(0).normal(size=(members, steps, 1))
        return SHAPE(draws * (0.2 + np.abs(history[:, None])) * 0.6)
"""


def test_a_user_s_own_ensemble_is_used_and_calibrated():
    own_model(Path(), "own", OWN.replace("SHAPE", ""))
    x = [1.0]
    for draw in np.random.default_rng(0).normal(size=3000):
        x.append((0.2 + abs(x[-1])) * draw)
    fitted = chaosbench.run("model=own", *BRIEF, "evaluator.horizon=1", data=x, config_dir=".")
    widths = [np.ptp(fitted.band([last], 1)) for last in (0.0, 2.0)]
    assert widths[1] > 4 * widths[0] and widths[1] == pytest.approx(2.2 * 3.29, rel=0.35)


def test_a_user_s_ensemble_of_the_wrong_shape_is_refused():
    own_model(Path(), "flat", OWN.replace("SHAPE", "np.ravel").replace("Own", "Flat"))
    with pytest.raises(ChaosbenchError, match=r"must be \[starts, members, steps, dim\]"):
        chaosbench.run("model=flat", *BRIEF, data=AR, config_dir=".")


def test_bad_arguments_are_refused():
    fitted = run("model=persistence")
    for call, cause in (
        (lambda: fitted.band(AR, 3, level=90), "level=90"),
        (lambda: fitted.ensemble(AR, 3, members=0), "members=0"),
        (lambda: fitted.ensemble(AR, 10**8, members=10**4), "fewer steps or members"),
        (lambda: run("model=ar", "model.point_forecast=mode"), "point_forecast=mode"),
        (lambda: run("model=ar", "refit=maybe"), "refit=maybe"),
    ):
        with pytest.raises(ChaosbenchError, match=cause):
            call()


def test_the_mean_is_the_forecast_where_paths_soon_part():
    data = logistic(1000, 0) + 0.05 * np.random.default_rng(0).normal(size=(1000, 1))
    chosen, path = (
        run(*GP, "evaluator.horizon=40", *more, data=data)
        for more in ([], ["model.point_forecast=path"])
    )
    assert chosen.metrics["ensemble"]["centre"] != "path"
    assert chosen.curves["mse"].mean() < 0.8 * path.curves["mse"].mean()


def test_refit_learns_the_whole_record_and_keeps_the_scores():
    data = np.append(AR[:800], AR[800:1000] + 1)
    plain, again = (
        run("model=climatology", f"refit={value}", data=data) for value in (False, True)
    )
    assert again.curves.equals(plain.curves) and again.facts.refitted and not plain.facts.refitted
    assert plain.forecast(data[:100], 1) == pytest.approx(data[:800].mean())
    assert chaosbench.load(again.path).forecast(data[:100], 1) == pytest.approx(data.mean())
    assert "fitted to all 1000 samples" in (again.path / "report.html").read_text()


def test_the_command_gives_the_band_of_python_and_a_horizon():
    fitted = run(*GP, "evaluator.horizon=20", data=logistic(1500, 0))
    done = cli("forecast", fitted.path, "--steps", 4, "--out", "next.csv")
    assert "From this start, half of the ensemble stays valid for" in done.stdout
    assert pd.read_csv("next.csv")["x_high"].to_numpy() == pytest.approx(
        fitted.band(fitted.tail, 4)[1][:, 0]
    )


def test_a_noisier_history_gets_a_band_that_still_holds():
    fitted, fresh = run(*GP, "evaluator.horizon=20", data=logistic(1500, 0)), logistic(3000, 1)
    stretches = windows(fresh + 0.02 * np.random.default_rng(2).normal(size=fresh.shape), 43)[::40]
    low, high = fitted.band(stretches[:, :40], 3)
    assert ((low <= stretches[:, 40:]) & (stretches[:, 40:] <= high)).mean() > 0.8


def test_a_band_holds_where_an_input_leaves_its_training_range():
    rng = np.random.default_rng(1)
    u = lfilter([0.3], [1, -0.9], rng.normal(size=1600))
    y = lfilter([0, 0.3], [1, -0.8], np.tanh(2 * u)) + 0.05 * rng.normal(size=1600)
    data = np.column_stack([y, u])
    fitted = run("model=nvar", "system.inputs=[2]", "system.train_steps=400", data=data)
    stretches = windows(data, 60)[400::5]
    stretches = stretches[stretches[:, 50:, 1].max(axis=1) > 1.2 * u[:400].max()]
    low, high = fitted.band(stretches[:, :50], 10, inputs=stretches[:, 50:, 1:])
    assert ((low <= stretches[:, 50:, :1]) & (stretches[:, 50:, :1] <= high)).mean() > 0.8
