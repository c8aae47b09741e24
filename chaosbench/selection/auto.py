"""Tries several models on the end of the training part, and keeps the best."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from chaosbench.data.series import Series
from chaosbench.dynamics.committee import Committee
from chaosbench.dynamics.forecaster import (
    FitRecord,
    Forecaster,
    Predictor,
    as_shown,
    forecast_apart,
    is_built_in,
    recorded_fit,
    twin,
)
from chaosbench.errors import ChaosbenchError, UnsuitableError
from chaosbench.runtime.progress import OutOfTimeError, time_limit, track
from chaosbench.selection.blend import Blend
from chaosbench.selection.finalists import Trial, blended, validate_again
from chaosbench.selection.steadiness import free_run_faults
from chaosbench.selection.validation import SHORT, Validation, follows_inputs
from chaosbench.typedefs import Array, NonNegative, Positive

_STEPS = 1500
_EFFORT = 0.25  # of the free runs that a model's own fit makes
_FINALISTS, _CLOSE = 3, 2.0  # how many, and within what factor of the least loss
_REFIT_SHARE = 0.1, 0.45  # of the budget: the least and the most that is kept for the finalists
_SECOND_SHARE = 0.3  # of it, which their second validation may take in any case
_TIED = 1.15  # times the best loss: a model beyond it could only help a blend by chance
_CLEAN = 1e-3  # of the spread: the error of a first step, below which a record has no noise


@dataclass(kw_only=True)
class Auto(Forecaster):
    """Tries the `baselines` and then the `candidates`, in order, for `budget` seconds in all.

    A candidate wins only with a validation loss that is lower than every baseline's, by more than
    tuning on those n samples can gain by chance: the share `margin` / √n. `parrot` is tuned on them
    too, and has the same handicap. No model wins that diverges in free runs. Those in `for_noise`
    are passed over once another has shown the record to be clean. On others, if it may `combine`,
    the best few forecast together where that lowers the loss. `make` builds a model from its name.

    `weights` are those of the models that make up the `winner`. `validated` holds it as it was
    validated, with each quarter that it had not seen.
    """

    baselines: list[str]
    candidates: list[str]
    for_noise: list[str]
    combine: bool
    budget: Positive
    margin: NonNegative
    make: Callable[[str], Forecaster]
    horizon: int

    winner: Any = field(default=None, init=False)
    weights: dict[str, float] = field(default_factory=dict, init=False)
    validated: list[tuple[Predictor, Validation]] = field(default_factory=list, init=False)

    batched = reads_gaps = True

    @property
    def context(self) -> int:
        return self.winner.context if self.winner else 1

    @property
    def needs(self) -> Collection[str]:
        return self.winner.needs if self.winner else ()

    def fit(self, train: Series) -> FitRecord:
        end, trials = time.monotonic() + self.budget, list[Trial]()
        steps, simulating = min(self.horizon, _STEPS), follows_inputs(train)
        folds = [Validation(train, steps, effort=80_000, simulating=simulating)]
        handicap = 1 + self.margin / (len(train) - len(folds[0].fit)) ** 0.5

        def burden(trial: Trial) -> float:
            return (
                handicap
                if trial.name in self.candidates or trial.name.split()[0] == "parrot"
                else 1
            )

        def merit(trial: Trial) -> tuple[bool, float]:
            return trial.outcome != "tried", trial.loss * burden(trial)

        def is_clean() -> bool:
            return any(trial.first_error < _CLEAN for trial in trials)

        def finalists() -> list[Trial]:
            first = sorted(trials, key=merit)[:_FINALISTS]
            return [t for t in first if merit(t) <= (False, _CLOSE * merit(first[0])[1])]

        for name in track([*self.baselines, *self.candidates], "candidates"):
            if name in self.for_noise and is_clean():
                continue
            refits = (1 + (len(train) < SHORT)) * sum(t.fit_seconds for t in finalists())
            kept = np.clip(refits / self.budget, *_REFIT_SHARE) * self.budget
            trials += [trial] if (trial := self._try(name, folds[0], end - kept)) else []
        if not trials or min(trials, key=merit).model is None:
            raise ChaosbenchError("no candidate could be fitted.\nAdd one to model.baselines.")
        if (close := finalists()) and len(train) < SHORT:
            early = replace(folds[0], early=True)
            left = max(end - time.monotonic() - close[0].fit_seconds, _SECOND_SHARE * self.budget)
            folds += [early] * validate_again(close, early, left)
        chosen = {min(close or trials, key=merit): 1.0}
        rivals = sorted((t for t in close if t.blends), key=merit)
        rivals = [trial for trial in rivals if trial.loss <= _TIED * rivals[0].loss]
        if self.combine and len(rivals) > 1 and rivals[0] in chosen and not is_clean():
            plain = min((t.loss for t in trials if burden(t) == 1), default=np.inf)
            chosen = blended(rivals, np.array([burden(trial) for trial in rivals]), folds, plain)
        record = self._adopt(chosen, folds)
        trials.sort(key=lambda trial: (-chosen.get(trial, 0), trial.outcome != "tried", trial.loss))
        record.facts["ranking"] = [trial.row() for trial in trials]
        return record

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        return forecast_apart(self.winner, history, steps, drive)

    def _adopt(self, chosen: dict[Trial, float], folds: list[Validation]) -> FitRecord:
        """Fit the `chosen` models, whose weights come largest first, to all the training part."""
        weights, models = np.array([*chosen.values()]), [t.model for t in chosen if t.model]
        for trial, model in zip(chosen, models, strict=True):
            trial.outcome = "chosen"
            # A baseline is now a forecast, and no longer a yardstick.
            model.yields_to_fallback |= trial.name in self.baselines
        for *fits, fold in zip(*(trial.fits for trial in chosen), folds, strict=False):
            self.validated.append((Committee(fits, weights) if fits[1:] else fits[0], fold))
        self.winner = Blend(models, weights) if models[1:] else models[0]
        record = recorded_fit(self.winner, folds[0].train)
        self.weights = {trial.name: weight for trial, weight in chosen.items()}
        record.facts["winner"] = next(iter(self.weights))
        record.facts |= {"blend": self.weights} if models[1:] else {}
        return record

    def _try(self, name: str, validation: Validation, end: float) -> Trial | None:
        """None for a model that does not suit the series."""
        trial, train = Trial(name, partial(self.make, name)), validation.train
        began = time.monotonic()
        try:
            model = trial.make()
            model.check(as_shown(model, train))
            left = math.inf if name in self.baselines else end - began
            with time_limit(soft=left / 2, hard=left):
                model.choose_settings(as_shown(model, train))
                fitting = time.monotonic()
                record = recorded_fit(model, validation.fit)
                trial.fit_seconds = time.monotonic() - fitting
                task, (forecast,) = validation.forecasts(model)
                if record.failure:
                    trial.outcome = f"failed: {record.failure}"
                elif free_run_faults(model, train, _EFFORT).diverge:
                    trial.outcome = "diverged"
                trial.model, trial.loss = model, validation.loss_of(task, forecast)
            first = validation.errors(task, forecast)[:, 0]
            trial.first_error = float(np.median(np.nan_to_num(first, nan=np.inf)))
            trial.fits, trial.model = [model], twin(model, trial.make)
            trial.blends = is_built_in(model) and not record.equations
        except UnsuitableError:
            return None
        except OutOfTimeError:
            trial.outcome = "out of time"
        except Exception as error:
            trial.outcome = f"failed: {(str(error) or type(error).__name__).splitlines()[0]}"
        trial.seconds = time.monotonic() - began
        return trial
