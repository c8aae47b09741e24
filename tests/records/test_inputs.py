from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from support import BRIEF, SMALL_NETWORK, cli, own_model

import chaosbench
import chaosbench.experiment
from chaosbench import ChaosbenchError
from chaosbench.runs.outlook import outlook

LEARNERS = {
    "ar": [],
    "nvar": ["model.search.trials=4"],
    "esn": ["model.search.trials=2", "model.hidden=30"],
    "lstm": SMALL_NETWORK,
    "mlp": [
        "trainer=levenberg_marquardt",
        "model.hidden=4",
        "model.dimension=2",
        "model.delay=1",
        "trainer.epochs=30",
    ],
    "parrot": [],
    "auto": ["model.candidates=['nvar model.search.trials=2']"],
}


def driven(length, seed=0):
    """y answers u two steps late."""
    rng = np.random.default_rng(seed)
    u = rng.normal(size=length)
    y = lfilter([0, 0, 1], [1, -0.7], u) + 0.01 * rng.normal(size=length)
    return pd.DataFrame({"t": 0.5 * np.arange(length), "u": u, "y": y})


@pytest.fixture
def run():
    return chaosbench.run(
        "model=ar", "system.inputs=[u]", *BRIEF, "hydra.run.dir=run", data=driven(1000)
    )


@pytest.mark.parametrize("model", [name for name in LEARNERS if name != "parrot"])
def test_every_learner_simulates_from_a_short_history_and_its_inputs(model):
    job = [f"model={model}", *LEARNERS[model], "system.inputs=[u]", *BRIEF]
    loaded = chaosbench.load(chaosbench.run(*job, data=driven(1500)).path)
    fresh = driven(1050, seed=1)[["u", "y"]].to_numpy()
    simulated = loaded.forecast(fresh[:50], 1000, inputs=fresh[50:, 0])
    assert simulated.shape == (1000, 1)
    assert (simulated[:, 0] - fresh[50:, 1]).std() < 0.1


@pytest.mark.parametrize("model", LEARNERS)
@pytest.mark.parametrize("count", [1, 6])
def test_nothing_held_out_or_later_reaches_a_fit_or_a_forecast(model, count, monkeypatch):
    """The record has gaps, an input and a season. Its target changes from the first start on."""
    found = []
    monkeypatch.setattr(
        "chaosbench.experiment.score",
        lambda *args, score=chaosbench.experiment.score: found.append(args) or score(*args),
    )

    def outcome(later):
        frame = driven(900)
        frame.loc[np.random.default_rng(0).random(900) < 0.05, "y"] = np.nan
        frame.loc[later:, "y"] = 3 * frame.loc[later:, "y"] + 1
        job = [f"model={model}", *LEARNERS[model], "system.inputs=[u]", "system.period=6", *BRIEF]
        size = 900 // count
        run = chaosbench.run(*job, trials=[frame[at : at + size] for at in range(0, 900, size)])
        forecasts, task = found[-1]
        return run.model.state() | run.guard.state(), forecasts.values, task.starts

    state, forecasts, starts = outcome(900)
    other_state, others, _ = outcome(starts[0])
    np.testing.assert_equal(other_state, state)
    np.testing.assert_equal(others[0], forecasts[0])
    assert (others[-1] != forecasts[-1]).any()


def test_equations_with_an_input_make_a_hybrid():
    time = 0.1 * np.arange(800)
    frame = pd.DataFrame(
        {"time": time, "push": np.sin(time), "y": (np.sin(time) - np.cos(time)) / 2}
    )

    def rate(t, y, push):
        return push - y

    run = chaosbench.run("model=physics", "system.inputs=[push]", *BRIEF, data=frame, physics=rate)
    again = chaosbench.load(run.path, physics=rate).forecast(frame[:700], 100, inputs=frame[700:])
    assert again[:, 0] == pytest.approx(frame["y"][700:], abs=1e-3)


