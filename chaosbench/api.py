"""The functions that start work from Python. The command line calls the same ones."""

from chaosbench.assembly import build_system
from chaosbench.components import checked
from chaosbench.config import Composer, run_directory
from chaosbench.experiment import Experiment
from chaosbench.runs import files
from chaosbench.runs.run import Run
from chaosbench.series import Series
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
    return source.series() if steps is None else source.simulate(checked("steps", steps, Count))
