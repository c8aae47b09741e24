"""Observation noise: its level, its removal from a training series, and from a forecast's start."""

import numpy as np

from chaosbench.models.base import Step
from chaosbench.series import Scaler, Series, windows
from chaosbench.training.ridge import BLOCK
from chaosbench.typedefs import Array

_MEMBERS = 24
_LEVELS = (1e-6, 0.5)  # of the spread: less is rounding, and more leaves nothing to filter for


def noise_level(values: Array) -> float:
    """The white noise on `values` [time, dim], as a share of each variable's spread, or 0.

    It shows as a flat floor under the spectrum of the covariance of short stretches.
    """
    variances = _stretch_spectrum(values)[1]
    level = float(np.sqrt(_floor(variances)))
    flat = np.quantile(variances, 0.1) > 0.4 * level**2
    return level if flat and _LEVELS[0] < level < _LEVELS[1] else 0.0


def smooth(values: Array) -> Array:
    """The Wiener estimate of the middle of each stretch, in space and time. The ends are lost."""
    scaler, variances, axes = _stretch_spectrum(values)
    varying = scaler.spread > 0
    dim = int(varying.sum())
    length = len(axes) // dim
    gains = np.maximum(0, 1 - _floor(variances) / np.maximum(variances, 1e-300))
    weights = (axes * gains) @ axes[length // 2 * dim :][:dim].T
    stretches = windows(scaler.scale(values)[:, varying], length)
    smoothed = np.zeros((len(stretches), len(varying)))
    for at in range(0, len(stretches), BLOCK):
        smoothed[at : at + BLOCK, varying] = (
            stretches[at : at + BLOCK].reshape(-1, len(axes)) @ weights
        )
    return scaler.unscale(smoothed)


def filter_length(train: Series) -> int:
    """How many samples the filter reads before a start."""
    return min(len(train) // 10, 300 if train.dim <= 8 else 120)


def assimilate(step: Step, history: Array, memory: int, noise: Array, model_error: float) -> Array:
    """The best estimate of the last `memory` samples of a noisy `history` [starts, time, dim].

    The deterministic ensemble Kalman filter of Sakov and Oke (2008). Each step of the model is
    taken to err by `model_error` times the `noise` [dim]. Every start gets the same random draws,
    so its result depends on its own history alone.
    """
    (starts, _, dim), rng = history.shape, np.random.default_rng(0)
    unit = np.where(noise > 0, noise, np.inf)

    def draws(*shape: int) -> Array:
        values = rng.normal(size=(_MEMBERS, *shape, dim))
        return noise * (values - values.mean(axis=0))

    members = history[:, None, :memory] + draws(memory)
    for observed in history[:, memory:].swapaxes(0, 1):
        following = step(members.reshape(-1, memory, dim)).reshape(starts, _MEMBERS, dim)
        following += model_error * draws()
        misfit = np.abs((following - observed[:, None]) / unit).mean(axis=(1, 2))
        lost = ~(misfit < 5)  # the ensemble has left the data, so it starts again from them
        following[lost] = observed[lost, None] + draws()
        members = np.concatenate([members[:, :, 1:], following[:, :, None]], axis=2)
        mean = following.mean(axis=1, keepdims=True)
        spread = (following - mean) / unit
        innovation = (observed[:, None] - mean) / unit - spread / 2
        gram = spread @ spread.swapaxes(1, 2) + (_MEMBERS - 1) * np.eye(_MEMBERS)
        weights = np.linalg.solve(gram, spread @ innovation.swapaxes(1, 2)).swapaxes(1, 2)
        anomalies = (members - members.mean(axis=1, keepdims=True)).reshape(starts, _MEMBERS, -1)
        members += (weights @ anomalies).reshape(members.shape)
    return members.mean(axis=1)


def _stretch_spectrum(values: Array) -> tuple[Scaler, Array, Array]:
    """The scaling, and the eigenvalues and eigenvectors of the covariance of stretches."""
    scaler = Scaler.fit(values)
    scaled = scaler.scale(values)[:, scaler.spread > 0]
    length = max(1, min(81, 800 // scaled.shape[1], len(values) // (20 * scaled.shape[1]))) | 1
    stretches, covariance = windows(scaled, length), np.zeros(())
    for at in range(0, len(stretches), BLOCK):
        block = stretches[at : at + BLOCK].reshape(-1, length * scaled.shape[1])
        covariance = covariance + block.T @ block
    return scaler, *np.linalg.eigh(covariance / len(stretches))


def _floor(variances: Array) -> float:
    return max(0.0, float(np.quantile(variances, 0.4)))
