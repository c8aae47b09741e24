"""Fits a learner to a noisy record, by turns with the smoother.

A fit to noisy inputs is too flat, and forecasts fade. So the smoother finds a path near the record
that the learner could have taken, the learner is fitted to that, and so on, while the error that
it is allowed in a step is lowered. Its forecasts then start from the filter.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated

import numpy as np
from annotated_types import Interval

from chaosbench.data.series import Series
from chaosbench.dynamics.rollout import Hidden, State
from chaosbench.equations.binding import bind
from chaosbench.equations.law import Law, Linear
from chaosbench.equations.statement import Statement
from chaosbench.errors import UnsuitableError
from chaosbench.estimation.linearised import Linearised
from chaosbench.estimation.noise import filter_for, noise_level
from chaosbench.estimation.record import Estimate, Prior, Record
from chaosbench.models.fitted import Fitted
from chaosbench.models.method import Fit, Method
from chaosbench.runtime.progress import reporting, track
from chaosbench.typedefs import Array

RATIOS = (1.0, 0.3, 0.1, 0.03)  # of the error of a step to the noise, in each stage

_TURNS = 3  # in a stage
_LEAST_FILTERED = 0.1  # of those ratios
_FILTERED = 40  # samples that the filter reads, beyond two windows
_LONGEST_MOVE = 3.0  # times the noise: how far from its measurement a sample may be put
_WIDEST, _MOST_VALUES = 130, 3e7  # in a window; and those times the rows and the variables

Stages = Annotated[int, Interval(ge=0, le=len(RATIOS))]
Refit = Callable[[Series, Array], Fitted]  # to a series whose steps err by that much [dim]


def can_smooth(train: Series, memory: int) -> bool:
    """Whether the record has white noise, and the smoother room for such a learner."""
    width = train.dim * memory
    return width <= _WIDEST and width * train.values.size <= _MOST_VALUES and noise_level(train) > 0


def check_smoothing(stages: int | None, train: Series, memory: int) -> None:
    if stages and train.dim * memory > _WIDEST:
        raise UnsuitableError(
            f"the model reads {train.dim * memory:,} values, and the smoother's limit is {_WIDEST}."
            "\nLower model.dimension or model.delay, or leave out model.smoothing."
        )


def smoothed_fit(method: Method, first: Fit, train: Series, stages: int) -> Fit:
    """The `first` fit of a `method`, after that many stages."""
    if not stages:
        return first
    fits = [first]

    def refit(series: Series, _: Array) -> Fitted:
        fits.append(Method.fit(method, series))
        return fits[-1].fitted

    *_, fitted = islice(smoothed_fits(first.fitted, train, refit), stages)
    fits[-1].record.facts["smoothing"] = stages
    return fits[-1]._replace(fitted=fitted)


def smoothed_fits(fitted: Fitted, train: Series, refit: Refit) -> Iterator[Fitted]:
    """The fit after each stage, with its filter. Its features must have no state."""
    check_smoothing(len(RATIOS), train, fitted.least_history)
    record, gaps = Record(train, fitted.least_history), np.isnan(train.values)
    noise = np.minimum(record.most_noise, (noise_level(train) or 1) * record.spread)
    states = train.interpolated().values
    reach = np.where(gaps, record.spread, _LONGEST_MOVE * noise)
    low, high = states - reach, states + reach
    for ratio in RATIOS:
        with reporting(None), np.errstate(all="ignore"):
            for _ in track(range(_TURNS), "smoothing"):
                law = _Learned.of(fitted, train)
                estimate = Estimate(law, states, noise, ratio * noise, record.spread)
                near = Linearised.at(record, estimate, Prior.holding(law))
                states = (states + near.reduction[1][..., 0]).clip(low, high)
                fitted = refit(replace(train, values=np.where(gaps, np.nan, states)), ratio * noise)
        error = max(ratio, _LEAST_FILTERED) * noise
        start = filter_for(train, noise, error, memory := fitted.least_history)
        yield replace(fitted, filter=replace(start, steps=min(start.steps, _FILTERED + memory)))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Learned(Law):
    """A `fitted` learner as a law without parameters."""

    fitted: Fitted

    @classmethod
    def of(cls, fitted: Fitted, train: Series) -> "_Learned":
        states = [f"z{at}" for at in range(train.dim)]
        blank = bind(Statement(rules=dict.fromkeys(states, "0"), is_map=True), states, (), train.dt)
        return cls(**vars(replace(blank, memory=fitted.least_history)), fitted=fitted)

    def advance(self, state: State, drive: Array) -> tuple[Array, Hidden]:
        return self.fitted.advance(state, drive)

    def linearised(self, window: Array, drive: Array) -> Linear:
        if (slopes := self.fitted.slopes(window, drive)) is None:
            return self._differenced(window, drive)
        return Linear(np.zeros(slopes.shape[:2]), slopes, slopes[..., :0])
