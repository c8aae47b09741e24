"""Learners that are a linear readout of fixed features, and how they tune themselves."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from types import GenericAlias
from typing import Any

import numpy as np

from chaosbench.components import build, checked, parameter_types
from chaosbench.errors import ChaosbenchError, require_memory
from chaosbench.models.base import FitRecord
from chaosbench.models.encoding import Encoded, Examples
from chaosbench.models.learner import Learner, Predictor
from chaosbench.models.search import Search
from chaosbench.models.steadying import TETHER, UNTETHERED, Output, Steadying, tethered
from chaosbench.models.validation import Validation, fitted_length
from chaosbench.progress import reporting, should_settle, track
from chaosbench.series import Series
from chaosbench.training.ridge import BLOCK, LeastSquares, Ridge, threads_for_qr
from chaosbench.typedefs import Array, Config

_TRIAL_STEPS = 250
_RIDGE_STEPS = 1000  # longer, to see slow instabilities
_TRIAL_ROWS = 6000
_WIDE = 1800  # features
_FINALISTS, _DIFFERENT = 4, 1.06  # how many, and the least ratio of their losses
_NARROWER = 2  # times: settings with that many fewer features are finalists too


@dataclass(kw_only=True)
class Readout(Learner):
    """Settings that are None and have a ladder in `search`, and the trainer's ridge if that is
    None, are chosen by closed-loop error on the end of the training part. The fit is then made
    steady (steadying.py)."""

    trainer: Ridge
    search: dict[str, Any] = field(default_factory=lambda: {"ladders": {}})

    def __post_init__(self) -> None:
        super().__post_init__()
        settings = self.search | {"_target_": "chaosbench.models.search.Search", "name": "search"}
        self.searcher: Search = build("model.search", settings, Search)
        hints = parameter_types(type(self))
        for key, ladder in self.searcher.ladders.items():
            checked(f"model.search.ladders.{key}", ladder, GenericAlias(list, hints.get(key, Any)))
        self.ridge, self.error_floor = self.trainer.ridge, Validation.floor
        self.tether = self.doubts = UNTETHERED

    @abstractmethod
    def width(self, dim: int) -> int:
        """How many features there are for a series of `dim` variables."""

    def prepare(self, examples: Examples) -> None:
        """Set up whatever the features depend on."""

    @abstractmethod
    def features(self, examples: Examples, stride: int) -> Iterator[tuple[Array, Array]]:
        """The features and their labels, in blocks of rows. Every `stride`th row is enough."""

    @abstractmethod
    def featuriser(self, earlier: Array) -> Predictor:
        """Warm up on the inputs `earlier`, and return the map to features [starts, width]."""

    def touchy(self, dim: int) -> range:
        """The features that hang on a history's last digits."""
        return range(0)

    def worth_trying(self, train: Series) -> bool:
        """Whether a search should try these settings."""
        return 3 * self.context + 10 < fitted_length(len(train)) or self.memory == 1

    @property
    def ridges(self) -> list[float]:
        return self.trainer.ladder if self.ridge is None else [self.ridge]

    @property
    def free(self) -> list[str]:
        return [key for key in self.searcher.ladders if getattr(self, key, 0) is None]

    @property
    def unsettled(self) -> bool:
        return super().unsettled or bool(self.free) or self.ridge is None

    def check(self, train: Series) -> None:
        super().check(train)
        width = self.width(train.dim) + train.dim
        require_memory(
            8 * width * (4 * width + 4 * BLOCK),
            f"a readout of {width - train.dim:,} features",
            "Lower model.hidden, model.degree or model.dimension, or choose system.columns.",
        )

    @threads_for_qr()
    def choose_settings(self, train: Series) -> None:
        if self.free:
            self.adopt(self.explore(train))
        super().choose_settings(train)
        if self.ridge is None:
            validation = Validation(train, min(self.horizon, _RIDGE_STEPS), floor=self.error_floor)
            self.ridge = self.reasons["ridge"] = self.best_ridge(
                validation, self.ridges, 2 * _TRIAL_ROWS
            )[1]

    def fit(self, train: Series) -> FitRecord:
        record = super().fit(train)
        costly = record.facts["steadied_by"] not in (None, TETHER) or not record.facts["steady"]
        if costly and "chosen" in self.reasons and "finalists" not in self.reasons:
            chosen, best = self.reasons["chosen"], self._best_when_steadied(train)
            if best != chosen:
                vars(self).update(best, ridge=self.trainer.ridge)
                self.reasons["chosen"] = best
                record = super().fit(train)
        record.facts |= self.reasons
        return record

    def explore(self, train: Series) -> list[tuple[float, Config]]:
        """The loss of each choice of the free settings that was tried, best first."""
        validation = Validation(train, min(self.horizon, _TRIAL_STEPS), floor=self.error_floor)
        tried: set[tuple[Any, ...]] = set()

        def trial(settings: Config) -> tuple[float, float] | None:
            model = replace(self, **settings).stand_in()
            if (tried and not model.worth_trying(train)) or model.identity(train.dim) in tried:
                return None
            tried.add(model.identity(train.dim))
            model.check(train)
            width = model.width(train.dim)
            rows = min(len(train), max(_TRIAL_ROWS, 3 * width))
            # For wide readouts the ridges cost as much as the data, so a trial takes every other.
            ridges = model.ridges[1::2] if width > _WIDE and len(model.ridges) > 3 else model.ridges
            return model.best_ridge(validation, ridges, rows)[0], width**2 * (rows + 3 * width)

        return self.searcher.run(self.free, trial)

    def _best_when_steadied(self, train: Series) -> Config:
        """The search ranks settings as they are, and steadying costs some of them more than others.
        So the best few that differ are steadied and validated again, while they can still win. One
        differs by its loss, or by being far narrower than those before, which makes it tamer."""
        validation = Validation(train, min(self.horizon, _TRIAL_STEPS), floor=self.error_floor)
        finalists: list[tuple[float, Config]] = []
        last, narrowest = 0.0, np.inf
        for row in track(self.reasons["tried"], "finalists"):
            settings = {key: value for key, value in row.items() if key != "loss"}
            if finalists and (row["loss"] >= finalists[0][0] or should_settle()):
                break
            model = replace(self, **settings).stand_in()
            differs = row["loss"] >= _DIFFERENT * last and len(finalists) < _FINALISTS
            if differs or _NARROWER * model.width(train.dim) < narrowest:
                last, narrowest = row["loss"], min(narrowest, model.width(train.dim))
                model.error_floor = self.error_floor
                Readout.choose_settings(model, train)
                finalists.append((model.trial_loss(validation), settings))
                finalists.sort(key=lambda finalist: finalist[0])
        self.reasons["finalists"] = [settings | {"loss": loss} for loss, settings in finalists]
        return finalists[0][1]

    def identity(self, dim: int) -> tuple[Any, ...]:
        """Equal for settings that give the same model."""
        delay = self.delay if self.dimension != 1 else 1
        return delay, *(getattr(self, key) for key in self.searcher.ladders if key != "delay")

    def adopt(self, ranking: list[tuple[float, Config]]) -> None:
        if not ranking:
            raise ChaosbenchError("no settings suit this series.\nSet them yourself.")
        vars(self).update(ranking[0][1])
        self.reasons["chosen"] = ranking[0][1]
        self.reasons["tried"] = [settings | {"loss": loss} for loss, settings in ranking]

    def best_ridge(
        self, validation: Validation, ridges: list[float], rows: int
    ) -> tuple[float, float]:
        """The least loss and its ridge. All ridges share one factorisation and one rollout."""
        rng = np.random.default_rng(self.seed)
        with reporting(None):
            examples = self.examples(validation.fit, rng)
            stride = max(1, len(examples) // rows)
            self.prepare(examples)
            problem = LeastSquares(self.features(examples, stride))
        self.weights = np.stack([problem.solve(ridge) for ridge in ridges])
        self.tether = self.doubts = UNTETHERED
        losses = validation.losses(self, copies=len(ridges))
        # Of ridges that are as good as each other, the largest is the safest.
        best = max(np.flatnonzero(losses <= 1.01 * losses.min()), key=ridges.__getitem__)
        return float(losses[best]), ridges[best]

    @threads_for_qr()
    def learn(self, examples: Examples, rng: np.random.Generator) -> FitRecord:
        ridge = self.ridge or 0.0
        self.prepare(examples)
        problem = LeastSquares(self.features(examples, 1), ridge)

        def rows() -> Iterator[Array]:
            return (features for features, _ in self.features(examples, 1))

        def install(output: Output) -> None:
            self.weights = output.weights[None]
            self.tether, self.doubts = output.tether, output.doubts

        values, touchy = examples.series, self.touchy(examples.series.shape[1])
        steadying = Steadying(self, self.featuriser, install, values, problem, ridge, rows, touchy)
        facts = {"features": problem.width} | steadying.solve()
        return FitRecord([{"epoch": 1, "loss": problem.error(self.weights[0])}], facts)

    def predictor(self, earlier: Array) -> Predictor:
        featurise, weights, tether = self.featuriser(earlier), self.weights, self.tether
        (copies, width, dim), doubts = weights.shape, self.doubts

        def predict(encoded: Encoded) -> Array:
            features = featurise(encoded)
            outputs = features.reshape(copies, -1, width) @ weights
            return tethered(features, outputs.reshape(-1, dim), tether, doubts)

        return predict
