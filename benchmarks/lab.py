"""The lab suite: short, noisy, partly measured records with rough equations, beside an oracle.

python benchmarks/lab.py [CASE ...] [--models=calibrated,auto] [--seeds=0,1,2,3,4]

The oracle has the true equations, the true noise and a filter of 40 members. It lives here alone:
a model runs in another process, which is given a noisy file and the rough equations.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp

import chaosbench
from chaosbench.data.series import Series
from chaosbench.data.windows import windows
from chaosbench.equations.binding import bind
from chaosbench.equations.law import Law
from chaosbench.equations.text import from_text
from chaosbench.estimation.analogues import Analogues
from chaosbench.estimation.annealing import RATIOS, staged
from chaosbench.estimation.ensemble import Filter
from chaosbench.estimation.record import Estimate, Record
from chaosbench.estimation.tuning import tuned
from chaosbench.models.tracked import Tracked
from chaosbench.report.table import Table, number
from chaosbench.runtime.threads import thread_limit
from chaosbench.typedefs import Array

STARTS, HISTORY, HORIZON, APART, THRESHOLD = 60, 400, 600, 80, 0.4
TRANSIENT = 500  # samples


@dataclass(frozen=True)
class Flow:
    """`rates` is its text, and `rate` the same in Python, by which SciPy simulates it."""

    rates: dict[str, str]
    true: dict[str, float]
    rough: Sequence[float]
    rate: Callable[..., Sequence[float] | Array]

    def text(self, values: Sequence[float]) -> str:
        rates = "".join(f"  {name}: {rule}\n" for name, rule in self.rates.items())
        given = "".join(f"  {name}: {v!r}\n" for name, v in zip(self.true, values, strict=True))
        return f"rates:\n{rates}parameters:\n{given}"

    def path(self, samples: int, dt: float, rng: np.random.Generator) -> Array:
        times, start = dt * np.arange(-TRANSIENT, samples), 1 + rng.random(len(self.rates))
        arguments = {"args": tuple(self.true.values()), "rtol": 1e-9, "atol": 1e-9}
        path = solve_ivp(self.rate, times[[0, -1]], start, "DOP853", times, **arguments).y
        return path.T[TRANSIENT:]


LORENZ = Flow(
    {"x": "sigma * (y - x)", "y": "x * (rho - z) - y", "z": "x * y - beta * z"},
    {"sigma": 10, "rho": 28, "beta": 8 / 3},
    (13, 22, 2),
    lambda t, u, s, r, b: (s * (u[1] - u[0]), u[0] * (r - u[2]) - u[1], u[0] * u[1] - b * u[2]),
)
ROSSLER = Flow(
    {"x": "-y - z", "y": "x + a * y", "z": "b + z * (x - c)"},
    {"a": 0.2, "b": 0.2, "c": 5.7},
    (0.15, 0.3, 4.5),
    lambda t, u, a, b, c: (-u[1] - u[2], u[0] + a * u[1], b + u[2] * (u[0] - c)),
)
DUFFING = Flow(
    {"x": "v", "v": "-delta * v + alpha * x - beta * x^3 + gamma * cos(1.2 * t)"},
    {"delta": 0.3, "alpha": 1, "beta": 1, "gamma": 0.5},
    (0.2, 1.3, 0.7, 0.35),
    lambda t, u, d, a, b, g: (u[1], a * u[0] - d * u[1] - b * u[0] ** 3 + g * np.cos(1.2 * t)),
)
_NEXT, _LAST, _BUT_ONE = ((np.arange(20) + by) % 20 for by in (1, -1, -2))
RING = Flow(
    {
        f"x{at}": f"advection * (x{_NEXT[at]} - x{_BUT_ONE[at]}) * x{_LAST[at]}"
        f" - damping * x{at} + forcing"
        for at in range(20)
    },
    {"forcing": 8, "advection": 1, "damping": 1},
    (6, 0.8, 1.3),
    lambda t, u, f, a, d: a * (u[_NEXT] - u[_BUT_ONE]) * u[_LAST] - d * u + f,
)


@dataclass(frozen=True)
class Case:
    flow: Flow
    measured: Sequence[str]
    noise: float
    dt: float
    samples: int

    def law(self, values: Sequence[float]) -> Law:
        return bind(from_text(self.flow.text(values)), self.measured, (), self.dt)

    def record(self, samples: int, seed: int) -> tuple[Array, Array, Series]:
        """All the states, the measured ones, and these with their noise."""
        states = self.flow.path(samples, self.dt, rng := np.random.default_rng(seed))
        clean = states[:, [list(self.flow.rates).index(name) for name in self.measured]]
        noisy = clean + self.noise * clean.std(axis=0) * rng.normal(size=clean.shape)
        return states, clean, Series(noisy, self.dt, tuple(self.measured))


CASES = {
    "lorenz_10": Case(LORENZ, "xyz", 0.1, 0.02, 2000),
    "lorenz_30": Case(LORENZ, "xyz", 0.3, 0.02, 2000),
    "lorenz_x": Case(LORENZ, "x", 0.05, 0.02, 2000),
    "lorenz_x_short": Case(LORENZ, "x", 0.05, 0.05, 300),
    "rossler_x": Case(ROSSLER, "x", 0.05, 0.25, 1000),
    "duffing_x": Case(DUFFING, "x", 0.05, 0.25, 1000),
    "lorenz96_half": Case(RING, list(RING.rates)[::2], 0.2, 0.05, 1000),
}


def oracle(case: Case, states: Array, clean: Array, train: Series) -> Tracked:
    law, scale = case.law(list(case.flow.true.values())), states.std(axis=0)
    record, noise = Record.of(train, law), case.noise * clean.std(axis=0)
    truth = staged(record, Estimate(law, states[: len(train)], noise, scale, scale), RATIOS[-1])
    first = Filter(steps=HISTORY, noise=noise, error=truth.error, members=40, inflation=1, passes=1)
    view = Analogues.of(record, truth)
    with np.errstate(all="ignore"):
        return Tracked(view, tuned(first, truth.law, view, train, 1, case.noise * scale), scale)


def commanded(case: Case, model: str, series: Series, folder: Path) -> tuple[chaosbench.Run, float]:
    """The run of the whole command on a file, whose last fifth it holds out; and its seconds."""
    rows = np.column_stack([series.drive, series.values])[: case.samples * 5 // 4]
    header = ",".join(("t", *series.names))
    np.savetxt(folder / "record.csv", rows, delimiter=",", header=header, comments="")
    (folder / "rough.yaml").write_text(case.flow.text(case.flow.rough))
    job = ["system=file", "system.path=record.csv", f"model={model}", f"hydra.run.dir={model}"]
    job += ["system.physics=rough.yaml"] * (model != "discovered")
    began = time.perf_counter()
    command = [sys.executable, "-m", "chaosbench", "run", *job]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return chaosbench.load(folder / model), time.perf_counter() - began


@dataclass(frozen=True)
class Trial:
    """One record of a `case`: all its `states`, the `clean` and the `noisy` measured ones, and the
    `starts` of its forecasts."""

    case: Case
    states: Array
    clean: Array
    noisy: Series
    starts: Array

    @classmethod
    def of(cls, case: Case, seed: int) -> "Trial":
        starts = case.samples + HISTORY + APART * np.arange(STARTS)
        return cls(case, *case.record(starts[-1] + HORIZON, seed), starts)

    @property
    def histories(self) -> Array:
        return self.noisy.histories(self.starts, HISTORY)

    def valid_times(self, forecast: Array) -> Array:
        errors = (forecast - windows(self.clean, HORIZON)[self.starts]) / self.clean.std(axis=0)
        lost = ~(np.sqrt(np.mean(errors**2, axis=2)) < THRESHOLD)
        return self.case.dt * np.where(lost.any(axis=1), lost.argmax(axis=1) + 1, HORIZON)

    def oracle_times(self) -> Array:
        drive = self.noisy.drive_around(self.starts, HISTORY, HORIZON)
        with thread_limit(1):
            known = oracle(self.case, self.states, self.clean, self.noisy.head(self.case.samples))
            return self.valid_times(known.forecast(self.histories, HORIZON, drive))


def scored(case: Case, models: Sequence[str], seed: int) -> dict[str, tuple[Array, float]]:
    """The valid time from each start, and the seconds, of the oracle and of each model."""
    trial = Trial.of(case, seed)
    found, times = {"oracle": (trial.oracle_times(), 0.0)}, trial.noisy.drive[trial.starts - 1, 0]
    with tempfile.TemporaryDirectory() as folder:
        for model in models:
            run, seconds = commanded(case, model, trial.noisy, Path(folder))
            forecast = run.forecast(trial.histories, HORIZON, time=times)
            found[model] = trial.valid_times(forecast), seconds
    return found


def table(names: Sequence[str], models: Sequence[str], seeds: Sequence[int]) -> Table:
    rows = []
    for name in names:
        each = [scored(CASES[name], models, seed) for seed in seeds]
        best = np.median([one["oracle"][0] for one in each])
        rows.append([f"`{name}`", number(best)])
        for model in models:
            own = np.median([one[model][0] for one in each])
            rows[-1] += [
                number(own),
                f"{own / best:.2f}",
                number(max(one[model][1] for one in each)),
            ]
        print(*rows[-1], file=sys.stderr, flush=True)
    columns = [text for model in models for text in (f"`{model}`", "over the oracle", "seconds")]
    title = f"Median valid time, from {STARTS} starts for each of {len(seeds)} seeds"
    return Table(title, ["case", "oracle", *columns], rows)


if __name__ == "__main__":
    options = dict(word[2:].split("=") for word in sys.argv[1:] if word.startswith("--"))
    chosen = [name for name in CASES if name in sys.argv] or list(CASES)
    numbers = [int(seed) for seed in options.get("seeds", "0,1,2,3,4").split(",")]
    print(table(chosen, options.get("models", "calibrated").split(","), numbers).markdown())
