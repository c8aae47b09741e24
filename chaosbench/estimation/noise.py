"""Observation noise where there are no equations: its level, and its removal from a series."""

from dataclasses import replace

import numpy as np

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.data.windows import windows
from chaosbench.estimation.ensemble import Filter
from chaosbench.training.ridge import BLOCK
from chaosbench.typedefs import Array

_STRETCH, _STRETCH_VALUES = 81, 800  # the most samples and values in one
_LEVELS = (1e-6, 0.5)  # of the spread: less is rounding, and more leaves nothing to filter for
_MEMBERS = 24
_STEPS, _WIDE_STEPS, _FEW_VARIABLES = 300, 120, 8  # that the filter reads, of few and of many


def noise_level(series: Series) -> float:
    """The white noise on a series, as a share of each variable's spread, or 0.

    It shows as a flat floor under the spectrum of the covariance of short stretches.
    """
    variances = _stretch_spectrum(series)[1]
    level = float(np.sqrt(_floor(variances)))
    flat = np.quantile(variances, 0.1) > 0.4 * level**2
    return level if flat and _LEVELS[0] < level < _LEVELS[1] else 0.0


def denoised(series: Series) -> Series:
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


def filter_for(train: Series, noise: Array, error: Array, memory: int) -> Filter:
    """That of a learner with that `memory`."""
    steps = min(len(train) // 10, _STEPS if train.dim <= _FEW_VARIABLES else _WIDE_STEPS)
    steps = min(steps, max(1, train.shortest_history - memory))
    return Filter(steps=steps, noise=noise, error=error, members=_MEMBERS, inflation=1.0, passes=1)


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
