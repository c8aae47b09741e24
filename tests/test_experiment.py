"""What must hold for every system and model."""

import json

import numpy as np
import pytest
from support import SMALL_NETWORK, SMALL_TASK, TINY, experiment

import chaosbench
from chaosbench.catalogue import options
from chaosbench.errors import UnsuitableError
from chaosbench.evaluation.skill import forecast_starts

pytestmark = pytest.mark.usefixtures("no_figures")

MODELS = list(options("model"))
SYSTEMS = [name for name in options("system") if name not in ("file", "dysts")]
RECORDS = ["sunspots", "sst"]
WIDE = ["ks", "ks_periodic", "lorenz96"]
QUICK = {
    "calibrated": ["model.starts=1"],
    "discovered": ["model.starts=1", "model.degree=2"],
    "gp": ["model.rows=60", "model.points=30"],
    "state_space": ["model.designs=[{hidden:[slope],units:2}]"],
    "lstm": SMALL_NETWORK,
    "mlp": [*SMALL_NETWORK, "model.restarts=2"],
    "nvar": ["model.search.trials=3"],
    "esn": ["model.search.trials=2", "model.hidden=20"],
    "auto": ["model.candidates=['nvar model.search.trials=2']"],
}


@pytest.fixture(autouse=True)
def _few_free_runs(monkeypatch):
    """Models this small are seldom steady, and trying every cure would take most of the time."""
    monkeypatch.setattr("chaosbench.selection.steadiness._RUNS", ((8, 5), (8, 20)))
    monkeypatch.setattr("chaosbench.models.regressors.rehearsal._RUNS", ((8, 5),))


def small(model, system="lorenz"):
    data = SMALL_TASK if system in RECORDS else TINY
    sizes = [size for family, sizes in QUICK.items() if family in model for size in sizes]
    if "mlp" in model and system in WIDE:
        sizes += ["system.columns=[2,3]"]
    if model == "calibrated" and system in WIDE:
        sizes += ["system.train_steps=40"]
    return [f"system={system}", f"model={model}", *data, *sizes]


def unsuitable(system, model):
    """What the refusal says, if there is one."""
    if system in RECORDS and ("hybrid" in model or model in ("physics", "calibrated")):
        return "needs equations"
    if system == "lorenz_x" and "hybrid" in model and model != "hybrid_discovered":
        return "whose states are all measured"
    if system in WIDE and model in ("gp", "state_space"):
        return "variables"
    return "limit|written out" if system in WIDE and "discovered" in model else None


def outcome(overrides, change=lambda values, task: None):
    """The weights and forecasts of a run whose series was changed in place."""
    job = experiment(*overrides)
    series = job.system.series()
    change(series.values, job.task)
    task = job.evaluator.task(series, job.task.split, job.config["system"]["noise"], 0)
    job.task = task
    (model := job.new_model(job.config)).fit(task.train)
    weights = getattr(model, "winner", model).state() | task.guard.state()
    return weights, forecast_starts(model, task).values


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("model", MODELS)
def test_every_pair_runs_and_loads_as_it_ran(system, model):
    if why := unsuitable(system, model):
        with pytest.raises(UnsuitableError, match=why):
            experiment(*small(model, system))
        return
    job = experiment(*small(model, system))
    members = 8 if system in ("lorenz", "duffing", "ks", "sunspots") else 0
    run = chaosbench.run(*small(model, system), f"evaluator.members={members}")
    job.model.fit(job.task.train)
    live = forecast_starts(
        run.spread.forecaster(getattr(job.model, "winner", job.model), run.guard), job.task
    ).values
    history = job.task.histories(job.task.guard.context(job.model) + 3)
    loaded = chaosbench.load(run.path)
    time = job.task.drive(1)[:, 0, 0] if system == "duffing" else None
    if system in RECORDS:
        time = job.task.clean.clock.times(0, len(job.task.clean), 1)[job.task.starts - 1]
    np.testing.assert_array_equal(loaded.forecast(history, steps=12, time=time), live)
    ensembles = (one.ensemble(history, 4, members=5, time=time) for one in (loaded, run))
    np.testing.assert_allclose(*ensembles, rtol=1e-9, equal_nan=False)
    assert loaded.metrics == run.metrics
    assert len(loaded.curves) == 12


@pytest.mark.parametrize("system", ["mg", "ks", "henon", "lorenz"])
@pytest.mark.parametrize("choice", ["experiment=paper1", "evaluator=validation"])
def test_every_preset_runs(system, choice):
    run = chaosbench.run(*small("hybrid_deep_lstm", system), choice)
    assert np.isfinite(run.curves["rmse"][0])


@pytest.mark.parametrize("model", MODELS)
def test_later_data_changes_no_weight_and_no_earlier_forecast(model):
    def spoil_held_out(values, task):
        values[task.train_steps :] = 100 * values[task.train_steps :] + 7

    def spoil_from_third_start(values, task):
        values[task.starts[2] :] *= -3

    overrides = [*small(model), "system.noise=0.01"]
    weights, forecasts = outcome(overrides)
    np.testing.assert_equal(outcome(overrides, spoil_held_out)[0], weights)
    changed = outcome(overrides, spoil_from_third_start)[1]
    np.testing.assert_array_equal(changed[:3], forecasts[:3])
    assert model == "climatology" or not np.array_equal(changed[3], forecasts[3])


def test_the_seed_decides_the_result():
    first, again, other = (outcome([*small("lstm"), f"seed={seed}"])[1] for seed in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()


def test_the_run_directory_is_as_documented():
    run = chaosbench.run(
        *[o for o in small("lstm", "mg") if "baselines" not in o], "evaluator.members=8"
    )

    def header(name):
        return (run.path / name).read_text().splitlines()[0]

    assert (
        header("curves.csv")
        == "step,time,rmse,acc,normalised_error,mse,crps,coverage,spread,ensemble_error"
    )
    assert header("valid_times.csv") == "start,valid_time,censored"
    assert header("training.csv") == "epoch,loss,lr"
    metrics = json.loads((run.path / "metrics.json").read_text(), parse_constant=pytest.fail)
    assert metrics["valid_time"]["median"] == pytest.approx(run.valid_times["valid_time"].median())
    assert {"persistence", "climatology", "physics", "hybrid_linear"} <= set(metrics["baselines"])
    assert run.path.name.endswith("_mg_lstm")
    assert "${" not in (run.path / "config.yaml").read_text()


def test_a_baseline_scores_beside_a_model_as_it_does_alone():
    task = ["system=mg", "system.train_steps=2000", "evaluator.starts=3", "evaluator.horizon=60"]
    alone = chaosbench.run(*task, "model=hybrid_linear").metrics
    beside = chaosbench.run(*task, "model=physics").metrics["baselines"]["hybrid_linear"]
    assert beside["rmse"] == alone["rmse"]
