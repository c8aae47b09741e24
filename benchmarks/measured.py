"""Forecasts of measured records, and of the lab suite without its equations, beside the peers'.

python benchmarks/measured.py --records=FOLDER [CASE ...] [--models=auto,gp] [--peers=yes]
    [--seeds=0,1,2]

docs/ensembles.md gives the protocols, and says where the folder's files are published. The peers
need the environment of `make bench`. Seeds are those of the lab suite's records.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import lab
import numpy as np
import pandas as pd
from forecasters import PEERS
from records import ENSO_FIT, ENSO_LAST_START, ENSO_LEADS, SILVERBOX_FIT, SILVERBOX_TESTS

import chaosbench
from chaosbench.data.windows import windows
from chaosbench.evaluation.probability import by_width, crps
from chaosbench.evaluation.spread import Spread
from chaosbench.report.table import Table, number
from chaosbench.typedefs import Array

MEMBERS, FIRST = 100, 50  # and the samples from which a driven record is simulated
LONGEST_FOR_PEERS = 1024  # steps


@dataclass(frozen=True)
class Case:
    """A run on the `data` with these `settings` sees only the `train` part. It then forecasts each
    of the `histories` to its `truth`, which is the first column's, and `score` names the results.
    A last column that is an input has the `futures`. With `fans`, ensembles are scored too."""

    data: Any
    settings: list[str]
    train: Array
    histories: Array
    truth: list[Array]
    score: Callable[[list[Array]], dict[str, float]]
    times: Any = None
    futures: list[Array] = field(default_factory=list)
    season: int = 1
    fans: bool = False


def laser(folder: Path, _: int) -> Case:
    values = pd.read_csv(folder / "santafe_laser.csv").to_numpy(float)
    starts = np.arange(1000, 9900, 100)
    truth = windows(values, 100)[starts, :, 0]

    def score(forecasts: list[Array]) -> dict[str, float]:
        each = np.square(forecasts - truth).mean(axis=1) / truth.var(axis=1)
        return {"median NMSE": np.median(each), "mean NMSE": each.mean()}

    settings, histories = ["system.train_steps=1000"], windows(values, 1000)[starts - 1000]
    return Case(values, settings, values[:1000], histories, list(truth), score, fans=True)


def enso(folder: Path, _: int) -> Case:
    series = chaosbench.read_series(folder / "enso_xro_oras5.csv")
    starts = np.arange(ENSO_FIT, ENSO_LAST_START) + 1
    truth = windows(series.values, max(ENSO_LEADS))[starts, :, 0]

    def score(forecasts: list[Array]) -> dict[str, float]:
        pairs = {k: (np.array(forecasts)[:, k - 1], truth[:, k - 1]) for k in ENSO_LEADS}
        return {f"correlation at {k}": np.corrcoef(*pair)[0, 1] for k, pair in pairs.items()}

    settings = ["system.targets=[Nino34]", f"system.train_steps={ENSO_FIT}"]
    histories, dates = (
        series.histories(starts, ENSO_FIT),
        series.clock.times(0, len(series), series.dt),
    )
    train = series.values[:ENSO_FIT]
    return Case(
        series, settings, train, histories, list(truth), score, dates[starts - 1], season=12
    )


def sunspots(_: Path, __: int) -> Case:
    """From every other month of the last fifth, beside `ar`."""
    with tempfile.TemporaryDirectory() as folder:
        linear = chaosbench.run("system=sunspots", "model=ar", f"hydra.run.dir='{folder}'")
        series, fitted = chaosbench.simulate("sunspots"), linear.results.protocol.train_steps
        starts = np.arange(fitted, len(series) - 59, 2)
        histories, truth = series.histories(starts, 1000), windows(series.values, 60)[starts, :, 0]
        times = series.clock.times(0, len(series), series.dt)[starts - 1]
        errors = np.square(linear.forecast(histories, 60, time=times)[..., 0] - truth).mean(axis=0)

    def score(forecasts: list[Array]) -> dict[str, float]:
        ratios = np.sqrt(np.square(forecasts - truth).mean(axis=0) / errors)
        return {f"RMSE over ar's at {k}": ratios[k - 1] for k in (1, 6, 60)}

    train = series.values[:fitted]
    return Case(None, ["system=sunspots"], train, histories, list(truth), score, times)


def simulated(train: Array, tests: dict[str, Array], unit: float) -> Case:
    """Each of the `tests`, [output, input] like the `train` part, from its first samples."""
    truth = [test[FIRST:, 0] for test in tests.values()]

    def score(forecasts: list[Array]) -> dict[str, float]:
        errors = (np.sqrt(np.mean((f - t) ** 2)) for f, t in zip(forecasts, truth, strict=True))
        return {name: unit * error for name, error in zip(tests, errors, strict=True)}

    histories = np.array([test[:FIRST] for test in tests.values()])
    settings = ["system.inputs=[2]", f"system.train_steps={len(train)}"]
    data, futures = (
        np.vstack([train, next(iter(tests.values()))]),
        [t[FIRST:, 1] for t in tests.values()],
    )
    return Case(data, settings, train, histories, truth, score, futures=futures)


def silverbox(folder: Path, _: int) -> Case:
    values = pd.read_csv(folder / "silverbox.csv.gz")[["y", "u"]].to_numpy()
    tests = {f"{name} (mV)": values[rows] for name, rows in SILVERBOX_TESTS.items()}
    return simulated(values[SILVERBOX_FIT], tests, 1000)


def tanks(folder: Path, _: int) -> Case:
    frame = pd.read_csv(folder / "cascaded_tanks.csv")
    train, test = (frame[[f"y{part}", f"u{part}"]].to_numpy() for part in ("Est", "Val"))
    return simulated(train, {"RMSE (V)": test}, 1)


def from_the_lab(name: str, period: float | None = None) -> Callable[[Path, int], Case]:
    def case(_: Path, seed: int) -> Case:
        trial = lab.Trial.of(own := lab.CASES[name], seed)
        values, best = trial.noisy.values, np.median(trial.oracle_times())

        def score(forecasts: list[Array]) -> dict[str, float]:
            times = trial.valid_times(np.array(forecasts)[..., None])
            return {"valid time over the oracle's": np.median(times) / best}

        settings = [
            f"system.train_steps={own.samples}",
            *[f"system.period={period}"] * bool(period),
        ]
        truth = list(windows(values, lab.HORIZON)[trial.starts, :, 0])
        data, times = trial.noisy.head(own.samples * 5 // 4), trial.noisy.drive[trial.starts - 1, 0]
        train = values[: own.samples]
        return Case(data, settings, train, trial.histories, truth, score, times, fans=True)

    return case


CASES = {one.__name__: one for one in (laser, enso, sunspots, silverbox, tanks)} | {
    "lorenz_x": from_the_lab("lorenz_x"),
    "rossler_x": from_the_lab("rossler_x"),
    "duffing_x": from_the_lab("duffing_x", 2 * np.pi / 1.2),
}


def ours(case: Case, model: str) -> tuple[str, float, dict[str, float]]:
    """What forecast, the seconds of the whole run, and the scores."""
    with tempfile.TemporaryDirectory() as folder:
        began, job = time.perf_counter(), [f"model={model}", f"hydra.run.dir='{folder}'"]
        run = chaosbench.run(*job, *case.settings, data=case.data)
        seconds = time.perf_counter() - began
        if case.futures:
            pairs = zip(case.histories, case.futures, strict=True)
            return (
                run.model_name,
                seconds,
                case.score([run.forecast(h, len(u), u)[:, 0] for h, u in pairs]),
            )
        forecasts = run.forecast(case.histories, len(case.truth[0]), time=case.times)[..., 0]
        fans = fan_scores(run, case, forecasts) if case.fans else {}
        return run.model_name, seconds, case.score(list(forecasts)) | fans


def fan_scores(run: chaosbench.Run, case: Case, forecasts: Array) -> dict[str, float]:
    """Over the run's horizon. The band of one width is a normal one about the same forecast, as
    wide as the run's held-out errors."""
    widths = run.samples["half_widths"][: forecasts.shape[1]]
    steps, truth = len(widths), np.array(case.truth)[:, : len(widths)]
    own = run.ensemble(case.histories, steps, MEMBERS, time=case.times)[..., 0]
    fixed = (
        forecasts[:, None, :steps]
        + (Spread.of_widths(widths).errors(MEMBERS, steps) * widths)[..., 0]
    )
    low, high = (end[..., 0] for end in run.band(case.histories, steps, time=case.times))
    inside = (low <= truth) & (truth <= high)
    thirds = by_width((high - low).mean(axis=1), inside.sum(axis=1), np.full(len(truth), steps))
    ratio = crps(own - truth[:, None]).mean() / crps(fixed - truth[:, None]).mean()
    names = (f"coverage, {name} third" for name in ("narrowest", "middle", "widest"))
    return {"CRPS over that of one width": ratio} | dict(zip(names, thirds, strict=True))


