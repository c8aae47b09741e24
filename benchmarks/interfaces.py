"""Time and memory of every feature, from the command line, in a sweep and from Python, on inputs
that no default was tuned on, at a usual size and at ten times it."""

import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from jobs import experiment
from measure import Cost, Prepare, Work, command, contest

import chaosbench
from chaosbench.data.windows import windows
from chaosbench.report.table import Table, number
from chaosbench.systems.base import Simulated

UNTUNED = ["system.r=35", "system.dt=0.03"]
TASK = " ".join(["system=lorenz", *UNTUNED, "system.test_steps=2000", "evaluator.horizon=200"])
# Equal epochs, so that the work grows with the series. By default the count of updates is fixed.
EPOCHS = "trainer.epochs=10"
PERCEPTRONS = f"{EPOCHS} model.restarts=1 model.dimension=1 model.delay=1"
MODELS = {
    **dict.fromkeys(("persistence", "climatology", "physics", "ar", "parrot", "hybrid_linear"), ""),
    **dict.fromkeys(("nvar", "hybrid_nvar"), ""),
    **dict.fromkeys(("esn", "hybrid_esn"), "model.hidden=400"),
    **dict.fromkeys(("lstm", "deep_lstm", "hybrid_lstm", "hybrid_deep_lstm"), EPOCHS),
    **dict.fromkeys(("mlp", "mlp_pool"), PERCEPTRONS),
    "auto": "model.budget=5",
}


def costs(*contenders: Prepare) -> list[list[Cost]]:
    outcomes = contest(contenders)
    for failure in (outcome for outcome in outcomes if isinstance(outcome, str)):
        raise RuntimeError(failure)
    return [outcome for outcome in outcomes if not isinstance(outcome, str)]


def growth(usual: Cost, large: Cost) -> str:
    return f"× {number(large.seconds / usual.seconds)}, {large.megabytes:.0f} MB"


def scaling(name: str, prepare: Callable[[int], Sequence[Work]], size: int) -> list[str]:
    (usual,), (large,) = costs(partial(prepare, size), partial(prepare, 10 * size))
    return [name, str(usual), growth(usual, large)]


def series_file(rows: int) -> str:
    if not Path(name := f"rows{rows}.csv").exists():
        x = chaosbench.simulate("lorenz", *UNTUNED, steps=rows).values[:, 0]
        table = np.column_stack([np.arange(rows) * 0.03, x])
        np.savetxt(name, table, ["%.2f", "%.8g"], ",", header="t,x", comments="")
    return name


def simulating(name: str, steps: int) -> list[Work]:
    system = experiment(f"system={name}", "model=persistence", "system.transient=0").system
    assert isinstance(system, Simulated)
    seeds = count(1)  # a trajectory is cached, so each repeat needs another
    return [lambda: replace(system, seed=next(seeds)).simulate(steps)]


def reading(rows: int) -> list[Work]:
    return [partial(chaosbench.read_series, series_file(rows))]


def reading_with_pandas(rows: int) -> list[Work]:
    import pandas as pd

    return [partial(pd.read_csv, series_file(rows))]


def analysing(rows: int) -> list[Work]:
    return [partial(chaosbench.analyze, chaosbench.read_series(series_file(rows)))]


def fitting(settings: str, steps: int) -> list[Work]:
    job = experiment(*settings.split(), f"system.train_steps={steps}")
    return [lambda: job.new_model(job.config).fit(job.task.train)]


def loading(path: Path) -> list[Work]:
    return [lambda: chaosbench.load(path).model]


def forecasting(path: Path, starts: int, steps: int) -> list[Work]:
    run = chaosbench.load(path)
    values = chaosbench.simulate("lorenz", *UNTUNED, steps=starts + run.model.context).values
    return [partial(run.forecast, windows(values, run.model.context)[:starts], steps)]


