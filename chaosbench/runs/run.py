"""A finished run, read from its directory."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import safetensors.numpy
from annotated_types import Interval

from chaosbench.assembly import build_given, build_model, build_system, winning_configs
from chaosbench.components import EQUATIONS, checked, foreign_code, importable
from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import Forecaster
from chaosbench.dynamics.functions import Sample
from chaosbench.dynamics.physics import check_same_physics
from chaosbench.equations.given import Given
from chaosbench.errors import ChaosbenchError
from chaosbench.evaluation.spread import Spread
from chaosbench.models.guard import Forecasts, Guard
from chaosbench.runs import files
from chaosbench.runs.continuing import Continuation, Fan
from chaosbench.runs.estimating import estimated
from chaosbench.runs.metrics import Facts, Metrics, Results, Source, parsed
from chaosbench.runs.results import GUARD, SPREAD
from chaosbench.runs.starts import Starts
from chaosbench.runs.upgrade import upgraded
from chaosbench.selection.blend import Blend
from chaosbench.typedefs import Array, Arrays, Config, Count, Few, part

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Run:
    """`metrics` is metrics.json, and `results` the same with types. The other files are read when
    they are first asked for."""

    path: Path
    metrics: Config = field(repr=False)
    fitted: Forecaster | None = field(default=None, repr=False)  # of a run that has just ended
    physics: Any = field(default=None, repr=False)
    code_folders: list[str] | None = field(default=None, repr=False)  # None: import no user code

    @property
    def results(self) -> Metrics:
        return self._parsed.metrics

    @property
    def facts(self) -> Facts:
        return self._parsed.facts

    @property
    def source(self) -> Source | None:
        return self._parsed.source

    @cached_property
    def _parsed(self) -> Results:
        return parsed(self.metrics)

    @property
    def model_name(self) -> str:
        """With the model that `auto` chose."""
        winner, model = self.facts.winner, self.results.model
        chosen = " + ".join(name.split()[0] for name in self.facts.blend or [winner or model])
        return f"{model} ({chosen})" if winner else model

    @property
    def title(self) -> str:
        """The model, and the system or the user's file."""
        path = self.source and self.source.path
        return f"{self.model_name} on {Path(path).name if path else self.results.system}"

    @cached_property
    def config(self) -> Config:
        config: Config = self._read(files.CONFIG, lambda path: files.read_config(path.parent))
        return config

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row per lead time: step, time, rmse, acc, normalised_error, mse; and for the ensemble
        crps, coverage, spread, ensemble_error."""
        return self.table(files.CURVES)

    @cached_property
    def target_curves(self) -> pd.DataFrame:
        """A row per target and lead time, in its own units: target, step, time, rmse, acc."""
        if files.TARGETS in self.results.files:
            return self.table(files.TARGETS)
        if len(targets := self.results.data.targets) > 1:
            raise ChaosbenchError(
                "this run scored its variables together.\nName some in system.targets."
            )
        return self.curves.assign(target=targets[0])[["target", "step", "time", "rmse", "acc"]]

    @cached_property
    def valid_times(self) -> pd.DataFrame:
        """A row per start: start, valid_time, censored."""
        return self.table(files.VALID_TIMES)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """A row per network of aicg.csv or, for a run of `auto` without one, per model tried."""
        if files.CANDIDATES not in self.results.files:
            import pandas as pd

            return pd.DataFrame(self.facts.ranking)
        return self.table(files.CANDIDATES)

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """Of fitted equations, by name: value, and the low and high end of its 95% interval."""
        import pandas as pd

        if not self.facts.equations:
            raise ChaosbenchError(
                "this run's model has no fitted equations.\n"
                "Run model=calibrated, model=discovered or model=hybrid_discovered."
            )
        table = self._read(files.PARAMETERS, partial(pd.read_csv, converters={"name": str}))
        return table.set_index("name").astype(float)

    @cached_property
    def samples(self) -> Arrays:
        """A typical forecast, the baselines' scores, the bands and the guard."""
        return dict(self._read(files.SAMPLES, safetensors.numpy.load_file))

    @cached_property
    def guard(self) -> Guard:
        return Guard.restored(part(self.samples, GUARD))

    @cached_property
    def spread(self) -> Spread:
        """That of its ensembles. If none was calibrated, it is of its held-out errors."""
        saved = part(self.samples, SPREAD)
        if saved:
            return Spread.restored(saved)
        return Spread.of_widths(self.samples["half_widths"], self.samples["worst_step"])

    @cached_property
    def tail(self) -> Series:
        """The end of the series, or of its last trial."""
        data, dt, values = self.results.data, self.results.protocol.dt, self.samples["history"]
        return Series(
            values,
            dt,
            tuple(data.names),
            np.array(data.grid) if data.grid else None,
            data.unit,
            data.last_clock.after(1 - len(values), dt),
            inputs=self.samples["history_inputs"] if data.roles.inputs else None,
            roles=data.roles,
        )

    @cached_property
    def model(self) -> Forecaster:
        return self.fitted or self._read(files.CONFIG, lambda _: self._restore())

    def _restore(self) -> Forecaster:
        config, *others = winning_configs(self.config | {"device": "cpu"}, self.metrics["fit"])
        if self.facts.equations and self.facts.equations.lines:  # which the model has saved
            config["model"] = config["model"] | {"hybrid": False}
        hybrid = any(one["model"]["hybrid"] for one in (config, *others))
        own_physics = config["system"]["physics"]
        needed = foreign_code(config, ["model", "trainer"])
        from_system = hybrid and self.physics is None and not own_physics
        if hybrid and self.physics is None and EQUATIONS not in config:
            needed += [own_physics] if own_physics else foreign_code(config, ["system"])
        if needed and self.code_folders is None:
            raise ChaosbenchError(
                f"this run needs Python code that is not part of chaosbench: {', '.join(needed)}.\n"
                "If you trust it, add --trust-code, or in Python load(path, trust_code=True) or "
                "load(path, physics=function)."
            )
        with importable([] if self.code_folders is None else self.code_folders + config["code"]):
            given = Given()
            if hybrid:
                system = build_system(config) if from_system else None
                values, drive = self.samples["physics_sample"], self.samples["physics_drive"]
                sample = Sample(
                    values, drive, self.tail.dt, self.tail.roles.inputs, self.tail.names
                )
                given = build_given(config, system, sample, self.physics)
                check_same_physics(given.physics, self.samples)
            models = [build_model(one, given, 1, self.guard) for one in (config, *others)]
        model = Blend(models, np.array([*self.facts.blend.values()])) if others else models[0]
        state = self._read(files.MODEL, safetensors.numpy.load_file, config["model"]["_target_"])
        self._read(files.MODEL, lambda _: model.restore(state))
        return model

    def verify(self, names: Iterable[str] | None = None) -> None:
        """Raise ChaosbenchError if a file, or one of these, is missing or has changed."""
        for name in self.results.files if names is None else names:
            self._read(Path(name).name, lambda path: None)

    def columns(self, name: str) -> Arrays:
        return dict(self._read(name, files.read_columns))

    def table(self, name: str) -> pd.DataFrame:
        import pandas as pd

        return self._read(name, pd.read_csv)

    def forecast(self, history: Any, steps: int, inputs: Any = None, time: Any = None) -> Array:
        """Continue `history`, in physical units. It may be longer than the model needs, and have
        gaps. It has the data's columns, and the result has those that are not inputs.

        [time, columns] gives [steps, dim], and [starts, time, columns] gives [starts, steps, dim].
        A Series or a pandas object is matched to the run by its names and times. `inputs` is their
        future, a row for each step, and `time` that of the last sample of each history.

        The forecast begins after the last row, even if the last rows are missing. One that diverges
        goes on as a simple autoregression, and is counted by `guarded_forecasts`.
        """
        starts = Starts.of(self.tail, history, inputs, time)
        forecast = self.tail.as_written(self.guarded_forecasts(starts, steps).values)
        return _as_asked(forecast, history)

    def ensemble(
        self, history: Any, steps: int, members: int = 100, inputs: Any = None, time: Any = None
    ) -> Array:
        """Equally likely futures of the measurements: [members, steps, dim], or
        [starts, members, steps, dim]. The other arguments are those of `forecast`."""
        starts = Starts.of(self.tail, history, inputs, time)
        found = self._continuation(starts, steps).ensemble(checked("members", members, Few))
        return _as_asked(self.tail.as_written(found), history)

    def band(
        self, history: Any, steps: int, level: float = 0.9, inputs: Any = None, time: Any = None
    ) -> tuple[Array, Array]:
        """The low and the high end of the interval that should hold the measurement with the
        probability `level`, each shaped like a `forecast` and with the same arguments."""
        level = checked("level", level, Annotated[float, Interval(gt=0, lt=1)])
        starts = Starts.of(self.tail, history, inputs, time)
        fan = self.fan(starts, steps, level)
        turns = self.tail.as_written(fan.forecasts.values) - fan.forecasts.values
        return _as_asked(fan.low + turns, history), _as_asked(fan.high + turns, history)

    def fan(self, starts: Starts, steps: int, level: float) -> Fan:
        protocol, weights = self.results.protocol, self.samples.get("error_weights")
        return self._continuation(starts, steps).fan(level, protocol, weights)

    def estimate(self, record: Any, time: Any = None, residuals: bool = False) -> pd.DataFrame:
        """The variables of a `record` without their noise and gaps, and then the hidden states.

        It is given as a history is to `forecast`. With `residuals`, each variable's measurements
        and residuals follow.
        """
        return estimated(self.model, self.tail, record, time, residuals)

    def guarded_forecasts(self, starts: Starts | Array, steps: int) -> Forecasts:
        """From `starts`, or histories [starts, time, columns], with which of them diverged."""
        if not isinstance(starts, Starts):
            starts = Starts.of(self.tail, starts, None, None)
        return self._continuation(starts, steps).forecasts

    def _continuation(self, starts: Starts, steps: int) -> Continuation:
        checked("steps", steps, Count)
        if self.fitted is None and not self.results.reloads:
            raise ChaosbenchError(
                "this model keeps more than arrays, so it was not saved whole.\n"
                "Give its class `state` and `restore` (docs/your-own-model.md), and run it again."
            )
        return Continuation(starts, steps, self.model, self.guard, self.spread, self.results.data)

    def _read(self, name: str, reader: Any, target: str | None = None) -> Any:
        try:
            checksum = self.results.files.get(name)
            if checksum is not None and files.checksum(self.path / name) != checksum:
                raise ValueError("it has changed")
            content = reader(self.path / name)
            return (
                upgraded(name, content, self.metrics, target)
                if isinstance(content, dict)
                else content
            )
        except ChaosbenchError:
            raise
        except Exception as error:
            raise _damaged(self.path, name, error) from error


