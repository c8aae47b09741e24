"""Time and memory of every feature, from the command line and from Python, on inputs that no
default was tuned on, at a usual size and at ten times it."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
from jobs import experiment
from measure import Work, command, in_process

import chaosbench
from chaosbench.report.table import Table, number
from chaosbench.systems.base import Simulated

UNTUNED = ["system=lorenz", "system.r=35", "system.dt=0.03"]
SIZES = (2000, 20_000)
# Equal epochs, so that the work grows with the series. By default the count of updates is fixed.
EPOCHS = "trainer.epochs=10"
MODELS = {
    "ar": [],
    "parrot": [],
    "hybrid_linear": [],
    "nvar": [],
    "hybrid_nvar": [],
    "esn": ["model.hidden=400"],
    "lstm": [EPOCHS],
    "hybrid_deep_lstm": [EPOCHS],
    "mlp_pool": [EPOCHS, "model.restarts=1", "model.dimension=1", "model.delay=1"],
}


def scaling(
    names: list[str], prepare: Callable[[int], list[Work]], sizes: tuple[int, int]
) -> list[list[str]]:
    small, large = (in_process(partial(prepare, size)) for size in sizes)
    if isinstance(small, str) or isinstance(large, str):
        raise RuntimeError(f"{names}: {small} {large}")
    pairs = zip(names, small, large, strict=True)
    return [[name, str(a), str(b), number(b.seconds / a.seconds)] for name, a, b in pairs]


def simulation(name: str, steps: int) -> list[Work]:
    system = experiment(f"system={name}", "model=persistence", "system.transient=0").system

    assert isinstance(system, Simulated)
    seeds = count(1)  # a trajectory is cached, so each repeat needs another
    return [lambda: replace(system, seed=next(seeds)).simulate(steps)]


def series_file(rows: int) -> str:
    if not os.path.exists(name := f"rows{rows}.csv"):  # noqa: PTH110
        x = chaosbench.simulate("lorenz", *UNTUNED[1:], steps=min(rows, 100_000)).values[:, 0]
        table = np.column_stack([np.arange(rows) * 0.03, np.resize(x, rows)])
        np.savetxt(name, table, ["%.2f", "%.8g"], ",", header="t,x", comments="")
    return name


def reading(rows: int) -> list[Work]:
    import pandas as pd

    return [partial(reader, series_file(rows)) for reader in (chaosbench.read_series, pd.read_csv)]


def analysis(rows: int) -> list[Work]:
    return [partial(chaosbench.analyze, chaosbench.read_series(series_file(rows)))]


def model_work(name: str, steps: int) -> list[Work]:
    """A fit that includes any search, then forecasts: ten times as long for ten times the data."""
    settings = [
        *UNTUNED,
        f"model={name}",
        *MODELS[name],
        f"system.train_steps={steps}",
        "system.test_steps=2000",
    ]
    job, horizon = experiment(*settings, "evaluator.horizon=200"), steps // 10
    if "trainer.epochs" in str(settings):
        import torch.optim  # noqa: F401  (not part of a fit)

    def fit() -> None:
        job.model = job.new_model(job.config)
        job.model.fit(job.task.train)

    def forecast(starts: int) -> None:
        job.model.forecast(job.task.histories(job.model.context)[:starts], horizon)

    return [fit, partial(forecast, 1), partial(forecast, 100)]


def from_python() -> Iterator[Table]:
    rows = []
    for name in ("ks", "ks_periodic", "mg", "henon", "lorenz", "lorenz96"):
        rows += scaling(
            [f"simulate `{name}`, 5000 steps"], partial(simulation, name), (5000, 50_000)
        )
    rows += scaling(
        ["`read_series`, 100,000 rows", "`pandas.read_csv`, the same"], reading, (10**5, 10**6)
    )
    rows += scaling(["`analyze`, 10,000 points"], analysis, (10**4, 10**5))
    for name in MODELS:
        labels = [
            f"`{name}`: {part}" for part in ("fit, 2000 steps", "1 start, 200 steps", "100 starts")
        ]
        rows += scaling(labels, partial(model_work, name), SIZES)
    yield Table("", ["from Python", "usual size", "ten times the steps", "time ratio"], rows)


def from_the_shell() -> Iterator[Table]:
    small, large = (series_file(rows) for rows in (10**4, 10**5))
    tiny = ["system=henon", "trainer.epochs=1"]
    chaosbench_run = partial(command, "run")
    chaosbench_run(*tiny, "model=lstm", "hydra.run.dir=lstm")
    chaosbench_run("system=file", f"system.path={small}", "model=ar", "hydra.run.dir=ar")
    lines = [
        *("--help", "list", "run system=kss", "run model.hidden=many"),
        *(f"run system={name} model=persistence" for name in ("henon", "sunspots", "mg", "ks")),
        *(f"run system=file system.path={name} model=ar" for name in (small, large)),
        *(f"run system=mg model=physics evaluator.starts={starts}" for starts in (100, 1000)),
        *(f"analyze {name}" for name in (small, large)),
        *(f"forecast {name} --out next.csv --force" for name in ("ar", "lstm")),
        *("report ar", "run -m system=henon model=hybrid_linear seed=range(4)"),
        "run -m system=henon model=hybrid_linear seed=range(40)",
    ]
    rows = [
        [f"`{line}`", str(command(*line.split(), status=int("kss" in line or "many" in line)))]
        for line in lines
    ]
    yield Table("", ["`chaosbench …`", "cost"], rows)


if __name__ == "__main__":
    parts = {"shell": from_the_shell, "python": from_python}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in sys.argv[1:] or parts:
            for table in parts[part]():
                print(table.markdown(), flush=True)
