"""What the benchmarks share: a job from overrides, and its times and scores."""

import time

import numpy as np

from chaosbench.config import Composer
from chaosbench.dynamics.forecaster import Forecaster
from chaosbench.evaluation.skill import Skill, score
from chaosbench.evaluation.task import HeldOutTask
from chaosbench.experiment import Experiment


def experiment(*overrides: str) -> Experiment:
    composer = Composer()
    return Experiment(composer.resolve(composer.compose([*overrides, "evaluator.baselines=[]"])))


def timed(model: Forecaster, task: HeldOutTask) -> tuple[float, float, Skill]:
    """The seconds to fit, the seconds to forecast from every start, and the scores."""
    began = time.perf_counter()
    model.fit(task.train)
    fitted, length = time.perf_counter(), task.guard.context(model)
    forecast = task.guard.forecast(model, task.histories(length), task.horizon, task.drive(length))
    return fitted - began, time.perf_counter() - fitted, score(forecast, task)


def median(skill: Skill) -> tuple[float, bool]:
    """The median valid time, and whether it is censored."""
    return float(np.median(skill.valid_times)), bool(skill.censored.mean() >= 0.5)
