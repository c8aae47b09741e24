"""Forecasts from a user's histories, which may be short, have gaps, or end in empty rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chaosbench.data.angles import wrapped
from chaosbench.data.gaps import held
from chaosbench.data.windows import at_least
from chaosbench.dynamics.forecaster import Predictor
from chaosbench.errors import ChaosbenchError
from chaosbench.evaluation.scores import first_step
from chaosbench.evaluation.spread import Spread, central
from chaosbench.models.guard import Forecasts, Guard
from chaosbench.runs.lagging import head_start
from chaosbench.runs.metrics import Data, Protocol
from chaosbench.runs.starts import Starts
from chaosbench.runtime.machine import require_memory
from chaosbench.typedefs import Array, Indices

_BAND_VALUES, _BAND_MEMBERS = 200_000, (100, 400)  # over a run's horizon; the fewest and the most
_IN_A_TAIL = 5  # members, beyond each end of a band


@dataclass(frozen=True, eq=False)
class Fan:
    """The `forecasts` with the ends of their band, [starts, steps, dim]. `horizons` [starts] is for
    how many steps half of the members stay valid, by the run's own measure, where that is known."""

    forecasts: Forecasts
    low: Array
    high: Array
    horizons: Indices | None


@dataclass(frozen=True, eq=False)
class Continuation:
    """That many `steps` from the `starts`, by a run that was made on that `data`."""

    starts: Starts
    steps: int
    model: Predictor
    guard: Guard
    spread: Spread
    data: Data

    @cached_property
    def forecasts(self) -> Forecasts:
        (count, _, dim), steps = self.starts.values.shape, self.steps
        require_memory(32 * count * steps * (dim + 1), "this forecast", "Ask for fewer steps.")
        found = Forecasts(
            np.empty((count, steps, dim)), np.empty(count, int), np.empty(count, bool)
        )
        for own, skipped, _, _, part in self._groups:
            found.values[own], found.replaced[own] = part.values[:, skipped:], part.replaced
            found.sound[own] = np.maximum(part.sound - skipped, 0)
        return found

    def ensemble(self, members: int) -> Array:
        """[starts, members, steps, dim]."""
        count, _, dim = self.starts.values.shape
        self._require(members, kept=count)
        found = np.empty((count, members, self.steps, dim))
        for rows, each in self._members(members):
            found[rows] = each
        return found

    def fan(self, level: float, protocol: Protocol, weights: Array | None) -> Fan:
        """The band holds the forecast. `weights` are those of the normalised error."""
        values = self.forecasts.values
        members = np.clip(_BAND_VALUES // (protocol.horizon * values.shape[2]), *_BAND_MEMBERS)
        members = int(np.clip(2 * _IN_A_TAIL / (1 - level), members, 25 * members))
        self._require(members, kept=0)
        ends, horizons = np.empty((2, *values.shape)), np.zeros(len(values), int)
        for rows, each in self._members(members):
            ends[:, rows] = central(each, level)
            if weights is not None:
                apart = wrapped(each - values[rows, None], self.guard.angles) * weights
                step, never = first_step(np.linalg.norm(apart, axis=3) >= protocol.threshold)
                horizons[rows] = np.median(step - ~never, axis=1)
        low, high = np.minimum(ends[0], values), np.maximum(ends[1], values)
        return Fan(self.forecasts, low, high, None if weights is None else horizons)

    def _require(self, members: int, kept: int) -> None:
        values = members * self.steps * (self.starts.values.shape[2] + 1)
        require_memory(
            8 * values * (2 * kept + 10), "this ensemble", "Ask for fewer steps or members."
        )

    def _members(self, count: int) -> Iterator[tuple[Indices, Array]]:
        for own, skipped, history, drive, part in self._groups:
            given = self.model, self.guard, history, drive, part
            usual = (
                self.spread.widths,
                self.spread.worst,
                np.isin(self.data.names, self.data.targets),
            )
            pairs = zip(history, drive, strict=True)
            behind = np.array([head_start(self.model, self.guard, *pair, *usual) for pair in pairs])
            for rows, each in self.spread.members(*given, count, behind):
                yield own[rows], each[:, :, skipped:]

    @cached_property
    def _groups(self) -> list[tuple[Indices, int, Array, Array, Forecasts]]:
        """A history that ends in empty rows is continued from before them. For each number of such
        rows: the starts, that number, their histories and drive, and their forecasts."""
        values, drive = self.starts.values, self.starts.drive(self.steps, self.model.needs)
        empty, found = np.isnan(values[:, ::-1]).all(axis=2).cumprod(axis=1).sum(axis=1), []
        forecaster = self.spread.forecaster(self.model, self.guard)
        for skipped in np.unique(empty).tolist():
            own, steps = np.flatnonzero(empty == skipped), skipped + self.steps
            histories = values[own, : values.shape[1] - skipped]
            history, known = _read(histories, drive[own], steps, self.model, self.guard, self.data)
            part = self.guard.forecast(forecaster, history, steps, known)
            found.append((own, skipped, history, known, part))
        return found


def _read(
    histories: Array, drive: Array, steps: int, model: Predictor, guard: Guard, data: Data
) -> tuple[Array, Array]:
    """As much of both as a forecast reads. Where histories may be short, as with inputs or trials,
    a model's warm-up is cut short."""
    length = histories.shape[1]
    may_be_short = model.reads_short_histories or data.roles.inputs or data.trials > 1
    needed = model.least_history if may_be_short else model.context
    if length < needed:
        raise ChaosbenchError(
            f"the history has {length} samples up to its last value.\n"
            f"This model needs at least {needed}."
        )
    if np.isinf(histories[:, -needed:]).any():
        raise ChaosbenchError(
            f"the last {needed} samples of the history are not all finite.\nMark a gap with NaN."
        )
    first = max(0, length - guard.context(model))
    recent = np.where(np.isinf(histories[:, first:]), np.nan, histories[:, first:])
    if (lacking := np.isnan(recent).all(axis=1)).any():
        recent[:, 0] = np.where(lacking, held(histories)[:, -1], recent[:, 0])
        for at in np.flatnonzero(np.isnan(recent).all(axis=1).any(axis=0)):
            raise ChaosbenchError(f"the history has no value of {data.names[at]}.\nAdd some.")
    drive = at_least(drive[:, first:], model.context + steps)
    return at_least(recent, model.context), drive
