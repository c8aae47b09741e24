"""The calibrated ensemble of any model."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self, get_args

import numpy as np

from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import INPUTS, Predictor
from chaosbench.evaluation.bands import COVERAGE, WIDEST_LOG
from chaosbench.models.guard import Forecasts, Guard
from chaosbench.models.members import Centre, Centred, chunks, own_members
from chaosbench.typedefs import Array, Arrays, Indices, Saved

_USUAL_MEMORY = 0.9
_UNTRAINED = 4  # half-ranges of error, for an input that is a whole range beyond its own
_FELT = 10  # of a history's last inputs, which still bear on a forecast


@dataclass(frozen=True, eq=False, kw_only=True)
class Spread(Saved):
    """At each lead a member is  m + kept · (x - m) + added · e.

    Here x is a member of the model's own ensemble at that `gain`, m is their median, and e is a
    random error whose 90% band has the half-`widths`. Where a model has no ensemble or the guard
    has taken over, it is the forecast plus e. These three are [leads, dim], and for a variable that
    the guard's drift logs they are of the logarithm.

    Successive errors have the correlation `memory` [dim], and the variables' are mixed by `mixing`
    [count, dim] where that is known. The forecast is the model's path, or the `centre` of its
    ensemble at the `centre_gain`. `worst` [dim] is the largest error of a first step.
    """

    widths: Array
    kept: Array
    added: Array
    memory: Array
    mixing: Array
    worst: Array
    gain: float = 1.0
    centre: Centre = "path"
    centre_gain: float = 1.0

    @classmethod
    def of_widths(cls, widths: Array, worst: Array | None = None) -> Self:
        """The same from every start."""
        dim = widths.shape[1]
        memory, mixing = np.full(dim, _USUAL_MEMORY), np.zeros((0, dim))
        ones = np.ones(widths.shape)
        worst = widths[0] if worst is None else worst
        return cls(
            widths=widths, kept=0 * ones, added=ones, memory=memory, mixing=mixing, worst=worst
        )

    def forecaster(self, model: Predictor, guard: Guard) -> Predictor:
        return (
            model if self.centre == "path" else Centred(model, guard, self.centre, self.centre_gain)
        )

    def members(
        self,
        model: Predictor,
        guard: Guard,
        history: Array,
        drive: Array | None,
        forecasts: Forecasts,
        count: int,
        behind: Indices | None = None,
    ) -> Iterator[tuple[slice, Array]]:
        """A few starts at a time, with `count` members about each of their guarded `forecasts`:
        [starts, count, steps, dim]. A start that is some steps `behind` gets the errors that they
        would add, and one whose inputs leave their training range gets errors in proportion."""
        (starts, steps, dim), drift = forecasts.values.shape, guard.drift
        leads = np.minimum(np.arange(steps), len(self.widths) - 1)
        errors = self.errors(count, steps) * self._widths(steps, guard)
        for rows in chunks(starts, count, steps * dim):
            found = drift.lift(forecasts.values[rows])[:, None] + errors
            known, draws = None if drive is None else drive[rows], Draws(count, self.gain)
            own = None
            if self.kept.any():
                own = own_members(model, guard, history[rows], steps, known, draws)
            if own is not None:
                middle = np.median(own := drift.lift(own), axis=1, keepdims=True)
                own = middle + self.kept[leads] * (own - middle) + self.added[leads] * errors
                sound = np.arange(steps) < (forecasts.sound * ~forecasts.replaced)[rows, None]
                found = np.where(sound[:, None, :, None] & ~np.isnan(own), own, found)
            lags = np.zeros(0, int) if behind is None else behind[rows]
            for at in np.flatnonzero(lags):
                found[at] += self._later_errors(count, steps, int(lags[at]), guard)
            if known is not None and INPUTS in model.needs:
                found += self._untrained_errors(count, steps, known, guard)
            yield rows, guard.possible(drift.lower(found), history[rows])

    def errors(self, count: int, steps: int, seed: int = 0) -> Array:
        """[count, steps, dim], in units of the half-width. Each lead has the same quantiles."""
        dim, normal = len(self.memory), NormalDist()
        stream, found = (
            Draws(count, seed=seed).stream("errors", len(self.mixing) or dim),
            list[Array](),
        )
        for _ in range(steps):
            new = next(stream) @ self.mixing if len(self.mixing) else next(stream)
            found.append(
                self.memory * found[-1] + np.sqrt(1 - self.memory**2) * new if found else new
            )
        quantiles = np.array([normal.inv_cdf((at + 0.5) / count) for at in range(count)])
        ranks = np.stack(found, axis=1).argsort(axis=0).argsort(axis=0)
        return quantiles[ranks] / normal.inv_cdf((1 + COVERAGE) / 2)

    def state(self) -> Arrays:
        return super().state() | {"centre": np.array(get_args(Centre).index(self.centre))}

    @classmethod
    def restored(cls, state: Arrays) -> Self:
        centre = get_args(Centre)[state["centre"].item()]
        return super().restored(state | {"centre": np.array(centre)})

    def _later_errors(self, count: int, steps: int, lag: int, guard: Guard) -> Array:
        """One that lags by all the leads there are could be anywhere."""
        widths = np.maximum.accumulate(self._widths(steps + lag, guard))
        later = widths[lag:]
        if lag >= len(self.widths):
            later = np.maximum(later, np.where(guard.drift.drifts, 0, _half_range(guard)))
        return self.errors(count, steps, seed=1) * np.sqrt(later**2 - widths[:steps] ** 2)

    def _untrained_errors(
        self, count: int, steps: int, drive: Array, guard: Guard
    ) -> Array | float:
        """Once an input has left its training range by a share of that, the band of each variable
        reaches twice that share of its own range further, as a polynomial's errors do."""
        inputs = drive[:, -steps - _FELT :, 1:]
        low, high = guard.input_extent[:, : inputs.shape[2]]
        shares = np.maximum(low - inputs, inputs - high) / np.where(high > low, high - low, np.inf)
        shares = np.maximum.accumulate(shares.max(axis=2, initial=0), axis=1)[
            :, None, -steps:, None
        ]
        if not shares.any():
            return 0.0
        return (
            self.errors(count, steps, seed=2)
            * np.minimum(_UNTRAINED * shares, 2)
            * _half_range(guard)
        )

    def _widths(self, steps: int, guard: Guard) -> Array:
        """Past the last lead they go on growing by the power of the lead that they last grew by,
        to at most half the range of a variable that has one."""
        widths, drift = np.nan_to_num(self.widths, posinf=0), guard.drift
        with np.errstate(all="ignore"):
            powers = np.nan_to_num(np.log2(widths[-1] / widths[(len(widths) - 1) // 2]))
        powers = powers.clip(0.5 * drift.drifts, 1)
        later = (
            widths[-1] * (np.arange(len(widths) + 1, steps + 1)[:, None] / len(widths)) ** powers
        )
        most = _half_range(guard)
        later = np.minimum(later, np.where(drift.drifts, np.inf, np.maximum(most, widths[-1])))
        return np.minimum(
            np.vstack([widths[:steps], later]), np.where(drift.logged, WIDEST_LOG, np.inf)
        )


def _half_range(guard: Guard) -> Array:
    return np.where(guard.angles, np.pi, np.ptp(guard.extent, axis=0) / 2)


def central(members: Array, level: float) -> Array:
    """The ends of the interval that holds that share of `members` [starts, members, ...]:
    [2, starts, ...]. Each member stands for the middle of its share."""
    return np.quantile(members, [(1 - level) / 2, (1 + level) / 2], axis=1, method="hazen")
