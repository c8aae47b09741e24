"""Wires a system, a model, a trainer and an evaluator together, and runs them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval

from chaosbench.assembly import (
    build_given,
    build_model,
    build_system,
    check_model,
    winning_configs,
)
from chaosbench.components import EQUATIONS, build, checked, foreign_code, importable
from chaosbench.data.roles import cast, roles_of
from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import (
    Forecaster,
    as_shown,
    context_of,
    forecast_apart,
    is_built_in,
    recorded_fit,
)
from chaosbench.dynamics.functions import Sample
from chaosbench.dynamics.physics import physics_probe
from chaosbench.equations.python import Equations
from chaosbench.equations.text import as_text
from chaosbench.errors import ChaosbenchError
from chaosbench.evaluation.climate import climate_scores
from chaosbench.evaluation.probability import Probability
from chaosbench.evaluation.rehearsing import calibrated, rehearsed
from chaosbench.evaluation.rivals import Rivals
from chaosbench.evaluation.skill import forecast_starts, score
from chaosbench.evaluation.spread import Spread
from chaosbench.evaluation.task import FEWEST_SCORED, Evaluator, held_out
from chaosbench.models.guard import Guard
from chaosbench.runs import files, results
from chaosbench.runs.directory import Identity, is_complete
from chaosbench.runs.identity import identify
from chaosbench.runs.lock import locked
from chaosbench.runs.metrics import Metrics, Protocol
from chaosbench.runs.run import Run, load
from chaosbench.runtime.provenance import versions
from chaosbench.runtime.threads import repeatable_rounding, thread_limit
from chaosbench.selection.auto import Auto
from chaosbench.systems.base import Simulated
from chaosbench.training import checkpoint
from chaosbench.training.device import check_device
from chaosbench.typedefs import Config, prefixed

_PHYSICS_SAMPLE = 200
_CHECKED = (".csv", ".safetensors", ".yaml")


@dataclass
class Stopwatch:
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[stage] = round(time.perf_counter() - began, 3)


class Experiment:
    """One run. Constructing it checks the config and makes the data, but writes nothing.
    `shared` swaps the series for a sweep's copy of it."""

    def __init__(
        self,
        config: Config,
        data: Any = None,
        physics: Any = None,
        shared: Callable[[Series], Series] = lambda series: series,
    ) -> None:
        checked("seed", config["seed"], Annotated[int, Interval(ge=0, lt=2**63)])
        checked("threads", config["threads"], Annotated[int, Interval(ge=1, le=1024)] | None)
        checked("refit", config["refit"], bool)
        self.config, self.timed, settings = config, Stopwatch(), config["system"]
        with importable(config["code"]):
            self.system = build_system(config, data)
            check_model(config)
            self.evaluator: Evaluator = build(
                "evaluator", config["evaluator"], Evaluator, shared=["baselines"]
            )
            if isinstance(self.system, Simulated):
                self.evaluator.check(self.system.test_steps, len(self.system.names))
            check_device(checked("device", config["device"], str))
            with self.timed("data"), repeatable_rounding():
                series = shared(_checked_series(self.system.series()))
                keys = ("inputs", "targets", "angles", "period")
                series = cast(series, roles_of(series, **{key: settings[key] for key in keys}))
                # A simulation in trials shares its training and its test steps out among them.
                train_steps = (
                    None if series.trials and settings["trials"] else settings["train_steps"]
                )
                split = held_out(series, train_steps, settings["test_trials"])
                self.task = self.evaluator.task(series, split, settings["noise"], settings["seed"])
            config["evaluator"]["horizon"] = self.task.horizon
            trial = self.task.train.interpolated().longest_trial()
            values, drive = trial.values[-_PHYSICS_SAMPLE:], trial.drive[-_PHYSICS_SAMPLE:]
            self.sample = Sample(values, drive, trial.dt, trial.roles.inputs, trial.names)
            self.given = build_given(config, self.system, self.sample, physics)
            self.model = self.new_model(config)
        self.given_physics = physics
        if physics is not None:
            named = physics if hasattr(physics, "__qualname__") else type(physics)
            settings["physics"] = f"{getattr(named, '__module__', None)}.{named.__qualname__}"
        if isinstance(physics, Equations) and (law := self.given.law) and law.statement.is_text:
            config[EQUATIONS] = as_text(law.statement)

    def new_model(self, config: Config) -> Forecaster:
        model = build_model(config, self.given, self.task.horizon, self.task.guard)
        model.check(as_shown(model, self.task.train))
        context_of(model, self.task.train_steps)
        return model

    def identity(self, command: str) -> Identity:
        return identify(self.config, self.task, self.given, command)

    def run(self, directory: Path, identity: Identity) -> Run:
        """Fit, score and save into a claimed `directory`, unless that has been done."""
        if not is_complete(directory):
            with (
                locked(directory),
                thread_limit(self.config["threads"]),
                importable(self.config["code"]),
                checkpoint.saving_to(directory),
            ):
                return self._run(directory, identity)
        done = load(directory, physics=self.given_physics)
        return replace(done, code_folders=self.config["code"])

    def _run(self, directory: Path, identity: Identity) -> Run:
        from chaosbench.report.page import write_run_report  # matplotlib is slow to import

        task = self.task
        # The copies of a user's model may share what they learn, so the fit that counts is last.
        spread = None if is_built_in(self.model) else self._spread(self.model)
        with self.timed("fit"):
            record = recorded_fit(self.model, task.train)
        model = self.model.winner if isinstance(self.model, Auto) else self.model
        results.save_model(directory, model, record)
        spread = self._spread(model) if is_built_in(self.model) else spread
        with self.timed("forecast"):
            forecaster = spread.forecaster(model, task.guard) if spread else model
            forecasts = forecast_starts(forecaster, task)
        skill = score(forecasts, task)
        samples = results.forecast_samples(forecasts, skill, task, model)
        samples |= physics_probe(self.given.physics, self.sample.values, self.sample.drive)
        reloads = self._reloads(model, winning_configs(self.config, record.facts)[0])
        probability = None
        if spread:
            with self.timed("ensemble"):
                probability = Probability.of(spread, model, forecasts, task, self.evaluator.members)
            samples |= results.ensemble_samples(spread, probability, task)
        del forecasts
        with self.timed("baselines"):
            users_code = bool(self.config["code"]) or self.given_physics is not None
            rivals = Rivals.run(self.config, task, self.new_model, users_code)
        exponent = self.config["system"]["lyapunov_exponent"] or self.system.exponent()
        climate = None
        if self.evaluator.climate:
            with self.timed("climate"):
                climate = climate_scores(model, task, self.evaluator.climate, exponent)
        # A few samples are worth more to the parameters than to a score, which is now made.
        unscored = record.equations and len(task.clean) - task.train_steps < FEWEST_SCORED
        if self.config["refit"] or unscored:
            with self.timed("refit"):
                facts, record = record.facts, recorded_fit(model, task.observed)
            samples |= results.for_forecasts(
                task, model, Guard.fit(task.observed, task.guard.drift)
            )
            record.facts = facts | record.facts | {"refitted": True}
            results.save_model(directory, model, record)
        samples |= prefixed(results.ESTIMATE, record.samples)
        results.save_skill(directory, skill, task, probability)
        for name, other in rivals.scores.items():
            samples |= results.baseline_samples(name, other)
        files.write_arrays(directory / files.SAMPLES, samples)
        kept = [path for path in sorted(directory.iterdir()) if path.suffix in _CHECKED]
        metrics = Metrics(
            **vars(skill.summary(exponent)),
            format=files.FORMAT,
            **{group: self.config[group]["name"] for group in ("system", "model", "trainer")},
            seed=self.config["seed"],
            command=identity.command,
            protocol=self._protocol(exponent),
            skill_times=skill.skill_times,
            replaced=int(skill.replaced.sum()),
            baselines={name: other.summary(exponent) for name, other in rivals.scores.items()},
            not_compared=rivals.not_compared,
            verdict=rivals.verdict(skill, self.config, task, record.facts),
            ensemble=probability.summary if probability else None,
            climate=climate,
            fit=record.facts,
            data=results.described(task),
            seconds=self.timed.seconds,
            versions=versions(),
            files={path.name: files.checksum(path) for path in kept},
            reloads=reloads,
        )
        run = Run(directory, files.strict({"format": files.FORMAT} | asdict(metrics)), fitted=model)
        write_run_report(run, directory)
        files.write_json(directory / files.METRICS, run.metrics)
        return run

    def _spread(self, model: Forecaster) -> Spread | None:
        """None where no ensemble is asked for, or the training part is too short to calibrate."""
        if not self.evaluator.members:
            return None
        task, auto = self.task, self.model if isinstance(self.model, Auto) else None
        make, centre = partial(self.new_model, self.config), self.config["model"]["point_forecast"]
        with self.timed("calibration"):
            folds = rehearsed(model, task, make, auto.validated if auto else [])
            return calibrated(folds, centre) if folds else None

    def _reloads(self, model: Forecaster, config: Config) -> bool:
        """Whether a user's model, restored from its saved state, forecasts as the live one."""
        if not foreign_code(config, ["model"]):
            return True
        some = replace(self.task, starts=self.task.starts[:: len(self.task.starts) // 5 + 1])
        histories, drive = some.histories(model.context), some.drive(model.context, 3)
        try:
            copy = self.new_model(config)
            copy.restore(model.state())
            live, again = (forecast_apart(one, histories, 3, drive) for one in (model, copy))
            return bool(np.allclose(again, live, rtol=1e-6, atol=0, equal_nan=True))
        except Exception:
            return False

    def _protocol(self, exponent: float | None) -> Protocol:
        task = self.task
        return Protocol(
            dt=task.clean.dt,
            train_steps=task.train_steps,
            starts=len(task.starts),
            horizon=task.horizon,
            threshold=task.threshold,
            normalisation=self.evaluator.normalisation,
            noise=self.config["system"]["noise"],
            lyapunov_exponent=exponent,
            data_sha256=task.data_sha256,
        )


def _checked_series(series: Any) -> Series:
    """A user's system may return anything."""
    values = getattr(series, "values", None)
    shaped = isinstance(series, Series) and np.shape(series.values)[1:] == (series.dim,)
    if not (
        shaped and isinstance(values, np.ndarray) and not np.isinf(values).any() and series.dt > 0
    ):
        raise ChaosbenchError(
            "the system's series() gave no Series of finite values and a positive dt.\n"
            "Return chaosbench.Series(values, dt, names), with values an array [time, len(names)] "
            "that has NaN for a gap."
        )
    return replace(series, values=values.astype(float, copy=False))
