"""A model's own ensemble, kept possible by the guard; and its mean or median as a forecast."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import Predictor, sampled_apart
from chaosbench.models.guard import Guard
from chaosbench.runtime.progress import track
from chaosbench.typedefs import Array

Centre = Literal["path", "mean", "median"]

CENTRED_MEMBERS = 32
_VALUES, _ROWS = 1_000_000, 2500  # of members at a time


def chunks(starts: int, members: int, values: int) -> Iterator[slice]:
    """Few enough starts at a time that their members, of that many `values` each, stay small."""
    count = max(1, min(_VALUES // values, _ROWS) // members)
    return track([slice(at, at + count) for at in range(0, starts, count)], "ensembles")


def own_members(
    model: Predictor, guard: Guard, history: Array, steps: int, drive: Array | None, draws: Draws
) -> Array | None:
    """[starts, members, steps, dim]. A member that diverges goes on as one of those that last
    longest, and all are NaN from where most have diverged."""
    if (members := sampled_apart(model, history, steps, drive, draws)) is None:
        return None
    members, leads = np.array(members), np.arange(steps)[:, None]
    for at, own in enumerate(members):
        low, high = guard.bounds(history[at], steps, None if drive is None else drive[at])
        left = ~((own >= low) & (own <= high)).all(axis=2)
        if left.any():
            ends = np.where(left.any(axis=1), left.argmax(axis=1), steps)
            lasting = np.resize(np.flatnonzero(ends == ends.max()), len(own))
            own[:] = np.where(leads < ends[:, None, None], own, own[lasting])
            own[:, int(np.median(ends)) :] = np.nan
    return guard.possible(members, history)


def centre_of(members: Array, centre: Centre) -> Array:
    return members.mean(axis=1) if centre == "mean" else np.median(members, axis=1)


@dataclass(eq=False)
class Centred(Predictor):
    """Forecasts the `centre` of the `model`'s ensemble, at that `gain`."""

    model: Predictor
    guard: Guard
    centre: Centre
    gain: float

    def __post_init__(self) -> None:
        self.batched = self.model.batched
        self.yields_to_fallback = self.model.yields_to_fallback
        self.reads_short_histories = self.model.reads_short_histories

    @property
    def context(self) -> int:
        return self.model.context

    @property
    def least_history(self) -> int:
        return self.model.least_history

    @property
    def needs(self) -> Collection[str]:
        return self.model.needs

    def close_gaps(self, history: Array, drive: Array) -> Array:
        return self.model.close_gaps(history, drive)

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        draws, found = Draws(CENTRED_MEMBERS, self.gain), []
        for rows in chunks(len(history), draws.members, steps * history.shape[2]):
            known = None if drive is None else drive[rows]
            members = own_members(self.model, self.guard, history[rows], steps, known, draws)
            assert members is not None, "the model has no ensemble of its own"
            found.append(centre_of(members, self.centre))
        return np.concatenate(found)