def load(
    path: str | os.PathLike[str],
    *,
    physics: Any = None,
    trust_code: bool = False,
    config_dir: str | os.PathLike[str] | None = None,
) -> Run:
    """Open a run directory. Its config and weights must be as they were written, and nothing in it
    is executed or unpickled.

    A run with a user's equations needs them again as `physics`. With `trust_code`, the modules that
    the run names are imported: from `config_dir`, this folder, or where they were when it ran.
    """
    directory = Path(path).expanduser().absolute()
    if not (directory / files.METRICS).is_file():
        started = (directory / files.CONFIG).is_file()
        raise ChaosbenchError(
            f"the run in {directory} did not finish: it has no {files.METRICS}.\n"
            "Run its command again with hydra.run.dir set to it."
            if started
            else f"{directory} is not a run directory.\nGive the one that holds {files.METRICS}."
        )
    try:
        metrics = json.loads((directory / files.METRICS).read_bytes())
        if metrics["format"] > files.FORMAT:
            raise ChaosbenchError(
                f"the run in {directory} has format {metrics['format']}, and this release reads up "
                f"to {files.FORMAT}.\nUpgrade chaosbench."
            )
        folders = [str(Path(folder).absolute()) for folder in (config_dir, ".") if folder]
        metrics, code = upgraded(files.METRICS, metrics, metrics), folders if trust_code else None
        run = Run(directory, metrics, physics=physics, code_folders=code)
        checked_files = run.results.files  # which checks all the metrics
    except KeyError as error:
        raise _damaged(directory, files.METRICS, ValueError(f"it lacks {error}")) from error
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise _damaged(directory, files.METRICS, error) from error
    run.verify(sorted({files.CONFIG, files.MODEL} & checked_files.keys()))
    return run


def _as_asked(values: Array, history: Any) -> Array:
    """Without the axis of the starts, unless the `history` has one."""
    batch = not isinstance(history, Series) and np.ndim(history) == 3
    return np.array(values if batch else values[0], order="C")


def _damaged(directory: Path, name: str, error: Exception) -> ChaosbenchError:
    reason = " ".join(str(error).split())[:200]
    return ChaosbenchError(
        f"the run in {directory} is damaged: cannot read {name} ({reason}).\n"
        "Copy it again, or repeat its command with hydra.run.dir set to it."
    )
