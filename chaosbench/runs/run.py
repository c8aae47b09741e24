"""A finished run, read from its directory."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy

from chaosbench.assembly import build_model, build_physics, build_system, winning_config
from chaosbench.clock import Clock
from chaosbench.components import checked, foreign_code, importable
from chaosbench.errors import ChaosbenchError, require_memory
from chaosbench.models.base import Forecaster
from chaosbench.models.guard import Forecasts, Guard
from chaosbench.models.learner import part, prefixed
from chaosbench.physics import check_same_physics
from chaosbench.runs import files
from chaosbench.runs.history import matched
from chaosbench.runs.metrics import read_metrics
from chaosbench.runs.results import GUARD
from chaosbench.series import Series
from chaosbench.typedefs import Array, Arrays, Config, Count

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Run:
    """`metrics` is metrics.json. The other files are read when they are first asked for."""

    path: Path
    metrics: Config = field(repr=False)
    fitted: Forecaster | None = field(default=None, repr=False)  # of a run that has just ended
    physics: Any = field(default=None, repr=False)
    code_folders: list[str] | None = field(default=None, repr=False)  # None: import no user code

    @property
    def model_name(self) -> str:
        """With the model that `auto` chose."""
        winner = self.metrics["fit"].get("winner")
        return f"{self.metrics['model']} ({winner.split()[0]})" if winner else self.metrics["model"]

    @property
    def title(self) -> str:
        """The model, and the system or the user's file."""
        path = (self.metrics["data"]["source"] or {}).get("path")
        return f"{self.model_name} on {Path(path).name if path else self.metrics['system']}"

    @cached_property
    def config(self) -> Config:
        config: Config = self._read(files.CONFIG, lambda path: files.read_config(path.parent))
        return config

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row per lead time: step, time, rmse, acc, normalised_error, mse."""
        return self.table(files.CURVES)

    @cached_property
    def valid_times(self) -> pd.DataFrame:
        """A row per start: start, valid_time, censored."""
        return self.table(files.VALID_TIMES)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """A row per network of aicg.csv or, for a run of `auto` without one, per model tried."""
        if files.CANDIDATES not in self.metrics["files"]:
            import pandas as pd

            return pd.DataFrame(self.metrics["fit"].get("ranking", []))
        return self.table(files.CANDIDATES)

    @cached_property
    def samples(self) -> Arrays:
        """A typical forecast, the baselines' scores, the bands and the guard."""
        samples = dict(self._read(files.SAMPLES, safetensors.numpy.load_file))
        if "extent" not in samples:  # saved without a guard, which its few samples must then give
            seen = np.vstack(
                [samples[key] for key in ("physics_sample", "typical.truth", "history")]
            )
            guard = Guard.of_range(seen)
            samples |= prefixed(GUARD, guard.state())
            samples |= {"extent": guard.extent, "worst_step": 5 * samples["half_widths"][0]}
        return samples

    @cached_property
    def guard(self) -> Guard:
        return Guard.restored(part(self.samples, GUARD))

    @cached_property
    def tail(self) -> Series:
        """The end of the series. Its clock starts where the whole series does."""
        data = self.metrics["data"]
        grid, clock = data["grid"] and np.array(data["grid"]), Clock(**data["clock"])
        dt, names = self.metrics["protocol"]["dt"], tuple(data["names"])
        return Series(self.samples["history"], dt, names, grid, data["unit"], clock)

    @cached_property
    def model(self) -> Forecaster:
        return self.fitted or self._read(files.CONFIG, lambda _: self._restore())

    def _restore(self) -> Forecaster:
        config = winning_config(self.config | {"device": "cpu"}, self.metrics["fit"])
        hybrid, own_physics = config["model"]["hybrid"], config["system"]["physics"]
        needed = foreign_code(config, ["model", "trainer"])
        from_system = hybrid and self.physics is None and not own_physics
        if hybrid and self.physics is None:
            needed += [own_physics] if own_physics else foreign_code(config, ["system"])
        if needed and self.code_folders is None:
            raise ChaosbenchError(
                f"this run needs Python code that is not part of chaosbench: {', '.join(needed)}.\n"
                "If you trust it, add --trust-code, or in Python load(path, trust_code=True) or "
                "load(path, physics=function)."
            )
        with importable([] if self.code_folders is None else self.code_folders + config["code"]):
            physics = None
            if hybrid:
                system = build_system(config) if from_system else None
                sample, dt = self.samples["physics_sample"], self.metrics["protocol"]["dt"]
                physics = build_physics(config, system, sample, dt, self.physics)
                check_same_physics(physics, self.samples)
            model = build_model(config, physics, 1, self.guard.drift)
        self._read(files.MODEL, lambda path: model.restore(safetensors.numpy.load_file(path)))
        return model

    def verify(self, names: Iterable[str] | None = None) -> None:
        """Raise ChaosbenchError if a file, or one of these, is missing or has changed."""
        for name in self.metrics["files"] if names is None else names:
            self._read(Path(name).name, lambda path: None)

    def columns(self, name: str) -> Arrays:
        return dict(self._read(name, files.read_columns))

    def table(self, name: str) -> pd.DataFrame:
        import pandas as pd

        return self._read(name, pd.read_csv)

    def forecast(self, history: Any, steps: int) -> Array:
        """Continue `history`, in physical units. It may be longer than the model needs.

        [time, dim] gives [steps, dim], and [starts, time, dim] gives [starts, steps, dim].
        A Series or a pandas object is matched to the run by its names and times.
        The forecast begins after the last row, even if the last rows are missing. One that diverges
        goes on as a simple autoregression, and is counted by `guarded_forecasts`.
        """
        checked("steps", steps, Count)
        skipped = 0
        if isinstance(history, Series) or hasattr(history, "iloc"):
            from chaosbench.systems.reading.reader import as_series  # pandas is slow to import

            series = as_series(history)
            if not (isinstance(history, Series) and len(history) == len(series)):
                skipped = (series.source or {}).get("missing_at_end", 0)
            history = matched(series, self.tail).values
        values, dim = np.asarray(history, dtype=float), len(self.metrics["data"]["names"])
        if values.ndim == 1 and dim == 1:
            values = values[:, None]
        if values.ndim not in (2, 3) or values.shape[-1] != dim or not values.size:
            raise ChaosbenchError(
                f"the history has the shape {values.shape}.\n"
                f"This run needs [time, {dim}] or [starts, time, {dim}]."
            )
        batch = values.reshape(-1, *values.shape[-2:])
        complete = np.flatnonzero(~np.isnan(batch).any(axis=(0, 2)))
        if len(complete):
            skipped, batch = (
                skipped + batch.shape[1] - 1 - complete[-1],
                batch[:, : complete[-1] + 1],
            )
        forecast = self.guarded_forecasts(batch, int(skipped) + steps).values[:, skipped:]
        return np.array(forecast if values.ndim == 3 else forecast[0], order="C")

    def guarded_forecasts(self, histories: Array, steps: int) -> Forecasts:
        """From `histories` [starts, time, dim], with which of them diverged."""
        checked("steps", steps, Count)
        if self.fitted is None and not self.metrics["reloads"]:
            raise ChaosbenchError(
                "this model keeps more than arrays, so it was not saved whole.\n"
                "Give its class `state` and `restore` (docs/your-own-model.md), and run it again."
            )
        needed, (starts, length, dim) = self.model.context, histories.shape
        if length < needed:
            raise ChaosbenchError(
                f"the history has {length} samples.\nThis model needs at least {needed}."
            )
        histories = histories[:, -self.guard.context(self.model) :]
        usable = np.isfinite(histories[:, ::-1]).all(axis=(0, 2)).cumprod().sum()
        if usable < needed:
            raise ChaosbenchError(
                f"the last {needed} samples of the history are not all finite.\nFill the gaps."
            )
        require_memory(32 * starts * steps * dim, "this forecast", "Ask for fewer steps.")
        return self.guard.forecast(self.model, histories[:, -usable:], steps)

    def _read(self, name: str, reader: Any) -> Any:
        try:
            checksum = self.metrics["files"].get(name)
            if checksum is not None and files.checksum(self.path / name) != checksum:
                raise ValueError("it has changed")
            return reader(self.path / name)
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
        metrics = read_metrics(directory)
    except KeyError as error:
        raise _damaged(directory, files.METRICS, ValueError(f"it lacks {error}")) from error
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise _damaged(directory, files.METRICS, error) from error
    folders = [str(Path(folder).absolute()) for folder in (config_dir, ".") if folder]
    run = Run(directory, metrics, physics=physics, code_folders=folders if trust_code else None)
    run.verify([files.CONFIG, files.MODEL])
    return run


def _damaged(directory: Path, name: str, error: Exception) -> ChaosbenchError:
    reason = " ".join(str(error).split())[:200]
    return ChaosbenchError(
        f"the run in {directory} is damaged: cannot read {name} ({reason}).\n"
        "Copy it again, or repeat its command with hydra.run.dir set to it."
    )
