import threading

import pytest
from support import SMALL_DATA

import chaosbench
from chaosbench.runtime.threads import allowed_threads, blas, side_by_side

WIDE = ["system=lorenz96", "model=persistence", *SMALL_DATA, "system.test_steps=200"]


def test_jobs_run_at_once_with_one_blas_thread_each():
    meeting = threading.Barrier(2, timeout=20)

    def job():
        meeting.wait()
        return allowed_threads()

    with blas().limit(limits=2):
        assert side_by_side([job, job], "test") == [1, 1]
        assert allowed_threads() == 2


def test_baselines_score_the_same_side_by_side(no_figures, monkeypatch):
    together = chaosbench.run(*WIDE, "threads=2").metrics["baselines"]
    monkeypatch.setattr("chaosbench.evaluation.rivals._LARGE_BATCH", 10**9)
    in_turn = chaosbench.run(*WIDE, "threads=1").metrics["baselines"]
    assert list(together) == ["climatology", "ar", "physics", "hybrid_linear"]
    for name, scores in in_turn.items():
        assert together[name]["mean_error"] == pytest.approx(scores["mean_error"])


def test_a_users_physics_is_called_from_the_users_thread_alone(no_figures):
    callers = set()

    def step(state):
        callers.add(threading.current_thread())
        return state

    chaosbench.run(*WIDE, "threads=2", physics=step)
    assert callers == {threading.current_thread()}
