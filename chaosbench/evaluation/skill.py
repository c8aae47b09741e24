"""Scores one fitted model on a task."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.evaluation import scores
from chaosbench.evaluation.task import Task
from chaosbench.models.base import Forecaster, context_of, forecast_apart
from chaosbench.models.guard import Forecasts
from chaosbench.typedefs import Array, Flags, Indices

USEFUL_ACC = 0.6
_LEADS = (1, 6, 12, 60)  # a month, half a year, a year and five years of a monthly record


@dataclass(frozen=True, eq=False)
class Skill:
    """`curves` have a value per lead time, and the next four arrays have one per start."""

    curves: dict[str, Array]
    valid_times: Array
    censored: Flags
    sound: Indices  # steps before it diverged
    replaced: Flags
    squared_errors: Array  # [starts, leads], normalised; NaN where nothing was measured
    unskilled: dict[str, Flags]  # of each variable, per lead time

    @property
    def diverged(self) -> Flags:
        return self.sound < len(self.curves["step"])

    def summary(self, exponent: float | None) -> dict[str, Any]:
        """The entries of metrics.json. `exponent` converts to Lyapunov times."""
        times, rmse, censored = self.valid_times, self.curves["rmse"], int(self.censored.sum())
        q25, median, q75 = np.quantile(times, [0.25, 0.5, 0.75])
        valid = {"median": median, "mean": times.mean(), "q25": q25, "q75": q75, "max": times.max()}
        in_lyapunov_times = None
        if exponent and exponent > 0:
            in_lyapunov_times = {key: value * exponent for key, value in valid.items()}
        return {
            "valid_time": valid
            | {"censored": censored, "median_censored": 2 * censored >= len(times)},
            "valid_lyapunov_times": in_lyapunov_times,
            "acc_time": self._first(self.curves["acc"] < USEFUL_ACC),
            "skill_time": self._first(np.any(list(self.unskilled.values()), axis=0)),
            "rmse": {str(lead): rmse[lead - 1] for lead in _LEADS if lead <= len(rmse)},
            "mean_error": self.curves["normalised_error"].mean(),
            "diverged": int(self.diverged.sum()),
        }

    def skill_times(self) -> dict[str, Any]:
        """When each variable's skill ends."""
        return {name: self._first(flags) for name, flags in self.unskilled.items()}

    def _first(self, reached: Flags) -> dict[str, Any]:
        step, never = scores.first_step(reached)
        return {"time": self.curves["time"][step - 1], "censored": bool(never)}


def forecast_starts(model: Forecaster, task: Task) -> Forecasts:
    """Closed-loop forecasts from every start."""
    context_of(model, task.train_steps)
    histories = task.histories(task.guard.context(model))
    if not model.batched or type(model).__module__.startswith("chaosbench."):
        return task.guard.forecast(model, histories, task.horizon)
    # The first start's future is in the most of the other histories, and they are yet to be seen.
    alone = forecast_apart(model, histories[np.zeros(len(histories), int)], task.horizon)[0].copy()
    together = forecast_apart(model, histories, task.horizon)
    if not np.array_equal(alone, together[0], equal_nan=True):
        raise ChaosbenchError(
            "the model's forecast from one history changes with the others in its batch, which "
            "hold that one's future.\nLeave `batched = True` out of its class."
        )
    return task.guard.mend(model, histories, together)


def score(forecasts: Forecasts, task: Task) -> Skill:
    """A forecast is valid no longer than it is sound."""
    truth: scores.Batch = task.truth
    forecast, weights, dt, scored = forecasts.values, task.weights, task.clean.dt, task.scored
    if not scored.all():  # a filled value adds nothing to any sum, and is not counted
        truth, forecast = (np.where(scored[..., None], v, task.climate) for v in (truth, forecast))
    counts = np.where(scored.any(axis=0), scored.sum(axis=0), np.nan)
    leads = np.arange(1.0, task.horizon + 1)
    squares = scores.squared_error(truth, forecast, weights)
    errors, sums = np.sqrt(squares), scores.Sums.of(truth, forecast, task.climate)
    lost = (errors >= task.threshold) | (leads > forecasts.sound[:, None])
    steps, censored = scores.first_step(lost)
    mse = sums.error / counts[:, None]
    curves = {
        "step": leads,
        "time": leads * dt,
        "rmse": np.sqrt(mse.sum(axis=1)),
        "acc": np.where(counts > 0, sums.anomaly_correlation(weights), np.nan),
        "normalised_error": errors.sum(axis=0) / counts,
        "mse": mse.sum(axis=1),
    }
    # On a trend, any forecast on the right side of the training mean has a high ACC.
    unskilled = (sums.anomaly_correlation() < USEFUL_ACC) | (mse >= task.scored_variance)
    unskilled &= mse > 0  # a constant that is forecast as one has not been lost
    return Skill(
        curves,
        steps * dt,
        censored,
        forecasts.sound,
        forecasts.replaced,
        np.where(scored, squares, np.nan),
        dict(zip(task.clean.names, unskilled.T, strict=True)),
    )