def data() -> list[Table]:
    rows = [
        scaling(f"simulate 5000 steps of `{name}`", partial(simulating, name), 5000)
        for name in ("ks", "ks_periodic", "mg", "henon", "lorenz", "lorenz96")
    ]
    rows.append(scaling("`read_series`, 100,000 rows", reading, 100_000))
    rows.append(scaling("`pandas.read_csv`, the same", reading_with_pandas, 100_000))
    rows.append(scaling("`analyze`, 10,000 points", analysing, 10_000))
    return [Table("", ["from Python", "cost", "ten times the size"], rows)]


def models() -> list[Table]:
    fits, forecasts = [], []
    for name, own in MODELS.items():
        settings = f"{TASK} model={name} {own}"
        ((whole,),) = costs(command(f"run {settings} system.train_steps=2000"))
        fits.append([*scaling(f"`{name}`", partial(fitting, settings), 2000), str(whole)])
        path = max(Path("outputs").glob(f"*_lorenz_{name}"))
        shapes = (1, 200), (100, 200), (1000, 200), (100, 2000)
        (load,), (one,), (usual,), *larger = costs(
            partial(loading, path), *(partial(forecasting, path, *shape) for shape in shapes)
        )
        times = [f"{number(1e3 * cost.seconds)} ms" for cost in (load, one, usual)]
        times[-1] += f", {usual.megabytes:.0f} MB"
        forecasts.append([f"`{name}`", *times, *(growth(usual, large) for (large,) in larger)])
    larger_columns = ["ten times the starts", "ten times the steps"]
    return [
        Table("", ["model", "fit 2000 steps", "ten times the data", "`chaosbench run`"], fits),
        Table("", ["model", "load", "1 start", "100 starts", *larger_columns], forecasts),
    ]


def shell() -> list[Table]:
    small, large = series_file(10_000), series_file(100_000)
    saved = {
        "ar": f"system=file system.path={small} model=ar",
        "lstm": "system=henon model=lstm trainer.epochs=1",
    }
    for folder, line in saved.items():
        command(f"run {line} hydra.run.dir={folder}")()[0]()
    sweep = "run -m system=henon model=hybrid_linear seed=range({})"
    for jobs in (4, 40):
        command(f"{sweep.format(jobs)} hydra.sweep.dir=sweep{jobs}")()[0]()
    rows = []
    for line in (
        *(
            "--help",
            "list",
            "run system=kss",
            "run model.hidden=many",
            "run model=auto model.budget=many",
        ),
        *(
            f"run system={name} model=persistence"
            for name in ("henon", "sunspots", "mg", "lorenz96")
        ),
        *(f"run system=ks model={name}" for name in ("persistence", "ar", "hybrid_linear")),
        "report ar",
    ):
        ((cost,),) = costs(command(line, status=int("kss" in line or "many" in line)))
        rows.append([f"`{line}`", str(cost), ""])
    training = "run system=mg model=hybrid_lstm"
    (alone,), (together,) = costs(command(training), command(training, copies=2))
    rows += [[f"`{training}`", str(alone), ""], ["the same, twice at once", str(together), ""]]
    for line, sizes in {
        "run system=file system.path={} model=ar": (small, large),
        "run system=mg model=physics evaluator.starts={}": (100, 1000),
        "run system=mg model=physics evaluator.horizon={}": (2000, 20_000),
        "analyze {}": (small, large),
        "forecast ar --steps {} --out next.csv --force": (500, 5000),
        "forecast lstm --steps {} --out next.csv --force": (500, 5000),
        sweep: (4, 40),
        "report sweep{}": (4, 40),
    }.items():
        (usual,), (tenfold,) = costs(*(command(line.format(size)) for size in sizes))
        rows.append([f"`{line.format(sizes[0])}`", str(usual), growth(usual, tenfold)])
    return [Table("", ["`chaosbench …`", "cost", "ten times the number"], rows)]


if __name__ == "__main__":
    parts = {"shell": shell, "data": data, "models": models}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in sys.argv[1:] or parts:
            for table in parts[part]():
                print(table.markdown(), flush=True)
