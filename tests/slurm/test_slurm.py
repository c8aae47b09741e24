"""Run by `make test-slurm`, which starts a Slurm for them."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from support import FRAGILE, cli, examples, finished, interruptible, run_example, wait_for

pytestmark = pytest.mark.skipif("CHAOSBENCH_TEST_SLURM" not in os.environ, reason="make test-slurm")

SWEEP = ["run", "-m", *FRAGILE, "hydra/launcher=submitit_slurm", "hydra.sweep.dir=sweep"]


def test_a_sweep_outlives_failed_and_killed_jobs_and_resumes():
    result = cli(*SWEEP, "model.fate=die,raise,live", timeout=200)
    assert result.returncode == 1
    assert "1 done, 2 failed" in result.stdout, result.stderr
    assert "was killed" in result.stdout
    before = finished("sweep")
    assert cli(*SWEEP, "model.fate=live", "seed=0,1", timeout=200).returncode == 0
    assert len(finished("sweep")) == 2
    assert before.items() <= finished("sweep").items()
    assert "--time=1440" in next(Path("sweep/.submitit").rglob("*_submission.sh")).read_text()


def test_the_manuals_example_works():
    (code,) = (code for _, code in examples("docs/sweeps.md") if "submitit" in code)
    run_example("sh", code.replace("system=ks", "system=henon trainer.epochs=2"))
    assert len(finished("outputs")) == 3


def test_ctrl_c_cancels_the_jobs():
    sweep = interruptible(*SWEEP, "model.fate=wait")
    wait_for(lambda: list(Path().glob("waiting-*")))
    sweep.send_signal(signal.SIGINT)
    assert "To go on from here" in sweep.communicate(timeout=30)[1]
    wait_for(
        lambda: not subprocess.check_output(["squeue", "--noheader", "--states=RUNNING,PENDING"])
    )


def test_a_refused_submission_is_a_short_error():
    result = cli(*SWEEP, "hydra.launcher.partition=nowhere", timeout=100)
    assert result.returncode == 1
    assert "Slurm refused" in result.stderr
    assert "Traceback" not in result.stderr
