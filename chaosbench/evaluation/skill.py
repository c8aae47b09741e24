"""Scores one fitted model on a task."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chaosbench.data.angles import wrapped
from chaosbench.dynamics.forecaster import Predictor, context_of, forecast_apart, is_built_in
from chaosbench.errors import ChaosbenchError
from chaosbench.evaluation import scores
from chaosbench.evaluation.summary import End, Scores, TargetScores, Times, ValidTime
from chaosbench.evaluation.task import HeldOutTask
from chaosbench.models.guard import Forecasts
from chaosbench.models.members import Centred
from chaosbench.typedefs import Array, Flags, Indices

USEFUL_ACC = 0.6
_MOST_APART = 24  # targets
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
    skill_times: dict[str, End]  # of each variable
    targets: list[str]
    target_curves: dict[str, tuple[Array, Array]]  # the RMSE and the ACC, where they are kept apart

    @property
    def diverged(self) -> Flags:
        return self.sound < len(self.curves["step"])

    def summary(self, exponent: float | None) -> Scores:
        """`exponent` converts to Lyapunov times."""
        times, censored = self.valid_times, int(self.censored.sum())
        q25, median, q75 = np.quantile(times, [0.25, 0.5, 0.75])
        valid = {"median": median, "mean": times.mean(), "q25": q25, "q75": q75, "max": times.max()}
        in_lyapunov_times = None
        if exponent and exponent > 0:
            in_lyapunov_times = Times(**{key: value * exponent for key, value in valid.items()})
        ends = [self.skill_times[name] for name in self.targets]
        return Scores(
            valid_time=ValidTime(
                **valid, censored=censored, median_censored=2 * censored >= len(times)
            ),
            valid_lyapunov_times=in_lyapunov_times,
            acc_time=_end(self.curves["acc"] < USEFUL_ACC, self.curves["acc"], self.curves["time"]),
            skill_time=min(ends, key=lambda end: (end.time, end.censored)),
            rmse=at_leads(self.curves["rmse"]),
            mean_error=float(np.nanmean(self.curves["normalised_error"])),
            diverged=int(self.diverged.sum()),
            targets={
                name: TargetScores(at_leads(rmse), at_leads(acc))
                for name, (rmse, acc) in self.target_curves.items()
            },
        )


def forecast_starts(model: Predictor, task: HeldOutTask) -> Forecasts:
    """Closed-loop forecasts from every start."""
    context_of(model, task.train_steps)
    histories, drive = task.histories(length := task.guard.context(model)), task.drive(length)
    if not model.batched or is_built_in(model.model if isinstance(model, Centred) else model):
        return task.guard.forecast(model, histories, task.horizon, drive)
    # The first start's future is in the most of the other histories, and they are yet to be seen.
    first = np.zeros(len(histories), int)
    alone = forecast_apart(model, histories[first], task.horizon, drive[first])[0].copy()
    together = forecast_apart(model, histories, task.horizon, drive)
    if not np.array_equal(alone, together[0], equal_nan=True):
        raise ChaosbenchError(
            "the model's forecast from one history changes with the others in its batch, which "
            "hold that one's future.\nLeave `batched = True` out of its class."
        )
    return task.guard.mend(model, histories, together, drive)


def score(forecasts: Forecasts, task: HeldOutTask) -> Skill:
    """A forecast is valid no longer than it is sound. A value that is missing counts for
    nothing."""
    series, leads, weights = task.clean, np.arange(1.0, task.horizon + 1), task.yardstick.weights
    squares, sums = (
        task.squared_errors(forecasts.values),
        scores.Sums.of(_anomalies(forecasts.values, task)),
    )
    errors, measured = np.sqrt(squares), ~np.isnan(squares)
    lost = (errors >= task.threshold) | (leads > forecasts.sound[:, None])
    steps, censored = scores.first_measured_step(lost, measured)
    mse, each_acc = sums.mean_squared_error, sums.anomaly_correlation()
    total, counts = (
        mse[:, series.targets & sums.count.any(axis=0)].sum(axis=1),
        measured.sum(axis=0),
    )
    curves = {
        "step": leads,
        "time": leads * series.dt,
        "rmse": np.sqrt(total),
        "acc": sums.anomaly_correlation(weights),
        "normalised_error": np.nansum(errors, axis=0) / np.where(counts > 0, counts, np.nan),
        "mse": total,
    }
    # On a trend, any forecast on the right side of the training mean has a high ACC.
    unskilled = (each_acc < USEFUL_ACC) | (mse >= task.held_anomalies.spread**2)
    unskilled &= mse > 0  # a constant that is forecast as one has not been lost
    ends = (_end(*pair, curves["time"]) for pair in zip(unskilled.T, mse.T, strict=True))
    targets = {series.names[at]: at for at in np.flatnonzero(series.targets)}
    apart = series.dim > 1 and task.apart and len(targets) <= _MOST_APART
    return Skill(
        curves,
        steps * series.dt,
        censored,
        forecasts.sound,
        forecasts.replaced,
        squares,
        dict(zip(series.names, ends, strict=True)),
        list(targets),
        {name: (np.sqrt(mse[:, at]), each_acc[:, at]) for name, at in targets.items() if apart},
    )


def _anomalies(forecast: Array, task: HeldOutTask) -> Iterator[tuple[Array, Array, Array]]:
    times = task.drive(0)[..., 0]
    for starts, truth in task.chunks():
        error, time = wrapped(forecast[starts] - truth, task.clean.angles), times[starts]
        yield error, task.anomalies(truth, time), task.anomalies(forecast[starts], time)


def _end(reached: Flags, curve: Array, times: Array) -> End:
    """When a `curve`, which is NaN at leads with no measurement, has `reached` its limit."""
    step, never = scores.first_measured_step(reached, ~np.isnan(curve))
    return End(float(times[step - 1]), bool(never and not np.isnan(curve).all()))


def at_leads(curve: Array) -> dict[str, float | None]:
    return {str(lead): curve[lead - 1] for lead in _LEADS if lead <= len(curve)}
