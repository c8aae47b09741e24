"""The ensemble filter on two of DAPPER's set-ups, beside DAPPER's own tuned methods.

python benchmarks/against_dapper.py [lorenz96] [lorenz63] [--seeds=20]

Ours is given DAPPER's equations, and neither the noise nor any setting: it finds them from another
noisy record. Both then filter the same records, on one thread; DAPPER only the first few.
"""

import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import dapper
import numpy as np
from dapper import da_methods
from lab import LORENZ

from chaosbench.data.series import Series
from chaosbench.dynamics.rollout import no_drive
from chaosbench.equations.binding import bind
from chaosbench.equations.statement import Statement
from chaosbench.equations.text import from_text
from chaosbench.models.calibrated import Calibrated
from chaosbench.models.tracked import Tracked
from chaosbench.report.table import Table, number
from chaosbench.runtime.threads import thread_limit
from chaosbench.systems.lorenz96 import Lorenz96
from chaosbench.typedefs import Array

CYCLES, SPIN_UP, PEER_RECORDS = 1000, 200, 3


def lorenz63() -> Statement:
    text = LORENZ.text(list(LORENZ.true.values()))
    return from_text(text).with_parameters({name: {"fixed": True} for name in LORENZ.true})


def lorenz96() -> Statement:
    settings: dict[str, Any] = {"epsilon": 0, "error": "parameter", "seed": 0, "transient": 0}
    settings |= {"train_steps": 1, "test_steps": 1, "dt": 0.05, "max_step": 0.05}
    ring = Lorenz96(variables=40, forcing=8.0, **settings)
    return Statement(rules=dict.fromkeys(ring.names, ""), is_map=True, dynamics=ring.physics)


SET_UPS: dict[str, tuple[str, Callable[[], Statement], dict[str, Callable[[], Any]]]] = {
    "lorenz96": (
        "Lorenz96.sakov2008",
        lorenz96,
        {"DEnKF, 40 members": lambda: da_methods.EnKF("DEnKF", N=40, infl=1.01)},
    ),
    "lorenz63": (
        "Lorenz63.sakov2012",
        lorenz63,
        {
            "EnKF, 10 members": lambda: da_methods.EnKF("Sqrt", N=10, infl=1.02, rot=True),
            "iEnKS, 10 members": lambda: da_methods.iEnKS("Sqrt", N=10, infl=1.02, rot=True),
        },
    ),
}


def analysed(model: Tracked, records: Array) -> Array:
    drive = no_drive(*records.shape[:2])
    with np.errstate(all="ignore"):
        analyses = model.filter.analyses(model.law, model.view, records, drive, 1)
        return np.stack([one.members.mean(axis=1)[:, -1] for one in analyses], axis=1)


def contest(name: str, seeds: int) -> Table:
    module, equations, peers = SET_UPS[name]
    setup = import_module(f"dapper.mods.{module}").HMM
    setup.tseq.Ko, twins = CYCLES - 1, []
    for seed in range(seeds + 1):
        dapper.set_seed(seed + 1)
        twins.append(setup.simulate())
    truth = np.array([states[setup.tseq.kko] for states, _ in twins[1:]])
    first, *records = (np.array(list(measured), float) for _, measured in twins)

    def row(label: str, estimates: Array, seconds: float) -> list[str]:
        misses = estimates - truth[: len(estimates)]
        errors = np.sqrt(np.mean(misses**2, axis=2))[:, SPIN_UP:].mean(axis=1)
        scores = (f"{error:.3f}" for error in (errors.mean(), errors.max()))
        return [label, str(len(errors)), *scores, number(seconds / len(errors))]

    statement, dt = equations(), setup.tseq.dto
    model = Calibrated(
        law=bind(statement, list(statement.rules), (), dt), horizon=1, starts=8, seed=0
    )
    began = time.perf_counter()
    model.fit(Series(first, dt, tuple(statement.rules)))
    fit, own, rows = time.perf_counter() - began, model.tracked.filter, []
    for batch in (records, records[:1]):
        began, label = time.perf_counter(), f"ours: {own.members} members, passes {own.passes}"
        estimates = analysed(model.tracked, np.array(batch))
        rows.append(row(label, estimates, time.perf_counter() - began))
    for label, method in peers.items():
        began, means = time.perf_counter(), []
        for states, measured in twins[1 : 1 + PEER_RECORDS]:
            (peer := method()).assimilate(setup, states, measured)
            means.append(peer.stats.mu.a)
        rows.append(row(f"DAPPER's {label}", np.array(means), time.perf_counter() - began))
    columns = ["filter", "records", "analysis RMSE", "worst", "seconds for each"]
    return Table(f"{module}. Ours first took {fit:.1f} s to find its settings", columns, rows)


if __name__ == "__main__":
    options = dict(word[2:].split("=") for word in sys.argv[1:] if word.startswith("--"))
    import_module("dapper.tools.progressbar").disable_progbar = True  # type: ignore[attr-defined]
    with thread_limit(1):
        for chosen in [name for name in SET_UPS if name in sys.argv] or SET_UPS:
            print(contest(chosen, int(options.get("seeds", 20))).markdown(), flush=True)
