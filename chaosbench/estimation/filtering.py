"""Observation noise: its level, its removal from a training series, and from a forecast's start."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.data.gaps import interpolated
from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.data.windows import windows
from chaosbench.dynamics.rollout import Dynamics, State
from chaosbench.training.ridge import BLOCK
from chaosbench.typedefs import Array, Arrays

_MEMBERS = 24
_STEPS, _WIDE_STEPS, _FEW_VARIABLES = 300, 120, 8  # that the filter reads, of few and of many
_LOST = 5  # times the noise
_STRETCH, _STRETCH_VALUES = 81, 800  # the most samples and values in one
_LEVELS = (1e-6, 0.5)  # of the spread: less is rounding, and more leaves nothing to filter for


def noise_level(series: Series) -> float:
    """The white noise on a series, as a share of each variable's spread, or 0.

    It shows as a flat floor under the spectrum of the covariance of short stretches.
    """
    variances = _stretch_spectrum(series)[1]
    level = float(np.sqrt(_floor(variances)))
    flat = np.quantile(variances, 0.1) > 0.4 * level**2
    return level if flat and _LEVELS[0] < level < _LEVELS[1] else 0.0


def smooth(series: Series) -> Series:
    """The Wiener estimate of the middle of each stretch, in space and time. The ends of each trial
    are lost, and gaps stay gaps."""
    scaler, variances, axes = _stretch_spectrum(series)
    varying = scaler.spread > 0
    dim = int(varying.sum())
    length = len(axes) // dim
    half, gains = length // 2, np.maximum(0, 1 - _floor(variances) / np.maximum(variances, 1e-300))
    weights = (axes * gains) @ axes[half * dim :][:dim].T
    stretches = windows(scaler.scale(series.interpolated().values)[:, varying], length)
    smoothed = np.zeros(series.values.shape)
    for at in range(0, len(stretches), BLOCK):
        block = stretches[at : at + BLOCK].reshape(-1, len(axes))
        smoothed[half + at : half + at + len(block), varying] = block @ weights
    values = np.where(np.isnan(series.values), np.nan, scaler.unscale(smoothed))
    spans = [slice(span.start + half, span.stop - half) for span in series.spans]
    return replace(series, values=values).take([span for span in spans if span.stop > span.start])


@dataclass(frozen=True, eq=False)
class Filter:
    """The deterministic ensemble Kalman filter of Sakov and Oke (2008), over the last `steps`
    samples of a history with that `noise` [dim]. Each step of the model is taken to err by
    `model_error` times the noise."""

    steps: int
    noise: Array
    model_error: float

    @classmethod
    def suited_to(cls, train: Series, model_error: float, memory: int) -> Self | None:
        """None for a series without noise."""
        noise = noise_level(train) * Scaler.fit(train.values).spread
        steps = min(len(train) // 10, _STEPS if train.dim <= _FEW_VARIABLES else _WIDE_STEPS)
        steps = min(steps, max(1, train.shortest_history - memory))
        return cls(steps, noise, model_error) if noise.any() else None

    def state(self) -> Arrays:
        numbers = {"steps": np.array(self.steps), "model_error": np.array(self.model_error)}
        return {"noise": self.noise} | numbers

    @classmethod
    def restored(cls, state: Arrays) -> Self:
        return cls(int(state["steps"]), state["noise"], float(state["model_error"]))

    def estimate(self, dynamics: Dynamics, history: Array, drive: Array, memory: int) -> Array:
        """The last `memory` samples of a noisy `history` [starts, time, dim], which may have gaps.
        Every start gets the same random draws, so its result depends on its own history alone."""
        (starts, length, dim), rng = history.shape, np.random.default_rng(0)

        def draws(*shape: int) -> Array:
            values = rng.normal(size=(_MEMBERS, *shape, dim))
            return self.noise * (values - values.mean(axis=0))

        closed = interpolated(history)
        members = closed[:, None, :memory] + draws(memory)
        for now in range(memory, length):
            observed, known = closed[:, now, None], ~np.isnan(history[:, now, None])
            unit = np.where(known & (self.noise > 0), self.noise, np.inf)
            drives = drive[:, now - memory : now + 1].repeat(_MEMBERS, axis=0)
            following = dynamics.advance(State(members.reshape(-1, memory, dim)), drives)[0]
            following = following.reshape(starts, _MEMBERS, dim) + self.model_error * draws()
            misfit = np.abs((following - observed) / unit).mean(axis=(1, 2))
            lost = ~(misfit < _LOST)  # the ensemble has left the data, and starts again from them
            following[lost] = observed[lost] + draws()
            members = np.concatenate([members[:, :, 1:], following[:, :, None]], axis=2)
            mean = following.mean(axis=1, keepdims=True)
            spread = (following - mean) / unit
            innovation = (observed - mean) / unit - spread / 2
            gram = spread @ spread.swapaxes(1, 2) + (_MEMBERS - 1) * np.eye(_MEMBERS)
            weights = np.linalg.solve(gram, spread @ innovation.swapaxes(1, 2)).swapaxes(1, 2)
            anomalies = members - members.mean(axis=1, keepdims=True)
            members += (weights @ anomalies.reshape(starts, _MEMBERS, -1)).reshape(members.shape)
        return members.mean(axis=1)


def _stretch_spectrum(series: Series) -> tuple[Scaler, Array, Array]:
    """The scaling, and the eigenvalues and eigenvectors of the covariance of stretches that have no
    gaps. Where few are long enough, they are shorter."""
    scaler, ages = Scaler.fit(series.values), series.ages(complete=True)
    scaled = scaler.scale(series.values)[:, scaler.spread > 0]
    dim = scaled.shape[1]
    length = min(_STRETCH, _STRETCH_VALUES // dim, len(series) // (20 * dim))
    length = max(1, min(length, int(np.quantile(ages, 0.8)) - 1, series.shortest_history)) | 1
    firsts = np.flatnonzero((ages >= length - 1) & ~np.isnan(scaled).any(axis=1)) - (length - 1)
    stretches, covariance = windows(scaled, length), np.zeros((length * dim,) * 2)
    for at in range(0, len(firsts), BLOCK):
        block = stretches[firsts[at : at + BLOCK]].reshape(-1, length * dim)
        covariance += block.T @ block
    return scaler, *np.linalg.eigh(covariance / max(1, len(firsts)))


def _floor(variances: Array) -> float:
    return max(0.0, float(np.quantile(variances, 0.4)))