def theirs(case: Case) -> Iterator[tuple[str, float, dict[str, float]]]:
    if (steps := max(map(len, case.truth))) > LONGEST_FOR_PEERS:
        return
    for name, peer in PEERS.items():
        began, futures = time.perf_counter(), np.array(case.futures) if case.futures else None
        forecasts = peer(case.train, case.histories, steps, case.season, futures)
        yield name, time.perf_counter() - began, case.score(list(forecasts))


def table(name: str, options: dict[str, str]) -> Table:
    seeds = options.get("seeds", "0,1,2").split(",") if name in lab.CASES else ["0"]
    rows, keys = [], dict[str, None]()
    for seed in map(int, seeds):
        case = CASES[name](Path(options.get("records", ".")), seed)
        found = [ours(case, model) for model in options.get("models", "auto").split(",") if model]
        found += theirs(case) if options.get("peers") == "yes" else []
        for label, seconds, scores in found:
            keys |= dict.fromkeys(scores)
            cells = (number(scores.get(key)) for key in keys)
            rows.append([label + f", seed {seed}" * (len(seeds) > 1), number(seconds), *cells])
            print(name, *rows[-1], file=sys.stderr, flush=True)
    return Table(name, ["model", "seconds", *keys], rows)


if __name__ == "__main__":
    given = dict(word[2:].split("=") for word in sys.argv[1:] if word.startswith("--"))
    for chosen in [name for name in CASES if name in sys.argv] or CASES:
        print(table(chosen, given).markdown(), flush=True)
