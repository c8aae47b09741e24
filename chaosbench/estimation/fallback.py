"""A forecast that is always sound, for when a model's is not."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.typedefs import Array

_ORDER, _ROWS = 16, 5000
_NOISE = 1e-3  # of the variance


@dataclass(frozen=True, eq=False)
class Fallback:
    """Each variable's own autoregression about its `mean` [dim]. `weights` [order, dim] have the
    oldest lag first.

    They solve the Yule-Walker equations, whose solution is always stable. A little noise is
    assumed, so that the forecast does not hang on a history's last digits.
    """

    mean: Array
    weights: Array

    @classmethod
    def fit(cls, values: Array) -> Self:
        scaled = Scaler.fit(values[-_ROWS:]).scale(values[-_ROWS:])
        lags, length = np.arange(np.clip(len(scaled) // 10, 1, _ORDER) + 1), len(scaled)
        sums = np.array([np.einsum("td,td->d", scaled[k:], scaled[: length - k]) for k in lags]).T
        sums[:, 0] = length * (1 + _NOISE)
        toeplitz = sums[:, np.abs(lags[1:, None] - lags[1:])]
        return cls(values.mean(axis=0), np.linalg.solve(toeplitz, sums[:, :0:-1, None])[..., 0].T)

    def continued(self, values: Array) -> Array:
        """`values` [time, dim], in which each gap is forecast from the samples before it."""
        order = len(self.weights)
        path = np.vstack([np.zeros_like(self.weights), values - self.mean])
        for now in np.flatnonzero(np.isnan(values).any(axis=1)).tolist():
            sample, forecast = (
                path[now + order],
                (path[now : now + order] * self.weights).sum(axis=0),
            )
            np.copyto(sample, forecast, where=np.isnan(sample))
        return np.where(np.isnan(values), path[order:] + self.mean, values)

    def forecast(self, history: Array, steps: int, level: Array) -> Array:
        """Continue `history` [starts, order or more, dim] towards its `level` [starts, dim]."""
        order = len(self.weights)
        path = np.zeros((order + steps, *level.shape))
        path[:order] = history[:, -order:].swapaxes(0, 1) - level
        faded = 1e-9 * np.abs(path[:order]).max(axis=0)
        for now in range(steps):
            recent = path[now : now + order]
            if now % order == 0 and (np.abs(recent) <= faded).all():
                break
            path[now + order] = np.einsum("lsd,ld->sd", recent, self.weights)
        return (path[order:] + level).swapaxes(0, 1)


def filled_from_the_past(series: Series) -> Array:
    """The values, with each gap forecast from the samples before it. Interpolation would let a
    training window know of the label that follows it."""
    if not np.isnan(series.values).any():
        return series.values
    fallback = Fallback.fit(series.interpolated().values)
    return np.concatenate([fallback.continued(series.values[span]) for span in series.spans])
