"""Closed-loop error on a quarter of the training part, by which models choose their settings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.data.task import (
    Split,
    Task,
    Yardstick,
    possible_starts,
    usual_horizon,
)
from chaosbench.dynamics.forecaster import RUN_UP, Predictor, context_of, forecast_apart
from chaosbench.errors import ChaosbenchError
from chaosbench.runtime.progress import reporting
from chaosbench.training.ridge import LeastSquares
from chaosbench.typedefs import Array

SHORT = 5000  # values, below which a series is cheap to fit and hard to validate on
ROUNDING = 1e-16  # of the spread

_SHARE = 0.25
_SEVERAL_SETTINGS = 3  # of the parameters
_FEWEST_STARTS, _MOST_STARTS = 8, 200
_RESTING = 0.05  # of the spread. A quarter of Gaussian values span 0.64
_LAGS = (*range(16), 16, 20, 26, 34, 48, 64, 96, 128)  # the edges of blocks of an input's past
_UNEXPLAINED, _ROWS_FOR_A_WEIGHT = 0.3, 10  # a share of the variance
_WORST = 2.0  # times the spread: all that a lost forecast can cost
_LEAST_BLAME = 0.2  # of an error above the mean's, that counts for any model


@dataclass(frozen=True)
class Validation:
    """A Task on `train`, which holds back its last quarter, or if `early` its first. Forecasts go
    `horizon` steps ahead, or as far as half of that quarter, from as many starts as `effort` steps
    allow. Errors below the `floor` count as that.

    Where trials differ in a parameter, a model could learn each on its own and fail at any other
    value. So the trials at the outermost values are held back whole, or if `early` the next ones.
    """

    train: Series
    horizon: int
    effort: int = 16_000
    early: bool = False
    floor: float = ROUNDING
    simulating: bool = False

    @property
    def fit(self) -> Series:
        """The rest, to fit on."""
        return self.train.take(self._split.fitted)

    def task(self, context: int) -> Task:
        """For a model that reads a `context` of samples, which an early start must leave room
        for."""
        train, split = self.train, self._split
        spans = split.forecastable(train)
        if self.early and len(split.held) == len(train.spans):
            shifts = [
                min(context, t.stop - s.stop) for s, t in zip(split.held, train.spans, strict=True)
            ]
            spans = [
                slice(s.start + by, s.stop + by) for s, by in zip(split.held, shifts, strict=True)
            ]
        steps = usual_horizon(spans, self.horizon)
        known = train if train.inputs is None else replace(train, inputs=train.drive[:, 1:])
        if not len(rows := possible_starts(known, spans, steps)):
            raise ChaosbenchError(
                "a quarter of the training part has no measured target to choose settings by.\n"
                "Cut the record to where its targets were measured."
            )
        count = int(
            np.clip(self.effort / (steps * np.sqrt(train.dim)), _FEWEST_STARTS, _MOST_STARTS)
        )
        spaced = np.linspace(rows[0], rows[0] + len(rows) - 1, count).astype(int) - rows[0]
        return Task(train, train, split, rows[np.unique(spaced)], steps, self._yardstick)

    def forecasts(
        self, model: Predictor, copies: int = 1, context: int = 1
    ) -> tuple[Task, list[Array]]:
        """The task for the model's context or a longer `context`, and its forecasts. It is given
        all the histories `copies` times over, to try that many variants at once."""
        fitted = sum(span.stop - span.start for span in self._split.fitted)
        context = max(context, context_of(model, fitted))
        task, length = self.task(context), context + RUN_UP * self._has_gaps
        histories, drive = (
            np.tile(v, (copies, 1, 1)) for v in (task.histories(length), task.drive(length))
        )
        with reporting(None), np.errstate(all="ignore"):
            forecast = forecast_apart(model, histories, task.horizon, drive)
        return task, np.split(forecast, copies)

    def losses(self, model: Predictor, copies: int = 1) -> Array:
        task, forecasts = self.forecasts(model, copies)
        return np.array([self.loss_of(task, forecast) for forecast in forecasts])

    def loss_of(self, task: Task, forecast: Array) -> float:
        """The weighted geometric mean of the typical error e(k) at each lead k:

            exp( Σ w(k) [ln e(k) - (1 - b) max(0, ln(e(k) / c))] / Σ w(k) ),   w(k) = 1 / √k

        The weights keep the many late leads, where every model has lost, from drowning the early
        ones. There the training mean, whose typical error is c, beats any model that keeps moving.
        So only the share b = e(1) / c, held within 0.2 and 1, of an error above c counts. If it
        is `simulating` a record that never loses its inputs' track, the weights are √k.
        """
        curves, level = self._typical(self.errors(task, forecast)[None]), self._error_of_the_mean
        leads = np.flatnonzero(~np.isnan(curves[0]))
        curves = curves[:, leads]
        excess = np.log(np.maximum(curves / level, 1))
        logs = np.log(curves) - excess * (1 - np.clip(curves[:, :1] / level, _LEAST_BLAME, 1))
        weights = (leads + 1) ** (0.5 if self.simulating else -0.5)
        return float(np.exp(np.average(logs[0], weights=weights)))

    def errors(self, task: Task, forecast: Array) -> Array:
        """Normalised: [starts, steps]. They are NaN where nothing was measured."""
        with np.errstate(all="ignore"):
            return np.maximum(np.sqrt(task.squared_errors(forecast)), self.floor)

    def loss(self, model: Predictor) -> float:
        return float(self.losses(model)[0])

    def _typical(self, errors: Array) -> Array:
        """A mean over the starts that a few early losses do not rule: (mean √min(error, 2))².

        Where a series mostly rests at one value, as rain does, that would reward forecasting
        nothing else. There it is the root mean square.
        """
        counts = (~np.isnan(errors)).sum(axis=1)
        counts = np.where(counts > 0, counts, np.nan)
        if self._mostly_rests:
            reach = np.ptp(Scaler.fit(self._targets).scale(self._targets), axis=0).max()
            return np.sqrt(np.nansum(np.square(np.minimum(errors, reach)), axis=1) / counts)
        return (np.nansum(np.sqrt(np.minimum(errors, _WORST)), axis=1) / counts) ** 2

    @cached_property
    def _split(self) -> Split:
        train = self.train
        settings, of_trial = np.unique(train.trial_parameters, axis=0, return_inverse=True)
        if len(settings) < _SEVERAL_SETTINGS:
            return Split.by_share(train, _SHARE, self.early)
        order = np.argsort(-np.linalg.norm(Scaler.fit(settings).scale(settings), axis=1))
        count = max(1, round(_SHARE * len(settings)))
        held = order[count * self.early :][:count]
        return Split.by_trials(train, np.flatnonzero(np.isin(of_trial, held)).tolist())

    @cached_property
    def _yardstick(self) -> Yardstick:
        return Yardstick.of(self.train, "variable")

    @cached_property
    def _has_gaps(self) -> bool:
        return bool(np.isnan(self.train.values).any())

    @cached_property
    def _targets(self) -> Array:
        return self.train.interpolated().values[:, self.train.targets]

    @cached_property
    def _error_of_the_mean(self) -> float:
        task, mean = self.task(1), Yardstick.of(self.fit, "variable").mean
        forecast = np.broadcast_to(mean, (len(task.starts), task.horizon, len(mean)))
        return float(np.nanmean(self._typical(self.errors(task, forecast)[None])))

    @cached_property
    def _mostly_rests(self) -> bool:
        """Whether, in most targets, a quarter of the values all but coincide."""
        values = np.sort(self._targets[:: len(self.train) // 2000 + 1], axis=0)
        spread, quarter = Scaler.fit(values).spread, len(values) // 4 + 1
        narrowest = (values[quarter:] - values[:-quarter]).min(axis=0)
        return bool(2 * (narrowest < _RESTING * spread).sum() > np.count_nonzero(spread))


def follows_inputs(train: Series) -> bool:
    """Whether a linear map of the inputs' past alone explains most of every target."""
    if train.parameters.all():
        return False
    rows = np.flatnonzero(train.ages() >= _LAGS[-1] // 4)[:: len(train) // SHORT + 1]
    past = train.drive_around(rows + 1, _LAGS[-1], 0)[:, ::-1, 1:][..., ~train.parameters]
    means = np.add.reduceat(past, _LAGS[:-1], axis=1).reshape(len(rows), -1)
    if len(rows) < _ROWS_FOR_A_WEIGHT * means.shape[1]:
        return False
    targets = train.interpolated().values[rows][:, train.targets]
    features, labels = (Scaler.fit(v).scale(v) for v in (means, targets))
    misses = features @ LeastSquares.of(features, labels).solve(1e-6) - labels
    return bool(misses.var(axis=0).max() < _UNEXPLAINED)


def fitted_length(length: int) -> int:
    return int(length * (1 - _SHARE))
