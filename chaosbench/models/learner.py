"""The Forecaster of any Method: it holds the settings as they are chosen, and then their fit."""

from collections.abc import Collection
from dataclasses import dataclass

from chaosbench.data.series import Series
from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import FitRecord, Forecaster
from chaosbench.models.fitted import Fitted
from chaosbench.models.method import Method
from chaosbench.selection.validation import SHORT
from chaosbench.training.ridge import Ridge
from chaosbench.typedefs import Array, Arrays


@dataclass
class Learner(Forecaster):
    """Settings that are None are chosen on the first series that it gets, and stay as chosen."""

    method: Method
    _fitted: Fitted | None = None

    batched = yields_to_fallback = reads_gaps = True

    @property
    def fitted(self) -> Fitted:
        assert self._fitted is not None, "the model has been neither fitted nor restored"
        return self._fitted

    @property
    def context(self) -> int:
        return (self._fitted or self.method).context

    @property
    def least_history(self) -> int:
        return self.fitted.least_history

    @property
    def needs(self) -> Collection[str]:
        return self.fitted.needs

    def check(self, train: Series) -> None:
        self.method = self.method.suited_to(train)
        self.method.check(train)

    def choose_settings(self, train: Series) -> None:
        self.method = self.method.tuned(train)

    def fit(self, train: Series) -> FitRecord:
        self.method, fitted, record = self.method.tuned(train).fit(train)
        self._fitted = fitted.with_error(train)
        return record

    def rehearsals(self, train: Series) -> int:
        if len(train) >= SHORT:
            return 0
        return 2 if isinstance(self.method.trainer, Ridge | None) else 1

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        return self.fitted.forecast(history, steps, drive)

    def sampled(
        self, history: Array, steps: int, drive: Array | None, draws: Draws
    ) -> Array | None:
        return self.fitted.sampled(history, steps, drive, draws)

    def close_gaps(self, history: Array, drive: Array) -> Array:
        return self.fitted.close_gaps(history, drive)

    def state(self) -> Arrays:
        return self.fitted.state()

    def restore(self, state: Arrays) -> None:
        self._fitted = self.method.restored(state)
