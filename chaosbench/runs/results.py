"""Saves what a run learned and how it scored."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from chaosbench.dynamics.forecaster import FitRecord, Forecaster
from chaosbench.estimation.drift import Drift
from chaosbench.evaluation.bands import errors_at, half_widths, lead_blocks
from chaosbench.evaluation.probability import Probability
from chaosbench.evaluation.skill import Skill
from chaosbench.evaluation.spread import Spread
from chaosbench.evaluation.task import HeldOutTask
from chaosbench.models.guard import Forecasts, Guard
from chaosbench.models.wrappers import Detrended
from chaosbench.runs import files
from chaosbench.runs.metrics import Data
from chaosbench.typedefs import Array, Arrays, Flags, prefixed

GUARD, ESTIMATE, SPREAD = "guard.", "estimate.", "spread."

_SHOWN_HISTORY = 400
_TOO_NARROW = 0.8  # a coverage of the 90% band
_FEWEST_STARTS = 10  # for a band of their own
_CANDIDATE_COLUMNS = (
    *("hidden", "restart", "parameters", "gdf", "rss", "aicg", "lyapunov_exponent"),
    *("selected", "gdf_method"),
)


def save_model(directory: Path, model: Forecaster, record: FitRecord) -> None:
    files.write_arrays(directory / files.MODEL, model.state())
    files.write_table(directory / "training.csv", ["epoch", "loss", "lr"], record.training)
    if record.candidates:
        files.write_table(directory / files.CANDIDATES, _CANDIDATE_COLUMNS, record.candidates)
    if record.equations:
        files.write_atomically(directory / files.EQUATIONS, record.equations.encode())
        rows = record.facts["equations"]["parameters"]
        files.write_table(directory / files.PARAMETERS, ["name", "value", "low", "high"], rows)


def save_skill(
    directory: Path, skill: Skill, task: HeldOutTask, probability: Probability | None
) -> None:
    curves = skill.curves | (probability.curves if probability else {})
    per_start = {
        "start": task.starts,
        "valid_time": skill.valid_times,
        "censored": skill.censored,
    }
    tables = {files.CURVES: curves, files.VALID_TIMES: per_start}
    if targets := skill.target_curves:
        rmse, acc = np.hstack([np.array(pair) for pair in targets.values()])
        leads = {key: np.tile(skill.curves[key], len(targets)) for key in ("step", "time")}
        names = np.repeat(list(targets), task.horizon)
        tables[files.TARGETS] = {"target": names} | leads | {"rmse": rmse, "acc": acc}
    for name, columns in tables.items():
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        files.write_table(directory / name, list(columns), rows)


def forecast_samples(
    forecasts: Forecasts, skill: Skill, task: HeldOutTask, model: Forecaster
) -> Arrays:
    """The forecast with the median valid time, until well after it is lost; the width of the
    bands, and the range of the data; and what later forecasts need."""
    index = np.argsort(skill.valid_times, kind="stable")[len(task.starts) // 2]
    valid = round(skill.valid_times[index] / task.clean.dt)
    steps = min(task.horizon, max(int(1.6 * valid), valid + 24))
    start = task.starts[index]
    truth, predicted = task.clean.values[start : start + steps], forecasts.values[index, :steps]
    observed, angles = task.observed.values, task.clean.angles
    extent = np.array([np.fmin.reduce(observed), np.fmax.reduce(observed)])
    return {
        "typical.start": np.array(start),
        "typical.truth": truth,
        "typical.forecast": predicted.copy(),
        "typical.error": np.sqrt(skill.squared_errors[index, :steps]),
        **_bands(forecasts, task, model),
        "extent": np.where(angles, task.guard.extent, extent),
        **_target_rmse(skill),
    } | for_forecasts(task, model, task.guard)


def for_forecasts(task: HeldOutTask, model: Forecaster, guard: Guard) -> Arrays:
    """The `guard`, and the end of the series for `chaosbench forecast` to continue."""
    tail = task.observed.split()[-1] if task.observed.trials else task.observed
    kept = slice(-max(guard.context(model), _SHOWN_HISTORY), None)
    ends = {"history": tail.values[kept], "history_inputs": tail.drive[kept, 1:]}
    return ends | prefixed(GUARD, guard.state())


def ensemble_samples(spread: Spread, probability: Probability, task: HeldOutTask) -> Arrays:
    """The calibration; the leads and variables at which the held-out part found the band
    `too_narrow`; and the weights of the normalised error."""
    narrow = np.zeros(probability.counts.shape, bool)
    for block in lead_blocks(task.horizon):
        inside, counts = (v[block].sum(axis=0) for v in (probability.inside, probability.counts))
        narrow[block] = inside < _TOO_NARROW * counts
    found = {"too_narrow": narrow, "error_weights": task.yardstick.weights}
    return found | prefixed(SPREAD, spread.state())


def _bands(forecasts: Forecasts, task: HeldOutTask, model: Forecaster) -> Arrays:
    """The model's half-widths and its worst first step; the fallback's, if it often took the
    model's place; and for a model that does not work in logarithms, its plain ones as well."""
    drift, values, replaced = task.guard.drift, forecasts.values, forecasts.replaced

    def widths(own: Flags) -> Array:
        return half_widths(values[own], replace(task, starts=task.starts[own]), drift)

    apart = replaced.any() and (~replaced).sum() >= _FEWEST_STARTS
    first = errors_at(np.zeros(1, int), values, task, drift)[:, 0]
    bands = {
        "half_widths": widths(~replaced) if apart else half_widths(values, task, drift),
        "worst_step": np.fmax.reduce(np.abs(first)),
    }
    if replaced.sum() >= _FEWEST_STARTS:
        bands["fallback_half_widths"] = widths(replaced)
    if drift.logged.any() and not isinstance(model, Detrended):
        bands["plain_half_widths"] = half_widths(values, task, Drift.none(task.clean.dim))
    return bands


def baseline_samples(name: str, skill: Skill) -> Arrays:
    curves = {key: skill.curves[key] for key in ("rmse", "acc", "normalised_error")}
    return prefixed(f"{name}.", curves | {"valid_times": skill.valid_times} | _target_rmse(skill))


def _target_rmse(skill: Skill) -> Arrays:
    curves = [rmse for rmse, _ in skill.target_curves.values()]
    return {"target_rmse": np.array(curves)} if curves else {}


def described(task: HeldOutTask) -> Data:
    series, whole = task.clean, task.split.held
    last = series.take([slice(len(series) - 1, len(series))])
    return Data(
        names=list(series.names),
        rows=len(series),
        unit=series.unit,
        grid=None if series.grid is None else series.grid.tolist(),
        clock=series.clock,
        last_clock=last.clock,
        roles=series.roles,
        trials=len(series.spans),
        test_trials=[at for at, span in enumerate(series.spans, start=1) if span in whole],
        gaps=int(np.isnan(series.values).sum()),
        source=series.source,
    )
