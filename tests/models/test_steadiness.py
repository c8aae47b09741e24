from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from support import fitted, record

import chaosbench
from chaosbench.dynamics.rollout import no_drive
from chaosbench.models import readout
from chaosbench.models.nvar import NVAR
from chaosbench.models.regressors.linear_map import LinearMap
from chaosbench.models.regressors.steadying import Steadying
from chaosbench.selection.steadiness import free_run_faults
from chaosbench.training.ridge import LeastSquares

QUICK = ["evaluator.baselines=[]", "evaluator.climate=0"]

pytestmark = pytest.mark.usefixtures("no_figures")


class Linear(chaosbench.Stepper):
    batched = True

    def __init__(self, *weights):
        self.weights, self.context = np.array(weights), len(weights)

    def fit(self, train):
        pass

    def begin(self, history):
        return lambda window: np.tensordot(window, self.weights, (1, 0))


def lorenz(steps, dt, seed=0):
    return chaosbench.simulate(
        "lorenz", f"system.dt={dt}", f"system.seed={seed}", steps=steps
    ).values


def test_a_root_outside_the_unit_circle_is_found_though_the_first_steps_are_good():
    sine, turn = np.sin(np.arange(1000) / 3)[:, None], 2 * np.cos(1 / 3)
    assert free_run_faults(Linear(-(0.999**2), 0.999 * turn), record(sine)).steady
    assert free_run_faults(Linear(-(1.01**2), 1.01 * turn), record(sine)).diverge == 1


def test_a_model_that_hangs_on_the_last_digits_is_fragile():
    sine, turn = np.sin(np.arange(1000) / 3)[:, None], 2 * np.cos(1 / 3)
    # It adds a thousand times a sum that is zero on the sine itself.
    assert free_run_faults(Linear(1000, -1 - 1000 * turn, turn + 1000), record(sine)).fragile > 0.8


def test_a_joined_problem_is_that_of_the_weighted_rows():
    rng = np.random.default_rng(0)
    a, b, c, d = (rng.normal(size=size) for size in ((50, 4), (50, 2), (2, 4), (2, 2)))
    joined = LeastSquares.of(a, b).joined([LeastSquares.of(c, d)], share=0.16)
    expected = np.linalg.lstsq(np.vstack([a, 2 * c]), np.vstack([b, 2 * d]))[0]
    assert joined.solve(0) == pytest.approx(expected)


def test_a_polynomial_that_would_blow_up_is_steadied_and_stays_accurate():
    x = lorenz(2000, 0.05, seed=1)[:, :1]
    settings = {"stages": 0, "degree": 3, "reach": "all", "dimension": 12, "delay": 1, "jitter": 0}
    given = [f"model.{key}={value}" for key, value in settings.items()]
    run = chaosbench.run("model=nvar", *given, "trainer.ridge=1e-12", *QUICK, data=x)
    assert run.metrics["fit"]["steadied_by"]
    assert run.metrics["diverged"] == 0
    assert run.metrics["valid_time"]["median"] > 20
    fresh = lorenz(5000, 0.05, seed=2)[:, :1].reshape(50, 100, 1)
    forecasts = chaosbench.load(run.path).guarded_forecasts(fresh, 300)
    assert not forecasts.diverged.any()
    assert np.abs(forecasts.values).max() < 25


@pytest.mark.parametrize("dt", [0.01, 0.06])
def test_ar_forecasts_from_a_rounded_history(dt):
    x = lorenz(3000, dt)
    run = chaosbench.run("model=ar", *QUICK, data=x[:2000])
    histories = x[2000:].reshape(10, 100, 3)
    forecasts = run.guarded_forecasts(histories[:, :97].round(2), 3)
    assert not forecasts.diverged.any()
    assert np.abs(forecasts.values - histories[:, 97:])[:, 0].mean() < 0.5


def test_an_oscillation_that_swells_is_left_to():
    x = np.sin(0.3 * np.arange(650)) * np.exp(np.arange(650) / 200)
    run = chaosbench.run(
        "model=ar", *QUICK, data=x[:600] + np.random.default_rng(0).normal(size=600) / 50
    )
    assert run.forecast(x[:600], 50).ravel() == pytest.approx(x[600:], abs=0.1)


def test_a_rare_blow_up_is_cured_without_the_cost_of_a_larger_ridge():
    settings = {"stages": 0, "degree": 3, "reach": "all", "dimension": 8, "delay": 1, "jitter": 0}
    given = [f"model.{key}={value}" for key, value in settings.items()]
    run = chaosbench.run("system=lorenz_x", "model=nvar", *given, "trainer.ridge=1e-3", *QUICK)
    assert run.metrics["diverged"] == 0
    assert run.metrics["valid_time"]["median"] > 0.5  # a ridge of 0.01 is steady, and lasts 0.4


def test_narrow_settings_are_finalists_though_their_loss_is_like_a_wide_one_s(monkeypatch):
    narrow = {"stages": 0, "degree": 1, "reach": 0, "dimension": 8, "delay": 1, "jitter": 0.0}
    wide = narrow | {"degree": 3, "reach": "all"}
    ranking = [(0.01, wide), (0.0101, wide | {"jitter": 1e-5}), (0.0102, narrow)]
    monkeypatch.setattr(NVAR, "explore", lambda self, train: ranking)
    monkeypatch.setattr(readout, "TETHER", "no cure is cheap")
    fit = chaosbench.run("system=lorenz_x", "model=nvar", *QUICK).metrics["fit"]
    assert sorted((row["degree"], row["jitter"]) for row in fit["finalists"]) == [(1, 0), (3, 0)]


