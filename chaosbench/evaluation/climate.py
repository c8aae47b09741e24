"""Whether a model keeps the attractor when it runs free, long after its forecast is lost."""

import numpy as np

from chaosbench.evaluation.task import Task
from chaosbench.models.base import Forecaster
from chaosbench.series import Scaler, windows
from chaosbench.typedefs import Array, Config

_RUNS = 10
_TWINS = 40
_STRETCHES = 200
_LONGEST = 50_000  # steps
_NUDGE, _LINEAR = 1e-7, 1e-2  # of the spread: where twins start, and how far they grow freely


def climate_scores(
    model: Forecaster, task: Task, duration: float, exponent: float | None
) -> Config:
    """From free runs of `duration` Lyapunov times or, with no `exponent`, as long as the data.

    A run is bounded if it does not diverge, as the guard judges that. The distances and the model's
    own exponent come from the bounded runs, less their first fifth. A series that drifts has no
    climate to compare them with.
    """
    truth, dt = task.clean.values, task.clean.dt
    steps = min(len(truth), 2000)
    if exponent and exponent > 0:
        steps = int(np.clip(duration / (exponent * dt), 20, _LONGEST))
    histories = task.histories(task.guard.context(model))
    histories = histories[:: max(1, len(histories) // _RUNS)][:_RUNS]
    runs = np.asarray(model.forecast(histories[:, -model.context :].copy(), steps), dtype=float)
    bounded = task.guard.sound_steps(runs, histories) == steps
    scores: Config = {"steps": steps, "runs": len(runs), "bounded": bounded.mean()}
    scores |= dict.fromkeys(("distribution", "spectrum", "lyapunov_exponent"))
    if bounded.any() and not task.guard.drift.window:
        runs = runs if bounded.all() else runs[bounded]
        settled = runs[:, steps // 5 :]
        scores["distribution"] = distribution_distance(settled, truth)
        scores["spectrum"] = spectrum_distance(settled, truth)
        rate = twin_growth(model, runs, Scaler.fit(truth).spread, steps // 8)
        scores["lyapunov_exponent"] = rate / dt
    return scores


def distribution_distance(runs: Array, truth: Array) -> float:
    """The Wasserstein distance between the values of `runs` [runs, time, dim] and those of `truth`
    [time, dim], over the true spread, averaged over the variables."""
    levels, spread = (np.arange(200) + 0.5) / 200, Scaler.fit(truth).spread

    def quantiles(values: Array) -> Array:
        return np.sort(values, axis=None)[(levels * values.size).astype(int)]

    distances = [
        np.abs(quantiles(runs[..., column]) - quantiles(truth[:, column])).mean() / spread[column]
        for column in np.flatnonzero(spread)
    ]
    return float(np.mean(distances))


def spectrum_distance(runs: Array, truth: Array) -> float:
    """The distance between the amplitude spectra, relative to the true one: 0 for the same power at
    every frequency, and 1 for a model that has come to rest."""
    scaler, length = Scaler.fit(truth), max(4, min(runs.shape[1] // 4, len(truth) // 8, 2048))

    taper = np.hanning(length)

    def amplitudes(series: Array) -> Array:
        """By Welch's method, summed over the variables. scipy.signal takes longer to import."""
        stretches = [part for values in series for part in windows(values, length)[:: length // 2]]
        power = np.zeros(length // 2 + 1)
        for stretch in stretches[:_STRETCHES]:
            scaled = scaler.scale(stretch).T
            modes = np.fft.rfft((scaled - scaled.mean(axis=1, keepdims=True)) * taper)
            power += (modes.real**2 + modes.imag**2).sum(axis=0)
        return np.sqrt(power / len(stretches[:_STRETCHES]))

    true = amplitudes(truth[None])
    return float(np.linalg.norm(amplitudes(runs) - true) / np.linalg.norm(true))


def twin_growth(model: Forecaster, runs: Array, spread: Array, steps: int) -> float:
    """The model's largest exponent per step: the slope of the mean log distance between twin
    forecasts from its own `runs`, while that distance is small. NaN if there is no such stretch.

    A random nudge leaves the attractor, where even a stable model may amplify it for a while. So
    the twins first run until they differ in the direction that lasts, and are then brought close.
    """
    context, scaler = model.context, Scaler(0 * spread, spread)
    if runs.shape[1] < context:
        return np.nan
    past = windows(runs, context)
    picks = np.linspace(past.shape[1] // 5, past.shape[1] - 1, _TWINS).astype(int)
    first = past[np.arange(_TWINS) % len(runs), picks]
    gap = _NUDGE * spread * np.random.default_rng(0).normal(size=(_TWINS, 1, len(spread)))

    def twins(first: Array, gap: Array, steps: int) -> tuple[Array, Array]:
        """One of each pair, with its history, and the gap to the other. Lost pairs are dropped."""
        histories = np.vstack([first, first + gap])
        first, second = np.split(np.hstack([histories, model.forecast(histories.copy(), steps)]), 2)
        kept = np.isfinite(second - first).all(axis=(1, 2))
        return first[kept], (second - first)[kept]

    with np.errstate(all="ignore"):
        first, gap = (part[:, -context:] for part in twins(first, gap, steps // 4 + 1))
        sizes = np.abs(scaler.scale(gap)).max(axis=(1, 2), keepdims=True)
        if not len(first) or not sizes.all():
            return np.nan
        gap = twins(first, gap * (_NUDGE / sizes), steps)[1][:, context:]
        curve = np.log(np.abs(scaler.scale(gap)).max(axis=2)).sum(axis=0) / len(gap)
    usable = (curve < np.log(_LINEAR)) & (curve > np.log(1e-13))
    end = len(curve) if usable.all() else int(usable.argmin())
    fitted = np.arange(end // 5, end)
    return float(np.polyfit(fitted, curve[fitted], 1)[0]) if len(fitted) > 2 else np.nan
