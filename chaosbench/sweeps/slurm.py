"""Runs a sweep's jobs through Hydra's submitit launcher.

That returns at the first job that dies and, on a cluster without accounting, never. So it runs
beside a watch on the queue.
"""

import os
import shutil
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path

from omegaconf import DictConfig

from chaosbench.errors import ChaosbenchError
from chaosbench.runs import directory as run_directory
from chaosbench.runtime.machine import Node
from chaosbench.runtime.progress import note
from chaosbench.runtime.writing import without_link
from chaosbench.sweeps import slurm_queue

Submit = Callable[[Sequence[Path]], None]

_MOST_QUEUED = 1000  # jobs
_MINUTES = 1440  # in place of the launcher's 60
_ASK_FOR_LESS = "Ask for what the partition allows, with the hydra.launcher keys."


def node_of(settings: DictConfig) -> Node | None:
    """Where the launcher with these `settings` runs a job, if it is Slurm's."""
    if not settings._target_.endswith("SlurmLauncher"):
        return None
    return Node(memory=2**30 * (settings.mem_gb or 0))


def on_slurm(directories: Sequence[Path], submit: Submit, settings: DictConfig) -> None:
    if not shutil.which("sbatch"):
        raise ChaosbenchError(
            "there is no sbatch here.\nStart the sweep on the cluster's login node."
        )
    most, remedy = slurm_queue.most_minutes(_partition(settings)), _ASK_FOR_LESS
    settings.timeout_min = settings.timeout_min or int(min(_MINUTES, most))
    if settings.timeout_min > most:  # a QOS may allow it, so Slurm decides
        remedy = f"Lower hydra.launcher.timeout_min to the partition's limit, {most}."
    name = settings.name = f"{settings.name}-{uuid.uuid4().hex[:8]}"
    folder = without_link(directories[0].parent / ".submitit") / name
    settings.submitit_folder = str(folder)
    size = int(min(_MOST_QUEUED, slurm_queue.largest_array()))
    # Slurm keeps to array_parallelism only within an array.
    together = size * max(1, min(_MOST_QUEUED, settings.array_parallelism) // size)
    try:
        for batch in batches(directories, together):
            for array in batches(batch, size):
                _enqueue(submit, array, folder)
            _watch(batch, _arrays(folder), remedy)
    except BaseException:
        slurm_queue.cancel(_arrays(folder), name)
        raise


def batches(directories: Sequence[Path], size: int) -> list[list[Path]]:
    return [list(directories[at : at + size]) for at in range(0, len(directories), size)]


def _partition(settings: DictConfig) -> str | None:
    """In sbatch's own order of precedence."""
    added = settings.additional_parameters.get("partition")
    named = os.environ.get("SBATCH_PARTITION") or added or settings.partition
    return str(named) if named else None


def _arrays(folder: Path) -> set[str]:
    """The numbers of those that have been submitted."""
    return {path.name.partition("_")[0] for path in folder.glob("*_submission.sh")}


def _enqueue(submit: Submit, array: Sequence[Path], folder: Path) -> None:
    before, refusal = _arrays(folder), Future[Exception]()

    def call() -> None:
        try:
            submit(array)
        except Exception as error:
            refusal.set_result(error)

    threading.Thread(target=call, daemon=True).start()
    while not refusal.done() and _arrays(folder) == before:
        time.sleep(0.2)
    if _arrays(folder) == before:
        reason = " ".join(str(refusal.result()).split())
        raise ChaosbenchError(f"Slurm refused the jobs: {reason}\nSet the hydra.launcher keys.")


def _watch(batch: Sequence[Path], arrays: set[str], remedy: str) -> None:
    began, told = time.monotonic(), set[str]()
    while not all(map(run_directory.has_ended, batch)):
        if (reasons := slurm_queue.reasons(arrays)) is not None:
            if not reasons:
                return
            if all(map(slurm_queue.is_hopeless, reasons)):
                raise ChaosbenchError(
                    "Slurm cannot start the jobs, so they are cancelled. Its reason: "
                    f"{', '.join(sorted(reasons))}.\n{remedy}"
                )
            for reason in sorted(reasons - told):
                if not slurm_queue.is_ordinary(reason):
                    note(f"Jobs are waiting. Slurm's reason: {reason}", sys.stderr)
            told |= reasons
        time.sleep(min(30, 1 + (time.monotonic() - began) / 20))
