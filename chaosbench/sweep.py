"""Checks a grid of runs, then hands it to a Hydra launcher. Each job is a run directory."""

import hashlib
import json
import re
import threading
import traceback
from collections import Counter
from collections.abc import Sequence
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path

import yaml
from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from chaosbench.config import Composer, UnknownKeyError, hydra_active
from chaosbench.errors import ChaosbenchError, UnsuitableError
from chaosbench.experiment import Experiment
from chaosbench.progress import reporting, track
from chaosbench.runs import files
from chaosbench.typedefs import Config


@dataclass
class Job:
    """`skipped` is the reason why a job cannot run, if there is one."""

    overrides: list[str]
    config: Config
    directory: Path
    skipped: str


class Sweep:
    """Constructing it checks every job, but writes nothing.

    Each of the `grids` is a further list of overrides, expanded with the common ones.
    """

    def __init__(
        self,
        overrides: Sequence[str],
        grids: Sequence[Sequence[str]] = ((),),
        config_dir: Path | None = None,
    ) -> None:
        self.composer = Composer(config_dir)
        self.master = self.composer.compose(overrides, sweep=True)
        with hydra_active():
            self.directory = Path(str(self.master.hydra.sweep.dir)).expanduser().absolute()
        self.master.hydra.sweep.dir = str(self.directory)
        self.jobs = self._plan(
            [job for grid in grids for job in self.composer.expand([*grid, *overrides])]
        )

    def launch(self) -> None:
        jobs = [job for job in self.jobs if not job.skipped]
        for job in jobs:
            if job.directory.exists():
                raise ChaosbenchError(
                    f"{job.directory} already holds a run.\nChoose another hydra.sweep.dir."
                )
        for job in jobs:
            files.claim(job.directory, job.config)
        stop = threading.Event()
        directories = [job.directory for job in jobs]
        watcher = threading.Thread(target=copy_context().run, args=(_watch, directories, stop))
        watcher.start()
        try:
            with hydra_active():
                launcher = Plugins.instance().instantiate_launcher(
                    hydra_context=HydraContext(self.composer.loader, Callbacks(self.master)),
                    task_function=_work,
                    config=self.master,
                )
                launcher.launch([[f"hydra.sweep.subdir='{d.name}'"] for d in directories], 0)
        finally:
            stop.set()
            watcher.join()

    def _plan(self, grid: list[list[str]]) -> list[Job]:
        jobs: dict[str, Job] = {}
        unknown: Counter[str] = Counter()
        errors = {}
        for overrides in track(grid, "checking"):
            # A key that only some of the grid has, such as trainer.epochs, is for those jobs.
            while True:
                try:
                    composed = self.composer.compose(overrides)
                    break
                except UnknownKeyError as error:
                    key = error.override.partition("=")[0]
                    unknown[key] += 1
                    errors[key] = error
                    if unknown[key] == len(grid):
                        raise errors[key] from None
                    overrides.remove(error.override)
            config = self.composer.resolve(composed)
            config["threads"] = config["threads"] or 1
            skipped = ""
            try:
                Experiment(config)
            except UnsuitableError as error:
                skipped = str(error)
            digest = hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()[:10]
            readable = re.sub(r"[^A-Za-z0-9.=+-]+", "_", "_".join(overrides))[:100].strip("._-")
            directory = self.directory / f"{readable or 'run'}-{digest}"
            jobs.setdefault(digest, Job(overrides, config, directory, skipped))
        if all(job.skipped for job in jobs.values()):
            raise ChaosbenchError(skipped)
        return list(jobs.values())


def _work(_: DictConfig) -> None:
    """Run the job whose directory the launcher names. A failure stays in that directory."""
    directory = Path(HydraConfig.get().runtime.output_dir)
    try:
        with reporting(None):
            Experiment(yaml.safe_load((directory / files.CONFIG).read_bytes())).run(directory)
    except Exception as error:
        details = "" if isinstance(error, ChaosbenchError) else traceback.format_exc()
        (directory / files.ERROR).write_text(f"{error}\n{details}", "utf-8")


def _watch(directories: list[Path], stop: threading.Event) -> None:
    def ended() -> int:
        return sum((d / files.METRICS).exists() or (d / files.ERROR).exists() for d in directories)

    for count in track(range(1, len(directories) + 1), "jobs"):
        while ended() < count:
            if stop.wait(0.5) and ended() < count:
                return
