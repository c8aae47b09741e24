"""The exponent from `analyze` against the one from the equations: on 10,000 points of one
variable, clean and noisy, and on whole fields."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import chaosbench
from chaosbench.analysis.diagnosis import diagnose
from chaosbench.typedefs import Array

POINTS = 10_000
TWINS = 32
Step = Callable[[Array], Array]  # [variables, batch] -> the same
# The series, its sampling step, the system's exponent, and that along this one trajectory.
Case = tuple[Array, float, float, float | None]


def bundled(system: str, reference: float) -> Case:
    series = chaosbench.simulate(system, steps=POINTS)
    return series.values[:, 0], series.dt, reference, None


def noisy(system: str, reference: float, noise: float) -> Case:
    x, dt, *_ = bundled(system, reference)
    return x + noise * x.std() * np.random.default_rng(0).normal(size=len(x)), dt, reference, None


def whole(system: str, reference: float) -> Case:
    series = chaosbench.simulate(system)
    return series.values, series.dt, reference, None


def iterated(step: Step, start: list[float], dt: float = 1.0, every: int = 1) -> Case:
    """The first variable at `every` step of `dt`, and the exponent by Benettin's method."""
    rng, size, transient = np.random.default_rng(0), 1e-8, 2000
    states = np.array(start)[:, None] + 1e-3 * rng.normal(size=(len(start), 2 * TWINS))
    series, growth = np.empty(transient + POINTS), np.empty((transient + POINTS, TWINS))
    for now in range(len(series)):
        for _ in range(every):
            states = step(states)
        gap = states[:, TWINS:] - states[:, :TWINS]
        stretch = np.linalg.norm(gap, axis=0) / size
        states[:, TWINS:] = states[:, :TWINS] + gap / stretch
        series[now], growth[now] = states[0, 0], np.log(stretch)
    rates = growth[transient:].mean(axis=0) / (dt * every)
    return series[transient:], dt * every, rates.mean(), rates[0]


def flow(field: Callable[..., tuple[Any, ...]], start: list[float], dt: float, every: int) -> Case:
    def step(state: Array) -> Array:
        a = np.array(field(*state))
        b = np.array(field(*(state + dt / 2 * a)))
        c = np.array(field(*(state + dt / 2 * b)))
        return state + dt / 6 * (a + 2 * (b + c) + np.array(field(*(state + dt * c))))

    return iterated(step, start, dt, every)


def logistic(r: float) -> Case:
    return iterated(lambda x: r * x * (1 - x), [0.3])


def ikeda(state: Array) -> Array:
    z = state[0] + 1j * state[1]
    z = 1 + 0.9 * z * np.exp(1j * (0.4 - 6 / (1 + np.abs(z) ** 2)))
    return np.array([z.real, z.imag])


def lozi(state: Array) -> Array:
    return np.array([1 - 1.7 * np.abs(state[0]) + 0.5 * state[1], state[0]])


def mackey_glass_17(history: Array) -> Array:
    """A Heun step of 0.5 on 35 samples, the newest first."""
    now, later = 0.2 * history[:-3:-1] / (1 + history[:-3:-1] ** 10)
    slope = now - 0.1 * history[0]
    new = history[0] + 0.25 * (slope + later - 0.1 * (history[0] + 0.5 * slope))
    return np.vstack([new, history[:-1]])


def lorenz(x: Array, y: Array, z: Array) -> tuple[Any, ...]:
    return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z


def rossler(x: Array, y: Array, z: Array) -> tuple[Any, ...]:
    return -y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)


def chen(x: Array, y: Array, z: Array) -> tuple[Any, ...]:
    return 35 * (y - x), -7 * x - x * z + 28 * y, x * y - 3 * z


def halvorsen(x: Array, y: Array, z: Array) -> tuple[Any, ...]:
    return tuple(-1.4 * a - 4 * (b + c) - b * b for a, b, c in [(x, y, z), (y, z, x), (z, x, y)])


def duffing(x: Array, v: Array, phase: Array) -> tuple[Any, ...]:
    return v, x - x**3 - 0.25 * v + 0.4 * np.cos(phase), np.ones_like(x)


def rucklidge(x: Array, y: Array, z: Array) -> tuple[Any, ...]:
    return -2 * x + 6.7 * y - y * z, x, y * y - z


def sprott_b(x: Array, y: Array, z: Array) -> tuple[Any, ...]:
    return y * z, x - y, 1 - x * y


def chua(x: Array, y: Array, z: Array) -> tuple[Any, ...]:
    diode = -5 / 7 * x - 3 / 14 * (np.abs(x + 1) - np.abs(x - 1))
    return 15.6 * (y - x - diode), x - y + z, -28 * y


