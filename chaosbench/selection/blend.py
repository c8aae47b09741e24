"""Models that `auto` has combined, and the choice of their weights."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from chaosbench.data.series import Series
from chaosbench.dynamics.committee import Committee, weighted_mean
from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import FitRecord, Forecaster, forecast_apart, recorded_fit
from chaosbench.typedefs import Array, Arrays, part, prefixed

_SHARES = 4  # into which the weights are cut, since finer ones would only fit chance


@dataclass
class Blend(Forecaster):
    """A Committee of `models` that are fitted and saved together. Its record is the first one's.

    A last model that has none of the `weights` is the opener. It has half the say at the first
    step, and that over k at step k.
    """

    models: Sequence[Forecaster]
    weights: Array

    batched = reads_gaps = yields_to_fallback = True

    def __post_init__(self) -> None:
        self._committee = Committee(self.models[: len(self.weights)], self.weights)
        self._all = Committee(self.models, np.ones(len(self.models)))
        self.reads_short_histories = all(model.reads_short_histories for model in self.models)

    @property
    def context(self) -> int:
        return self._all.context

    @property
    def least_history(self) -> int:
        return self._all.least_history

    @property
    def needs(self) -> Collection[str]:
        return self._all.needs

    def fit(self, train: Series) -> FitRecord:
        first, *_ = [recorded_fit(model, train) for model in self.models]
        return first

    def close_gaps(self, history: Array, drive: Array) -> Array:
        return history

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        forecast = self._committee.forecast(history, steps, drive)
        return forecast + self._opening(forecast, history, drive)

    def sampled(self, history: Array, steps: int, drive: Array | None, draws: Draws) -> Array:
        members = self._committee.sampled(history, steps, drive, draws)
        middle = weighted_mean(members.swapaxes(0, 1), np.ones(draws.members))
        return members + self._opening(middle, history, drive)[:, None]

    def state(self) -> Arrays:
        states = (prefixed(f"{at}.", model.state()) for at, model in enumerate(self.models))
        return {key: value for state in states for key, value in state.items()}

    def restore(self, state: Arrays) -> None:
        for at, model in enumerate(self.models):
            model.restore(part(state, f"{at}."))

    def _opening(self, forecast: Array, history: Array, drive: Array | None) -> Array:
        """What any opener adds to the others' `forecast`."""
        if len(self.models) == len(self.weights):
            return np.zeros(forecast.shape)
        own = forecast_apart(self.models[-1], history, forecast.shape[1], drive)
        return opening(own, forecast)


def opening(opener: Array, others: Array) -> Array:
    """What the first forecast [starts, steps, dim] adds to the second."""
    apart = np.nan_to_num(opener - others, posinf=0, neginf=0)
    return apart / (2 * np.arange(1, others.shape[1] + 1)[:, None])


def best_weights(count: int, loss: Callable[[Array], float]) -> Array:
    """For that many models, in whole quarters."""
    shares = combinations_with_replacement(range(count), _SHARES)
    return min((np.bincount(one, minlength=count) / _SHARES for one in shares), key=loss)
