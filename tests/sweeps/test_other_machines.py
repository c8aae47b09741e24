"""A sweep that is planned on one machine, run on another and resumed on a third."""

import os
import platform
from pathlib import Path

import numpy as np
import pytest
from support import SMALL_TASK, TINY, cli, config, finished

import chaosbench
from chaosbench.experiment import Experiment
from chaosbench.report.comparison import compare
from chaosbench.runs.identity import is_as_planned
from chaosbench.runtime.threads import blas
from chaosbench.sweeps.grid import Sweep

WIDE = ["system=ks_periodic", "system.length=100", "system.points=130", "model=persistence", *TINY]
WIDE += ["system.lyapunov_exponent=0.1"]
ELSEWHERE = {"OPENBLAS_CORETYPE": "Nehalem", "OPENBLAS_NUM_THREADS": "2"}


def data(path):
    return chaosbench.load(path).metrics["protocol"]["data_sha256"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="imitates an older x86 processor")
def test_jobs_share_their_data_whatever_the_processor_and_the_threads(no_figures):
    with blas().limit(limits=2):
        single = chaosbench.run(*WIDE).path
    with blas().limit(limits=1):
        assert Sweep([*WIDE, "hydra.sweep.dir=sweep"]).run() == {}
    before = finished("sweep")
    again = cli("run", "-m", *WIDE, "seed=0,1", "hydra.sweep.dir=sweep", env=os.environ | ELSEWHERE)
    assert "1 of 2 jobs are already done" in again.stderr
    assert before.items() < finished("sweep").items()
    jobs = [Path("sweep") / name for name in finished("sweep")]
    assert [data(job) for job in jobs] == [data(single)] * 2
    assert len(compare(jobs).groups) == 1


def test_a_worker_takes_the_planned_series_of_a_users_system_that_rounds_otherwise_there():
    Path("system").mkdir()
    Path("system/restless.yaml").write_text("_target_: restless.Restless")
    Path("restless.py").write_text(
        "import os, numpy, chaosbench\n"
        "class Restless(chaosbench.System):\n"
        "    def series(self):\n"
        "        values = numpy.random.default_rng(os.getpid()).normal(size=(200, 1))\n"
        "        return chaosbench.Series(values, 1.0, ('x',))\n"
    )
    sweep = Sweep(["system=restless", "model=persistence", *SMALL_TASK], config_dir=Path())
    assert sweep.run() == {}


def test_a_file_that_changes_after_the_planning_fails_its_job():
    np.savetxt("x.txt", values := np.random.default_rng(0).normal(size=200))
    sweep = Sweep(["system=file", "system.path=x.txt", "model=persistence", *SMALL_TASK])
    np.savetxt("x.txt", -values)
    (error,) = sweep.run().values()
    assert "not those that it was planned with" in error


def test_a_users_physics_may_round_otherwise_but_not_change():
    def job(factor):
        return Experiment(config("system=henon", "model=physics", *TINY), physics=scaled(factor))

    def scaled(factor):
        return lambda state: factor * state

    identity = job(0.5).identity("")
    assert (
        job(0.5 + 1e-15).identity("").digest
        == identity.digest
        != job(0.5 + 1e-8).identity("").digest
    )
    for factor, planned in ((0.5 + 1e-7, True), (0.51, False)):
        other = job(factor)
        assert is_as_planned(identity, other.config, other.task, other.given) == planned