def ueda(x: Array, v: Array, phase: Array) -> tuple[Any, ...]:
    return v, -(x**3) - 0.05 * v + 7.5 * np.sin(phase), np.ones_like(x)


def tinkerbell(state: Array) -> Array:
    x, y = state
    return np.array([x * x - y * y + 0.9 * x - 0.6013 * y, 2 * x * y + 2 * x + 0.5 * y])


def henon_3d(state: Array) -> Array:
    return np.array([1.76 - state[1] ** 2 - 0.1 * state[2], state[0], state[1]])


TUNED: dict[str, Callable[[], Case]] = {
    "Lorenz x, step 0.01": partial(bundled, "lorenz", 0.906),
    "Hénon": partial(bundled, "henon", 0.419),
    "Logistic, r = 4": lambda: (logistic(4)[0], 1.0, np.log(2), None),
    "Mackey-Glass, τ = 2": partial(bundled, "mg", 0.075),
    "Ikeda": partial(iterated, ikeda, [0.1, 0.1]),
    "Lorenz x, step 0.005": partial(flow, lorenz, [1, 1, 20], 0.005, 1),
    "Lorenz x, step 0.05": partial(flow, lorenz, [1, 1, 20], 0.0125, 4),
    "Lorenz x, step 0.2": partial(bundled, "lorenz_x", 0.906),
    "Rössler x, step 0.1": partial(flow, rossler, [1, -5, 0], 0.1, 1),
    "Chen x, step 0.01": partial(flow, chen, [-3, 2, 20], 0.005, 2),
    "Forced Duffing x, step 0.2": partial(flow, duffing, [0.5, 0, 0], 0.1, 2),
    "Mackey-Glass, τ = 17, step 1": partial(iterated, mackey_glass_17, [0.9] * 35, 0.5, 2),
}
UNTUNED: dict[str, Callable[[], Case]] = {
    "Logistic, r = 3.7": partial(logistic, 3.7),
    "Tent, slope 1.9": partial(iterated, lambda x: 1.9 * np.minimum(x, 1 - x), [0.3]),
    "Lozi": partial(iterated, lozi, [0.1, 0.1]),
    "Halvorsen x, step 0.04": partial(flow, halvorsen, [-5, 0, 0], 0.02, 2),
    "Tinkerbell": partial(iterated, tinkerbell, [-0.72, -0.64]),
    "Hénon in three dimensions": partial(iterated, henon_3d, [0.5, 0.2, 0.1]),
    "Lorenz x, step 0.1": partial(flow, lorenz, [1, 1, 20], 0.02, 5),
    "Rössler x, step 0.4": partial(flow, rossler, [1, -5, 0], 0.1, 4),
    "Rucklidge x, step 0.1": partial(flow, rucklidge, [1, 0, 4.5], 0.05, 2),
    "Sprott B x, step 0.2": partial(flow, sprott_b, [0.5, 0.1, 0.1], 0.1, 2),
    "Chua x, step 0.05": partial(flow, chua, [0.7, 0, 0], 0.025, 2),
    "Ueda x, step 0.1": partial(flow, ueda, [2.5, 0, 0], 0.05, 2),
}
NOISY: dict[str, Callable[[], Case]] = {
    f"{name}, {noise:.0%} noise": partial(noisy, system, reference, noise)
    for name, system, reference in [("Lorenz x", "lorenz", 0.906), ("Hénon", "henon", 0.419)]
    for noise in (0.01, 0.05, 0.1)
}
FIELDS: dict[str, Callable[[], Case]] = {
    f"`{system}`": partial(whole, system, reference)
    for system, reference in [("ks", 0.058), ("ks_periodic", 0.075), ("lorenz96", 1.66)]
}


def row(name: str, series: Array, dt: float, reference: float, own: float | None) -> str:
    found = diagnose(series, dt)
    cells = ["–"] * 3
    if found.lyapunov_exponent is not None and found.lyapunov_interval:
        low, high = found.lyapunov_interval
        error = found.lyapunov_exponent / reference - 1
        cells = [f"{found.lyapunov_exponent:#.3g}", f"{low:#.3g} to {high:#.3g}", f"{error:+.1%}"]
    truth = [f"{reference:#.3g}", f"{own:#.3g}" if own else "–"]
    return f"| {' | '.join([name, *truth, *cells, found.verdict])} |"


def main() -> None:
    tables = {"Tuned on": TUNED, "Not tuned on": UNTUNED, "Noisy": NOISY, "Fields": FIELDS}
    for title, cases in tables.items():
        print(f"| {title} | Reference | This record | Estimate | Interval | Error | Verdict |")
        print("|---" * 7 + "|")
        for name, case in cases.items():
            print(row(name, *case()), flush=True)
        print()


if __name__ == "__main__":
    main()
