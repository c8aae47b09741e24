from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import BRIEF, SMALL_TASK, cli

import chaosbench
from chaosbench import ChaosbenchError


def lorenz(steps, seed, r=28.0):
    job = "system.dt=0.02", f"system.seed={seed}", f"system.r={r}"
    return chaosbench.simulate("lorenz", *job, steps=steps).values


def frames(count=6, rows=60):
    rng = np.random.default_rng(0)
    return [
        pd.DataFrame(
            {
                "t": 0.5 * np.arange(rows) + at,
                "x": rng.normal(size=rows),
                "y": rng.normal(size=rows),
            }
        )
        for at in range(count)
    ]


def test_files_ids_and_lists_give_the_same_record():
    parts = frames()
    for at, part in enumerate(parts):
        part[["t", "y", "x"] if at else ["t", "x", "y"]].to_csv(f"{at}.csv", index=False)
    long = pd.concat(part.assign(id=f"run {at}") for at, part in enumerate(parts))
    long.sort_values("t", kind="stable").to_csv("long.csv", index=False)
    job = ["model=ar", *BRIEF]
    runs = [
        chaosbench.run(*job, trials=parts),
        chaosbench.run(*job, "system.trial=id", data=long),
        chaosbench.run(*job, "system=file", "system.path=long.csv", "system.trial=id"),
        chaosbench.run(
            *job, "system=file", f"system.path=[{','.join(f'{at}.csv' for at in range(6))}]"
        ),
    ]
    assert len({run.metrics["protocol"]["data_sha256"] for run in runs}) == 1
    assert {(run.tail.clock.start, len(run.tail)) for run in runs} == {(5, 60)}


@pytest.mark.parametrize(
    ("count", "named", "held", "train_steps"),
    [(10, None, [9, 10], 480), (5, None, [5], 240), (4, None, [], 192), (4, "[2]", [2], 180)],
)
def test_what_is_held_out(count, named, held, train_steps):
    job = ["model=persistence", f"system.test_trials={named or 'null'}", *BRIEF]
    run = chaosbench.run(*job, trials=frames(count))
    assert (run.results.data.test_trials, run.results.protocol.train_steps) == (held, train_steps)
    starts = run.valid_times["start"]
    assert (starts // 60 == (starts + run.results.protocol.horizon - 1) // 60).all()
    assert (starts // 60 + 1).isin(held).all() if held else (starts % 60 >= 48).all()


def test_no_window_crosses_from_one_trial_to_the_next():
    settings = ["model=nvar", "model.degree=6", "model.reach=3", "model.dimension=2", *BRIEF]
    settings += ["model.stages=0", "model.delay=1", "model.jitter=0"]
    run = chaosbench.run(*settings, trials=[lorenz(300, seed) for seed in range(1, 11)], dt=0.02)
    fresh = lorenz(300, 99)
    assert run.forecast(fresh[:100], 200) == pytest.approx(fresh[100:], abs=1e-4)


def test_parrot_copies_nothing_across_trials():
    trials = [np.arange(50.0) % 25 + 100 * at for at in range(5)]
    model = chaosbench.run(
        "model=parrot", "model.dimension=1", "model.follow_level=false", *BRIEF, trials=trials
    ).model
    assert model.forecast(np.array([[[24.0]]]), 3).max() < 30


def test_a_forecast_at_a_new_parameter_value_needs_nothing_more():
    def trial(r, steps):
        return np.column_stack([lorenz(steps, 1, r), np.full(steps, r)])

    job = ["model=nvar", "system.inputs=[4]", "model.search.trials=3", *BRIEF]
    run = chaosbench.run(*job, trials=[trial(r, 1500) for r in (26.0, 28.0, 30.0, 34.0)], dt=0.02)
    loaded, fresh = chaosbench.load(run.path), trial(37.0, 300)
    assert loaded.forecast(fresh[:100], 200) == pytest.approx(fresh[100:, :3], abs=0.05)


def test_simulated_trials_are_apart_and_keep_their_times():
    whole = chaosbench.simulate("duffing", steps=2000)
    for trial in chaosbench.simulate("duffing", "system.trials=3", steps=300).split():
        first = round(trial.clock.start / whole.dt)
        assert (trial.values == whole.values[first : first + 100]).all()
    assert first == 1000


@pytest.mark.parametrize(
    ("change", "more", "message"),
    [
        (lambda part: part.rename(columns={"y": "z"}), [], "columns differ.*trial 2 has x, z"),
        (lambda part: part.assign(t=2 * part["t"]), [], "steps differ.*trial 2 has 1 "),
        (lambda part: part, ["system.test_trials=[3]"], "record of 2 trials"),
        (lambda part: part, ["system.test_trials=[1,2]"], "leave some to train on"),
        (lambda part: part, ["system.train_steps=50"], "cuts one record"),
        (lambda part: part, ["system.trials=3"], "for a simulated system"),
        (lambda part: part, ["system.trial=x"], "60 trials of 60 rows"),
    ],
)
def test_bad_trials_are_refused_before_anything_is_written(change, more, message):
    first, second = frames(2)
    with pytest.raises(ChaosbenchError, match=message):
        chaosbench.run("model=nvar", *more, trials=[first, change(second)])
    assert not Path("outputs").exists()


def test_a_history_is_its_last_trial_and_faulty_trials_are_never_merged():
    long = pd.concat(part.assign(id=f"run {at}") for at, part in enumerate(frames()))
    long = long.drop(columns="t")
    long.to_csv("long.csv", index=False)
    long[-60:].drop(columns="id").to_csv("last.csv", index=False)
    long.iloc[-1, -1] = None
    long.to_csv("faulty.csv", index=False)
    job = ["system=file", "system.path=long.csv", "system.trial=id", "system.columns=[x,y]"]
    run = chaosbench.run(*job, "model=ar", *BRIEF)
    whole, last, faulty = (
        cli("forecast", run.path, "--history", f"{name}.csv") for name in ("long", "last", "faulty")
    )
    assert (last.returncode, last.stdout) == (0, whole.stdout)
    assert faulty.returncode
    assert "has no id" in faulty.stderr


@pytest.mark.parametrize("option", ["system.trial=y", "system.resample=2"])
def test_a_series_refuses_options_that_only_its_source_could_take(option):
    with pytest.raises(ChaosbenchError, match="where it is first read"):
        chaosbench.run("model=ar", option, data=chaosbench.simulate("lorenz", steps=300))


@pytest.mark.parametrize("walks", [False, True])
def test_short_trials_of_a_cycle_do_not_drift_and_those_of_a_walk_do(walks):
    noise = np.random.default_rng(0).normal(size=400)
    values = noise.cumsum() if walks else np.sin(np.arange(400) / 4) + 0.1 * noise
    run = chaosbench.run("model=ar", *SMALL_TASK, trials=np.split(values, 8))
    assert bool(run.facts.detrended) == walks
