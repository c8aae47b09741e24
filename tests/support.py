"""Builds the package's parts from its own configs, at sizes that suit tests."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp

import chaosbench
from chaosbench import Series
from chaosbench.assembly import build_system
from chaosbench.config import Composer
from chaosbench.equations.binding import bind
from chaosbench.equations.text import from_text
from chaosbench.experiment import Experiment

ROOT = Path(__file__).parents[1]
COMPOSER = Composer()
SMALL_TASK = ["evaluator.starts=4", "evaluator.horizon=12", "evaluator.baselines=[]"]
SMALL_TASK += ["evaluator.climate=0", "evaluator.members=0"]
SMALL_DATA = ["system.train_steps=400", "system.test_steps=100", "system.transient=200"]
SMALL_NETWORK = ["model.hidden=6", "trainer.epochs=2", "device=cpu"]
TINY = [*SMALL_TASK, *SMALL_DATA]
BRIEF = ["evaluator.baselines=[]", "evaluator.climate=0"]


def config(*overrides):
    return COMPOSER.resolve(COMPOSER.compose(overrides))


def system(name, *overrides):
    return build_system(config(f"system={name}", "evaluator.baselines=[]", *overrides))


def record(values):
    return Series(values, 1.0, tuple(f"x{at}" for at in range(values.shape[1])))


def experiment(*overrides):
    return Experiment(config(*overrides))


def fitted(*overrides):
    """A fitted model and its task."""
    job = experiment(*overrides)
    job.model.fit(job.task.train)
    return job.model, job.task


def own_model(folder, name, code):
    """For `model=name`, whose class in the `code` has that name, capitalised."""
    (folder / "model").mkdir()
    (folder / f"model/{name}.yaml").write_text(f"_target_: {name}.{name.capitalize()}")
    (folder / f"{name}.py").write_text(code)


def command(*arguments):
    return [sys.executable, "-m", "chaosbench", *map(str, arguments)]


def cli(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, **options)


def examples(page):
    """The language and the code of each example on a page of the manual."""
    return re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run_example(language, code):
    """With few starts and little time for `auto`."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    code = code.replace('"model=auto"', '"model=auto", "model.budget=3"')
    code = re.sub(r" model=auto\b", " model=auto model.budget=3", code)
    code = code.replace("chaosbench run ", "chaosbench run evaluator.starts=10 ")
    shell = ["bash", "-e"] if language == "sh" else [sys.executable]
    subprocess.run([*shell, "-c", code], env=os.environ | {"PATH": path}, check=True)


FRAGILE = [
    "--config-dir",
    ROOT / "tests/sweeps/fragile",
    "system=henon",
    "model=fragile",
    *SMALL_TASK,
]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def finished(folder):
    """When each complete run below `folder` was written."""
    return {
        path.parent.name: path.stat().st_mtime_ns for path in Path(folder).rglob("metrics.json")
    }


def interruptible(*arguments):
    """In a session of its own, and hearing Ctrl-C even where the tests run in the background."""
    return subprocess.Popen(
        command(*arguments),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


LORENZ = """
rates:
  x: sigma * (y - x)
  y: x * (rho - z) - y
  z: x * y - beta * z
parameters: {sigma: 13, rho: 22, beta: 2}
"""


def law_of(text, columns, dt=1.0, inputs=()):
    return bind(from_text(text), list(columns), inputs, dt)


def solved(rate, start, samples, dt, method="DOP853"):
    """By SciPy: [samples, dim]."""
    times = dt * np.arange(samples)
    return solve_ivp(rate, times[[0, -1]], start, method, times, rtol=1e-9, atol=1e-11).y.T


def lorenz(samples, dt=0.02):
    def rate(t, u):
        return 10 * (u[1] - u[0]), u[0] * (28 - u[2]) - u[1], u[0] * u[1] - 8 / 3 * u[2]

    return solved(rate, [-5.0, -7.0, 20.0], samples, dt)


def noisy(values, share, seed=0):
    return values + share * values.std(axis=0) * np.random.default_rng(seed).normal(
        size=values.shape
    )


def fit_equations(text, data, *overrides, model="calibrated", **more):
    """A run with equations as text, which holds out little."""
    if text:
        Path("given.yaml").write_text(text, "utf-8")
        more["physics"] = "given.yaml"
    return chaosbench.run(f"model={model}", *SMALL_TASK, *overrides, data=data, **more)