def test_frames_arrays_and_batches_give_one_forecast(run):
    frame = driven(130, seed=1)
    values = frame[["u", "y"]].to_numpy()
    expected = run.forecast(values[:100], 30, inputs=values[100:, :1])
    assert (run.forecast(frame[["y", "t", "u"]][:100], 30, inputs=frame[100:]) == expected).all()
    assert (run.forecast(values[:100], 30, inputs=frame["u"][100:]) == expected).all()
    batch = run.forecast(np.stack([values[:100]] * 2), 30, inputs=values[100:, 0])
    assert batch[1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (None, "needs the future of u"),
        (np.zeros(9), "9 rows, and the forecast has 10 steps"),
        (np.where(np.arange(10) == 4, np.nan, 0), "u has a gap at step 5"),
        (pd.Series([np.nan, *np.zeros(10)], name="u"), "u has a gap at step 1"),
        (np.zeros((10, 2)), r"needs \[steps, 1\]"),
        (driven(200)[150:], "begin at 75, and the forecast at 50"),
    ],
)
def test_a_bad_future_is_refused(run, inputs, message):
    with pytest.raises(ChaosbenchError, match=message):
        run.forecast(driven(100), 10, inputs=inputs)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["system.inputs=[u]", "system.targets=[u]"], "both system.inputs and system.targets"),
        (["system.inputs=[u,y]"], "every column is an input"),
        (["system.inputs=[v]"], "system.inputs, there is no column v"),
        (["system.targets=[v]"], "system.targets, there is no column v"),
        (["system.inputs=[u]"], "u has gaps in the future"),
        (["system.period=0.5"], "under two steps"),
    ],
)
def test_bad_roles_are_refused_before_anything_is_written(more, message):
    frame = driven(500)
    frame.loc[5::10, "u"] = np.nan
    with pytest.raises(ChaosbenchError, match=message):
        chaosbench.run("model=nvar", *more, data=frame)
    assert not Path("outputs").exists()


def test_no_skill_is_claimed_once_an_input_leaves_its_training_range(run):
    found = outlook(run, 6, inputs=np.array([0, 1, 0, 50, 0, 0]))
    assert found.skilful_steps.tolist() == [3]
    assert np.isfinite(found.low[:, 0]).tolist() == [True] * 3 + [False] * 3


def test_a_strong_input_may_take_a_forecast_beyond_the_training_range(run):
    fresh = 20 * driven(250, seed=1)[["u", "y"]].to_numpy()
    fresh[:50] /= 20
    expected = lfilter([0, 0, 1], [1, -0.7], fresh[:, 0])[50:]
    assert run.forecast(fresh[:50], 200, inputs=fresh[50:, 0])[:, 0] == pytest.approx(
        expected, abs=1
    )


def test_the_shell_takes_a_file_of_inputs(run):
    frame = driven(1020)
    frame[1000:][["t", "u"]].to_csv("future.csv", index=False)
    rows = cli("forecast", "run", "--inputs", "future.csv").stdout.splitlines()
    assert (len(rows), rows[0], rows[1][:4]) == (21, "t,y,y_low,y_high,skilful", "500,")
    assert "--inputs FILE" in cli("forecast", "run").stderr


def test_one_row_of_inputs_gives_one_step(run):
    frame = driven(102)
    longer = run.forecast(frame[:100], 2, inputs=frame[100:])
    assert run.forecast(frame[:100], 1, inputs=frame[100:101]) == longer[:1]


def test_a_parameter_beside_an_input_keeps_the_historys_value():
    trials = [driven(300, p).assign(p=p, y=lambda f: f["y"] + f["p"]) for p in range(4)]
    run = chaosbench.run("model=ar", "system.inputs=[p,u]", *BRIEF, trials=trials)
    history, future = trials[2][:200], trials[2][200:]
    expected = run.forecast(history, 5, inputs=future)
    assert (run.forecast(history, 5, inputs=future[["u"]]) == expected).all()
    assert (run.forecast(history, 5, inputs=future["u"].to_numpy()) == expected).all()


def test_a_users_stepper_may_ask_for_the_inputs(tmp_path):
    own_model(
        tmp_path,
        "told",
        "import chaosbench\n"
        "class Told(chaosbench.Stepper):\n"
        "    context, needs = 2, ('inputs',)\n"
        "    def fit(self, train): pass\n"
        "    def begin(self, history):\n"
        "        return lambda window, drive: 0.7 * window[:, -1] + drive[:, 0, 1:]\n",
    )
    run = chaosbench.run("model=told", "system.inputs=[u]", data=driven(500), config_dir=tmp_path)
    assert run.metrics["rmse"]["12"] < 0.02


def test_a_filled_input_brings_nothing_held_out_into_the_training_part():
    def weights(later):
        frame = driven(500)
        frame.loc[380:405, "u"] = np.nan
        frame.loc[406, "u"] = later
        job = ["model=ar", "system.inputs=[u]", "system.fill=linear", "system.train_steps=400"]
        run = chaosbench.run(*job, *BRIEF, data=frame)
        return run.model.state() | run.guard.state()

    np.testing.assert_equal(weights(30.0), weights(0.0))
