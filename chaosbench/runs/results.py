"""Saves what a run learned and how it scored."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from chaosbench.evaluation.bands import half_widths
from chaosbench.evaluation.skill import Skill
from chaosbench.evaluation.task import Task
from chaosbench.models.base import FitRecord, Forecaster
from chaosbench.models.drift import Detrended, Drift
from chaosbench.models.guard import Forecasts
from chaosbench.models.learner import prefixed
from chaosbench.runs import files
from chaosbench.typedefs import Array, Arrays, Flags

GUARD = "guard."

_SHOWN_HISTORY = 400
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


def save_skill(directory: Path, skill: Skill, task: Task) -> None:
    per_start = {
        "start": task.starts,
        "valid_time": skill.valid_times,
        "censored": skill.censored,
    }
    for name, columns in ((files.CURVES, skill.curves), (files.VALID_TIMES, per_start)):
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        files.write_table(directory / name, list(columns), rows)


def forecast_samples(forecasts: Forecasts, skill: Skill, task: Task, model: Forecaster) -> Arrays:
    """The forecast with the median valid time, until well after it is lost; the width of the
    bands, and the range of the data; the guard; and the end of the series, for
    `chaosbench forecast` to continue."""
    index = np.argsort(skill.valid_times, kind="stable")[len(task.starts) // 2]
    valid = round(skill.valid_times[index] / task.clean.dt)
    steps = min(task.horizon, max(int(1.6 * valid), valid + 24))
    start = task.starts[index]
    truth, predicted = task.clean.values[start : start + steps], forecasts.values[index, :steps]
    observed, length = task.observed.values, task.guard.context(model)
    return {
        "typical.start": np.array(start),
        "typical.truth": truth,
        "typical.forecast": predicted.copy(),
        "typical.error": np.sqrt(skill.squared_errors[index, :steps]),
        **_bands(forecasts, task, model),
        "history": observed[-max(length, _SHOWN_HISTORY) :],
        "extent": np.array([observed.min(axis=0), observed.max(axis=0)]),
    } | prefixed(GUARD, task.guard.state())


def _bands(forecasts: Forecasts, task: Task, model: Forecaster) -> Arrays:
    """The model's half-widths and its worst first step; the fallback's, if it often took the
    model's place; and for a model that does not work in logarithms, its plain ones as well."""
    drift, values, replaced = task.guard.drift, forecasts.values, forecasts.replaced

    def widths(own: Flags) -> Array:
        return half_widths(values[own], replace(task, starts=task.starts[own]), drift)

    apart = replaced.any() and (~replaced).sum() >= _FEWEST_STARTS
    first = drift.lift(values[:, 0]) - drift.track(task.observed.values)[task.starts]
    bands = {
        "half_widths": widths(~replaced) if apart else half_widths(values, task, drift),
        "worst_step": np.abs(first).max(axis=0),
    }
    if replaced.sum() >= _FEWEST_STARTS:
        bands["fallback_half_widths"] = widths(replaced)
    if drift.logged.any() and not isinstance(model, Detrended):
        bands["plain_half_widths"] = half_widths(values, task, Drift.none(task.clean.dim))
    return bands


def baseline_samples(name: str, skill: Skill) -> Arrays:
    curves = {f"{name}.{key}": skill.curves[key] for key in ("rmse", "acc", "normalised_error")}
    return curves | {f"{name}.valid_times": skill.valid_times}
