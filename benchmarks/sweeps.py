"""Sweeps under load: on two cores, with 500 jobs, under kill -9, and a report on 1,000 runs."""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

import chaosbench

COMMAND = [sys.executable, "-m", "chaosbench"]
TINY = ["system=henon", "model=persistence", "evaluator.baselines=[]", "evaluator.horizon=10"]


def start(*arguments: str, cores: int = 2) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["taskset", "-c", f"0-{cores - 1}", *COMMAND, *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def seconds(*arguments: str, cores: int = 2) -> float:
    began = time.perf_counter()
    if start(*arguments, cores=cores).wait():
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - began


def complete(folder: str) -> dict[Path, int]:
    return {path.parent: path.stat().st_mtime_ns for path in Path(folder).glob("*/metrics.json")}


def same(first: str, second: str) -> bool:
    """The final tables, and the checksums of every run's weights and scores."""

    def outcome(folder: str) -> object:
        sums = {path.name: chaosbench.load(path).metrics["files"] for path in complete(folder)}
        return Path(folder, "summary.csv").read_text(), sums

    return outcome(first) == outcome(second)


def two_cores() -> str:
    grid = ["run", "-m", "system=mg", "model=lstm", "seed=range(8)"]
    one, two = (seconds(*grid, f"hydra.sweep.dir=on{cores}", cores=cores) for cores in (1, 2))
    return (
        f"8 jobs: {one:.0f} s on one core, {two:.0f} s on two, {one / two:.2f} times faster; "
        f"same results: {same('on1', 'on2')}"
    )


def many_jobs() -> str:
    began, peaks = time.perf_counter(), [0.0] * 5
    sweep = start("run", "-m", *TINY, "seed=range(500)", "hydra.sweep.dir=many")
    while sweep.poll() is None:
        if done := len(complete("many")):
            try:
                family = [parent := psutil.Process(sweep.pid), *parent.children()]
                memory = sum(process.memory_info().rss for process in family) / 1e6
            except psutil.NoSuchProcess:
                continue
            peaks[(done - 1) // 100] = max(peaks[(done - 1) // 100], memory)
        time.sleep(1)
    taken = time.perf_counter() - began
    shutil.copytree("many", "copy")
    return (
        f"{len(complete('many'))} tiny jobs: {taken:.0f} s, "
        f"so at most {2 * taken / 500:.2f} s of a core each; "
        f"peak MB in each hundred: {', '.join(f'{peak:.0f}' for peak in peaks)}\n"
        f"A report on 1,000 runs: {seconds('report', 'many', 'copy'):.1f} s"
    )


def kills() -> str:
    """A kill comes at a random time after one more job has ended; every fourth, after the start."""
    grid = ["run", "-m", "system=henon", "model=esn", "model.search.trials=2", "seed=range(50)"]
    grid += ["evaluator.baselines=[]"]
    seconds(*grid, "hydra.sweep.dir=whole")
    rng, before, count = random.Random(0), complete("killed"), 0
    while count < 20:
        sweep = start(*grid, "hydra.sweep.dir=killed")
        while count % 4 and sweep.poll() is None and len(complete("killed")) == len(before):
            time.sleep(0.02)
        time.sleep(rng.uniform(0, 0.6 if count % 4 else 4))
        if sweep.poll() is not None:
            break
        (os.killpg if count % 2 else os.kill)(sweep.pid, signal.SIGKILL)
        sweep.wait()
        if not before.items() <= complete("killed").items():
            raise RuntimeError("a finished run was lost")
        before, count = complete("killed"), count + 1
        for path in before:
            chaosbench.load(path).verify()
    seconds(*grid, "hydra.sweep.dir=killed")
    return (
        f"{count} kills, {len(before)} of 50 jobs done by the last; "
        f"same results: {same('whole', 'killed')}"
    )


if __name__ == "__main__":
    checks: dict[str, Callable[[], str]] = {"cores": two_cores, "many": many_jobs, "kills": kills}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in sys.argv[1:] or checks:
            print(checks[name](), flush=True)
