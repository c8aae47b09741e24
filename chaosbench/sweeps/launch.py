"""Hands job directories to a Hydra launcher, and sees each to an end."""

import gc
import shutil
import subprocess
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.config_loader import ConfigLoader
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from chaosbench.config import hydra_active, quoted
from chaosbench.errors import ChaosbenchError
from chaosbench.progress import track
from chaosbench.runs import directory as run_directory
from chaosbench.runs import files
from chaosbench.sweeps.worker import work

Submit = Callable[[Sequence[Path]], None]

_KILLED = "its process was killed, perhaps for lack of memory or time"
_JOBS_PER_WORKER = 50  # in one call of the launcher, which keeps their configs until it returns
_SLURM_ARRAY = 1000  # Slurm's usual limit
_SLURM_MINUTES = 1440  # in place of the launcher's 60


def launch(
    directories: Sequence[Path], master: DictConfig, loader: ConfigLoader
) -> dict[Path, str]:
    """The error of each job that did not complete."""
    errors: dict[Path, str] = {}
    settings = master.hydra.launcher

    def submit(batch: Sequence[Path]) -> None:
        with hydra_active():
            launcher = Plugins.instance().instantiate_launcher(
                hydra_context=HydraContext(loader, Callbacks(master)),
                task_function=work,
                config=master,
            )
            jobs = [[f"hydra.sweep.subdir={quoted(path.name)}"] for path in batch]
            for path, outcome in zip(batch, launcher.launch(jobs, 0), strict=True):
                errors[path] = outcome.return_value
        gc.collect()  # the jobs' configs refer to themselves

    with _progress(directories):
        if settings._target_.endswith("SlurmLauncher"):
            _on_slurm(directories, submit, master)
        else:
            _locally(directories, submit, settings)
    return {
        path: errors.get(path)
        or run_directory.failure(path)
        or run_directory.record_failure(path, ChaosbenchError(_KILLED))
        for path in directories
        if not run_directory.is_complete(path)
    }


def _locally(directories: Sequence[Path], submit: Submit, settings: DictConfig) -> None:
    """A killed worker takes joblib's whole pool with it. The jobs that were running are then tried
    one at a time, which tells the one that cannot run from the others."""
    workers = 1
    if "n_jobs" in settings:
        import joblib

        workers = joblib.effective_n_jobs(settings.n_jobs)
        # With one worker, joblib would run the job in this process.
        workers = settings.n_jobs = min(workers, max(2, len(directories)))
    size = _JOBS_PER_WORKER * workers
    batches = [list(directories[at : at + size]) for at in range(0, len(directories), size)]
    while batches:
        batch = batches.pop(0)
        try:
            submit(batch)
        except BrokenExecutor:
            left = [path for path in batch if not run_directory.has_ended(path)] * (len(batch) > 1)
            suspects = [path for path in left if (path / files.STARTED).exists()] or left[:1]
            others = [path for path in left if path not in suspects]
            batches = [[path] for path in suspects] + [others] * bool(others) + batches


def _on_slurm(directories: Sequence[Path], submit: Submit, master: DictConfig) -> None:
    """submitit returns at the first job that dies and, on a cluster without accounting, never. So
    it runs beside a watch on the queue."""
    if not shutil.which("sbatch"):
        raise ChaosbenchError(
            "there is no sbatch here.\nStart the sweep on the cluster's login node."
        )
    settings = master.hydra.launcher
    if not any("launcher.timeout_min" in line for line in master.hydra.overrides.hydra):
        settings.timeout_min = max(settings.timeout_min, _SLURM_MINUTES)
    name = settings.name = f"{settings.name}-{uuid.uuid4().hex[:8]}"
    folder = Path(master.hydra.sweep.dir) / ".submitit" / name
    settings.submitit_folder = str(folder)
    try:
        for at in range(0, len(directories), _SLURM_ARRAY):
            batch, before = directories[at : at + _SLURM_ARRAY], _submissions(folder)
            outcome = _in_background(submit, batch)
            while _submissions(folder) == before:
                if outcome.done():
                    reason = " ".join(str(outcome.exception()).split())
                    raise ChaosbenchError(
                        f"Slurm refused the jobs: {reason}\nSet the hydra.launcher keys."
                    )
                time.sleep(0.2)
            began = time.monotonic()
            while not all(map(run_directory.has_ended, batch)) and _is_queued(name):
                time.sleep(min(30, 1 + (time.monotonic() - began) / 20))
    except BaseException:
        subprocess.run(["scancel", "--name", name], check=False)
        raise


def _submissions(folder: Path) -> int:
    return len(list(folder.glob("*_submission.sh")))


def _is_queued(name: str) -> bool:
    """A controller that does not answer is not taken to have an empty queue."""
    queue = subprocess.run(
        ["squeue", "--noheader", "--name", name], capture_output=True, check=False
    )
    return bool(queue.returncode or queue.stdout.strip())


def _in_background(submit: Submit, batch: Sequence[Path]) -> Future[None]:
    outcome: Future[None] = Future()

    def call() -> None:
        try:
            submit(batch)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return outcome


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
