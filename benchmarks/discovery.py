"""How often the true terms are found: of Lorenz, of the polynomial dysts flows, and a missing one.

python benchmarks/discovery.py [lorenz] [dysts] [missing] [--seed=0] [--half=tuning|other]
    [--noise=0.01,0.1] [--flows=Rossler,Chen]

`dysts` needs that extra. Its flows are halved by their order in the alphabet.
"""

import sys
import time
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from lab import LORENZ, ROSSLER, Case, Flow
from scipy.integrate import solve_ivp

from chaosbench.data.series import Series, joined
from chaosbench.equations.binding import bind
from chaosbench.equations.law import Law
from chaosbench.equations.text import from_text
from chaosbench.models.discovered import Discovered
from chaosbench.report.table import Table, number
from chaosbench.systems.dysts_flows import flows
from chaosbench.typedefs import Array

SEEDS, DEGREE = 20, 5
TRIALS, POINTS, PER_PERIOD = 5, 1000, 100
LORENZ_TERMS = {"x_x", "x_y", "y_x", "y_y", "y_x_z", "z_z", "z_x_y"}

HALVORSEN = Flow(
    {a: f"-a * {a} - b * {b} - b * {c} - {b}^2" for a, b, c in ("xyz", "yzx", "zxy")},
    {"a": 1.4, "b": 4},
    (1.1, 4.8),
    lambda t, u, a, b: -a * u - b * (u.sum() - u) - np.roll(u, -1) ** 2,
)
RUCKLIDGE = Flow(
    {"x": "-a * x + b * y - y * z", "y": "x", "z": "-z + y^2"},
    {"a": 2, "b": 6.7},
    (2.5, 5.5),
    lambda t, u, a, b: (b * u[1] - a * u[0] - u[1] * u[2], u[0], u[1] ** 2 - u[2]),
)
ARNEODO = Flow(
    {"x": "y", "y": "z", "z": "a * x - b * y - z - x^3"},
    {"a": 5.5, "b": 3.5},
    (4.5, 4.2),
    lambda t, u, a, b: (u[1], u[2], a * u[0] - b * u[1] - u[2] - u[0] ** 3),
)
# The flow, its step, the state whose rule loses a term, that term's text, and its name when found.
MISSING = {
    "Lorenz": (LORENZ, 0.02, "y", " - y", "y_y"),
    "Rössler": (ROSSLER, 0.1, "y", " + a * y", "y_y"),
    "Halvorsen": (HALVORSEN, 0.02, "x", " - y^2", "x_y2"),
    "Rucklidge": (RUCKLIDGE, 0.05, "x", " - y * z", "x_y_z"),
    "Arneodo": (ARNEODO, 0.05, "z", " - x^3", "z_x3"),
}


def discovered(train: Series, law: Law | None = None) -> tuple[Discovered, Any, float]:
    """The model with its default settings, its findings, and the seconds of its fit."""
    model = Discovered(law=law, horizon=500, starts=8, seed=0, degree=None, terms=[], form=None)
    began = time.perf_counter()
    record = model.fit(train)
    assert record
    return model, record.facts["equations"], time.perf_counter() - began


def lorenz(seed: int, _: dict[str, str]) -> Table:
    rows = []
    for noise in (0.1, 0.3, 0.5):
        case = Case(LORENZ, "xyz", noise, 0.02, 2000)
        fits = [discovered(case.record(case.samples, seed + at)[2]) for at in range(SEEDS)]
        exact = sum(set(found["terms"]) == LORENZ_TERMS for _, found, _ in fits)
        rows.append([f"{noise:.0%}", f"{exact} of {SEEDS}", number(max(fit[2] for fit in fits))])
    return Table("Lorenz, from 2,000 samples", ["noise", "exact terms", "longest fit (s)"], rows)


def missing(seed: int, _: dict[str, str]) -> Table:
    rows = []
    for name, (flow, dt, state, text, term) in MISSING.items():
        rates = flow.rates | {state: flow.rates[state].replace(text, "")}
        rough = Flow(rates, flow.true, flow.rough, flow.rate).text(flow.rough)
        law, case = bind(from_text(rough), "xyz", (), dt), Case(flow, "xyz", 0.05, dt, 2000)
        fits = [discovered(case.record(case.samples, seed + at)[2], law) for at in range(5)]
        alone = sum(found["terms"] == [term] for _, found, _ in fits)
        rows.append([name, f"`{text.strip()}` in d{state}/dt", f"{alone} of 5"])
        rows[-1].append(number(max(fit[2] for fit in fits)))
        print(*rows[-1], [found["terms"] for _, found, _ in fits], file=sys.stderr, flush=True)
    columns = ["flow", "left out", "found, and nothing else", "longest fit (s)"]
    return Table("hybrid_discovered at 5% noise", columns, rows, labels=2)


