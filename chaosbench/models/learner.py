"""What all trained models share. Any of them becomes a hybrid when it is given physics."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Interval

from chaosbench.errors import ChaosbenchError
from chaosbench.models.base import FitRecord, Step, Stepper
from chaosbench.models.embedding import Embedding, candidates, papers_choice, proposal
from chaosbench.models.encoding import Encoded, Encoding, Examples, Label, is_useless
from chaosbench.models.validation import Validation, fitted_length
from chaosbench.physics import Physics
from chaosbench.progress import reporting, should_settle, track
from chaosbench.series import Series, windows
from chaosbench.training.descent import Descent
from chaosbench.typedefs import Array, Arrays, Config, Count

Predictor = Callable[[Encoded], Array]

_LEAST_EXAMPLES = 10
_LEAST_TO_CHOOSE = 50
SHORT = 5000  # values, below which a series is cheap to fit and hard to validate on


@dataclass(kw_only=True)
class Learner(Stepper):
    """Learns the map from an Encoding's inputs to its labels.

    Settings that are None are chosen on the training part, and then stay as chosen. For `dimension`
    and `delay` the `embedding` rule does that: `paper` takes what mutual information and Cao's
    method propose, and `validation` the candidate that forecasts best over `horizon` steps.

    `jitter` is noise added to the training inputs, relative to each variable's spread. The labels
    still lead to the unperturbed series, which teaches a forecast to return to the attractor.
    """

    dimension: Count | None
    delay: Count | None
    label: Label
    jitter: Annotated[float, Interval(ge=0, le=10)] | None
    physics: Physics | None
    trainer: Any
    seed: int
    horizon: int
    averaged: bool = False
    embedding: Literal["validation", "paper"] = "validation"

    batched = yields_to_fallback = True

    def __post_init__(self) -> None:
        self.encoding = self._new_encoding()
        self.reasons: Config = {}  # for what was chosen; they go into metrics.json

    @abstractmethod
    def learn(self, examples: Examples, rng: np.random.Generator) -> FitRecord: ...

    @abstractmethod
    def predictor(self, earlier: Array) -> Predictor:
        """Warm up on the inputs `earlier` [starts, time, features], and return the map from each
        later input to its output [starts, dim]."""

    @property
    def earlier_inputs(self) -> int:
        """How many inputs the learner must have seen before its first prediction."""
        return 0

    @property
    def memory(self) -> int:
        return self.encoding.memory

    @property
    def context(self) -> int:
        return self.memory + self.earlier_inputs

    @property
    def unsettled(self) -> bool:
        return not (self.dimension and self.delay)

    def check(self, train: Series) -> None:
        needed = self.context + _LEAST_EXAMPLES
        if self.dimension is None:  # the least that may be chosen is one delay
            needed += (self.delay or 1) - 1
        if self.unsettled:
            needed = max(2 * needed, _LEAST_TO_CHOOSE)
        if len(train) < needed:
            raise ChaosbenchError(
                f"the model needs at least {needed} training samples, and there are {len(train)}.\n"
                "Give it a longer series (system.train_steps), or set a small model.dimension and "
                "model.delay."
            )

    def settle(self, train: Series) -> None:
        if self.physics and is_useless(self.physics, train.values):
            self.physics, self.reasons["physics_ignored"] = None, True
        self.choose_settings(train)
        if isinstance(self.trainer, Descent):
            self.trainer = self.choose_updates(train, self.trainer)

    def choose_settings(self, train: Series) -> None:
        if not (self.dimension and self.delay):
            vars(self).update(asdict(self.choose_embedding(train)))

    def choose_updates(self, train: Series, trainer: Descent) -> Descent:
        """A short noisy series is overfitted long before a clean one is learned."""
        counts = [count for count in trainer.fewer_updates if count < trainer.updates]
        if (
            trainer.epochs
            or not counts
            or self.context + _LEAST_EXAMPLES > fitted_length(len(train))
        ):
            return trainer
        losses = {}
        for count in track([*counts, trainer.updates], "duration"):
            model = replace(self.stand_in(), trainer=replace(trainer, updates=count))
            losses[count] = model.trial_loss(Validation(train, self.horizon))
        best = self.reasons["updates"] = min(losses, key=losses.__getitem__)
        return replace(trainer, updates=best, fewer_updates=[])

    def fit(self, train: Series) -> FitRecord:
        self.settle(train)
        rng = np.random.default_rng(self.seed)
        record = self.learn(self.examples(train, rng), rng)
        record.facts["embedding"] = asdict(self.encoding.embedding) | {"label": self.encoding.label}
        record.facts |= self.reasons
        return record

    def examples(self, train: Series, rng: np.random.Generator) -> Examples:
        seen = values = train.values
        if self.jitter:
            seen = values + self.jitter * values.std(axis=0) * rng.normal(size=values.shape)
        self.encoding = self._new_encoding()
        return self.encoding.fit(seen, values)

    def stand_in(self) -> Self:
        """A model like this one, and cheaper if it can be, to try settings with."""
        return self

    def embedding_stand_in(self, train: Series, deterministic: bool) -> Self:
        """The same, to rank embeddings with."""
        return self.stand_in()

    def affords(self, embedding: Embedding, train: Series) -> bool:
        """Whether this model could be fitted to `train` with that embedding."""
        return True

    def choose_embedding(self, train: Series) -> Embedding:
        proposed = self.reasons["proposed"] = proposal(train.values, self.delay)
        if self.embedding == "paper":
            return papers_choice(proposed, self.dimension, self.delay, len(train))
        longest = (fitted_length(len(train)) - self.earlier_inputs) // 4
        options = candidates(proposed, train.dim, longest)
        if self.dimension or self.delay:
            fixed = (
                Embedding(self.dimension or e.dimension, self.delay or e.delay) for e in options
            )
            options = [e for e in dict.fromkeys(fixed) if e.span <= max(2 * longest, self.memory)]
        options = [option for option in options if self.affords(option, train)]
        trial = self.embedding_stand_in(train, deterministic=bool(proposed["least_dimension"]))
        folds = [Validation(train, self.horizon)]
        folds += [Validation(train, self.horizon, early=True)] * (len(train) < SHORT)
        losses: dict[Embedding, float] = {}
        for option in track(options or [self.encoding.embedding], "embedding"):
            model = replace(trial, **asdict(option))
            losses[option] = float(np.mean([model.trial_loss(fold) for fold in folds]))
            if should_settle():
                break
        self.reasons["tried"] = [asdict(option) | {"loss": loss} for option, loss in losses.items()]
        return min(losses, key=losses.__getitem__)

    def earlier(self, history: Array) -> Array:
        """The `earlier_inputs` that come before the latest: [starts, time, features]."""
        past = windows(history[:, -self.memory - self.earlier_inputs :], self.memory)
        inputs = self.encoding.encode(past.reshape(-1, *past.shape[2:])).inputs
        return inputs.reshape(*past.shape[:2], -1)[:, :-1]

    def begin(self, history: Array) -> Step:
        encoding, predict = self.encoding, self.predictor(self.earlier(history))

        def step(window: Array) -> Array:
            encoded = encoding.encode(window)
            return encoding.decode(encoded, predict(encoded))

        return step

    def state(self) -> Arrays:
        hybrid = {"hybrid": np.array(self.physics is not None)}
        return super().state() | prefixed("encoding.", self.encoding.state() | hybrid)

    def restore(self, state: Arrays) -> None:
        if not state["encoding.hybrid"]:
            self.physics = self.encoding.physics = None
        self.encoding.restore(part(state, "encoding."))
        super().restore({key: value for key, value in state.items() if "." not in key})

    def _new_encoding(self) -> Encoding:
        embedding = Embedding(self.dimension or 1, self.delay or 1, self.averaged)
        return Encoding(embedding, self.label, self.physics)

    def trial_loss(self, validation: Validation) -> float:
        rng = np.random.default_rng(self.seed)
        with reporting(None):
            self.learn(self.examples(validation.fit, rng), rng)
        return float(validation.losses(self)[0])


def prefixed(prefix: str, state: Arrays) -> Arrays:
    return {prefix + key: value for key, value in state.items()}


def part(state: Arrays, prefix: str) -> Arrays:
    """The entries of `state` under `prefix`."""
    return {key.removeprefix(prefix): v for key, v in state.items() if key.startswith(prefix)}
