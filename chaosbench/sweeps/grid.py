"""Checks a whole grid of runs, and gives each job its directory."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from omegaconf import DictConfig

from chaosbench.config import Composer, UnknownKeyError, directory_of, own_overrides
from chaosbench.errors import ChaosbenchError, UnsuitableError
from chaosbench.runs import directory as run_directory
from chaosbench.runs import files
from chaosbench.runtime.progress import track
from chaosbench.runtime.writing import without_link
from chaosbench.sweeps.launch import launch
from chaosbench.sweeps.planning import Plan, Planner
from chaosbench.sweeps.shared_series import adopt
from chaosbench.sweeps.slurm import node_of


@dataclass(frozen=True, kw_only=True)
class Job(Plan):
    directory: Path


class Sweep:
    """Constructing it checks every job, but writes nothing to its directory. It runs once.

    Each of the `grids` is a further list of overrides, expanded with the common ones. A job's
    directory is named by a digest of all that decides its result, so the same sweep directory
    resumes a changed grid, and never takes one job's result for another's.
    """

    def __init__(
        self,
        overrides: Sequence[str],
        grids: Sequence[Sequence[str]] = ((),),
        config_dir: Path | None = None,
    ) -> None:
        self.composer = Composer(config_dir)
        self.master = self.composer.compose_sweep(overrides)
        self.directory = directory_of(self.master, "sweep")
        self.master.hydra.sweep.dir = str(self.directory)
        self.jobs: list[Job] = []
        self.skipped: dict[str, str] = {}
        preset = [
            f"{key}={value}" for key, value in (self.master.hydra.sweeper.params or {}).items()
        ]
        jobs = [j for grid in grids for j in self.composer.expand([*preset, *grid, *overrides])]
        self._staging = TemporaryDirectory(prefix="chaosbench-")
        node = node_of(self.master.hydra.launcher)
        with Planner(self.directory, Path(self._staging.name), node) as planner:
            self._plan(jobs, planner)

    @cached_property
    def pending(self) -> list[Job]:
        return [job for job in self.jobs if not run_directory.is_sound(job.directory)]

    def run(self) -> dict[Path, str]:
        """Run the jobs that are not complete, and return the error of each that failed."""
        from chaosbench.report.page import check_folder  # matplotlib is slow to import

        pending = self.pending
        if (self.directory / files.IDENTITY).exists():
            raise ChaosbenchError(f"{self.directory} holds a run.\nChoose another hydra.sweep.dir.")
        check_folder(self.directory)
        for job in pending:
            run_directory.claim(without_link(job.directory), job.config, job.identity, named=True)
        files.write_json(self.directory / files.SWEEP, {"skipped": self.skipped})
        with self._staging as staging:
            adopt(self.directory, Path(staging), {job.identity.series for job in pending})
        failed = {
            job.directory: run_directory.write_failure(job.directory, job.error)
            for job in pending
            if job.error
        }
        ready = [job.directory for job in pending if not job.error]
        return failed | launch(ready, self.master, self.composer.loader)

    def _plan(self, grid: list[list[str]], planner: Planner) -> None:
        existing = {path.name.rpartition("-")[2]: path for path in self.directory.glob("*-*")}
        unknown: Counter[str] = Counter()
        digests = set()
        for overrides in track(grid, "checking"):
            composed = self._compose(overrides, unknown, len(grid))
            config = self.composer.resolve_own(composed)
            # One thread each, so that no result depends on what else is running.
            config["threads"] = config["threads"] or 1
            try:
                if not (self.jobs or config["code"]):  # before the baselines' slow composition
                    planner.plan(config, "")
                self.composer.add_others(config, composed)
                plan = planner.plan(config, self.composer.command(overrides))
            except UnsuitableError as error:
                self.skipped[" ".join(own_overrides(overrides))] = str(error).splitlines()[0]
                if len(self.skipped) == len(grid):
                    raise
                continue
            except ChaosbenchError as error:
                raise ChaosbenchError(f"in the job {' '.join(overrides)}: {error}") from None
            if (digest := plan.identity.digest[:12]) not in digests:
                digests.add(digest)
                name = re.sub(r"[^A-Za-z0-9.=+-]+", "_", "_".join(overrides))[:100].strip("._-")
                path = existing.get(digest, self.directory / f"{name or 'run'}-{digest}")
                self.jobs.append(Job(**vars(plan), directory=path))

    def _compose(self, overrides: list[str], unknown: Counter[str], jobs: int) -> DictConfig:
        """A key that only some jobs have, such as trainer.epochs, is dropped from the others."""
        while True:
            try:
                return self.composer.compose_job(overrides, self.master)
            except UnknownKeyError as error:
                key = error.override.partition("=")[0]
                unknown[key] += 1
                if unknown[key] == jobs:
                    raise
                overrides.remove(error.override)
