"""Run by `make test-slurm`, which starts a Slurm for them."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import torch
from support import FRAGILE, cli, examples, finished, interruptible, run_example, wait_for

pytestmark = pytest.mark.skipif("CHAOSBENCH_TEST_SLURM" not in os.environ, reason="make test-slurm")

SWEEP = ["run", "-m", *FRAGILE, "hydra/launcher=submitit_slurm", "hydra.sweep.dir=sweep"]


def scripts():
    return [path.read_text() for path in Path("sweep/.submitit").rglob("*_submission.sh")]


def queue():
    return subprocess.check_output(["squeue", "--noheader", "--states=RUNNING,PENDING"])


def test_a_sweep_outlives_failed_and_killed_jobs_and_resumes():
    result = cli(*SWEEP, "model.fate=die,raise,live", timeout=200)
    assert result.returncode == 1
    assert "1 done, 2 failed" in result.stdout, result.stderr
    assert "was killed" in result.stdout
    before = finished("sweep")
    assert cli(*SWEEP, "model.fate=live", "seed=0,1", timeout=200).returncode == 0
    assert len(finished("sweep")) == 2
    assert before.items() <= finished("sweep").items()
    assert "--time=1440" in scripts()[0]


def test_the_manuals_example_works():
    (code,) = (code for _, code in examples("docs/sweeps.md") if "submitit" in code)
    run_example("sh", code.replace("system=ks", "system=henon trainer.epochs=2"))
    assert len(finished("outputs")) == 3


def test_ctrl_c_cancels_the_jobs():
    sweep = interruptible(*SWEEP, "model.fate=wait")
    wait_for(lambda: list(Path().glob("waiting-*")))
    sweep.send_signal(signal.SIGINT)
    assert "To go on from here" in sweep.communicate(timeout=30)[1]
    wait_for(lambda: not queue())


def test_a_refused_submission_is_a_short_error():
    result = cli(*SWEEP, "hydra.launcher.partition=nowhere", timeout=100)
    assert result.returncode == 1
    assert "Slurm refused" in result.stderr
    assert "Traceback" not in result.stderr


def test_an_experiments_launcher_keeps_to_the_clusters_limits_whatever_the_environment():
    """Arrays hold three jobs here, and the partition allows four hours."""
    Path("mine").mkdir()
    Path("sweep").mkdir()
    Path("sweep/.submitit").symlink_to("../mine")
    confusing = {"SQUEUE_PARTITION": "cpu", "SQUEUE_STATES": "F", "SINFO_PARTITION": "cpu"}
    sweep = ["run", "-m", *FRAGILE, "experiment=cluster", "hydra.launcher.partition=short"]
    env = os.environ | confusing | {"SBATCH_JOB_NAME": "other"}
    result = cli(*sweep, "seed=range(4)", env=env, timeout=200)
    assert "4 done" in result.stdout, result.stderr
    assert ["--time=240" in script for script in scripts()] == [True, True]
    assert not list(Path("mine").iterdir())


def test_jobs_that_can_never_start_are_cancelled_with_slurms_reason():
    too_long = ["hydra.launcher.partition=short", "hydra.launcher.timeout_min=300"]
    result = cli(*SWEEP, *too_long, "seed=0,1", timeout=100)
    assert result.returncode == 1
    assert "Its reason: Partition" in result.stderr
    assert "timeout_min to the partition's limit, 240." in result.stderr
    assert not queue()


def test_jobs_that_wait_say_why_and_keep_a_launcher_files_time():
    sweep = interruptible(*SWEEP, "hydra/launcher=hour", "hydra.launcher.partition=closed")
    said = next(line for line in sweep.stderr if "waiting" in line)
    sweep.send_signal(signal.SIGINT)
    sweep.communicate(timeout=30)
    assert "Slurm's reason: PartitionDown" in said
    assert "--time=60\n" in scripts()[0]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_gpu_is_looked_for_on_the_node_and_not_at_the_login():
    result = cli(*SWEEP, "device=cuda", "hydra.launcher.gpus_per_node=1", timeout=200)
    assert "--gpus-per-node=1" in scripts()[0]
    assert "finds no such GPU" in result.stdout


@pytest.mark.parametrize("requeues", [0, 1])
def test_a_time_out_inside_auto_fails_the_job_or_requeues_it(requeues):
    auto = ["model=auto", "model.baselines=[ar]", "model.candidates=['fragile model.fate=wait']"]
    limits = ["hydra.launcher.timeout_min=9", f"hydra.launcher.max_num_timeout={requeues}"]
    sweep = interruptible(*(word for word in SWEEP if word != "model=fragile"), *auto, *limits)
    wait_for(lambda: list(Path().glob("waiting-*")))
    job = queue().split()[0].decode()
    Path("go").touch()
    subprocess.run(["scancel", "--signal=USR2", job], check=True)  # as Slurm does near the limit
    if requeues:  # Slurm would hold it back for two minutes
        wait_for(lambda: b" PD " in queue())
        time.sleep(2)  # Slurm drops a job that restarts in the second in which it was stopped
        subprocess.run(["scontrol", "update", f"JobId={job}", "StartTime=now"], check=True)
    sweep.communicate(timeout=100)
    assert (sweep.returncode, len(finished("sweep"))) == (1 - requeues, requeues)
    errors = [path.read_text() for path in Path("sweep").glob("*/error.txt")]
    assert ["ran out of time" in text for text in errors] == [True] * (1 - requeues)
