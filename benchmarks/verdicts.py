"""How often `analyze` says chaotic: of series that are not, and of the chaotic flows of dysts.

    python benchmarks/verdicts.py [tuned | set-aside] [families | flows]

Every second flow in alphabetical order, and the second family of each pair, were set aside before
any tuning. The flows need the dysts extra, and are simulated once, into outputs/verdicts.
"""

import sys
from collections import Counter
from pathlib import Path
from typing import get_args

import numpy as np
from jobs import experiment
from not_chaotic import SET_ASIDE, TUNED, Family, drawn

from chaosbench.analysis.diagnosis import diagnose
from chaosbench.analysis.verdict import Verdict
from chaosbench.report.table import Table
from chaosbench.systems.base import Simulated
from chaosbench.systems.dysts_flows import flows
from chaosbench.typedefs import Array

SEEDS = range(100, 116)  # of each family
ORBITS, PER_ORBIT, NOISE = 100, 30, 0.01
LEAST_GROWTH = 0.1  # exponent times period, from which a flow counts as chaotic
SIMULATED = Path("outputs/verdicts")
VERDICTS = get_args(Verdict)


def families(chosen: dict[str, Family]) -> Table:
    counts = {
        name: Counter(diagnose(drawn(family, seed), 1.0).verdict for seed in SEEDS)
        for name, family in chosen.items()
    }
    counts["all"] = sum(counts.values(), Counter())
    rows = [[name, *(str(count[key]) for key in VERDICTS)] for name, count in counts.items()]
    return Table("Series that are not chaotic", ["family", *VERDICTS], rows)


def simulated(flow: str) -> tuple[Array, float]:
    """The first variable, and the exponent per orbit from the equations."""
    path = SIMULATED / f"{flow}.npz"
    if not path.exists():
        settings = f"system.flow={flow}", f"system.samples_per_period={PER_ORBIT}"
        system = experiment("system=dysts", *settings, "model=persistence").system
        assert isinstance(system, Simulated)
        SIMULATED.mkdir(parents=True, exist_ok=True)
        x = system.simulate(ORBITS * PER_ORBIT).values[:, 0]
        np.savez(path, x=x, growth=system.exponent() * system.dt * PER_ORBIT)
    with np.load(path) as saved:
        return saved["x"], float(saved["growth"])


def chaotic_flows(first: int) -> Table:
    """Of every second flow, from the `first`."""
    rows, verdicts, covered, errors = [], [], [], []
    for seed, flow in list(enumerate(sorted(flows())))[first::2]:
        x, growth = simulated(flow)
        if not growth >= LEAST_GROWTH:
            continue
        noisy = x + NOISE * x.std() * np.random.default_rng(seed).normal(size=len(x))
        found, estimate = diagnose(noisy, 1 / PER_ORBIT), "–"
        verdicts.append(found.verdict)
        if found.verdict == "chaotic" and found.lyapunov_exponent and found.lyapunov_interval:
            low, high = found.lyapunov_interval
            covered.append(low <= growth <= high)
            errors.append(abs(found.lyapunov_exponent / growth - 1))
            estimate = f"{found.lyapunov_exponent:.2f} ({low:.2f} to {high:.2f})"
        rows.append([flow, found.verdict, f"{growth:.2f}", estimate])
    count = f"{verdicts.count('chaotic')} of {len(verdicts)} chaotic"
    quality = f"{sum(covered)} of {len(covered)} cover; median error {np.median(errors):.0%}"
    heading = ["flow", "verdict", "exponent per orbit", "estimate"]
    return Table("Chaotic flows", heading, [*rows, ["all", count, "", quality]], labels=2)


if __name__ == "__main__":
    asked = set(sys.argv[1:])
    parts = asked & {"families", "flows"} or {"families", "flows"}
    for first, (half, chosen) in enumerate({"tuned": TUNED, "set-aside": SET_ASIDE}.items()):
        if half in asked or not asked & {"tuned", "set-aside"}:
            if "families" in parts:
                print(half, families(chosen).markdown(), sep="\n", flush=True)
            if "flows" in parts:
                print(half, chaotic_flows(first).markdown(), sep="\n", flush=True)
