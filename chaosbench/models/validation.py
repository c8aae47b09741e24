"""Closed-loop error on a quarter of the training part, by which models choose their settings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chaosbench.models.base import Forecaster, context_of, forecast_apart
from chaosbench.models.baselines import Climatology
from chaosbench.progress import reporting
from chaosbench.series import Scaler, Series, windows
from chaosbench.typedefs import Array

_SHARE = 0.25
_RESTING = 0.05  # of the spread. A quarter of Gaussian values span 0.64
_WORST = 2.0  # times the spread: all that a lost forecast can cost


@dataclass(frozen=True)
class Validation:
    """Holds back the last quarter of `train`, or if `early` the first, and forecasts it `horizon`
    steps ahead, or as far as half of it. There are as many starts as `effort` steps allow."""

    train: Series
    horizon: int
    effort: int = 16_000
    early: bool = False
    floor: float = 1e-16  # smaller errors count as this

    @property
    def fit(self) -> Series:
        """The rest, to fit on."""
        kept = fitted_length(len(self.train))
        if self.early:
            return replace(self.train, values=self.train.values[-kept:].copy(), filled=None)
        return self.train.head(kept)

    def errors(self, model: Forecaster, copies: int = 1) -> Array:
        """Relative to each variable's spread: [copies, starts, steps].

        The model is given all the histories `copies` times over, to try that many variants at once.
        """
        values = self.train.values
        context = context_of(model, fitted_length(len(values)))
        held = len(values) - fitted_length(len(values))
        steps = max(1, min(self.horizon, held // 2))
        count = int(np.clip(self.effort / (steps * np.sqrt(self.train.dim)), 8, 200))
        first = context if self.early else len(values) - held
        starts = np.unique(np.linspace(first, first + held - steps, count).astype(int))
        histories = np.tile(windows(values, context)[starts - context], (copies, 1, 1))
        with reporting(None), np.errstate(all="ignore"):
            forecast = forecast_apart(model, histories, steps)
            forecast = forecast.reshape(copies, len(starts), steps, -1)
            spread = Scaler.fit(values).spread
            truth, weights = (
                windows(values, steps)[starts],
                1 / np.where(spread > 0, spread, np.inf),
            )
            squares = np.array([np.square(copy - truth) @ weights**2 for copy in forecast])
            errors = np.sqrt(squares / max(1, np.count_nonzero(spread)))
        return np.maximum(np.nan_to_num(errors, nan=np.inf, posinf=np.inf), self.floor)

    def losses(self, model: Forecaster, copies: int = 1) -> Array:
        """For each copy, the geometric mean over the lead times of a typical error.

        Lead k has the weight 1/√k, so that the many late leads, where every model has lost, do not
        drown the early ones. There the training mean beats any model that keeps moving. So an error
        above the mean's counts the less, the better a model is at the first step.
        """
        mean = Climatology()
        mean.fit(self.fit)
        curves, level = (
            self._typical(self.errors(model, copies)),
            self._typical(self.errors(mean)).mean(),
        )
        excess = np.log(np.maximum(curves / level, 1))
        logs = np.log(curves) - excess * (1 - np.clip(curves[:, :1] / level, 0.2, 1))
        return np.exp(np.average(logs, axis=1, weights=np.arange(1, curves.shape[1] + 1) ** -0.5))

    def _typical(self, errors: Array) -> Array:
        """A mean over the starts that a few early losses do not rule: (mean √error)².

        Where a series mostly rests at one value, as rain does, that would reward forecasting
        nothing else. There it is the root mean square.
        """
        if self._mostly_rests:
            reach = np.ptp(Scaler.fit(self.train.values).scale(self.train.values), axis=0).max()
            return np.sqrt(np.square(np.minimum(errors, reach)).mean(axis=1))
        return np.sqrt(np.minimum(errors, _WORST)).mean(axis=1) ** 2

    @cached_property
    def _mostly_rests(self) -> bool:
        """Whether, in most variables, a quarter of the values all but coincide."""
        values = np.sort(self.train.values[:: len(self.train) // 2000 + 1], axis=0)
        spread, quarter = Scaler.fit(values).spread, len(values) // 4 + 1
        narrowest = (values[quarter:] - values[:-quarter]).min(axis=0)
        return bool(2 * (narrowest < _RESTING * spread).sum() > np.count_nonzero(spread))


def fitted_length(length: int) -> int:
    return int(length * (1 - _SHARE))
