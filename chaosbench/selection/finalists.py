"""A model that `auto` has tried, and how the best few are told apart or combined."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from chaosbench.dynamics.committee import weighted_mean
from chaosbench.dynamics.forecaster import (
    Forecaster,
    recorded_fit,
    twin,
)
from chaosbench.runtime.progress import time_limit, track
from chaosbench.selection.blend import best_weights
from chaosbench.selection.validation import Validation
from chaosbench.typedefs import Array, Config


@dataclass(eq=False)
class Trial:
    """`fits` are the model as it was fitted for each quarter that it was validated on, and
    `fit_seconds` is how long the first took. It `blends` unless it is a user's or has equations."""

    name: str
    make: Callable[[], Forecaster]
    model: Forecaster | None = None
    loss: float = math.inf
    outcome: str = "tried"
    seconds: float = 0.0
    fit_seconds: float = 0.0
    first_error: float = math.inf
    fits: list[Forecaster] = field(default_factory=list)
    blends: bool = False

    def row(self) -> Config:
        loss, seconds = self.loss if self.model else None, round(self.seconds, 1)
        return {"model": self.name, "loss": loss, "outcome": self.outcome, "seconds": seconds}


def validate_again(trials: list[Trial], validation: Validation, seconds: float) -> bool:
    """One quarter of a short series is too little to part close rivals, and they were tuned on it.
    So each loss becomes the geometric mean with that on another quarter, if there is the time."""
    fits, losses = [], []
    with suppress(Exception), time_limit(soft=seconds, hard=seconds):
        for trial in track(trials, "finalists"):
            assert trial.model is not None
            fits.append(twin(trial.model, trial.make))
            recorded_fit(fits[-1], validation.fit)
            losses.append(validation.loss(fits[-1]))
        for trial, fit, loss in zip(trials, fits, losses, strict=True):
            trial.loss, trial.fits = math.sqrt(trial.loss * loss), [*trial.fits, fit]
        return True
    return False


def blended(
    trials: list[Trial], burdens: Array, folds: list[Validation], baseline: float
) -> dict[Trial, float]:
    """The weights that are not 0, largest first. The luck of several tuned models partly cancels,
    which favours a blend of them over one. It must still beat the `baseline`'s loss by the whole of
    their burden, or the first of the `trials` stands alone."""
    scored = []
    for *fits, fold in zip(*(trial.fits for trial in trials), folds, strict=False):
        each = [fold.forecasts(fit, context=max(one.context for one in fits)) for fit in fits]
        scored.append((fold, each[0][0], np.array([forecasts[0] for _, forecasts in each])))

    def loss(weights: Array) -> float:
        losses = [fold.loss_of(task, weighted_mean(each, weights)) for fold, task, each in scored]
        return float(np.exp(np.log(losses).mean()))

    def burdened(weights: Array) -> float:
        tuned = weights[burdens > 1]
        luck = (burdens.max() - 1) * (tuned @ tuned / tuned.sum() ** 2 if tuned.any() else 0)
        return loss(weights) * (1 + luck)

    weights = best_weights(len(trials), burdened)
    if loss(weights) * burdens[weights > 0].max() > baseline:
        weights = np.eye(len(trials))[0]
    return {
        trials[at]: float(weights[at]) for at in np.argsort(-weights, stable=True) if weights[at]
    }
