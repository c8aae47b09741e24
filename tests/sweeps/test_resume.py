import errno
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from support import (
    FRAGILE,
    SMALL_NETWORK,
    SMALL_TASK,
    TINY,
    cli,
    command,
    finished,
    interruptible,
    wait_for,
)

import chaosbench
from chaosbench.report.comparison import compare
from chaosbench.runtime import provenance
from chaosbench.runtime.progress import reporting
from chaosbench.sweeps.grid import Sweep
from chaosbench.training import checkpoint

SWEEP = ["run", "-m", "hydra.sweep.dir=sweep"]


def alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and ") Z " not in stat.read_text()


def waiting():
    return [int(path.name.partition("-")[2]) for path in Path().glob("waiting-*")]


def test_failed_and_killed_jobs_cost_no_others_and_only_they_are_redone():
    two_workers = "hydra.launcher.n_jobs=2"
    result = cli(*SWEEP, *FRAGILE, "model.fate=live,die,raise", two_workers)
    assert result.returncode == 1
    assert "1 done, 2 failed" in result.stdout
    assert "was killed" in result.stdout
    assert "a fault of its own" in Path("sweep/report.html").read_text()
    assert "Traceback" not in result.stderr
    before = finished("sweep")
    assert cli(*SWEEP, *FRAGILE, "seed=0,1", two_workers).returncode == 0  # a changed grid
    assert len(finished("sweep")) == 2
    assert before.items() <= finished("sweep").items()


def test_no_exit_ends_a_sweep_even_with_one_worker_or_while_it_is_planned():
    fates = "model.fate=early_vanish,early_exit,early_raise,exit,vanish,live"
    result = cli(*SWEEP, *FRAGILE, fates, "hydra.launcher.n_jobs=1")
    assert result.returncode == 1
    assert "1 done, 5 failed" in result.stdout
    assert result.stdout.count("called sys.exit(0)") == result.stdout.count("exited or was") == 2
    assert "Traceback" not in result.stderr
    assert sum("meet_fate" in path.read_text() for path in Path().rglob("error.txt")) == 1


def test_an_experiment_chooses_the_launcher_unless_the_command_line_does():
    def launcher(*overrides):
        return Sweep([*FRAGILE[2:3], "model=ar", *SMALL_TASK, *overrides], config_dir=FRAGILE[1])

    assert "Slurm" in launcher("experiment=cluster").master.hydra.launcher._target_
    chosen = launcher("experiment=cluster", "hydra/launcher=basic").master.hydra.launcher
    assert ("Joblib" in chosen._target_, chosen.n_jobs) == (True, 1)
    with pytest.raises(chaosbench.ChaosbenchError, match="hydra/launcher=submitit_slurm"):
        launcher("experiment=paper2,cluster")


def test_a_damaged_ticket_stops_no_sweep_and_is_named_in_a_run(no_figures):
    settings = ["system=henon", "model=persistence", *SMALL_TASK]
    (job,) = Sweep([*settings, "hydra.sweep.dir=sweep"]).jobs
    for folder in (job.directory, Path("run")):
        folder.mkdir(parents=True)
        (folder / "job.json").write_text('{"digest": "')
    Path("sweep/sweep.json").write_text('{"skip')
    assert Sweep([*settings, "hydra.sweep.dir=sweep"]).run() == {}
    with pytest.raises(chaosbench.ChaosbenchError, match=r"job\.json is damaged"):
        chaosbench.run(*settings, "hydra.run.dir=run")


def test_runs_of_an_edited_model_are_not_pooled_with_the_earlier_ones(no_figures):
    folder, runs = shutil.copytree(FRAGILE[1], "own"), []
    sys.modules.pop("fragile", None)
    for seed in (0, 1):
        runs.append(chaosbench.run(*FRAGILE[2:], f"seed={seed}", config_dir=folder).path)
        with Path("own/fragile.py").open("a") as code:
            code.write("# edited\n")
    del sys.modules["fragile"]
    assert [len(entry.runs) for entry in compare(runs).groups[0]] == [1, 1]


def test_a_pair_that_cannot_run_is_skipped_with_its_reason():
    result = cli(*SWEEP, "system=sunspots,henon", "model=physics", *SMALL_TASK)
    assert result.returncode == 0
    assert "1 done, 1 skipped" in result.stdout
    assert "needs equations" in result.stdout


@pytest.mark.parametrize("how", [["-m", "seed=0,1"], []])
def test_ctrl_c_leaves_no_worker_and_prints_a_command_that_finishes(how):
    job = interruptible("run", *how, *FRAGILE, "model.fate=wait")
    wait_for(waiting)
    os.killpg(job.pid, signal.SIGINT)
    message = job.communicate(timeout=30)[1]
    assert job.returncode == 130
    wait_for(lambda: not any(map(alive, waiting())), seconds=10)
    Path("go").touch()
    assert cli(*shlex.split(message.splitlines()[-1])[1:]).returncode == 0
    assert len(list(Path("outputs").iterdir())) == 1
    assert len(finished("outputs")) == (2 if how else 1)


def test_workers_do_not_outlive_a_killed_sweep():
    job = subprocess.Popen(command(*SWEEP, *FRAGILE, "model.fate=wait", "hydra.launcher.n_jobs=2"))
    wait_for(waiting)
    job.kill()
    job.wait()
    wait_for(lambda: not any(map(alive, waiting())), seconds=10)


