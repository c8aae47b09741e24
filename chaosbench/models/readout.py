"""Methods that are a linear map of fixed features, and how they tune themselves."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import GenericAlias
from typing import Any, Self

import numpy as np

from chaosbench.components import checked, construct, parameter_types
from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import FitRecord
from chaosbench.errors import ChaosbenchError
from chaosbench.models.examples import Examples
from chaosbench.models.features.base import Features
from chaosbench.models.fitted import Fitted
from chaosbench.models.method import Fit, Method
from chaosbench.models.regressors.linear_map import LinearMap
from chaosbench.models.regressors.steadying import TETHER, steady_fit
from chaosbench.runtime.machine import require_memory
from chaosbench.runtime.progress import reporting
from chaosbench.selection.search import Ladders, Ranking, search
from chaosbench.selection.validation import ROUNDING, Validation, fitted_length
from chaosbench.training.ridge import BLOCK, LeastSquares, Ridge, threads_for_qr
from chaosbench.typedefs import Config

_TRIAL_STEPS = 250
_RIDGE_STEPS = 1000  # longer, to see slow instabilities
_TRIAL_ROWS = 6000
_WIDE = 1800  # features
_AS_GOOD = 1.01  # times the least loss
_FINALISTS, _DIFFERENT = 4, 1.06  # how many, and the least ratio of their losses
_NARROWER = 2  # times: settings with that many fewer features are finalists too


@dataclass(frozen=True, kw_only=True)
class Readout(Method):
    """Settings that are None and have a ladder in `search`, and the trainer's ridge if that is
    None, are chosen by closed-loop error on the end of the training part, in which errors below the
    `error_floor` count as that. The fit is then made steady (steadying.py)."""

    trainer: Ridge
    search: dict[str, Any] = field(default_factory=lambda: {"ladders": {}})
    chosen_ridge: float | None = None
    error_floor: float = ROUNDING

    @abstractmethod
    def width(self, train: Series) -> int:
        """How many features there are."""

    @abstractmethod
    def features(self, examples: Examples) -> Features: ...

    def touchy(self, train: Series) -> range:
        """The features that hang on a history's last digits."""
        return range(0)

    def worth_trying(self, train: Series) -> bool:
        """Whether a search should try these settings."""
        memory = self.layout.memory
        fits = (
            3 * self.context + 10 < fitted_length(len(train)) and memory <= train.shortest_history
        )
        return fits or memory == 1

    def identity(self, train: Series) -> tuple[Any, ...]:
        """Equal for settings that give the same model."""
        delay = self.delay if self.dimension != 1 else 1
        return delay, *(getattr(self, key) for key in self.search["ladders"] if key != "delay")

    def check_settings(self) -> None:
        hints = parameter_types(type(self))
        for key, ladder in self.ladders.ladders.items():
            checked(f"model.search.ladders.{key}", ladder, GenericAlias(list, hints.get(key, Any)))

    @cached_property
    def ladders(self) -> Ladders:
        ladders: Ladders = construct("model.search", Ladders, self.search)
        return ladders

    @property
    def ridge(self) -> float | None:
        return self.chosen_ridge if self.trainer.ridge is None else self.trainer.ridge

    @property
    def free(self) -> list[str]:
        return [key for key in self.search["ladders"] if getattr(self, key, 0) is None]

    @property
    def is_open(self) -> bool:
        return super().is_open or bool(self.free) or self.ridge is None

    def usual_taps(self, train: Series) -> int | None:
        return None if "input_dimension" in self.free else super().usual_taps(train)

    def check(self, train: Series) -> None:
        super().check(train)
        width = self.width(train) + train.dim
        require_memory(
            8 * width * (4 * width + 4 * BLOCK),
            f"a readout of {width - train.dim:,} features",
            "Lower model.hidden, model.degree or model.dimension, or choose system.columns.",
        )

    def with_settings(self, train: Series) -> Self:
        with threads_for_qr():
            method = self._adopting(self.explore(train)) if self.free else self
            return Method.with_settings(method, train).with_ridge(train)

    def with_ridge(self, train: Series) -> Self:
        if self.ridge is not None:
            return self
        validation = self._validation(train, _RIDGE_STEPS)
        ridge = self.best_ridge(validation, self.trainer.ladder, 2 * _TRIAL_ROWS)[1]
        return replace(self, chosen_ridge=ridge).noting(ridge=ridge)

    def explore(self, train: Series) -> Ranking[Config]:
        """The loss of each choice of the free settings that was tried, best first."""
        validation, tried = self._validation(train, _TRIAL_STEPS), set[tuple[Any, ...]]()

        def trial(settings: Config) -> tuple[float, float] | None:
            method = replace(self, **settings).for_trials()
            if (tried and not method.worth_trying(train)) or method.identity(train) in tried:
                return None
            tried.add(method.identity(train))
            method.check(train)
            width, ridges = method.width(train), self.trainer.ladder
            rows = min(len(train), max(_TRIAL_ROWS, 3 * width))
            # For wide readouts the ridges cost as much as the data, so a trial takes every other.
            ridges = ridges[1::2] if width > _WIDE and len(ridges) > 3 else ridges
            ridges = ridges if self.ridge is None else [self.ridge]
            return method.best_ridge(validation, ridges, rows)[0], width**2 * (rows + 3 * width)

        return self.ladders.explore(self.free, trial, bool(self.season or train.roles.inputs))

    def best_ridge(
        self, validation: Validation, ridges: list[float], rows: int
    ) -> tuple[float, float]:
        """The least loss and its ridge. All ridges share one factorisation and one rollout."""
        with reporting(None):
            examples = self.examples(validation.fit, np.random.default_rng(self.seed))
            features, stride = self.features(examples), max(1, len(examples.usable) // rows)
            problem = LeastSquares.of_measured(lambda: features.blocks(examples, stride))
        maps = LinearMap(np.stack([problem.solve(ridge) for ridge in ridges]))
        losses = validation.losses(Fitted(examples.encoding, features, maps), copies=len(ridges))
        # Of ridges that are as good as each other, the largest is the safest.
        best = max(np.flatnonzero(losses <= _AS_GOOD * losses.min()), key=ridges.__getitem__)
        return float(losses[best]), ridges[best]

    def fit(self, train: Series) -> Fit:
        first = super().fit(train)
        facts = first.record.facts
        costly = facts["steadied_by"] not in (None, TETHER) or not facts["steady"]
        if not costly or "chosen" not in self.reasons or "finalists" in self.reasons:
            return first
        ranking = self._finalists(train)
        method = self.noting(finalists=[settings | {"loss": loss} for loss, settings in ranking])
        if (best := ranking[0][1]) == self.reasons["chosen"]:
            facts |= method.reasons
            return first._replace(method=method)
        method = replace(method, **best, chosen_ridge=None).noting(chosen=best)
        with threads_for_qr():
            return Method.fit(method.with_ridge(train), train)

    def learn(self, examples: Examples, rng: np.random.Generator) -> tuple[Fitted, FitRecord]:
        with threads_for_qr():
            features, ridge = self.features(examples), self.ridge or 0.0
            problem = LeastSquares.of_measured(lambda: features.blocks(examples), ridge)
            touchy = self.touchy(examples.train)
            output, facts = steady_fit(
                examples, features, lambda: features.blocks(examples), problem, ridge, touchy
            )
        log = [{"epoch": 1, "loss": problem.error(output.weights)}]
        return Fitted(examples.encoding, features, output), FitRecord(
            log, {"features": problem.width} | facts
        )

    def _validation(self, train: Series, steps: int) -> Validation:
        return Validation(train, min(self.horizon, steps), floor=self.error_floor)

    def _adopting(self, ranking: Ranking[Config]) -> Self:
        if not ranking:
            raise ChaosbenchError("no settings suit this series.\nSet them yourself.")
        tried = [settings | {"loss": loss} for loss, settings in ranking]
        return replace(self, **ranking[0][1]).noting(chosen=ranking[0][1], tried=tried)

    def _finalists(self, train: Series) -> Ranking[Config]:
        """The search ranks settings as they are, and steadying costs some of them more than others.
        So the best few that differ are steadied and validated again, while they can still win. One
        differs by its loss, or by being far narrower than those before, which makes it tamer."""
        validation, losses = self._validation(train, _TRIAL_STEPS), list[float]()

        def trial(settings: Config) -> Readout:
            return replace(self, **settings, chosen_ridge=None).for_trials()

        def distinct() -> Iterator[Config]:
            last, narrowest = 0.0, np.inf
            for row in self.reasons["tried"]:
                if row["loss"] >= min(losses, default=np.inf):
                    return
                settings = {key: value for key, value in row.items() if key != "loss"}
                differs = row["loss"] >= _DIFFERENT * last and len(losses) < _FINALISTS
                if differs or _NARROWER * trial(settings).width(train) < narrowest:
                    last, narrowest = row["loss"], min(narrowest, trial(settings).width(train))
                    yield settings

        def loss(settings: Config) -> float:
            with threads_for_qr():
                losses.append(trial(settings).with_ridge(train).trial_loss(validation))
            return losses[-1]

        return search(distinct(), loss, "finalists", len(self.reasons["tried"]))
