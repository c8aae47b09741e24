"""Scores one fitted model on a task."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.evaluation import scores
from chaosbench.evaluation.task import Task
from chaosbench.models.base import Forecaster
from chaosbench.typedefs import Array, Flags

USEFUL_ACC = 0.6
_LEADS = (1, 6, 12, 60)  # a month, half a year, a year and five years of a monthly record


@dataclass(frozen=True, eq=False)
class Skill:
    """`curves` have a value per lead time; the next three arrays have one per start."""

    curves: dict[str, Array]
    valid_times: Array
    censored: Flags
    diverged: Flags
    uninformed: Flags  # per lead time: no better than knowing the mean of the scored part

    def summary(self, exponent: float | None) -> dict[str, Any]:
        """The entries of metrics.json. `exponent` converts to Lyapunov times."""
        times, rmse, censored = self.valid_times, self.curves["rmse"], int(self.censored.sum())
        q25, median, q75 = np.quantile(times, [0.25, 0.5, 0.75])
        valid = {"median": median, "mean": times.mean(), "q25": q25, "q75": q75, "max": times.max()}
        poor = self.curves["acc"] < USEFUL_ACC
        in_lyapunov_times = None
        if exponent and exponent > 0:
            in_lyapunov_times = {key: value * exponent for key, value in valid.items()}
        return {
            "valid_time": valid
            | {"censored": censored, "median_censored": 2 * censored >= len(times)},
            "valid_lyapunov_times": in_lyapunov_times,
            "acc_time": self._first(poor),
            # On a trend, any forecast on the right side of the training mean has a high ACC.
            "skill_time": self._first(poor | self.uninformed),
            "rmse": {str(lead): rmse[lead - 1] for lead in _LEADS if lead <= len(rmse)},
            "mean_error": self.curves["normalised_error"].mean(),
            "diverged": int(self.diverged.sum()),
        }

    def _first(self, reached: Flags) -> dict[str, Any]:
        step, never = scores.first_step(reached)
        return {"time": self.curves["time"][step - 1], "censored": bool(never)}


def forecast_starts(model: Forecaster, task: Task) -> Array:
    """Closed-loop forecasts from every start: [starts, horizon, dim]."""
    forecast = np.asarray(model.forecast(task.histories(model.context), task.horizon), dtype=float)
    expected = (len(task.starts), task.horizon, task.clean.dim)
    if forecast.shape != expected:
        raise ChaosbenchError(
            f"the model's forecast has the shape {forecast.shape}.\n"
            f"It must be [starts, steps, dim], here {expected}."
        )
    return forecast


def score(forecast: Array, task: Task) -> Skill:
    truth: scores.Batch = task.truth
    weights, dt, scored = task.weights, task.clean.dt, task.scored
    if not scored.all():  # a filled value adds nothing to any sum, and is not counted
        truth, forecast = (np.where(scored[..., None], v, task.climate) for v in (truth, forecast))
    share = np.where(scored.any(axis=0), scored.mean(axis=0), np.nan)
    errors = scores.normalised_error(truth, forecast, weights)
    steps, censored = scores.first_step(errors >= task.threshold)
    mse = scores.mean_squared_error(truth, forecast) / share
    leads = np.arange(1.0, task.horizon + 1)
    acc = scores.anomaly_correlation(truth, forecast, task.climate, weights)
    curves = {
        "step": leads,
        "time": leads * dt,
        "rmse": np.sqrt(mse),
        "acc": np.where(share > 0, acc, np.nan),
        "normalised_error": errors.mean(axis=0) / share,
        "mse": mse,
    }
    with np.errstate(over="ignore"):
        uninformed = np.square(errors).mean(axis=0) / share >= task.scored_variance
    return Skill(curves, steps * dt, censored, np.asarray(np.isinf(errors).any(axis=1)), uninformed)
