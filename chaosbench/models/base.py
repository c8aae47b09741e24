"""The interface of a model, and the closed-loop rollout that serves them all."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.progress import reporting, track
from chaosbench.series import Series
from chaosbench.typedefs import Array, Arrays

Step = Callable[[Array], Array]


@dataclass
class FitRecord:
    """What a fit leaves for the run directory: rows of training.csv, facts for metrics.json,
    and rows of aicg.csv."""

    training: list[dict[str, float]] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    candidates: list[dict[str, Any]] = field(default_factory=list)


class Forecaster(ABC):
    """Learns from the training part, then forecasts from histories. It never sees their futures."""

    if TYPE_CHECKING:

        @property
        def context(self) -> int:
            """How many past samples `forecast` is given."""
            return 100

    else:  # so that a model may assign it, as well as compute it
        context = 100

    # Whether `forecast` may be given many starts at once. A later history holds an earlier one's
    # future, so each row of the result must then depend on that row of the histories alone.
    batched = False
    # Whether the guard may replace a forecast from a level at which the model is seen to fail.
    yields_to_fallback = False

    def check(self, train: Series) -> None:  # noqa: B027
        """Raise ChaosbenchError, before any work, if this model cannot be fitted to `train`."""

    def settle(self, train: Series) -> None:  # noqa: B027
        """Choose any settings that are left open, for this and for later fits."""

    @abstractmethod
    def fit(self, train: Series) -> FitRecord | None: ...

    @abstractmethod
    def forecast(self, history: Array, steps: int) -> Array:
        """[starts, time, dim] -> [starts, steps, dim], in physical units."""

    def state(self) -> Arrays:
        """What the fit learned: by default, every attribute that is a number or an array."""
        kinds = np.ndarray | np.generic | float | int
        found = {key: np.asarray(v) for key, v in vars(self).items() if isinstance(v, kinds)}
        return {key: value for key, value in found.items() if value.dtype.kind in "biuf"}

    def restore(self, state: Arrays) -> None:
        """Take on a saved `state` in place of a fit."""
        vars(self).update({key: v if v.ndim else v.item() for key, v in state.items()})


class Stepper(Forecaster):
    """A model that predicts one sample at a time and is fed its own predictions."""

    @property
    def memory(self) -> int:
        """How many of the latest samples one step reads."""
        return self.context

    @abstractmethod
    def begin(self, history: Array) -> Step:
        """Warm up on `history`, and return the step [starts, memory, dim] -> [starts, dim]."""

    def forecast(self, history: Array, steps: int) -> Array:
        with np.errstate(all="ignore"):
            step = self.begin(history[:, -self.context :])
            return rollout(step, history[:, -self.memory :], steps)


def recorded_fit(model: Forecaster, train: Series) -> FitRecord:
    """A user's `fit` may return anything, such as the model itself."""
    record: object = model.fit(train)
    return record if isinstance(record, FitRecord) else FitRecord()


def forecast_apart(model: Forecaster, histories: Array, steps: int) -> Array:
    """The forecasts [starts, steps, dim] from copies of `histories` [starts, time, dim].

    A model that is not `batched` gets them one at a time. If they are in the order of time, nothing
    that it has been given so far is later than the start that it is forecasting.
    """
    histories, forecasts = histories[:, -context_of(model, histories.shape[1]) :], []
    for batch in [histories] if model.batched else track(list(histories[:, None]), "starts"):
        with nullcontext() if model.batched else reporting(None):
            forecast = np.asarray(model.forecast(batch.copy(), steps), dtype=float)
        if forecast.shape != (expected := (len(batch), steps, batch.shape[2])):
            raise ChaosbenchError(
                f"the model's forecast has the shape {forecast.shape}.\n"
                f"It must be [starts, steps, dim], here {expected}."
            )
        forecasts.append(forecast if model.batched else forecast.copy())  # it may reuse its array
    return forecasts[0] if model.batched else np.concatenate(forecasts)


def context_of(model: Forecaster, available: int) -> int:
    """The model's context, which it may have changed at any time, if there is that much past."""
    context = model.context
    if not isinstance(context, int | np.integer) or not 0 < context <= available:
        raise ChaosbenchError(
            f"the model's context is {context}, and {available} past samples are there to read.\n"
            f"Give it a longer series, or a context from 1 to {available}."
        )
    return int(context)


def rollout(step: Step, window: Array, steps: int) -> Array:
    """Iterate `step` from `window` [starts, memory, dim], giving [starts, steps, dim].

    A forecast that stops being finite is NaN from there on. `step` is only given finite values.
    """
    starts, memory, dim = window.shape
    path = np.empty((memory + steps, starts, dim)).swapaxes(0, 1)  # each step is contiguous
    path[:, :memory] = window
    lost_at = np.full(starts, steps)
    for now in track(range(steps), "forecasting"):
        following = step(path[:, now : now + memory])
        if not now and np.shape(following) != (starts, dim):
            raise ChaosbenchError(
                f"the model's step returned the shape {np.shape(following)}.\n"
                f"It must be [starts, dim], here {(starts, dim)}."
            )
        path[:, now + memory] = following
        if not np.isfinite(following.sum()):
            lost = ~np.isfinite(following).all(axis=1)
            lost_at[lost] = np.minimum(lost_at[lost], now)
            if (lost_at < steps).all():
                break
            path[lost, now + memory] = window[lost, -1]
    forecast = path[:, memory:]
    forecast[np.arange(steps) >= lost_at[:, None]] = np.nan
    return forecast
