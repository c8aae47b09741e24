"""What all trained models share. Any of them becomes a hybrid when it is given physics."""

from abc import abstractmethod
from dataclasses import asdict, dataclass, replace
from typing import Literal, Self

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.models.base import FitRecord, Step, Stepper
from chaosbench.models.embedding import Embedding, candidates, papers_choice, proposal
from chaosbench.models.encoding import Encoding, Label
from chaosbench.models.validation import Validation, fitted_length
from chaosbench.physics import Physics
from chaosbench.progress import reporting, track
from chaosbench.series import Scaler, Series, windows
from chaosbench.typedefs import Array, Arrays, Config, Count, NonNegative

_LEAST_EXAMPLES = 10
_LEAST_TO_CHOOSE = 50


@dataclass(kw_only=True)
class Learner(Stepper):
    """Learns the map from an Encoding's inputs to its labels.

    Where `dimension` or `delay` is None, the `embedding` rule chooses it: `paper` takes what
    mutual information and Cao's method propose, and `validation` the candidate that forecasts the
    end of the training part best over `horizon` steps. The label `auto` varies the less.

    `jitter` is noise added to the training inputs, relative to each variable's spread. The labels
    still lead to the unperturbed series, which teaches a forecast to return to the attractor.
    """

    dimension: Count | None
    delay: Count | None
    label: Label | Literal["auto"]
    jitter: NonNegative
    physics: Physics | None
    seed: int
    horizon: int
    averaged: bool = False
    embedding: Literal["validation", "paper"] = "validation"

    def __post_init__(self) -> None:
        embedding = Embedding(self.dimension or 1, self.delay or 1)
        self.encoding = Encoding(embedding, "state", self.physics)

    @abstractmethod
    def learn(self, inputs: Array, labels: Array, rng: np.random.Generator) -> FitRecord:
        """Fit consecutive `inputs` [time, features] to `labels` [time, dim]."""

    @abstractmethod
    def predictor(self, earlier: Array) -> Step:
        """Warm up on the inputs `earlier` [starts, warmup, features], and return the map from
        each later input [starts, features] to its output [starts, dim]."""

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

    def check(self, train: Series) -> None:
        needed = self.context + _LEAST_EXAMPLES
        if not (self.dimension and self.delay):
            needed = max(2 * needed, _LEAST_TO_CHOOSE)
        if len(train) < needed:
            raise ChaosbenchError(
                f"the model needs at least {needed} training samples, and there are {len(train)}.\n"
                "Give it a longer series (system.train_steps), or set a small model.dimension and "
                "model.delay."
            )

    def fit(self, train: Series) -> FitRecord:
        embedding, reasons = self.choose_embedding(train)
        record = self.fit_embedded(train, embedding)
        record.facts["embedding"] = asdict(embedding) | {"label": self.encoding.label} | reasons
        return record

    def fit_embedded(self, train: Series, embedding: Embedding) -> FitRecord:
        rng = np.random.default_rng(self.seed)
        seen = values = train.values
        label = self.label
        if label == "auto":
            scaled = Scaler.fit(values).scale(values)
            label = "increment" if np.diff(scaled, axis=0).var() < scaled.var() else "state"
        if self.jitter:
            seen = values + self.jitter * values.std(axis=0) * rng.normal(size=values.shape)
        self.encoding = Encoding(embedding, label, self.physics)
        return self.learn(*self.encoding.fit(seen, values), rng)

    def stand_in(self) -> Self:
        """A model like this one, and cheaper if it can be, to try embeddings with."""
        return replace(self)

    def choose_embedding(self, train: Series) -> tuple[Embedding, Config]:
        """The embedding, and the reasons for it."""
        if self.dimension and self.delay:
            return Embedding(self.dimension, self.delay, self.averaged), {}
        proposed = proposal(train.values, self.delay)
        longest = (fitted_length(len(train)) - self.earlier_inputs) // 4
        if self.embedding == "paper":
            return papers_choice(proposed, self.dimension, self.delay, len(train)), {
                "proposed": proposed
            }
        options = candidates(proposed, train.dim, longest)
        if self.dimension or self.delay:
            fixed = (
                Embedding(self.dimension or e.dimension, self.delay or e.delay) for e in options
            )
            options = [e for e in dict.fromkeys(fixed) if e.span <= max(2 * longest, self.memory)]
        validation = Validation(train, self.horizon, starts=200)
        losses = []
        for option in track(options or [self.encoding.embedding], "embedding"):
            with reporting(None):
                model = self.stand_in()
                model.fit_embedded(validation.fit, option)
                losses.append((validation.loss(model), option))
        tried = [asdict(option) | {"loss": loss} for loss, option in losses]
        return min(losses, key=lambda pair: pair[0])[1], {"proposed": proposed, "tried": tried}

    def begin(self, history: Array) -> Step:
        encoding = self.encoding
        predict = self.predictor(encoding.inputs(windows(history, self.memory))[:, :-1])
        return lambda window: encoding.decode(window, predict(encoding.inputs(window)))

    def state(self) -> Arrays:
        return super().state() | prefixed("encoding.", self.encoding.state())

    def restore(self, state: Arrays) -> None:
        self.encoding.restore(part(state, "encoding."))
        super().restore({key: value for key, value in state.items() if "." not in key})


def prefixed(prefix: str, state: Arrays) -> Arrays:
    return {prefix + key: value for key, value in state.items()}


def part(state: Arrays, prefix: str) -> Arrays:
    """The entries of `state` under `prefix`."""
    return {key.removeprefix(prefix): v for key, v in state.items() if key.startswith(prefix)}
