"""The task on the held-out part of a record, and the evaluator that sets it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
from annotated_types import Interval

from chaosbench.data.angles import wrapped
from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.data.task import (
    Normalisation,
    Split,
    Task,
    Yardstick,
    possible_starts,
    usual_horizon,
)
from chaosbench.errors import ChaosbenchError
from chaosbench.estimation.seasons import MeanCycle
from chaosbench.models.guard import Guard
from chaosbench.runtime.machine import require_memory
from chaosbench.typedefs import Array, Count, NonNegative, Positive, Share

FEWEST_SCORED = 10  # held-out samples, below which scores say nothing

_FEWEST = 10  # training samples
_HELD_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class HeldOutTask(Task):
    """A forecast is valid until its normalised error reaches the `threshold`. Targets are also
    scored `apart` where they were named, or have units of their own."""

    threshold: float
    apart: bool = False

    @cached_property
    def guard(self) -> Guard:
        return Guard.fit(self.train)

    def anomalies(self, values: Array, time: Array) -> Array:
        """`values` [..., dim] at that `time` [...], less the training mean and its season."""
        angles, anomalies = self.clean.angles, values - self.yardstick.mean
        if self._cycle.season:
            seasonal = self._cycle.mean - self.yardstick.mean + self._cycle.departure(time)
            anomalies -= np.where(angles, 0, seasonal)
        return wrapped(anomalies, angles)

    @cached_property
    def held_anomalies(self) -> Scaler:
        """Their mean and spread in the held-out part."""
        held = self.clean.take(self.split.held)
        return Scaler.fit(self.anomalies(held.values, held.drive[:, 0]))

    @cached_property
    def data_sha256(self) -> str:
        digest, series = hashlib.sha256(np.ascontiguousarray(self.clean.values).data), self.clean
        if series.inputs is not None:
            digest.update(np.ascontiguousarray(series.inputs).data)
        return digest.hexdigest()

    @cached_property
    def _cycle(self) -> MeanCycle:
        return MeanCycle.fit(self.clean.take(self.split.fitted))


@dataclass(frozen=True, kw_only=True)
class Evaluator:
    """Spreads `starts` forecasts evenly over the held-out part, or fewer where it is short.

    With a `validation` share, that much of the training part is scored in its place. A `horizon`
    of None is `usual_horizon`, cut to half of the scored part. `climate` is the length of the free
    runs in Lyapunov times. An ensemble of that many `members` is scored, unless that is 0.
    """

    starts: Annotated[int, Interval(ge=1, le=1_000_000)]
    horizon: Count | None
    usual_horizon: Count
    threshold: Positive
    normalisation: Normalisation
    validation: Share
    climate: NonNegative
    members: Annotated[int, Interval(ge=0, le=10_000)]

    def check(self, held_out: int, dim: int) -> None:
        """Refuse forecasts that a simulation will not have room for, before it is run."""
        if not self.validation:
            self._horizon([slice(0, held_out)], dim)

    def task(self, series: Series, split: Split, noise: float, seed: int) -> HeldOutTask:
        if self.validation:
            series = series.take(split.fitted)
            split = Split.by_share(series, self.validation)
        spans = split.forecastable(series)
        horizon, train = self._horizon(spans, series.dim), _trainable(series, split)
        rows = possible_starts(series, spans, horizon)
        if not len(rows):
            raise ChaosbenchError(_why_no_start(series, spans, horizon))
        spaced = np.linspace(rows[0], rows[0] + len(rows) - 1, self.starts).round().astype(int)
        starts, observed = rows[np.unique(spaced) - rows[0]], series
        if noise:
            draws = np.random.default_rng([seed, 1]).normal(size=series.values.shape)
            size = Yardstick.of(train, "spread").size
            observed = replace(series, values=series.values + noise * size * draws)
        yardstick = Yardstick.of(train, self.normalisation)
        apart = bool(series.roles.targets) or self.normalisation == "variable"
        return HeldOutTask(
            series, observed, split, starts, horizon, yardstick, self.threshold, apart
        )

    def _horizon(self, spans: Sequence[slice], dim: int) -> int:
        horizon = self.horizon or usual_horizon(spans, self.usual_horizon)
        lengths = [span.stop - span.start for span in spans]
        if horizon > max(lengths):
            where = " of any one trial, after its first history" * (len(spans) > 1)
            more = ", or hold out more (system.test_steps for a simulated system)" * (not where)
            raise ChaosbenchError(
                f"evaluator.horizon={horizon} is longer than the {max(lengths)} held-out samples"
                f"{where}.\nLower it{more}."
            )
        starts = min(self.starts, sum(max(0, length - horizon + 1) for length in lengths))
        require_memory(
            48 * starts * horizon * dim,
            f"{starts:,} forecasts of {horizon:,} steps",
            "Lower evaluator.starts or evaluator.horizon.",
        )
        return horizon


def held_out(series: Series, train_steps: int | None, test_trials: list[int] | None) -> Split:
    """All after `train_steps`, or the `test_trials`, counted from 1; by default, the last fifth."""
    count = len(series.spans)
    if test_trials:
        if max(test_trials) > count or len(set(test_trials)) >= count:
            raise ChaosbenchError(
                f"system.test_trials={test_trials} does not suit a record of {count} "
                f"trial{'s' * (count > 1)}.\nCount them from 1, and leave some to train on."
            )
        return Split.by_trials(series, [number - 1 for number in test_trials])
    if not train_steps:
        return Split.by_share(series, _HELD_SHARE)
    if series.trials:
        raise ChaosbenchError(
            f"system.train_steps cuts one record, and this one has {count} trials.\n"
            "Leave it out, or name those to hold out with system.test_trials."
        )
    if train_steps >= len(series):
        raise ChaosbenchError(
            f"system.train_steps={train_steps} leaves nothing of the {len(series)} samples to "
            "score.\nLower it."
        )
    return Split([slice(0, train_steps)], [slice(train_steps, len(series))])


def _trainable(series: Series, split: Split) -> Series:
    """The training part, unless there is nothing to learn from it."""
    steps = sum(span.stop - span.start for span in split.fitted)
    if steps < _FEWEST:
        raise ChaosbenchError(
            f"{steps} training samples, of {len(series)} in all, are too few.\n"
            f"Give a series whose training part has at least {_FEWEST}."
        )
    train = series.take(split.fitted)
    columns = train.values if train.inputs is None else np.hstack([train.values, train.inputs])
    for at in np.flatnonzero(np.isnan(columns).all(axis=0)):
        raise ChaosbenchError(
            f"{(*train.names, *train.roles.inputs)[at]} has no value in the training part.\n"
            "Leave it out with system.columns."
        )
    if not Scaler.fit(train.values).spread[train.targets].any():
        raise ChaosbenchError(
            f"the {steps} training samples do not vary, so there is nothing to learn.\n"
            "Choose a series or a column that varies."
        )
    return train


def _why_no_start(series: Series, spans: Sequence[slice], horizon: int) -> str:
    if series.inputs is not None and len(
        possible_starts(replace(series, inputs=None), spans, horizon)
    ):
        lacking = np.isnan(series.inputs[spans[0].start :]).any(axis=0) & ~series.parameters
        return (
            f"the input {series.roles.inputs[int(lacking.argmax())]} has gaps in the future of "
            "every held-out start.\nInterpolate them with system.fill=linear, or lower "
            f"evaluator.horizon from {horizon}."
        )
    return "the held-out part has no measured target to score.\nLower system.train_steps."
