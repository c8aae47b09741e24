"""What a launcher calls for each job, perhaps on another machine."""

import multiprocessing
import os
import signal
import threading
import time
from functools import cache
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from chaosbench.errors import ChaosbenchError
from chaosbench.experiment import Experiment
from chaosbench.progress import log_lines, reporting
from chaosbench.runs import directory as run_directory
from chaosbench.runs import files


def work(_: DictConfig) -> str | None:
    """Run the job in the directory that the launcher names, and return its error if it fails."""
    directory = Path(HydraConfig.get().runtime.output_dir)
    _follow_parent()
    try:
        (directory / files.STARTED).touch()
        experiment = Experiment(files.read_config(directory))
        ticket = run_directory.read_ticket(directory)
        if ticket is None or experiment.ticket(ticket.command) != ticket:
            raise ChaosbenchError(
                "this machine gives the job other data, code or versions than the one that planned "
                "it.\nStart the sweep on a machine like its nodes, and leave its files unchanged."
            )
        with (directory / files.LOG).open("a") as log, reporting(log_lines(log)):
            experiment.run(directory, ticket)
    except Exception as error:
        return run_directory.record_failure(directory, error)
    return None


@cache
def _follow_parent() -> None:
    """A local worker leaves Ctrl-C to the sweep, and does not outlive it."""
    if (parent := multiprocessing.parent_process()) is None:
        return

    def watch() -> None:
        while os.getppid() == parent.pid:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
