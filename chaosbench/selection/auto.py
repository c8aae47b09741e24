"""Tries several models on the end of the training part, and keeps the best."""

import math
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import (
    FitRecord,
    Forecaster,
    as_shown,
    forecast_apart,
    recorded_fit,
)
from chaosbench.errors import ChaosbenchError, UnsuitableError
from chaosbench.runtime.progress import OutOfTimeError, time_limit, track
from chaosbench.selection.steadiness import free_run_faults
from chaosbench.selection.validation import SHORT, Validation
from chaosbench.typedefs import Array, Config, NonNegative, Positive

_STEPS = 1500
_EFFORT = 0.25  # of the free runs that a model's own fit makes
_FINALISTS, _CLOSE = 3, 1.5  # how many, and within what factor of the least loss
_REFIT_SHARE = 0.15  # of the budget


@dataclass
class Trial:
    name: str
    model: Forecaster | None = None
    loss: float = math.inf
    outcome: str = "tried"
    seconds: float = 0.0

    def row(self) -> Config:
        loss, seconds = self.loss if self.model else None, round(self.seconds, 1)
        return {"model": self.name, "loss": loss, "outcome": self.outcome, "seconds": seconds}


@dataclass(kw_only=True)
class Auto(Forecaster):
    """Tries the `baselines` and then the `candidates`, in order, for `budget` seconds in all.

    A candidate wins only with a validation loss that is lower than every baseline's, by more than
    tuning on those n samples can gain by chance: the share `margin` / √n. `parrot` is tuned on them
    too, and has the same handicap. No model wins that diverges in free runs. `make` builds a model
    from its name.
    """

    baselines: list[str]
    candidates: list[str]
    budget: Positive
    margin: NonNegative
    make: Callable[[str], Forecaster]
    horizon: int

    winner: Any = field(default=None, init=False)
    winner_name: str = field(default="", init=False)

    batched = reads_gaps = True

    @property
    def context(self) -> int:
        return self.winner.context if self.winner else 1

    @property
    def needs(self) -> Collection[str]:
        return self.winner.needs if self.winner else ()

    def fit(self, train: Series) -> FitRecord:
        end = time.monotonic() + (1 - _REFIT_SHARE) * self.budget
        validation = Validation(train, min(self.horizon, _STEPS), effort=80_000)
        names = track([*self.baselines, *self.candidates], "candidates")
        trials = [trial for name in names if (trial := self._try(name, validation, end))]
        handicap = 1 + self.margin / (len(train) - len(validation.fit)) ** 0.5

        def merit(trial: Trial) -> tuple[bool, float]:
            tuned = trial.name in self.candidates or trial.name.split()[0] == "parrot"
            return trial.outcome != "tried", trial.loss * (handicap if tuned else 1)

        trials.sort(key=merit)
        if not trials or trials[0].model is None:
            raise ChaosbenchError("no candidate could be fitted.\nAdd one to model.baselines.")
        close = [
            t for t in trials[:_FINALISTS] if merit(t) <= (False, _CLOSE * merit(trials[0])[1])
        ]
        if len(train) < SHORT and len(close) > 1:
            _validate_again(
                close, replace(validation, early=True), end + _REFIT_SHARE * self.budget / 2
            )
        best = min(close or trials, key=merit)
        best.outcome, self.winner, self.winner_name = "chosen", best.model, best.name
        record = recorded_fit(self.winner, train)
        if best.name in self.baselines:  # it is now a forecast, and no longer a yardstick
            self.winner.yields_to_fallback = True
        trials.sort(key=lambda trial: (trial is not best, trial.outcome != "tried", trial.loss))
        record.facts |= {"winner": best.name, "ranking": [trial.row() for trial in trials]}
        return record

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        return forecast_apart(self.winner, history, steps, drive)

    def _try(self, name: str, validation: Validation, end: float) -> Trial | None:
        """None for a model that does not suit the series."""
        trial, train, began = Trial(name), validation.train, time.monotonic()
        try:
            model = self.make(name)
            model.check(as_shown(model, train))
            left = math.inf if name in self.baselines else end - began
            with time_limit(soft=left / 2, hard=left):
                model.choose_settings(as_shown(model, train))
                failure = recorded_fit(model, validation.fit).failure
                loss = validation.loss(model)
                if failure:
                    trial.outcome = f"failed: {failure}"
                elif free_run_faults(model, train, _EFFORT).diverge:
                    trial.outcome = "diverged"
                trial.model, trial.loss = model, loss
        except UnsuitableError:
            return None
        except OutOfTimeError:
            trial.outcome = "out of time"
        except Exception as error:
            trial.outcome = f"failed: {(str(error) or type(error).__name__).splitlines()[0]}"
        trial.seconds = time.monotonic() - began
        return trial


def _validate_again(trials: list[Trial], validation: Validation, end: float) -> None:
    """One quarter of a short series is too little to part close rivals, and they were tuned on it.
    So each loss becomes the geometric mean with that on another quarter, if there is the time."""
    losses, left = [], end - time.monotonic()
    with suppress(Exception), time_limit(soft=left, hard=left):
        for trial in track(trials, "finalists"):
            assert trial.model is not None
            recorded_fit(trial.model, validation.fit)
            losses.append(validation.loss(trial.model))
        for trial, loss in zip(trials, losses, strict=True):
            trial.loss = math.sqrt(trial.loss * loss)
