"""`calibrated` on measured records, on long ones, and the coverage of its intervals.

python benchmarks/calibration.py [intervals] [long] [pendulum] [tanks] [lynx] [--seed=0]
    [--records=FOLDER]

The folder holds real_double_pend_h_1.txt, cascaded_tanks.csv and hudson-bay-lynx-hare.csv;
docs/estimation.md says whose they are.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from lab import CASES
from measure import Cost
from records import run

import chaosbench
from chaosbench.data.angles import wrapped
from chaosbench.data.windows import windows
from chaosbench.estimation.intervals import Intervals
from chaosbench.models.calibrated import Calibrated
from chaosbench.report.table import Table, number
from chaosbench.runtime.threads import thread_limit

EQUATIONS = Path(__file__).parents[1] / "examples/equations"
FITS = dict.fromkeys(CASES, 32) | {"lorenz96_half": 8}
PENDULUM_HISTORY, PENDULUM_HORIZON, LOST_ANGLE = 60, 250, 0.4


def intervals(seed: int, _: Path) -> Table:
    """A fit is wrong if a parameter is five half-widths of its interval from the truth."""
    rows, totals = [], np.zeros(5, int)
    for name, count in FITS.items():
        case, counts = CASES[name], np.zeros(5, int)
        true = np.array(list(case.flow.true.values()))
        for at in range(count):
            model = Calibrated(law=case.law(case.flow.rough), horizon=1, starts=8, seed=0)
            with np.errstate(all="ignore"), thread_limit(1):
                found = model.calibration(case.record(case.samples, 1000 * seed + at)[2])[0]
            spans = Intervals.of(found, found.residuals.outcome == "failed")
            misses = np.abs(found.law.values - true) / ((spans.high - spans.low) / 2)
            said = found.residuals.outcome != "fitted"
            counts += 1, len(true), (misses <= 1).sum(), said, misses.max() > 5 and not said
        totals += counts
        rows.append((f"`{name}`", counts))
        print(name, counts, file=sys.stderr, flush=True)
    cells = [
        [name, str(fits), f"{covered / values:.1%}", str(said), str(silent)]
        for name, (fits, values, covered, said, silent) in [*rows, ("all", totals)]
    ]
    columns = ["case", "fits", "covered", "not reported as fitted", "wrong in silence"]
    return Table("The 95% intervals of calibrated", columns, cells)


def long(seed: int, _: Path) -> Table:
    rows, task = [], f"run system=lorenz system.noise=0.3 system.seed={seed}"
    for samples in (20_000, 100_000):
        for model in ("calibrated system.columns=[x]", "discovered"):
            with tempfile.TemporaryDirectory() as folder:
                job = f"{task} system.train_steps={samples} model={model} hydra.run.dir={folder}"
                began, words = time.perf_counter(), [sys.executable, "-m", "chaosbench"]
                process = subprocess.Popen([*words, *job.split()], stdout=subprocess.DEVNULL)
                megabytes = os.wait4(process.pid, 0)[2].ru_maxrss / 1e3
                cost = Cost([time.perf_counter() - began], megabytes)
                found = chaosbench.load(folder).facts.equations
            assert found and found.rows == samples
            rows.append([model, f"{samples:,}", found.outcome, str(cost)])
    return Table("Lorenz with 30% noise", ["model", "samples", "outcome", "whole command"], rows)


def pendulum(seed: int, folder: Path) -> Table:
    """Fitted to the first trial. Forecasts start at every fifth sample of the second."""
    table = np.loadtxt(folder / "real_double_pend_h_1.txt", comments="%")[:, :4]
    frame = pd.DataFrame(table, columns=["trial", "time", "theta1", "theta2"])
    test = frame[frame["trial"] == 1]
    steps = np.rint((test["time"] - test["time"].iloc[0]) / 0.01).astype(int)
    angles = np.full((steps.max() + 1, 2), np.nan)
    angles[steps] = test[["theta1", "theta2"]]
    stretches, rows = windows(angles, PENDULUM_HISTORY + PENDULUM_HORIZON)[::5], []
    job = ["system.trial=trial", "system.test_trials=[2]", "system.angles=[theta1,theta2]"]
    for model in ("calibrated", "physics"):
        fitted = run(
            *job,
            f"model={model}",
            f"seed={seed}",
            data=frame,
            physics=EQUATIONS / "double_pendulum.yaml",
        )
        forecast = fitted.forecast(stretches[:, :PENDULUM_HISTORY], PENDULUM_HORIZON)
        errors = wrapped(forecast - stretches[:, PENDULUM_HISTORY:], np.ones(2, bool))
        lost = np.sqrt(np.mean(errors**2, axis=2)) >= LOST_ANGLE
        valid = 0.01 * np.where(lost.any(axis=1), lost.argmax(axis=1) + 1, PENDULUM_HORIZON)
        found = fitted.facts.equations
        values = ", ".join(number(one.value) for one in found.parameters) if found else "as given"
        rows.append([f"`{model}`", values, number(np.median(valid))])
    columns = ["model", "a, b, g₁, g₂, k₁, k₂", "median valid time (s)"]
    return Table(f"Double pendulum, {len(stretches)} starts", columns, rows, labels=2)


def tanks(seed: int, folder: Path) -> Table:
    """Fitted to the estimation set. The other is simulated from its first 50 samples."""
    frame, rows = pd.read_csv(folder / "cascaded_tanks.csv"), []
    fit, test = (
        frame[[f"u{kind}", f"y{kind}"]].set_axis(["u", "y"], axis=1) for kind in ("Est", "Val")
    )
    job = "model=calibrated", "system.inputs=[u]", "system.test_trials=[2]", f"seed={seed}"
    fitted = run(*job, trials=[fit, test], dt=4.0, physics=EQUATIONS / "tanks.yaml")
    for name, own in (("estimation", fit.to_numpy()), ("validation", test.to_numpy())):
        errors = fitted.forecast(own[:50], len(own) - 50, inputs=own[50:, 0])[:, 0] - own[50:, 1]
        rows.append([name, number(np.sqrt(np.mean(errors**2)))])
    return Table("Cascaded tanks", ["set", "RMSE (V)"], rows)


def lynx(seed: int, folder: Path) -> Table:
    job = "system=file", f"system.path='{folder / 'hudson-bay-lynx-hare.csv'}'", f"seed={seed}"
    found = run(*job, "model=calibrated", physics=EQUATIONS / "lynx_hare.yaml").facts.equations
    assert found
    rows = [[one.name, *map(number, (one.value, one.low, one.high))] for one in found.parameters]
    return Table(f"Lynx and hare, {found.rows} years", ["parameter", "value", "low", "high"], rows)


if __name__ == "__main__":
    options = dict(
        word[2:].split("=") for word in sys.argv[1:] if word.startswith("--") and "=" in word
    )
    suites = [intervals, long, *([pendulum, tanks, lynx] if "records" in options else [])]
    for suite in [one for one in suites if one.__name__ in sys.argv] or suites:
        table = suite(int(options.get("seed", 0)), Path(options.get("records", ".")))
        print(table.markdown(), flush=True)
