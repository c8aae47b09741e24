"""The frozen settings that all trained models share, and how the open ones are chosen."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from annotated_types import Interval

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import FitRecord
from chaosbench.dynamics.physics import Physics
from chaosbench.errors import ChaosbenchError
from chaosbench.estimation.ensemble import Filter
from chaosbench.estimation.seasons import Season, find_season
from chaosbench.models.embedding import (
    Embedding,
    autoregressive_order,
    candidates,
    papers_choice,
    proposal,
)
from chaosbench.models.encoding import Encoding, Label, Layout
from chaosbench.models.examples import Examples, is_useless
from chaosbench.models.features.base import Features
from chaosbench.models.fitted import Fitted, Regressor
from chaosbench.runtime.progress import reporting
from chaosbench.selection.search import best_of, search
from chaosbench.selection.validation import SHORT, Validation, fitted_length
from chaosbench.training.descent import Descent
from chaosbench.typedefs import Arrays, Config, Count, Few, part

_LEAST_EXAMPLES = 10
_LEAST_TO_CHOOSE = 50
_MOST_TAPS = 25  # that are chosen without a search


class Fit(NamedTuple):
    """A fit may go back on its settings, so it hands them back too."""

    method: "Method"
    fitted: Fitted
    record: FitRecord


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """How to learn the map from an Encoding's inputs to its labels. With `physics` it is a hybrid.

    Settings that are None are chosen on the training part, and `reasons` gathers why. For
    `dimension` and `delay` the `embedding` rule does that: `paper` takes what mutual information
    and Cao's method propose, and `validation` the candidate that forecasts best over `horizon`
    steps. A record's inputs are read at `input_dimension` taps, `input_delay` samples apart.

    `jitter` is noise added to the training inputs, relative to each variable's spread. The labels
    still lead to the unperturbed series, which teaches a forecast to return to the attractor.
    """

    dimension: Count | None
    delay: Count | None
    input_dimension: Annotated[int, Interval(ge=0, le=10_000)] | None
    input_delay: Few
    label: Label
    jitter: Annotated[float, Interval(ge=0, le=10)] | None
    physics: Physics | None
    trainer: Any
    seed: int
    horizon: int
    averaged: bool = False
    embedding: Literal["validation", "paper"] = "validation"
    season: Season | None = None
    reasons: Config = field(default_factory=dict)

    @abstractmethod
    def learn(self, examples: Examples, rng: np.random.Generator) -> tuple[Fitted, FitRecord]: ...

    @abstractmethod
    def parts(
        self, encoding: Encoding, features: Arrays, regressor: Arrays
    ) -> tuple[Features, Regressor]:
        """From their saved states."""

    @property
    def layout(self) -> Layout:
        embedding = Embedding(self.dimension or 1, self.delay or 1, self.averaged)
        taps = Embedding(self.input_dimension, self.input_delay) if self.input_dimension else None
        return Layout(embedding, self.label, self.physics, taps, self.season or Season())

    @property
    def warmup_steps(self) -> int:
        """How many inputs its features must have seen before the first prediction."""
        return 0

    @property
    def context(self) -> int:
        return self.layout.memory + self.warmup_steps

    @property
    def is_open(self) -> bool:
        """Whether some setting is yet to be chosen."""
        return not (self.dimension and self.delay)

    def check_settings(self) -> None:  # noqa: B027
        """Raise ChaosbenchError for settings that no series could suit."""

    def noting(self, **reasons: Any) -> Self:
        return replace(self, reasons=self.reasons | reasons)

    def suited_to(self, train: Series) -> Self:
        """With all that the record decides without a trial of the model."""
        if self.season is not None:
            return self
        taps = self.input_dimension if train.roles.inputs else 0
        if taps is None:
            taps = 1 if train.parameters.all() else self.usual_taps(train)
        return replace(self, season=find_season(train), input_dimension=taps)

    def usual_taps(self, train: Series) -> int | None:
        """As many as the best linear model reads."""
        most = min(_MOST_TAPS, train.shortest_history // self.input_delay + 1)
        return min(autoregressive_order(train) + 1, most)

    def check(self, train: Series) -> None:
        needed = self.context + _LEAST_EXAMPLES
        if self.dimension is None:  # the least that may be chosen is one delay
            needed += (self.delay or 1) - 1
        if self.is_open:
            needed = max(2 * needed, _LEAST_TO_CHOOSE)
        if len(train) < needed:
            raise ChaosbenchError(
                f"the model needs at least {needed} training samples, and there are {len(train)}.\n"
                "Give it a longer series (system.train_steps), or set a small model.dimension and "
                "model.delay."
            )
        if (longest := len(train.longest_trial())) <= self.layout.memory:
            raise ChaosbenchError(
                f"the model reads {self.layout.memory} samples, and the longest trial has "
                f"{longest} to train on.\n"
                "Give longer trials, or set a small model.dimension and model.delay."
            )

    def tuned(self, train: Series) -> Self:
        """With no setting left open."""
        method = self.suited_to(train)
        if method.physics and is_useless(method.physics, train):
            method = replace(method, physics=None).noting(physics_ignored=True)
        method = method.with_settings(train)
        return method._with_duration(train) if isinstance(method.trainer, Descent) else method

    def with_settings(self, train: Series) -> Self:
        return self if self.dimension and self.delay else self.with_embedding(train)

    def with_embedding(self, train: Series) -> Self:
        proposed = proposal(train, self.delay)
        if self.embedding == "paper":
            chosen = papers_choice(proposed, self.dimension, self.delay, len(train))
            return replace(self, **asdict(chosen)).noting(proposed=proposed)
        longest = min((fitted_length(len(train)) - self.warmup_steps) // 4, train.shortest_history)
        options = candidates(proposed, train.dim, longest)
        if self.dimension or self.delay:
            fixed = (
                Embedding(self.dimension or e.dimension, self.delay or e.delay) for e in options
            )
            most = max(2 * longest, self.layout.memory)
            options = [e for e in dict.fromkeys(fixed) if e.span <= most]
        options = [e for e in options if self.affords(e, train)] or [self.layout.embedding]
        trial = self.for_ranking_embeddings(train, deterministic=bool(proposed["least_dimension"]))
        folds = [Validation(train, self.horizon)]
        folds += [Validation(train, self.horizon, early=True)] * (len(train) < SHORT)

        def loss(option: Embedding) -> float:
            return float(np.mean([replace(trial, **asdict(option)).trial_loss(f) for f in folds]))

        ranking = search(options, loss, "embedding", len(options))
        tried = [asdict(option) | {"loss": loss} for loss, option in ranking]
        return replace(self, **asdict(ranking[0][1])).noting(proposed=proposed, tried=tried)

    def for_trials(self) -> Self:
        """Settings like these, and cheaper if they can be, to try others with."""
        return self

    def for_ranking_embeddings(self, train: Series, deterministic: bool) -> Self:
        return self.for_trials()

    def affords(self, embedding: Embedding, train: Series) -> bool:
        """Whether this model could be fitted to `train` with that embedding."""
        return True

    def examples(self, train: Series, rng: np.random.Generator) -> Examples:
        noise = None
        if self.jitter:
            spread = Scaler.fit(train.values).spread
            noise = self.jitter * spread * rng.normal(size=train.values.shape)
        return Examples.of(train, self.layout, self.warmup_steps, noise)

    def fit(self, train: Series) -> Fit:
        """With these settings, none of which may be open."""
        rng = np.random.default_rng(self.seed)
        fitted, record = self.learn(self.examples(train, rng), rng)
        layout = fitted.encoding.layout
        record.facts["embedding"] = asdict(layout.embedding) | {"label": layout.label}
        record.facts |= {"periods": list(layout.season.periods)} if layout.season else {}
        record.facts |= self.reasons
        return Fit(self, fitted, record)

    def trial_fit(self, examples: Examples, rng: np.random.Generator) -> Fitted:
        """Without anything that only the record of a fit needs."""
        return self.learn(examples, rng)[0]

    def trial_loss(self, validation: Validation) -> float:
        rng = np.random.default_rng(self.seed)
        with reporting(None):
            return validation.loss(self.trial_fit(self.examples(validation.fit, rng), rng))

    def restored(self, state: Arrays) -> Fitted:
        encoding = Encoding.restored(part(state, "encoding."), self.physics)
        parts = self.parts(encoding, part(state, "features."), part(state, "regressor."))
        filtering = part(state, "filter.")
        start = Filter.restored(filtering) if filtering else None
        return Fitted(encoding, *parts, start, state.get("error"))

    def _with_duration(self, train: Series) -> Self:
        """A short noisy series is overfitted long before a clean one is learned."""
        trainer: Descent = self.trainer
        counts = [count for count in trainer.fewer_updates if count < trainer.updates]
        room = self.context + _LEAST_EXAMPLES <= fitted_length(len(train))
        if trainer.epochs or not counts or not room:
            return self
        validation = Validation(train, self.horizon)

        def loss(count: int) -> float:
            shorter = replace(trainer, updates=count)
            return replace(self.for_trials(), trainer=shorter).trial_loss(validation)

        best = best_of([*counts, trainer.updates], loss, "duration")
        chosen = replace(trainer, updates=best, fewer_updates=[])
        return replace(self, trainer=chosen).noting(updates=best)
