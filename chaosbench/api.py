"""The functions that start work from Python. The command line calls the same ones."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaosbench.assembly import build_system
from chaosbench.components import checked, importable
from chaosbench.config import Composer, directory_of, quoted
from chaosbench.data.series import Series
from chaosbench.data.usable import unbroken
from chaosbench.equations.text import is_file
from chaosbench.errors import ChaosbenchError
from chaosbench.experiment import Experiment
from chaosbench.runs.directory import claim, explained, record_failure
from chaosbench.runs.run import Run
from chaosbench.runtime.stopping import supervised
from chaosbench.runtime.threads import repeatable_rounding
from chaosbench.systems.own_data import Trials
from chaosbench.typedefs import Count

if TYPE_CHECKING:
    from chaosbench.analysis.diagnosis import Analysis

Folder = str | os.PathLike[str] | None


def run(
    *overrides: str,
    data: Any = None,
    trials: Iterable[Any] | None = None,
    dt: float | None = None,
    physics: Any = None,
    config_dir: Folder = None,
) -> Run:
    """Train and score one model, as `chaosbench run` does with the same overrides.

    `data` is an array [time] or [time, dim], or a pandas Series or DataFrame, sampled every `dt`.
    `trials` is a list of them, in its place.
    `physics` is the path of equations as text, an `Equations`, step(state) or a right-hand side
    f(t, y); docs/equations.md has more.
    `config_dir` holds your own configs and code.
    """
    if not all(isinstance(line, str) for line in overrides):
        raise ChaosbenchError('an override is text, such as "model=auto".\nPass a series as data=.')
    if trials is not None:
        if data is not None or hasattr(trials, "iloc") or not isinstance(trials, Iterable):
            raise ChaosbenchError(
                "trials= is a list of records, in place of data=.\nGive just one of them."
            )
        data = Trials(list(trials))
    if data is not None:
        if any(line.startswith("system=") and line != "system=file" for line in overrides):
            raise ChaosbenchError("data= takes the place of a system.\nLeave system= out.")
        overrides = ("system=file", "system.name=data", *overrides)
    if is_file(physics):
        overrides, physics = (
            (*overrides, f"system.physics={quoted(Path(physics).absolute())}"),
            None,
        )
    if dt is not None:
        overrides = (*overrides, f"system.dt={dt}")
    composer = Composer(config_dir)
    composed = composer.compose(overrides)
    command = composer.command(overrides)
    if data is not None or physics is not None:
        command += "  # from Python, with data= or physics="
    with supervised():
        experiment = Experiment(composer.resolve_own(composed), data, physics)
        composer.add_others(experiment.config, composed)
        directory, identity = directory_of(composed, "run"), experiment.identity(command)
    claim(directory, experiment.config, identity)
    try:
        with supervised():
            return experiment.run(directory, identity)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"hydra.run.dir={quoted(directory)}")  # which resumes it
        raise
    except Exception as error:
        record_failure(directory, error)
        if (short := explained(directory, error)) is not error:
            raise short from error
        raise


def simulate(
    system: str, *overrides: str, steps: int | None = None, config_dir: Folder = None
) -> Series:
    """The first `steps` samples of a system's series, without noise; by default, all of them."""
    composer = Composer(config_dir)
    settings = [f"system={system}", "model=persistence", *overrides]
    config = composer.resolve_own(composer.compose(settings))
    with importable(config["code"]):
        source = build_system(config)
    with repeatable_rounding():
        return source.series() if steps is None else source.simulate(checked("steps", steps, Count))


def analyze(data: Any, dt: float | None = None, **options: Any) -> "Analysis":
    """The delay, dimension and largest Lyapunov exponent of `data`, and whether it is chaotic.

    `data` is as for `run`, or a Series. The `options` are those of `read_series`.
    """
    from chaosbench.analysis.diagnosis import diagnose
    from chaosbench.data.reading.reader import as_series

    series = unbroken(as_series(data, dt=dt, **options))
    return diagnose(series.values, series.dt, names=series.names)
