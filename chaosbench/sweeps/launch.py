"""Hands job directories to a Hydra launcher, and sees each to an end."""

import gc
import multiprocessing
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.config_loader import ConfigLoader
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from chaosbench.config import hydra_active, is_for_launcher, quoted
from chaosbench.errors import ChaosbenchError
from chaosbench.runs import directory as run_directory
from chaosbench.runs import files
from chaosbench.runtime.progress import track
from chaosbench.runtime.writing import without_link
from chaosbench.sweeps.slurm import Submit, batches, node_of, on_slurm
from chaosbench.sweeps.worker import KILLED, work

_JOBS_PER_WORKER = 50  # in one call of the launcher, which keeps their configs until it returns


def launch(
    directories: Sequence[Path], master: DictConfig, loader: ConfigLoader
) -> dict[Path, str]:
    """The error of each job that did not complete."""
    errors: dict[Path, str] = {}
    settings, typed = master.hydra.launcher, master.hydra.overrides
    # A worker composes these again, without any experiment that chose the launcher or the folder.
    typed.hydra = [line for line in typed.hydra if not is_for_launcher(line)]
    typed.hydra.append(f"hydra.sweep.dir={quoted(master.hydra.sweep.dir)}")

    def submit(batch: Sequence[Path]) -> None:
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(loader, Callbacks(master)), task_function=work, config=master
        )
        jobs = [[f"hydra.sweep.subdir={quoted(path.name)}"] for path in batch]
        for path, outcome in zip(batch, launcher.launch(jobs, 0), strict=True):
            errors[path] = outcome.return_value
        gc.collect()  # the jobs' configs refer to themselves

    if directories:
        with _progress(directories), hydra_active():
            (on_slurm if node_of(settings) else _locally)(directories, submit, settings)
    return {
        path: errors.get(path)
        or run_directory.failure(path)
        or run_directory.record_failure(path, ChaosbenchError(KILLED))
        for path in directories
        if not run_directory.is_complete(path)
    }


def _locally(directories: Sequence[Path], submit: Submit, settings: DictConfig) -> None:
    """A killed worker takes joblib's whole pool with it. The jobs that were running are then tried
    one at a time, which tells the one that cannot run from the others."""
    size = _JOBS_PER_WORKER
    death: tuple[type[Exception], ...] = BrokenExecutor, multiprocessing.TimeoutError
    if "n_jobs" in settings:
        size *= _set_workers(settings, len(directories))
    elif "submitit_folder" in settings:  # it starts all that it is given, and leaves at a death
        from submitit.core.utils import UncompletedJobError

        size, death = 1, (UncompletedJobError,)
        without_link(directories[0].parent / ".submitit")
    waiting = batches(directories, size)
    while waiting:
        batch = waiting.pop(0)
        try:
            submit(batch)
        except death:
            left = [path for path in batch if not run_directory.has_ended(path)] * (len(batch) > 1)
            suspects = [path for path in left if (path / files.STARTED).exists()] or left[:1]
            others = [path for path in left if path not in suspects]
            waiting = [[path] for path in suspects] + [others] * bool(others) + waiting


def _set_workers(settings: DictConfig, jobs: int) -> int:
    import joblib

    workers: int = min(joblib.effective_n_jobs(settings.n_jobs or 1), jobs)
    # Alone, joblib's worker would be this process. So there are two, which take turns.
    settings.n_jobs = max(2, workers)
    if workers == 1:
        settings.pre_dispatch = settings.batch_size = "1"
    return workers


@contextmanager
def _progress(directories: Sequence[Path]) -> Iterator[None]:
    """Launchers report nothing until they return, so a thread counts the jobs that have ended."""
    stop, waiting = threading.Event(), set(directories)

    def watch() -> None:
        for left in track(range(len(directories), 0, -1), "jobs"):
            while len(waiting) >= left:
                if stop.wait(max(0.5, len(waiting) / 200)):
                    return
                waiting.difference_update(
                    [path for path in waiting if run_directory.has_ended(path)]
                )

    watcher = threading.Thread(target=copy_context().run, args=(watch,))
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
