"""Closed-loop error on the end of the training part, by which models choose their settings."""

from dataclasses import dataclass

import numpy as np

from chaosbench.models.base import Forecaster
from chaosbench.progress import reporting
from chaosbench.series import Scaler, Series, windows
from chaosbench.typedefs import Array

_SHARE = 0.25
_WORST = 2.0  # times the spread: all that a lost forecast can cost


@dataclass(frozen=True)
class Validation:
    """Splits `train` into a part to `fit` on and a later one, which is forecast `horizon` steps
    ahead, or as far as half of it, from up to `starts` starts."""

    train: Series
    horizon: int
    starts: int

    @property
    def fit(self) -> Series:
        return self.train.head(fitted_length(len(self.train)))

    def errors(self, model: Forecaster) -> Array:
        """Relative to each variable's spread: [starts, steps]."""
        values, first = self.train.values, fitted_length(len(self.train))
        steps = max(1, min(self.horizon, (len(values) - first) // 2))
        starts = np.unique(np.linspace(first, len(values) - steps, self.starts).astype(int))
        with reporting(None), np.errstate(all="ignore"):
            forecast = model.forecast(windows(values, model.context)[starts - model.context], steps)
            scaler = Scaler.fit(values)
            gap = scaler.scale(forecast) - scaler.scale(windows(values, steps)[starts])
            errors = np.sqrt(np.square(gap).sum(axis=2) / np.count_nonzero(scaler.spread))
        return np.clip(np.nan_to_num(errors, nan=np.inf), 1e-16, _WORST)

    def loss(self, model: Forecaster) -> float:
        """The geometric mean over the lead times of a typical error. Lead k has the weight 1/√k,
        so that the many late leads, where every model has lost, do not drown the early ones."""
        curve = np.sqrt(self.errors(model)).mean(axis=0) ** 2  # a few early losses do not rule
        weights = np.arange(1, len(curve) + 1) ** -0.5
        return float(np.exp(np.average(np.log(curve), weights=weights)))


def fitted_length(length: int) -> int:
    return int(length * (1 - _SHARE))
