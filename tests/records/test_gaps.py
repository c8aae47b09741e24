from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from support import BRIEF, own_model, record

import chaosbench
from chaosbench.data.gaps import interpolated
from chaosbench.estimation.fallback import filled_from_the_past
from chaosbench.evaluation.scores import first_measured_step
from chaosbench.runs.outlook import outlook
from chaosbench.training.ridge import LeastSquares

NVAR = ["model=nvar", "model.search.trials=6"]


def holes(values, share, seed=0):
    return np.where(np.random.default_rng(seed).random(values.shape) < share, np.nan, values)


@pytest.mark.parametrize("seed", range(5))
def test_interpolation_is_numpys(seed):
    values = holes(np.random.default_rng(seed).normal(size=(3, 30, 2)), 0.5, seed)
    for found, column in zip(
        interpolated(values).swapaxes(1, 2).reshape(6, -1),
        values.swapaxes(1, 2).reshape(6, -1),
        strict=True,
    ):
        known = np.flatnonzero(~np.isnan(column))
        assert found == pytest.approx(np.interp(range(30), known, column[known]))


@pytest.mark.parametrize("seed", range(3))
def test_each_output_is_fitted_to_its_own_measured_rows(seed):
    rng = np.random.default_rng(seed)
    features, labels = rng.normal(size=(300, 6)), holes(rng.normal(size=(300, 3)), 0.6, seed)
    weights = LeastSquares.of(features, labels).solve(0)
    for column, found in zip(labels.T, weights.T, strict=True):
        known = ~np.isnan(column)
        assert found == pytest.approx(np.linalg.lstsq(features[known], column[known])[0], abs=1e-6)


def test_a_gap_in_a_training_window_knows_nothing_of_the_label_after_it():
    values = np.random.default_rng(0).normal(size=(6000, 1))
    values[1::3] = np.nan
    filled = filled_from_the_past(record(values))[:, 0]
    assert abs(np.corrcoef(filled[1::3], filled[2::3])[0, 1]) < 0.07  # 0.7 if interpolated


def test_steps_in_a_gap_earn_nothing():
    measured = np.array([[1, 0, 0, 1, 1], [1, 0, 0, 1, 1], [1, 1, 1, 0, 0]], bool)
    reached = np.array([[0, 0, 0, 1, 1], [0, 0, 0, 0, 1], [0, 0, 0, 0, 0]], bool)
    steps, censored = first_measured_step(reached, measured)
    assert (steps.tolist(), censored.tolist()) == ([2, 5, 3], [False, False, True])


@pytest.mark.parametrize("fill", ["null", "linear"])
def test_white_noise_that_is_mostly_missing_has_no_valid_time(fill):
    x = np.random.default_rng(0).normal(size=4800)
    x[np.arange(4800) % 24 >= 8] = np.nan
    run = chaosbench.run("model=persistence", f"system.fill={fill}", *BRIEF, data=x)
    assert run.metrics["valid_time"]["median"] == 1


@pytest.mark.parametrize("fill", ["null", "linear"])
def test_a_few_gaps_cost_henon_nothing(fill):
    x = chaosbench.simulate("henon").values
    whole, gappy = (
        chaosbench.run(*NVAR, *BRIEF, f"system.fill={fill}", data=data).metrics["valid_time"][
            "median"
        ]
        for data in (x, holes(x, 0.01))
    )
    assert gappy > 0.9 * whole > 60


def test_a_gap_in_a_history_is_closed_by_the_models_own_step():
    x = chaosbench.simulate("henon").values
    run, history = chaosbench.run(*NVAR, *BRIEF, data=x), x[:200].copy()
    history[[150, 190, 198]] = np.nan
    assert run.forecast(history, 20) == pytest.approx(x[200:220], abs=1e-6)
    assert np.isfinite(outlook(run, 3, replace(run.tail, values=history)).low).all()


def test_variables_that_are_never_measured_together_are_both_learned():
    time = np.arange(2000)
    whole = np.column_stack([np.sin(time / 10), np.cos(time / 13)])
    x = np.where(time[:, None] % 2 == [0, 1], whole, np.nan)
    run = chaosbench.run("model=ar", *BRIEF, data=x)
    assert run.forecast(x[:1900], 20) == pytest.approx(whole[1900:1920], abs=0.1)


def test_noisy_gaps_leave_the_best_linear_forecast():
    x = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(6000, 1)), axis=0)
    run = chaosbench.run("model=ar", *BRIEF, data=holes(x, 0.3))
    assert run.curves["rmse"][0] == pytest.approx(1, rel=0.15)


def test_a_users_model_is_never_handed_a_nan(tmp_path):
    own_model(
        tmp_path,
        "wary",
        "import chaosbench, numpy as np\n"
        "class Wary(chaosbench.Forecaster):\n"
        "    def check(self, train): assert np.isfinite(train.values).all()\n"
        "    fit = check\n"
        "    def forecast(self, history, steps):\n"
        "        assert np.isfinite(history).all() and history.shape[1] == 100\n"
        "        return history[:, -1:].repeat(steps, axis=1)\n",
    )
    job = ["system=lorenz", "system.gaps=0.4", "system.trials=6", "system.train_steps=900"]
    job += ["system.test_steps=300", "evaluator.climate=1"]
    run = chaosbench.run(*job, "model=wary", config_dir=tmp_path)
    assert np.isfinite(outlook(run, 5).values).all()
    tried = chaosbench.run(*job, "model=auto", "model.candidates=[wary]", config_dir=tmp_path)
    assert {row["outcome"] for row in tried.metrics["fit"]["ranking"]} == {"chosen", "tried"}


def waves(length):
    time, noise = np.arange(length), np.random.default_rng(0).normal(size=(length, 2)) / 100
    return np.column_stack([np.sin(time / 3), 10 + np.cos(time / 3)]) + noise


def test_a_variable_that_is_seldom_measured_has_not_moved_to_a_new_level():
    x = waves(1000)
    x[np.arange(1000) % 10 > 0, 1] = np.nan
    run = chaosbench.run("model=ar", *BRIEF, data=x)
    assert not run.metrics["replaced"]
    assert outlook(run, 3).values[:, 0] == pytest.approx(waves(1003)[1000:, 0], abs=0.1)


def test_a_model_does_not_lean_on_a_sensor_that_has_stopped():
    x = waves(500)
    x[300:, 1] = np.nan
    assert chaosbench.run("model=ar", *BRIEF, data=x).metrics["rmse"]["1"] < 0.04
