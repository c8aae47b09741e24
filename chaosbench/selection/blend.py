"""Models that `auto` has combined, and the choice of their weights."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from chaosbench.data.series import Series
from chaosbench.dynamics.committee import Committee
from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import FitRecord, Forecaster, recorded_fit
from chaosbench.typedefs import Array, Arrays, part, prefixed

_SHARES = 4  # into which the weights are cut, since finer ones would only fit chance


@dataclass
class Blend(Forecaster):
    """A Committee of `models` that are fitted and saved together. Its record is the first one's."""

    models: Sequence[Forecaster]
    weights: Array

    batched = reads_gaps = yields_to_fallback = True

    def __post_init__(self) -> None:
        self._committee = Committee(self.models, self.weights)
        self.reads_short_histories = all(model.reads_short_histories for model in self.models)

    @property
    def context(self) -> int:
        return self._committee.context

    @property
    def least_history(self) -> int:
        return self._committee.least_history

    @property
    def needs(self) -> Collection[str]:
        return self._committee.needs

    def fit(self, train: Series) -> FitRecord:
        first, *_ = [recorded_fit(model, train) for model in self.models]
        return first

    def close_gaps(self, history: Array, drive: Array) -> Array:
        return history

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        return self._committee.forecast(history, steps, drive)

    def sampled(self, history: Array, steps: int, drive: Array | None, draws: Draws) -> Array:
        return self._committee.sampled(history, steps, drive, draws)

    def state(self) -> Arrays:
        states = (prefixed(f"{at}.", model.state()) for at, model in enumerate(self.models))
        return {key: value for state in states for key, value in state.items()}

    def restore(self, state: Arrays) -> None:
        for at, model in enumerate(self.models):
            model.restore(part(state, f"{at}."))


def best_weights(count: int, loss: Callable[[Array], float]) -> Array:
    """For that many models, in whole quarters."""
    shares = combinations_with_replacement(range(count), _SHARES)
    return min((np.bincount(one, minlength=count) / _SHARES for one in shares), key=loss)
