"""Tries several models on the end of the training part, and keeps the best."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from chaosbench.errors import ChaosbenchError, UnsuitableError
from chaosbench.models.base import FitRecord, Forecaster, forecast_apart, recorded_fit
from chaosbench.models.steadiness import free_run_faults
from chaosbench.models.validation import Validation
from chaosbench.progress import OutOfTimeError, time_limit, track
from chaosbench.series import Series
from chaosbench.typedefs import Array, Config, NonNegative, Positive

_STEPS = 1500
_EFFORT = 0.25  # of the free runs that a model's own fit makes
_REFIT_SHARE = 0.15  # of the budget


@dataclass(kw_only=True)
class Auto(Forecaster):
    """Tries the `baselines` and then the `candidates`, in order, for `budget` seconds in all.

    A candidate wins only with a validation loss that is lower than every baseline's, by more than
    tuning on those n samples can gain by chance: the share `margin` / √n. No model wins that
    diverges in free runs. `make` builds a model from its name.
    """

    baselines: list[str]
    candidates: list[str]
    budget: Positive
    margin: NonNegative
    make: Callable[[str], Forecaster]
    horizon: int

    winner: Any = field(default=None, init=False)

    batched = True

    @property
    def context(self) -> int:
        return self.winner.context if self.winner else 1

    def fit(self, train: Series) -> FitRecord:
        end = time.monotonic() + (1 - _REFIT_SHARE) * self.budget
        validation = Validation(train, min(self.horizon, _STEPS), effort=80_000)
        models: dict[str, Forecaster] = {}
        ranking: list[Config] = []
        for name in track([*self.baselines, *self.candidates], "candidates"):
            began = time.monotonic()
            row: Config = {"model": name, "loss": None, "outcome": "tried"}
            try:
                model = self.make(name)
                model.check(train)
                left = float("inf") if name in self.baselines else end - began
                with time_limit(soft=left / 2, hard=left):
                    model.settle(train.head(len(train)))  # a copy, which it may change
                    model.fit(validation.fit)
                    row["loss"], models[name] = float(validation.losses(model)[0]), model
                    if free_run_faults(model, train.values, _EFFORT).diverge:
                        row["outcome"] = "diverged"
            except UnsuitableError:
                continue
            except OutOfTimeError:
                row["outcome"] = "out of time"
            except Exception as error:
                row["outcome"] = f"failed: {(str(error) or type(error).__name__).splitlines()[0]}"
            ranking.append(row | {"seconds": round(time.monotonic() - began, 1)})
        scored = [row for row in ranking if row["loss"] is not None]
        if not scored:
            raise ChaosbenchError("no candidate could be fitted.\nAdd one to model.baselines.")
        handicap = dict.fromkeys(
            self.candidates, 1 + self.margin / (len(train) - len(validation.fit)) ** 0.5
        )
        best = min(
            scored,
            key=lambda row: (
                row["outcome"] != "tried",
                row["loss"] * handicap.get(row["model"], 1),
            ),
        )
        best["outcome"], self.winner = "chosen", models[best["model"]]
        record = recorded_fit(self.winner, train)
        if best["model"] in self.baselines:  # it is now a forecast, and no longer a yardstick
            self.winner.yields_to_fallback = True
        ranking.sort(
            key=lambda row: (row["loss"] is None, row["outcome"] == "diverged", row["loss"] or 0)
        )
        record.facts |= {"winner": best["model"], "ranking": ranking}
        return record

    def forecast(self, history: Array, steps: int) -> Array:
        return forecast_apart(self.winner, history, steps)
