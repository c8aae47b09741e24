"""The functions that start work from Python. The command line calls the same ones."""

from chaosbench.assembly import build_system
from chaosbench.components import checked
from chaosbench.config import Composer, run_directory
from chaosbench.errors import ChaosbenchError
from chaosbench.experiment import Experiment
from chaosbench.runs import files
from chaosbench.runs.run import Run
from chaosbench.series import Series
from chaosbench.systems.base import Simulated
from chaosbench.typedefs import Count


def run(*overrides: str) -> Run:
    """Train and score one model, as `chaosbench run` does with the same overrides."""
    composer = Composer()
    composed = composer.compose(overrides)
    experiment = Experiment(composer.resolve(composed))
    directory = run_directory(composed)
    files.claim(directory, experiment.config)
    return experiment.run(directory)


def simulate(system: str, *overrides: str, steps: int | None = None) -> Series:
    """The first `steps` samples of a system's series, without noise; by default, all of them."""
    composer = Composer()
    composed = composer.compose([f"system={system}", "evaluator.baselines=[]", *overrides])
    source = build_system(composer.resolve(composed))
    if steps is None:
        return source.series()
    checked("steps", steps, Count)
    if isinstance(source, Simulated):
        return source.simulate(steps)
    series = source.series()
    if steps > len(series):
        raise ChaosbenchError(f"system={system} has {len(series)} samples.\nAsk for no more.")
    return series.head(steps)