def coefficients(rates: Array, points: Array) -> tuple[Array, float]:
    """Of the polynomials that have those `rates` at the `points`, and how far they miss them."""
    dim = points.shape[1]
    powers = (c for n in range(DEGREE + 1) for c in combinations_with_replacement(range(dim), n))
    terms = np.array([points[:, list(chosen)].prod(axis=1) for chosen in powers]).T
    found = np.linalg.lstsq(terms, rates)[0]
    return found, float(np.abs(terms @ found - rates).max() / np.abs(rates).max())


def polynomial_flows() -> Iterator[tuple[str, Any, Array, Array]]:
    """Those that are so near the origin, each with some points and its coefficients."""
    for name, flow in sorted(flows().items()):
        if len(flow.ic) <= 4:
            points = 2 * np.random.default_rng(0).normal(size=(400, len(flow.ic)))
            if (found := polynomial(flow, points, 1)) is not None:
                yield name, flow, points, found


def polynomial(flow: Any, points: Array, scale: float) -> Array | None:
    with np.errstate(all="ignore"):
        rates = np.array([flow.rhs(point, 0.0) for point in scale * points], float)
    found, miss = coefficients(rates, points) if np.isfinite(rates).all() else (None, 1)
    return found if miss < 1e-9 else None


def trials_of(flow: Any) -> Array:
    """[trials, points, dim], with a period or three between them."""
    stride = POINTS + 3 * PER_PERIOD
    times = flow.period / PER_PERIOD * np.arange(TRIALS * stride)
    path = solve_ivp(
        lambda t, y: flow.rhs(y, t), times[[0, -1]], flow.ic, "LSODA", times, rtol=1e-10, atol=1e-12
    ).y
    return path.T.reshape(TRIALS, stride, -1)[:, -POINTS:]


def coefficient_error(
    flow: Any, clean: Array, noise: float, seed: int, points: Array, true: Array
) -> tuple[float, str]:
    """As a run would, it fits four of the five trials."""
    noisy = clean + noise * clean.std(axis=(0, 1)) * np.random.default_rng(seed).normal(
        size=clean.shape
    )
    names = tuple(f"x{at}" for at in range(clean.shape[2]))
    train = joined([Series(trial, flow.period / PER_PERIOD, names) for trial in noisy[:-1]])
    model, found, seconds = discovered(train)
    law, error = model.tracked.law, np.inf
    if not law.statement.is_map:
        own = coefficients(law.rules_at(points[:, None], np.zeros((len(points), 2, 1))), points)[0]
        error = float(np.linalg.norm(own - true) / np.linalg.norm(true))
    count = np.count_nonzero(np.abs(true) > 1e-10 * np.abs(true).max())
    return error, f"{len(found['terms'])} terms for {count}, {found['outcome']}, {seconds:.1f} s"


def dysts(seed: int, options: dict[str, str]) -> Table:
    noises, rows = [float(text) for text in options.get("noise", "0.01,0.1").split(",")], []
    every = list(polynomial_flows())
    halves: dict[str, Sequence[Any]] = {"tuning": every[::2], "other": every[1::2]}
    if "flows" in options:
        halves = {"chosen": [one for one in every if one[0] in options["flows"].split(",")]}
    for half in [options["half"]] if "half" in options else halves:
        errors = []
        for name, flow, points, true in halves[half]:
            if polynomial(flow, points, 50) is None:  # far out, it is piecewise
                continue
            clean = trials_of(flow)
            each = [coefficient_error(flow, clean, noise, seed, points, true) for noise in noises]
            errors.append([error for error, _ in each])
            print(
                name,
                *(f"| {error:.2g}: {note}" for error, note in each),
                file=sys.stderr,
                flush=True,
            )
        counts = (np.array(errors) < 0.01).sum(axis=0)
        rows.append([half, *(f"{count} of {len(errors)}" for count in counts)])
    columns = ["half", *(f"{noise:.0%} noise" for noise in noises)]
    return Table("Polynomial dysts flows whose coefficients are within 1%", columns, rows)


if __name__ == "__main__":
    given = dict(word[2:].split("=") for word in sys.argv[1:] if word.startswith("--"))
    suites = [lorenz, missing, dysts]
    for suite in [one for one in suites if one.__name__ in sys.argv] or suites:
        print(suite(int(given.get("seed", 0)), given).markdown(), flush=True)
