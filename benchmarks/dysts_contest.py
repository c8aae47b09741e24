"""model=auto without physics against a reservoirpy ESN with a random search, 30 s each, on 20 flows
of dysts drawn by a seed. Each core takes one flow at a time."""

import sys

import numpy as np
from joblib import Parallel, delayed
from jobs import experiment, median, timed
from reservoirpy_esn import random_search

from chaosbench.report.table import Table, number
from chaosbench.selection.auto import Auto
from chaosbench.systems.dysts_flows import flows

SECONDS, FLOWS, STARTS = 30, 20, 40


def contest(flow: str) -> tuple[list[str], float | None, float, float]:
    """A row of the table, the flow's exponent, and the two valid times."""
    every_variable = list(range(1, len(flows()[flow].ic) + 1))  # naming them withholds the physics
    settings = [
        f"system.flow={flow}",
        f"system.columns={every_variable}",
        f"evaluator.starts={STARTS}",
    ]
    job = experiment(
        "system=dysts", *settings, "model=auto", f"model.budget={SECONDS}", "threads=1"
    )
    assert isinstance(job.model, Auto)
    exponent, ours = job.system.exponent() or 0.0, median(timed(job.model, job.task)[2])
    peer = median(timed(random_search(job.task.train, job.task.horizon, SECONDS), job.task)[2])
    times = [number(value * exponent, censored) for value, censored in (ours, peer)]
    row = [
        flow,
        " + ".join(name.split()[0] for name in job.model.weights),
        number(exponent),
        *times,
        number(ours[0] / peer[0]),
    ]
    print(*row, file=sys.stderr)
    return row, exponent, ours[0], peer[0]


if __name__ == "__main__":
    drawn = np.random.default_rng(int(sys.argv[1])).choice(sorted(flows()), FLOWS, replace=False)
    rows, *columns = zip(*Parallel(-1)(delayed(contest)(str(flow)) for flow in drawn), strict=True)
    exponents, ours, peer = map(np.array, columns)
    medians = np.median(ours * exponents), np.median(peer * exponents)
    last = ["median", "", "", *map(number, medians), number(medians[0] / medians[1])]
    heading = ["flow", "auto chose", "exponent", "auto", "reservoirpy", "ratio"]
    print(
        Table("Valid times in Lyapunov times", heading, [*sorted(rows), last], labels=2).markdown()
    )
