"""A forecasting task: the split of a record, where forecasts start, and how errors are measured.

The held-out scores and every choice of settings are made on tasks of this one kind.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from chaosbench.data.angles import circular_mean, wrapped
from chaosbench.data.gaps import held
from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.typedefs import Array, Indices

Normalisation = Literal["rms", "spread", "variable"]

MANY_TRIALS = 5  # from this many on, they are held out whole
_LONGEST_LEAD_IN = 300  # samples of a held-out trial that come before its first start
_CHUNK = 60_000  # values at a time, which stay in the processor's cache


@dataclass(frozen=True)
class Split:
    """The spans of rows that are `fitted`, and those that are `held` out."""

    fitted: list[slice]
    held: list[slice]

    @classmethod
    def by_share(cls, series: Series, share: float, early: bool = False) -> "Split":
        """The last `share` of many trials, or else that of each; if `early`, the first."""
        spans = series.spans
        if len(spans) >= MANY_TRIALS:
            count, order = min(max(1, round(share * len(spans))), len(spans) - 1), range(len(spans))
            return cls.by_trials(series, order[:count] if early else order[-count:])
        kept = [int((span.stop - span.start) * (1 - share)) for span in spans]
        cuts = [s.stop - n if early else s.start + n for s, n in zip(spans, kept, strict=True)]
        fronts = [slice(span.start, cut) for span, cut in zip(spans, cuts, strict=True)]
        backs = [slice(cut, span.stop) for span, cut in zip(spans, cuts, strict=True)]
        fitted, rest = (backs, fronts) if early else (fronts, backs)
        return cls([span for span in fitted if span.stop > span.start], rest)

    @classmethod
    def by_trials(cls, series: Series, chosen: Sequence[int]) -> "Split":
        """The `chosen` trials, counted from 0, are held out."""
        spans = list(enumerate(series.spans))
        return cls(
            [s for at, s in spans if at not in chosen], [s for at, s in spans if at in chosen]
        )

    def forecastable(self, series: Series) -> list[slice]:
        """The held spans, less the first samples of a trial, which are only a history."""
        firsts = {span.start for span in series.spans}

        def lead_in(span: slice) -> int:
            own = min(series.shortest_history, _LONGEST_LEAD_IN, (span.stop - span.start) // 4)
            return max(1, own) if span.start in firsts else 0

        return [slice(span.start + lead_in(span), span.stop) for span in self.held]


def usual_horizon(spans: Sequence[slice], most: int) -> int:
    """At `most` half of all the rows of these `spans`, and 6/7 of a middling one's."""
    lengths = sorted(span.stop - span.start for span in spans)
    return max(1, min(most, sum(lengths) // 2, 6 * lengths[len(lengths) // 2] // 7))


def possible_starts(series: Series, spans: Sequence[slice], horizon: int) -> Indices:
    """The rows from which a forecast stays within one of the `spans`, and has all its inputs. Where
    any do, they follow a measured target and have one themselves."""
    starts = np.concatenate([np.arange(span.start, span.stop - horizon + 1) for span in spans])
    if series.inputs is not None:
        lacking = np.isnan(series.inputs[:, ~series.parameters]).any(axis=1)
        counts = np.concatenate([[0], lacking.cumsum()])
        starts = starts[counts[starts + horizon] == counts[starts]]
    measured = np.asarray(~np.isnan(series.values[:, series.targets]).all(axis=1))
    counts = np.concatenate([[0], measured.cumsum()])
    starts = starts[counts[starts + horizon] > counts[starts]]
    for wanted in (measured[starts - 1] & measured[starts], measured[starts - 1]):
        if wanted.any():
            return starts[wanted]
    return starts


@dataclass(frozen=True, eq=False)
class Yardstick:
    """Each variable's `mean`, and the `size` that its error is relative to: both [dim]. The
    normalised error of a sample is √(Σ weight² error² / Σ weight² size²), over the targets that
    were measured. Over all targets the denominator is 1."""

    mean: Array
    size: Array
    weights: Array

    @classmethod
    def of(cls, series: Series, normalisation: Normalisation) -> "Yardstick":
        values, angles = series.values, series.angles
        if angles.any():
            values = wrapped(values, angles, circular_mean(values) - np.pi)
        scaler = Scaler.fit(values)
        size = np.hypot(scaler.spread, scaler.mean) if normalisation == "rms" else scaler.spread
        scored = size * series.targets
        if normalisation == "variable":
            weights = 1 / np.where(scored > 0, scored * np.sqrt(np.count_nonzero(scored)), np.inf)
        else:
            weights = series.targets / (np.linalg.norm(scored) or np.inf)
        return cls(scaler.mean, size, weights)


@dataclass(frozen=True, eq=False)
class Task:
    """Models see `observed` and are scored against `clean`. A start is the row of the first sample
    that is forecast."""

    clean: Series
    observed: Series
    split: Split
    starts: Indices
    horizon: int
    yardstick: Yardstick

    @property
    def train(self) -> Series:
        return self.observed.take(self.split.fitted)

    @property
    def train_steps(self) -> int:
        return sum(span.stop - span.start for span in self.split.fitted)

    def histories(self, length: int) -> Array:
        """What was observed just before each start: [starts, length, dim], or as long a stretch as
        the training part. A variable that has no value in it begins with its last or its mean."""
        histories = self.observed.histories(self.starts, min(length, self.train_steps))
        if (lacking := np.isnan(histories).all(axis=1)).any():
            histories[:, 0] = np.where(lacking, self._last_known[self.starts - 1], histories[:, 0])
        return histories

    def drive(self, length: int, steps: int | None = None) -> Array:
        """The time and the inputs along those `histories`, and then the horizon or `steps`."""
        length = min(length, self.train_steps)
        return self.observed.drive_around(
            self.starts, length, self.horizon if steps is None else steps
        )

    @cached_property
    def truth(self) -> list[Array]:
        """What followed each start, as views [horizon, dim]: they overlap, so a copy is large."""
        return [self.clean.values[start : start + self.horizon] for start in self.starts.tolist()]

    def chunks(self) -> Iterator[tuple[slice, Array]]:
        """A few starts at a time, with their truth [starts, horizon, dim]."""
        count = _CHUNK // (self.horizon * self.clean.dim) + 1
        for at in range(0, len(self.starts), count):
            yield slice(at, at + count), np.asarray(self.truth[at : at + count])

    def squared_errors(self, forecast: Array) -> Array:
        """The square of the normalised error (Lei et al. 2020, Eq. 27) of a `forecast`
        [starts, horizon, dim]: [starts, horizon]. It is NaN where no target was measured, and
        infinite where the forecast is not finite."""
        weights, angles, found = self.yardstick.weights**2, self.clean.angles, []
        for starts, truth in self.chunks():
            squares = np.square(wrapped(forecast[starts] - truth, angles))
            if not np.isnan(total := squares @ weights).any():
                found.append(total)
                continue
            measured = ~np.isnan(truth) & (weights > 0)
            total = np.where(measured, squares, 0) @ weights
            share = measured @ (weights * self.yardstick.size**2)
            found.append(
                np.where(np.isnan(total), np.inf, total) / np.where(share > 0, share, np.nan)
            )
        return np.concatenate(found)

    @cached_property
    def _last_known(self) -> Array:
        series = self.observed
        last = np.concatenate([held(series.values[span]) for span in series.spans])
        return np.where(np.isnan(last), Scaler.fit(self.train.values).mean, last)
