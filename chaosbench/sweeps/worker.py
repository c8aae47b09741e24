"""What a launcher calls for each job, perhaps on another machine."""

import multiprocessing
import os
import signal
import threading
import time
from functools import cache, partial
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from chaosbench.errors import ChaosbenchError
from chaosbench.experiment import Experiment
from chaosbench.runs import directory as run_directory
from chaosbench.runs import files
from chaosbench.runs.identity import is_as_planned
from chaosbench.runtime.progress import log_lines, reporting
from chaosbench.runtime.stopping import supervised
from chaosbench.runtime.writing import open_to_append
from chaosbench.sweeps.shared_series import kept_copy

KILLED = "its process exited or was killed, perhaps for lack of memory or time"
_TIMED_OUT = "it ran out of time.\nRaise hydra.launcher.timeout_min, or repeat the sweep to go on."


def work(_: DictConfig) -> str | None:
    """Run the job in the directory that the launcher names, and return its error if it fails."""
    directory = Path(HydraConfig.get().runtime.output_dir)
    follow_parent()
    try:
        with supervised():
            _run(directory)
    except SystemExit:  # from submitit, which has put the job back in the queue
        raise
    except BaseException as error:
        timed_out = type(error).__name__ == "UncompletedJobError"  # submitit is optional
        return run_directory.record_failure(
            directory, ChaosbenchError(_TIMED_OUT) if timed_out else error
        )
    return None


def _run(directory: Path) -> None:
    open_to_append(directory / files.STARTED).close()
    if identity := run_directory.read_identity(directory):
        shared = partial(kept_copy, directory.parent, identity.series)
        job = Experiment(files.read_config(directory), shared=shared)
    if not (identity and is_as_planned(identity, job.config, job.task, job.given)):
        raise ChaosbenchError(
            "its files, code or libraries are not those that it was planned with.\n"
            "Leave them unchanged while the sweep runs, and give the nodes the same environment."
        )
    with open_to_append(directory / files.LOG) as log, reporting(log_lines(log)):
        job.run(directory, identity)


@cache
def follow_parent() -> None:
    """A local worker leaves Ctrl-C to the sweep, and does not outlive it."""
    if (parent := multiprocessing.parent_process()) is None:
        return

    def watch() -> None:
        while os.getppid() == parent.pid:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