def test_a_sweep_killed_at_random_ends_as_an_uninterrupted_one():
    grid = [
        "run",
        "-m",
        "system=henon",
        "model=esn",
        "model.search.trials=1",
        "seed=range(6)",
        *TINY,
    ]
    assert cli(*grid, "hydra.sweep.dir=whole").returncode == 0
    rng, before = random.Random(0), {}
    for _ in range(2):
        job = subprocess.Popen(command(*grid, "hydra.sweep.dir=sweep"), start_new_session=True)
        wait_for(lambda: len(finished("sweep")) > len(before) or job.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.4))
        if job.poll() is None:
            os.killpg(job.pid, signal.SIGKILL)
        job.wait()
        assert before.items() <= finished("sweep").items()
        before = finished("sweep")
        for name in before:
            chaosbench.load(Path("sweep") / name).verify()
    assert cli(*grid, "hydra.sweep.dir=sweep").returncode == 0
    assert Path("sweep/summary.csv").read_text() == Path("whole/summary.csv").read_text()


def test_another_config_data_or_version_gets_another_directory(monkeypatch):
    def directory(*overrides):
        settings = ["system=file", "system.path=x.txt", "model=ar", "hydra.sweep.dir=sweep"]
        return Sweep([*settings, *SMALL_TASK, *overrides]).jobs[0].directory.name.rpartition("-")[2]

    values = np.random.default_rng(0).normal(size=200)
    np.savetxt("x.txt", values)
    names = [directory(), directory("system.noise=0.1")]
    assert directory("seed=0") == names[0]
    np.savetxt("x.txt", np.append(values[:-1], 1))
    names.append(directory())
    np.savetxt("x.txt", np.column_stack([np.arange(200) / 4, values]))  # another step
    names.append(directory())
    monkeypatch.setitem(provenance.versions(), "source", "another")
    assert len({*names, directory()}) == 5


@pytest.mark.parametrize(
    ("model", "damage"),
    [
        ("deep_lstm", None),
        ("mlp_pool model.dimension=2 model.delay=1 model.restarts=2", None),
        ("lstm", lambda content: content[:100]),
        ("lstm", lambda content: content[:-500] + bytes([content[-500] ^ 1]) + content[-499:]),
    ],
)
def test_a_resumed_training_equals_an_uninterrupted_one(model, damage, monkeypatch, no_figures):
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    settings = [
        "system=henon",
        *f"model={model}".split(),
        *TINY,
        *SMALL_NETWORK,
        "trainer.epochs=6",
    ]
    epochs = []

    def display(items, label):
        for item in items:
            epochs.extend([item] * (label == "training"))
            if epochs == [0, 1, 2, 3]:
                raise KeyboardInterrupt
            yield item

    with reporting(display):
        with pytest.raises(KeyboardInterrupt):
            chaosbench.run(*settings, "hydra.run.dir=run")
        if damage:
            (saved,) = Path("run").glob(".checkpoint*")
            saved.write_bytes(damage(saved.read_bytes()))
        resumed = chaosbench.run(*settings, "hydra.run.dir=run")
        chaosbench.run(*settings, "hydra.run.dir=run")
    assert epochs == [0, 1, 2, 3, *range(0 if damage else 3, 6)]
    assert resumed.metrics["files"] == chaosbench.run(*settings).metrics["files"]
    assert not list(resumed.path.glob(".checkpoint*"))


def test_a_full_disk_is_a_clear_error_and_harms_no_earlier_run(monkeypatch, no_figures):
    settings = ["system=henon", "model=ar", *SMALL_TASK]
    earlier, writes = chaosbench.run(*settings), iter(range(5))

    def fsync(_):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(chaosbench.ChaosbenchError, match="No space left"):
            chaosbench.run(*settings, "hydra.run.dir=run")
    assert not Path("run/metrics.json").exists()
    chaosbench.load(earlier.path).verify()
    assert (
        chaosbench.run(*settings, "hydra.run.dir=run").metrics["files"] == earlier.metrics["files"]
    )


def test_a_damaged_run_is_made_again(no_figures):
    settings = ["system=henon", "model=ar", *SMALL_TASK, "hydra.run.dir=run"]
    chaosbench.run(*settings)
    Path("run/model.safetensors").write_text("cut")
    chaosbench.run(*settings).verify()


def test_a_sweep_overwrites_nothing_of_the_users():
    Path("sweep").mkdir()
    Path("sweep/summary.csv").write_text("mine")
    with pytest.raises(chaosbench.ChaosbenchError, match="not from a report"):
        Sweep(["system=henon", "model=ar", "hydra.sweep.dir=sweep"]).run()
    assert [path.read_text() for path in Path("sweep").iterdir()] == ["mine"]


def test_a_key_applies_to_the_jobs_that_have_it_and_a_typo_to_none():
    grid = ["system=henon", "model=nvar,mlp,persistence", *SMALL_TASK]
    jobs = Sweep([*grid, "model.degree=2,3", "trainer.momentum=0.5"]).jobs
    found = [(j.config["model"].get("degree"), j.config["trainer"].get("momentum")) for j in jobs]
    assert found == [(2, None), (3, None), (None, 0.5), (None, None)]
    with pytest.raises(chaosbench.ChaosbenchError, match=r"no key model\.degre"):
        Sweep([*grid, "model.degre=2"])
