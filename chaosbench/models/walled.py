"""A fitted network as a forecaster, whose states keep within walls."""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from chaosbench.data.series import Series
from chaosbench.dynamics.draws import Draws
from chaosbench.equations.network import Network
from chaosbench.estimation.analogues import Analogues
from chaosbench.estimation.annealing import rebalanced
from chaosbench.estimation.ensemble import Filter
from chaosbench.estimation.latent import Stage
from chaosbench.estimation.linearised import noise_share
from chaosbench.estimation.tuning import tuned
from chaosbench.models.tracked import Tracked
from chaosbench.typedefs import Array, Arrays, part, prefixed

_WALLS, _DRIVEN_WALLS = 0.1, 0.5  # of a state's range, beyond it
_MEMBERS, _STEPS, _CYCLES = 40, (50, 200), 4  # of the filter
_LEAPT, _NOISES = 0.25, 4  # beyond a wall: of the room between both, and times the noise


@dataclass(frozen=True, eq=False)
class Walled(Tracked):
    """The walls only turn back a forecast that strays. One that leaps far over them, or rests on
    them for a whole cycle, has diverged, and is NaN from there."""

    @classmethod
    def of_stage(cls, stage: Stage, series: Series) -> Self:
        record, estimate = stage.fit.record, rebalanced(stage.fit)
        low, high = estimate.states.min(axis=0), estimate.states.max(axis=0)
        low[: series.dim] = np.fmin(low[: series.dim], np.fmin.reduce(series.values))
        high[: series.dim] = np.fmax(high[: series.dim], np.fmax.reduce(series.values))
        room = (_WALLS if series.parameters.all() else _DRIVEN_WALLS) * (high - low)
        walls = np.array([low - room, high + room])
        law = replace(stage.network, walls=walls).law(estimate.law.values)
        steps = int(np.clip(_CYCLES * 2 * np.pi / stage.network.turn, *_STEPS))
        first = Filter(
            steps=min(steps, len(series) // 2),
            noise=estimate.noise,
            error=estimate.error,
            members=_MEMBERS,
            inflation=1.0,
            passes=1,
        )
        view = Analogues.of(record, replace(estimate, law=law))
        unit = noise_share(record, estimate) * estimate.scale
        return cls(view, tuned(first, law, view, series, 1, unit, False), estimate.scale)

    @property
    def network(self) -> Network:
        return cast(Network, self.law.rule)

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        return self._until_lost(super().forecast(history, steps, drive))

    def sampled(self, history: Array, steps: int, drive: Array | None, draws: Draws) -> Array:
        return self._until_lost(super().sampled(history, steps, drive, draws))

    def state(self) -> Arrays:
        return super().state() | prefixed("network.", self.network.state())

    @classmethod
    def of_state(cls, state: Arrays) -> Self:
        return cls.restored(state, Network.restored(part(state, "network.")).law(state["values"]))

    def _until_lost(self, values: Array) -> Array:
        """`values` [..., steps, dim]."""
        low, high = self.network.walls[:, : values.shape[-1]]
        beyond, steps = np.maximum(low - values, values - high), np.arange(values.shape[-2])
        leapt = (beyond > _LEAPT * (high - low) + _NOISES * self.filter.noise).any(axis=-1)
        inside = np.maximum.accumulate(np.where((beyond > 0).any(axis=-1), -1, steps), axis=-1)
        lost = leapt | (steps - inside > 2 * np.pi / self.network.turn)
        return np.where(np.logical_or.accumulate(lost, axis=-1)[..., None], np.nan, values)