def test_doubts_estimate_the_leverage_of_a_row():
    rng = np.random.default_rng(0)
    rows, others = rng.normal(size=(40, 5)) * [1, 1, 1, 0.1, 0.01], rng.normal(size=(6, 5))
    doubts = LeastSquares.of(rows, rng.normal(size=(40, 1))).doubts(1e-3, 20_000)
    leverage = np.diag(others @ np.linalg.inv(rows.T @ rows + 40 * 1e-3 * np.eye(5)) @ others.T)
    assert np.square(others @ doubts).mean(axis=1) == pytest.approx(leverage, rel=0.05)


def test_the_anchor_takes_a_step_that_differs_or_is_in_doubt():
    features = np.array([[1.0, 0.0], [3.0, 0.0], [1.0, 0.2]])
    tether, doubts = np.array([[0.5], [0.0], [1.0]]), np.array([[0.0], [10.0]])
    assert LinearMap(np.eye(2, 1), tether, doubts)(features).ravel().tolist() == [1, 1.5, 0.5]


def test_a_tethered_model_can_be_fitted_again_with_other_settings():
    model, task = fitted("system=lorenz_x", "model=nvar")
    assert model.fitted.regressor.tether.size
    model.method = replace(model.method, degree=1, dimension=4, chosen_ridge=None)
    assert model.fit(task.train).facts["steady"]


def test_stages_do_not_magnify_a_state_beside_the_attractor():
    z = [0.1 + 0.1j]  # Ikeda's map
    while len(z) < 1700:
        z.append(1 + 0.9 * z[-1] * np.exp(1j * (0.4 - 6 / (1 + abs(z[-1]) ** 2))))
    x = np.column_stack([np.real(z), np.imag(z)])[200:]
    settings = {"stages": 4, "degree": 2, "reach": 1, "dimension": 1, "delay": 1, "jitter": 0}
    given = [f"model.{key}={value}" for key, value in settings.items()]
    model = chaosbench.run("model=nvar", *given, *QUICK, data=x).model.fitted
    anywhere = np.random.default_rng(0).uniform(x.min(axis=0), x.max(axis=0), (2000, 1, 2))
    encoded = model.encoding.encode(anywhere, no_drive(2000, 2))
    assert np.abs(model.features.read(encoded, None)[0]).max() < 1000  # unheld, over 1e5


def test_a_problem_without_some_features_is_that_of_the_others():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(50, 5)), rng.normal(size=(50, 2))
    expected = np.insert(np.linalg.lstsq(a[:, [0, 3, 4]], b)[0], [1, 1], 0, axis=0)
    assert LeastSquares.of(a, b).without(range(1, 3)).solve(0) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["nvar", "hybrid_nvar"])
def test_the_touchy_features_are_just_those_of_the_stages(name):
    settings = {"stages": 2, "degree": 2, "reach": 1, "dimension": 2, "delay": 1, "jitter": 0}
    given = [f"model.{key}={value}" for key, value in settings.items()]
    model, task = fitted("system=lorenz", "system.train_steps=500", f"model={name}", *given)
    history, library = task.train.values[None, -model.context :], model.fitted.features
    encoded = model.fitted.encoding.encode(history, no_drive(1, model.context + 1))
    halved = tuple(replace(stage, weights=stage.weights / 2) for stage in library.stages)
    before, after = (
        one.read(encoded, None)[0] for one in (library, replace(library, stages=halved))
    )
    assert np.flatnonzero(after != before).tolist() == list(model.method.touchy(task.train))


class Brittle(chaosbench.Stepper):
    """The logistic map, and a power of what the map missed a step before."""

    batched, context = True, 2

    def __init__(self, power, output):
        self.power, self.output = power, output

    def fit(self, train):
        pass

    def features(self, window):
        before, latest = (3.8 * window * (1 - window)).transpose(1, 0, 2)
        return np.hstack([latest, (1e-14 + window[:, 1] - before) ** self.power])

    def begin(self, history):
        return lambda window: self.output(self.features(window))


@pytest.mark.parametrize(("power", "limit"), [(1, 1.5), (2, 6)])
def test_a_tether_is_looser_where_only_rounding_unsettles_the_fit(power, limit):
    x = np.full((600, 1), 0.3)
    for at in range(1, len(x)):
        x[at] = 3.8 * x[at - 1] * (1 - x[at - 1])
    model, rows = partial(Brittle, power), np.array([[1.0, 0], [0, 1e-12]])
    problem = LeastSquares.of(rows, rows @ [[1], [1e6]])

    class Ridged(Steadying):
        def _rehearsed(self, weights, tried):
            return iter(())

    output, facts = Ridged(model, record(x), problem, 0, lambda: [rows]).solve()
    assert facts == {"steady": True, "steadied_by": "a tether"}
    assert output.tether[-1, 0] == pytest.approx(limit * 1e-6, rel=0.01)
