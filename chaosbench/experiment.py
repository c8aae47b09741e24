"""Wires a system, a model, a trainer and an evaluator together, and runs them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from annotated_types import Interval
from threadpoolctl import threadpool_limits

from chaosbench import __version__
from chaosbench.assembly import build_model, build_system
from chaosbench.components import build, checked
from chaosbench.errors import ChaosbenchError
from chaosbench.evaluation.skill import Skill, forecast_starts, score
from chaosbench.evaluation.task import Evaluator, Task
from chaosbench.models.base import FitRecord, Forecaster
from chaosbench.progress import reporting, track
from chaosbench.runs import files, results
from chaosbench.runs.run import Run
from chaosbench.systems.base import System
from chaosbench.training.device import check_device
from chaosbench.typedefs import Config, Natural

_TRAIN_SHARE = 0.8  # of a series whose config gives no system.train_steps


@dataclass
class Stopwatch:
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[stage] = round(time.perf_counter() - began, 3)


class Experiment:
    """One run. Constructing it checks the config and makes the data, but writes nothing."""

    def __init__(self, config: Config) -> None:
        checked("seed", config["seed"], Natural)
        checked("threads", config["threads"], Annotated[int, Interval(ge=1, le=1024)] | None)
        self.config = config
        self.system: System = build_system(config)
        build_model(config, self.system, horizon=1)  # refuse bad settings before making the data
        self.evaluator: Evaluator = build("evaluator", config["evaluator"])
        check_device(checked("device", config["device"], str))
        self.timed = Stopwatch()
        with self.timed("data"):
            series, settings = self.system.series(), config["system"]
            train_steps = settings["train_steps"] or int(_TRAIN_SHARE * len(series))
            self.task: Task = self.evaluator.task(
                series, train_steps, settings["noise"], settings["seed"]
            )
        config["evaluator"]["horizon"] = self.task.horizon
        self.model: Forecaster = build_model(config, self.system, self.task.horizon)
        self.model.check(self.task.train)

    def run(self, directory: Path) -> Run:
        """Fit, score and save into `directory`, which must have been claimed for this config."""
        try:
            with threadpool_limits(self.config["threads"]):
                return self._run(directory)
        except Exception as error:
            failure = files.unwritable(directory, error) if isinstance(error, OSError) else error
            with suppress(OSError):
                (directory / files.ERROR).write_text(f"{failure}\n", "utf-8")
            if failure is error:
                raise
            raise failure from error

    def _run(self, directory: Path) -> Run:
        from chaosbench.report.run_figures import draw_run

        task = self.task
        with self.timed("fit"):
            record = self.model.fit(task.train) or FitRecord()
        results.save_model(directory, self.model, record)
        with self.timed("forecast"):
            forecast = forecast_starts(self.model, task)
        skill = score(forecast, task)
        typical = results.typical_forecast(forecast, skill, task)
        del forecast
        with self.timed("baselines"):
            baselines = self._score_baselines()
        results.save_skill(directory, skill, task)
        results.save_samples(directory, typical, baselines)
        run = Run(directory, files.strict(self._metrics(skill, baselines, record)))
        draw_run(run)
        files.write_json(directory / files.METRICS, run.metrics)
        return run

    def _score_baselines(self) -> dict[str, Skill]:
        """The baselines that suit this system, on the same task."""
        skills = {}
        for name, sections in track(list(self.config["baselines"].items()), "baselines"):
            if sections["model"] == self.config["model"]:
                continue
            with suppress(ChaosbenchError), reporting(None):
                model = build_model(self.config | sections, self.system, self.task.horizon)
                model.check(self.task.train)
                model.fit(self.task.train)
                skills[name] = score(forecast_starts(model, self.task), self.task)
        return skills

    def _metrics(self, skill: Skill, baselines: dict[str, Skill], record: FitRecord) -> Config:
        config, task = self.config, self.task
        exponent = config["system"]["lyapunov_exponent"] or self.system.exponent()
        return {
            "format": files.FORMAT,
            **{group: config[group]["name"] for group in ("system", "model", "trainer")},
            "seed": config["seed"],
            "protocol": {
                "dt": task.clean.dt,
                "train_steps": task.train_steps,
                "starts": len(task.starts),
                "horizon": task.horizon,
                "threshold": task.threshold,
                "normalisation": task.normalisation,
                "noise": config["system"]["noise"],
                "lyapunov_exponent": exponent,
                "data_sha256": task.data_sha256,
            },
            **skill.summary(exponent),
            "baselines": {name: other.summary(exponent) for name, other in baselines.items()},
            "fit": record.facts,
            "data": {
                "names": task.clean.names,
                "rows": len(task.clean),
                "unit": task.clean.unit,
                "grid": task.clean.grid,
            },
            "seconds": self.timed.seconds,
            "versions": {"chaosbench": __version__}
            | {package: version(package) for package in ("torch", "numpy")},
        }
