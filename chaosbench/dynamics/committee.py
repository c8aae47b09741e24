"""Several models that forecast as one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import Predictor, forecast_apart, sampled_apart
from chaosbench.typedefs import Array


@dataclass(frozen=True, eq=False)
class Committee(Predictor):
    """Its forecast is the mean of those of its `parts` by their `weights`, and its ensemble has
    members of each in that proportion. Where a part has no value, the others stand for it."""

    parts: Sequence[Predictor]
    weights: Array

    batched = True

    @property
    def context(self) -> int:
        return max(part.context for part in self.parts)

    @property
    def least_history(self) -> int:
        return max(part.least_history for part in self.parts)

    @property
    def needs(self) -> Collection[str]:
        return {need for part in self.parts for need in part.needs}

    def close_gaps(self, history: Array, drive: Array) -> Array:
        """Each part closes them in its own way."""
        return history

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        each = [forecast_apart(part, history, steps, drive) for part in self.parts]
        return weighted_mean(np.array(each), self.weights)

    def sampled(self, history: Array, steps: int, drive: Array | None, draws: Draws) -> Array:
        edges = np.round(draws.members * np.cumsum([0, *self.weights]) / self.weights.sum())
        found = []
        for at, (part, count) in enumerate(
            zip(self.parts, np.diff(edges).astype(int), strict=True)
        ):
            if not count:
                continue
            own = replace(draws, members=int(count), seed=draws.seed * len(self.parts) + at)
            if (members := sampled_apart(part, history, steps, drive, own)) is None:
                members = forecast_apart(part, history, steps, drive)[:, None].repeat(count, axis=1)
            found.append(members)
        return np.concatenate(found, axis=1)


def weighted_mean(forecasts: Array, weights: Array) -> Array:
    """Over the first axis, of the values that are finite."""
    known = np.isfinite(forecasts)
    total = np.tensordot(weights, known, 1)
    return np.tensordot(weights, np.where(known, forecasts, 0), 1) / np.where(total, total, np.nan)
