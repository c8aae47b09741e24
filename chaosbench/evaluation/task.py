"""The split of a series, the forecast starts, and what errors are measured against."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval

from chaosbench.errors import ChaosbenchError, require_memory
from chaosbench.models.guard import Guard
from chaosbench.series import Scaler, Series, windows
from chaosbench.typedefs import Array, Count, Flags, Indices, NonNegative, Positive, Share

Normalisation = Literal["rms", "spread", "variable"]

_FEWEST = 10


@dataclass(frozen=True, eq=False)
class Task:
    """Models see `observed` and are scored against `clean`. A start is the index of the first
    sample that is forecast."""

    clean: Series
    observed: Series
    train_steps: int
    starts: Indices
    horizon: int
    threshold: float
    normalisation: Normalisation

    @property
    def train(self) -> Series:
        return self.observed.head(self.train_steps)

    @cached_property
    def guard(self) -> Guard:
        return Guard.fit(self.observed.values[: self.train_steps])

    @cached_property
    def climate(self) -> Array:
        return np.asarray(self.clean.values[: self.train_steps].mean(axis=0))

    @cached_property
    def weights(self) -> Array:
        """Per variable, the reciprocal of the size that the normalised error is relative to."""
        values = self.clean.values[: self.train_steps]
        spread = Scaler.fit(values).spread
        if self.normalisation == "variable":
            return 1 / np.where(spread > 0, spread * np.sqrt(np.count_nonzero(spread)), np.inf)
        squares = np.square(values).mean(axis=0) if self.normalisation == "rms" else spread**2
        return np.full(self.clean.dim, 1 / np.sqrt(squares.sum()))

    @cached_property
    def scored_variance(self) -> Array:
        """The mean squared error of the scored part's own mean: [dim]."""
        return Scaler.fit(self.clean.values[self.train_steps :]).spread ** 2

    @cached_property
    def data_sha256(self) -> str:
        return hashlib.sha256(np.ascontiguousarray(self.clean.values).data).hexdigest()

    @property
    def scored(self) -> Flags:
        """Where the truth was measured, and not filled in: [starts, horizon]."""
        if self.clean.filled is None:
            return np.ones((len(self.starts), self.horizon), dtype=bool)
        return ~np.asarray(windows(self.clean.filled, self.horizon)[self.starts].any(axis=2))

    def histories(self, length: int) -> Array:
        """What was observed just before each start: [starts, length, dim], or as long a stretch
        as the first start has."""
        length = min(length, self.train_steps)
        return windows(self.observed.values, length)[self.starts - length]

    @cached_property
    def truth(self) -> list[Array]:
        """What followed each start, as views [horizon, dim]: they overlap, so a copy is large."""
        return [self.clean.values[start : start + self.horizon] for start in self.starts.tolist()]


@dataclass(frozen=True, kw_only=True)
class Evaluator:
    """Spreads `starts` forecasts evenly over the held-out part, or fewer where it is short.

    With a `validation` share, that much of the training part is scored in its place. A `horizon`
    of None is `usual_horizon`, cut to half of the scored part. `climate` is the length of the free
    runs in Lyapunov times.
    """

    starts: Annotated[int, Interval(ge=1, le=1_000_000)]
    horizon: Count | None
    usual_horizon: Count
    threshold: Positive
    normalisation: Normalisation
    validation: Share
    climate: NonNegative

    def check(self, held_out: int, dim: int) -> None:
        """Refuse forecasts that a simulation will not have room for, before it is run."""
        if not self.validation:
            self._horizon(held_out, dim)

    def task(self, series: Series, train_steps: int, noise: float, seed: int) -> Task:
        if train_steps >= len(series):
            raise ChaosbenchError(
                f"system.train_steps={train_steps} leaves nothing of the {len(series)} samples to "
                "score.\nLower it."
            )
        # A filled value leans on the sample after its gap, so neither the training part nor a
        # history may end inside one.
        gaps = np.zeros(len(series), bool) if series.filled is None else series.filled.any(axis=1)
        cuts = np.concatenate([[0], np.flatnonzero(~gaps) + 1])

        def cut(position: Any) -> Any:
            return cuts[np.searchsorted(cuts, position, side="right") - 1]

        train_steps = int(cut(train_steps))
        if self.validation:
            series = series.head(train_steps)
            train_steps = int(cut(train_steps * (1 - self.validation)))
        horizon = self._horizon(len(series) - train_steps, series.dim)
        train = series.values[:train_steps]
        if train_steps < _FEWEST:
            raise ChaosbenchError(
                f"{train_steps} training samples, of {len(series)} in all, are too few.\n"
                f"Give a series whose training part has at least {_FEWEST}."
            )
        if not (spread := Scaler.fit(train).spread).any():
            raise ChaosbenchError(
                f"the {train_steps} training samples do not vary, so there is nothing to learn.\n"
                "Choose a series or a column that varies."
            )
        spaced = np.linspace(train_steps, len(series) - horizon, self.starts)
        starts = np.unique(cut(spaced.round()))
        observed = series
        if noise:
            draws = np.random.default_rng([seed, 1]).normal(size=series.values.shape)
            observed = replace(series, values=series.values + noise * spread * draws)
        return Task(
            series, observed, train_steps, starts, horizon, self.threshold, self.normalisation
        )

    def _horizon(self, scored: int, dim: int) -> int:
        horizon = self.horizon or max(1, min(self.usual_horizon, scored // 2))
        if horizon > scored:
            raise ChaosbenchError(
                f"evaluator.horizon={horizon} is longer than the {scored} held-out samples.\n"
                "Lower it, or hold out more (system.test_steps for a simulated system)."
            )
        starts = min(self.starts, scored - horizon + 1)
        require_memory(
            48 * starts * horizon * dim,
            f"{starts:,} forecasts of {horizon:,} steps",
            "Lower evaluator.starts or evaluator.horizon.",
        )
        return horizon
