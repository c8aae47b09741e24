"""Forecasts of records with gaps, trials, inputs and seasons.

python benchmarks/records.py [gaps] [trials] [parameter] [silverbox] [enso] [--records=FOLDER]
    [--seed=0]

The folder holds silverbox.csv.gz and enso_xro_oras5.csv; docs/records.md says where they are from.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import chaosbench
from chaosbench.data.windows import windows
from chaosbench.report.table import Table, number
from chaosbench.typedefs import Array

STEP, LONGEST, THRESHOLD, STARTS = 0.05, 45, 0.4, 40
SILVERBOX_FIT = slice(40650, 105712)
SILVERBOX_TESTS = {
    "multisine": slice(105712, 127400),
    "arrow": slice(100, 40575),
    "arrow, within the training range": slice(100, 32100),
}
ENSO_FIT, ENSO_LAST_START, ENSO_LEADS = 23 * 12, 44 * 12, (6, 9, 12, 18)


def run(*overrides: str, **data: Any) -> chaosbench.Run:
    with tempfile.TemporaryDirectory() as folder:
        quick = ["evaluator.climate=0", "evaluator.baselines=[]", f"hydra.run.dir='{folder}'"]
        fitted = chaosbench.run(*quick, *overrides, **data)
        assert fitted.tail and fitted.guard  # read before the folder goes
    return fitted


def lorenz(steps: int, seed: int, r: float = 28, dt: float = STEP) -> Array:
    settings = f"system.dt={dt}", f"system.seed={seed}", f"system.r={float(r)}"
    return chaosbench.simulate("lorenz", *settings, steps=steps).values


def valid_time(fitted: chaosbench.Run, fresh: Array, dt: float = STEP) -> float:
    """The median over starts in a `fresh` record, whose columns after the third are parameters."""
    steps = round(LONGEST / dt)
    stretches = windows(fresh, 50 + steps)[:: (len(fresh) - 50 - steps) // STARTS]
    errors = fitted.forecast(stretches[:, :50], steps) - stretches[:, 50:, :3]
    lost = np.linalg.norm(errors, axis=2) >= THRESHOLD * np.linalg.norm(fresh[:, :3].std(axis=0))
    return float(dt * np.median(np.where(lost.any(axis=1), lost.argmax(axis=1) + 1, steps)))


def gaps(seed: int, _: Path) -> Table:
    rows = []
    for system in ("henon", "lorenz"):
        job = f"system={system}", f"system.seed={seed}", "model=nvar"
        times = [
            run(*job, f"system.gaps={share}").results.valid_time.median for share in (0, 0.01, 0.1)
        ]
        rows.append([f"`{system}`", *map(number, times)])
    return Table("Valid time of nvar", ["system", "no gaps", "1% missing", "10% missing"], rows)


def trials(seed: int, _: Path) -> Table:
    whole, parts = lorenz(4000, seed), [lorenz(400, 100 * seed + at + 10) for at in range(10)]
    runs = run("model=nvar", data=whole, dt=STEP), run("model=nvar", trials=parts, dt=STEP)
    fresh = lorenz(8000, seed + 1000)
    rows = [
        [name, number(valid_time(fitted, fresh))]
        for name, fitted in zip(("one record of 4,000", "ten trials of 400"), runs, strict=True)
    ]
    return Table("nvar on Lorenz", ["trained on", "valid time on a fresh record"], rows)


def parameter(seed: int, _: Path) -> Table:
    def record(r: float, steps: int, seed: int, dt: float) -> Array:
        return np.column_stack([lorenz(steps, seed, r, dt), np.full(steps, r)])

    def exponent(r: int) -> float:
        protocol = run("system=lorenz", f"system.r={r}.0", "model=persistence").results.protocol
        return protocol.lyapunov_exponent or 0

    exponents, rows = {r: exponent(r) for r in (32, 38)}, []
    for dt in (0.01, 0.02, 0.05):
        seen = [record(r, 4000, seed, dt) for r in (26, 28, 30, 34)]
        fitted = run("model=nvar", "system.inputs=[4]", trials=seen, dt=dt)
        fresh = {r: record(r, round(400 / dt), seed + 1000, dt) for r in exponents}
        times = (valid_time(fitted, fresh[r], dt) * exponents[r] for r in exponents)
        rows.append([str(dt), *map(number, times)])
    title = "Valid Lyapunov times of nvar, trained at r = 26, 28, 30 and 34"
    return Table(title, ["step", *(f"r = {r}" for r in exponents)], rows)


def silverbox(seed: int, folder: Path) -> Table:
    """The run's own held-out part is the multisine set, so it trains on the whole fitting set."""
    frame = pd.read_csv(folder / "silverbox.csv.gz")
    data = frame.iloc[SILVERBOX_FIT.start : SILVERBOX_TESTS["multisine"].stop].reset_index(
        drop=True
    )
    split = f"system.train_steps={SILVERBOX_FIT.stop - SILVERBOX_FIT.start}"
    fitted, rows = run("model=nvar", f"seed={seed}", "system.inputs=[u]", split, data=data), []
    for name, span in SILVERBOX_TESTS.items():
        test = frame.to_numpy()[span]
        errors = (
            fitted.forecast(test[:50], len(test) - 50, inputs=test[50:, 0])[:, 0] - test[50:, 1]
        )
        rows.append([name, number(1000 * np.sqrt(np.mean(errors**2)))])
    seconds = fitted.results.seconds["fit"]
    return Table(f"nvar on Silverbox, fitted in {seconds:.0f} s", ["test set", "RMSE (mV)"], rows)


def enso(_: int, folder: Path) -> Table:
    """Fitted to 1979-2001, from every month of 2002-2022."""
    series = chaosbench.read_series(folder / "enso_xro_oras5.csv")
    starts, rows = np.arange(ENSO_FIT, ENSO_LAST_START) + 1, []
    dates = series.clock.times(0, len(series), series.dt)[starts - 1]
    for name, more in (("ar", []), ("ar, without seasonal coefficients", ["model.harmonics=0"])):
        job = "model=ar", "system.targets=[Nino34]", f"system.train_steps={ENSO_FIT}", *more
        forecast = run(*job, data=series).forecast(series.histories(starts, 100), 18, time=dates)
        pairs = ((forecast[:, k - 1, 0], series.values[starts + k - 1, 0]) for k in ENSO_LEADS)
        rows.append([name, *(f"{np.corrcoef(*pair)[0, 1]:.3f}" for pair in pairs)])
    return Table("Correlation of Niño-3.4", ["model", *(f"{k} months" for k in ENSO_LEADS)], rows)


if __name__ == "__main__":
    options = dict(word[2:].split("=") for word in sys.argv[1:] if word.startswith("--"))
    suites = [gaps, trials, parameter, *([silverbox, enso] if "records" in options else [])]
    for suite in [one for one in suites if one.__name__ in sys.argv] or suites:
        table = suite(int(options.get("seed", 0)), Path(options.get("records", ".")))
        print(table.markdown(), flush=True)
