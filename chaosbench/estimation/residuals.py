"""Whether the residuals of a fit are noise, and if not, how much the equations miss."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from chaosbench.estimation.annealing import is_exact
from chaosbench.estimation.linearised import Linearised
from chaosbench.estimation.record import EXCESS
from chaosbench.typedefs import Array

Outcome = Literal["fitted", "approximate", "failed"]

_SETS = 12  # of white residuals, which show what chance gives
_SURE, _LEAST = 4.5, 0.12  # a correlation counts from that many s.d. above chance, and that much
_NEIGHBOURS, _APART = 1500, 0.02  # how many are sought, and what share of the record away
MOST_MISSED = 0.4
_NEGLIGIBLE = 1e-4  # of the spread, and of a step: what is left is the integrator's error
_MOST_NOISE = 0.8  # of the spread


@dataclass(frozen=True)
class Residuals:
    """`missed` is the share of the states' change in a step that the equations get wrong, and
    `unexplained` that of the columns' spread which is put down to noise and cannot be. The
    `correlation` is the largest that chance does not explain, or 0: between residuals at successive
    times, or between those that follow like states. `noise` is the largest share of a spread."""

    missed: float
    unexplained: float
    correlation: float
    noise: float

    @classmethod
    def of(cls, fit: Linearised) -> Self:
        record, estimate, size = fit.record, fit.estimate, np.sqrt(fit.variance)
        chance = fit.chance_residuals(_SETS)
        steps, views = (np.dstack(pair) for pair in zip(fit.misfit[:2], chance, strict=True))
        columns = (views[measured, at] for at, measured in enumerate(record.measured.T))
        found = [_beyond_chance(column[1:], column[:-1]) for column in columns]
        # What the plainest continuation of as many samples as a map reads would miss.
        orders = range(1, min(record.memory, 3) + 1 if estimate.law.statement.is_map else 2)
        changes = (np.diff(estimate.states, k, axis=0)[record.memory - k :] for k in orders)
        moving = min(np.linalg.norm(c[record.follows] / estimate.scale) for c in changes)
        moving /= np.sqrt(record.follows.sum())
        errors = size * estimate.error / estimate.scale
        rows, others = _like_states(fit)
        if is_exact(fit):
            found.append(_beyond_chance(views[rows + record.memory], views[others + record.memory]))
        else:
            # Each state counts by its error: one that has none has residuals only by proxy.
            weighted = steps * errors[:, None]
            found.append(_beyond_chance(weighted[rows], weighted[others]))
            after = np.flatnonzero(record.follows[:-1] & record.follows[1:])
            found.append(_beyond_chance(weighted[after], weighted[after + 1]))
        noise, bound = size * estimate.noise, record.most_noise
        too_large = (noise > EXCESS * bound) | (noise > _MOST_NOISE * record.spread)
        too_large |= is_exact(fit) and max(found) > 0
        return cls(
            float(np.linalg.norm(errors) / max(moving, 1e-300)),
            float((noise / record.spread * too_large).max()),
            max(found),
            float((noise / record.spread).max()),
        )

    @property
    def explain_little(self) -> bool:
        return max(self.missed, self.unexplained) > MOST_MISSED

    @property
    def negligible(self) -> bool:
        return max(self.missed, self.noise) < _NEGLIGIBLE

    @property
    def outcome(self) -> Outcome:
        """Equations may miss much by chance, as those of a random process do."""
        if self.unexplained > _MOST_NOISE or (self.correlation and self.explain_little):
            return "failed"
        return "approximate" if self.correlation and not self.negligible else "fitted"


def _beyond_chance(first: Array, second: Array) -> float:
    """The correlation of the first of the sets along the last axis, less that of the others."""
    first, second = (part.reshape(-1, part.shape[-1]) for part in (first, second))
    sizes = np.sqrt(np.square(first).sum(axis=0) * np.square(second).sum(axis=0))
    own, *chance = (first * second).sum(axis=0) / np.where(sizes > 0, sizes, np.inf)
    excess = abs(own - np.mean(chance))
    scatter = max(np.std(chance, ddof=1), (len(first) + 1) ** -0.5)
    return float(excess) if excess > max(_LEAST, _SURE * scatter) else 0.0


def _like_states(fit: Linearised) -> tuple[Array, Array]:
    """Some steps, and for each the one from the nearest state and inputs at another time."""
    record, estimate = fit.record, fit.estimate
    rows = np.flatnonzero(record.follows)[:: len(record) // _NEIGHBOURS + 1]
    states = estimate.windows[rows][:, [0, -1]].reshape(len(rows), -1)
    turning = np.tile(record.turning(estimate.law), 2)
    points = np.hstack([states[:, ~turning], record.drives[rows, -2, 1:]])
    points = (points - points.mean(axis=0)) / np.where(points.std(axis=0), points.std(axis=0), 1)
    points = np.hstack([points, np.sin(states[:, turning]), np.cos(states[:, turning])])
    distances = np.square(points).sum(axis=1) - 2 * points @ points.T
    distances[np.abs(rows[:, None] - rows) <= max(2, _APART * len(record))] = np.inf
    return rows, rows[distances.argmin(axis=1)]
