"""Whether a model keeps the attractor when it runs free, long after its forecast is lost."""

import numpy as np

from chaosbench.evaluation.task import Task
from chaosbench.models.base import Forecaster
from chaosbench.series import Scaler, windows
from chaosbench.typedefs import Array, Config

_RUNS = 10
_TWINS = 40
_LONGEST = 50_000  # steps
_NUDGE, _LINEAR = 1e-7, 1e-2  # of the spread: where twins start, and how far they grow freely


def climate_scores(
    model: Forecaster, task: Task, duration: float, exponent: float | None
) -> Config:
    """From free runs of `duration` Lyapunov times or, with no `exponent`, as long as the data.

    A run is bounded if it stays within the data's range, widened by that range on each side. The
    distances and the model's own exponent come from the bounded runs, less their first fifth.
    """
    truth, dt = task.clean.values, task.clean.dt
    steps = min(len(truth), 2000)
    if exponent and exponent > 0:
        steps = int(np.clip(duration / (exponent * dt), 20, _LONGEST))
    histories = task.histories(model.context)
    runs = model.forecast(histories[:: max(1, len(histories) // _RUNS)][:_RUNS], steps)
    low, high = truth.min(axis=0), truth.max(axis=0)
    margin = np.where(high > low, high - low, np.inf)
    bounded = ((runs >= low - margin) & (runs <= high + margin)).all(axis=(1, 2))
    scores: Config = {"steps": steps, "runs": len(runs), "bounded": bounded.mean()}
    scores |= dict.fromkeys(("distribution", "spectrum", "lyapunov_exponent"))
    if bounded.any():
        settled = runs[bounded, steps // 5 :]
        scores["distribution"] = distribution_distance(settled, truth)
        scores["spectrum"] = spectrum_distance(settled, truth)
        rate = twin_growth(model, runs[bounded], Scaler.fit(truth).spread, steps // 6)
        scores["lyapunov_exponent"] = rate / dt
    return scores


def distribution_distance(runs: Array, truth: Array) -> float:
    """The Wasserstein distance between the values of `runs` [runs, time, dim] and those of `truth`
    [time, dim], over the true spread, averaged over the variables."""
    levels, spread = (np.arange(200) + 0.5) / 200, Scaler.fit(truth).spread

    def quantiles(values: Array) -> Array:
        ordered = np.sort(values[:, spread > 0].T)
        return ordered[:, (levels * len(values)).astype(int)]

    gaps = np.abs(quantiles(runs.reshape(-1, truth.shape[1])) - quantiles(truth)).mean(axis=1)
    return float(np.mean(gaps / spread[spread > 0]))


def spectrum_distance(runs: Array, truth: Array) -> float:
    """The distance between the amplitude spectra, relative to the true one: 0 for the same power at
    every frequency, and 1 for a model that has come to rest."""
    scaler, length = Scaler.fit(truth), max(4, min(runs.shape[1] // 4, len(truth) // 8, 2048))

    def amplitudes(values: Array) -> Array:
        """By Welch's method, summed over the variables."""
        stretches = windows(scaler.scale(values), length)[..., :: length // 2, :, :]
        stretches = stretches.reshape(-1, length, truth.shape[1])[:200]
        tapered = (stretches - stretches.mean(axis=1, keepdims=True)) * np.hanning(length)[:, None]
        return np.sqrt(np.square(np.abs(np.fft.rfft(tapered, axis=1))).mean(axis=0).sum(axis=1))

    true = amplitudes(truth)
    return float(np.linalg.norm(amplitudes(runs) - true) / np.linalg.norm(true))


def twin_growth(model: Forecaster, runs: Array, spread: Array, steps: int) -> float:
    """The model's largest exponent per step: the slope of the mean log distance between twin
    forecasts from its own `runs`, while that distance is small. NaN if there is no such stretch."""
    if runs.shape[1] < model.context:
        return np.nan
    past = windows(runs, model.context)
    picks = np.linspace(past.shape[1] // 5, past.shape[1] - 1, _TWINS).astype(int)
    histories = past[np.arange(_TWINS) % len(runs), picks]
    nudges = _NUDGE * spread * np.random.default_rng(0).normal(size=(_TWINS, 1, len(spread)))
    first, second = np.split(model.forecast(np.vstack([histories, histories + nudges]), steps), 2)
    with np.errstate(all="ignore"):
        distances = np.abs(Scaler(0 * spread, spread).scale(second - first)).max(axis=2)
        curve = np.log(distances[np.isfinite(distances).all(axis=1)]).sum(axis=0)
        curve /= np.isfinite(distances).all(axis=1).sum()
    usable = (curve < np.log(_LINEAR)) & (curve > np.log(1e-13))
    end = len(curve) if usable.all() else int(usable.argmin())
    fitted = np.arange(end // 5, end)
    return float(np.polyfit(fitted, curve[fitted], 1)[0]) if len(fitted) > 2 else np.nan
