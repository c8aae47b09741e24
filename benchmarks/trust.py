"""How often the verdict and the 90% band are right, on series whose nature is known.

python benchmarks/trust.py [nulls] [chaos] [bands] [--model=nvar] [--seed=0]
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.integrate import odeint
from scipy.signal import lfilter

import chaosbench
from chaosbench.report.table import Table
from chaosbench.runs.outlook import outlook
from chaosbench.typedefs import Array

Rng = np.random.Generator

LENGTHS = (300, 500, 1000, 2000)
NOISES = (0.0, 0.001, 0.003, 0.01, 0.01)
CONTINUATIONS, RECORDS = 10, 40


def autoregressive(rng: Rng, length: int) -> Array:
    radius, angle = rng.uniform(0.3, 0.98), rng.uniform(0.1, 2)
    poles = [radius] if rng.random() < 0.5 else radius * np.exp([1j * angle, -1j * angle])
    return lfilter([1], np.poly(poles).real, rng.normal(size=length + 200))[200:]


NULLS: dict[str, Callable[[Rng, int], Array]] = {
    "random walk": lambda rng, n: 100 + rng.normal(size=n).cumsum(),
    "AR series": autoregressive,
    "white noise": lambda rng, n: rng.normal(size=n),
}
DRIFTS: dict[str, Callable[[Rng, int], Array]] = {
    "random walk": lambda rng, n: 300 + rng.normal(size=n).cumsum(),
    "random walk with a trend": lambda rng, n: (0.2 + rng.normal(size=n)).cumsum(),
    "trend and white noise": lambda rng, n: 0.02 * np.arange(n) + rng.normal(size=n),
    "trend and AR series": lambda rng, n: 0.05 * np.arange(n) + autoregressive(rng, n),
    "trend and season": lambda rng, n: (
        0.02 * np.arange(n) + 3 * np.sin(np.arange(n) * np.pi / 6) + rng.normal(size=n) / 2
    ),
    "growth with 2% noise": lambda rng, n: (
        100 * np.exp(0.002 * np.arange(n)) * (1 + 0.02 * rng.normal(size=n))
    ),
    "geometric random walk": lambda rng, n: np.exp((0.001 + 0.01 * rng.normal(size=n)).cumsum()),
}


def iterated(step: Callable[..., Any], start: list[float]) -> Callable[[Rng], Array]:
    def make(rng: Rng) -> Array:
        states = [start + 1e-3 * rng.random(len(start))]
        while len(states) < 2200:
            states.append(np.array(step(*states[-1])))
        return np.array(states)[200:]

    return make


def flow(rate: Callable[..., Any], start: list[float], dt: float) -> Callable[[Rng], Array]:
    def make(rng: Rng) -> Array:
        state, times = start + 1e-2 * rng.random(len(start)), dt * np.arange(2500)
        return odeint(lambda y, _: rate(*y), state, times, rtol=1e-10, atol=1e-10)[500:]

    return make


def ikeda(x: float, y: float) -> list[float]:
    z = 1 + 0.9 * complex(x, y) * np.exp(1j * (0.4 - 6 / (1 + x * x + y * y)))
    return [z.real, z.imag]


CHAOS = {
    "logistic": iterated(lambda x: [3.9 * x * (1 - x)], [0.3]),
    "Hénon": iterated(lambda x, y: [1 - 1.4 * x * x + y, 0.3 * x], [0.1, 0.1]),
    "Lozi": iterated(lambda x, y: [1 - 1.7 * abs(x) + 0.5 * y, x], [0.1, 0.1]),
    "Ikeda": iterated(ikeda, [0.1, 0.1]),
    "Ricker": iterated(lambda x: [x * np.exp(3.0 * (1 - x))], [0.5]),
    "Lorenz": flow(
        lambda x, y, z: [10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z], [1, 1, 20], 0.05
    ),
    "Rössler": flow(lambda x, y, z: [-y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)], [1, -5, 0], 0.4),
    "Chen": flow(
        lambda x, y, z: [35 * (y - x), -7 * x - x * z + 28 * y, x * y - 3 * z], [-3, 2, 20], 0.03
    ),
    "Rucklidge": flow(lambda x, y, z: [6.7 * y - 2 * x - y * z, x, y * y - z], [1, 0, 4.5], 0.2),
    "Sprott B": flow(lambda x, y, z: [y * z, x - y, 1 - x * y], [0.5, 0.1, 0.1], 0.3),
}


def run(model: str, data: Array, folder: str) -> chaosbench.Run:
    place = f"hydra.run.dir={tempfile.mkdtemp(dir=folder)}"
    return chaosbench.run(*f"model={model}".split(), "evaluator.climate=0", place, data=data)


def outcomes(title: str, found: dict[str, list[Any]]) -> Table:
    kinds, rows = ["better", "level", "worse"], []
    for name, runs in (found | {"all": [m for some in found.values() for m in some]}).items():
        counts = Counter(metrics["verdict"]["outcome"] for metrics in runs)
        diverging = sum(metrics["diverged"] > 0 for metrics in runs)
        rows.append([name, *map(str, [len(runs), *(counts[kind] for kind in kinds), diverging])])
    return Table(title, ["series", "records", *kinds, "with a diverged forecast"], rows)


def nulls(model: str, rng: Rng, folder: str) -> Table:
    found: dict[str, list[Any]] = {name: [] for name in NULLS}
    for index in range(102):
        name = list(NULLS)[index % len(NULLS)]
        data = NULLS[name](rng, LENGTHS[index % len(LENGTHS)])
        found[name].append(run(model, data, folder).metrics)
    return outcomes(f"{model} where nothing beats the baselines", found)


def chaos(model: str, rng: Rng, folder: str) -> Table:
    """Of each system, one variable at five levels of noise; at the last, all variables."""
    found: dict[str, list[Any]] = {name: [] for name in CHAOS}
    for name, make in CHAOS.items():
        for index, noise in enumerate(NOISES, start=1):
            data = make(rng)[:, : None if index == len(NOISES) else 1]
            data = data + noise * data.std(axis=0) * rng.normal(size=data.shape)
            found[name].append(run(model, data, folder).metrics)
    return outcomes(f"{model} on chaos", found)


def bands(model: str, rng: Rng, folder: str) -> Table:
    """Forecasts start at the end of each record, and at nine later times of the same series."""
    rows = []
    for name, make in DRIFTS.items():
        covered = []
        for index in range(RECORDS):
            length = LENGTHS[1 + index % (len(LENGTHS) - 1)]
            x, steps = make(rng, 2 * length)[:, None], length // 10
            fitted, inside = run(model, x[:length], folder), []
            for end in length + np.arange(CONTINUATIONS) * (length // 20):
                history = chaosbench.Series(x[:end], 1.0, fitted.tail.names)
                result, truth = outlook(fitted, steps, history), x[end : end + steps]
                inside.append(((result.low <= truth) & (truth <= result.high))[:, 0])
            share = np.mean(inside, axis=0)
            covered.append([share[:3].mean(), share[-steps // 4 :].mean(), share.mean()])
        rows.append([name, *(f"{value:.1%}" for value in np.mean(covered, axis=0))])
    columns = ["series", "leads 1 to 3", "the last quarter of the leads", "all leads"]
    return Table(f"What the 90% band of {model} covers", columns, rows)


def main() -> None:
    options = dict(word[2:].split("=", 1) for word in sys.argv[1:] if word.startswith("--"))
    suites = [suite for suite in (nulls, chaos, bands) if suite.__name__ in sys.argv]
    for suite in suites or (nulls, chaos, bands):
        with tempfile.TemporaryDirectory() as folder:
            rng = np.random.default_rng(int(options.get("seed", 0)))
            print(suite(options.get("model", "nvar"), rng, folder).markdown(), flush=True)


if __name__ == "__main__":
    main()
