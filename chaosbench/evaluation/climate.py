"""Whether a model keeps the attractor when it runs free, long after its forecast is lost."""

from dataclasses import dataclass, replace

import numpy as np

from chaosbench.data.gaps import interpolated
from chaosbench.data.scaling import Scaler
from chaosbench.data.windows import windows
from chaosbench.dynamics.forecaster import Predictor, called, without_gaps
from chaosbench.evaluation.task import HeldOutTask
from chaosbench.typedefs import Array

_RUNS = 10
_TWINS = 40
_STRETCHES = 200
_LONGEST = 50_000  # steps
_NUDGE, _LINEAR = 1e-7, 1e-2  # of the spread: where twins start, and how far they grow freely


@dataclass(frozen=True)
class Climate:
    """Of `runs` free runs of that many `steps`, the share that stayed `bounded`."""

    steps: int
    runs: int
    bounded: float
    distribution: float | None = None
    spectrum: float | None = None
    lyapunov_exponent: float | None = None


def climate_scores(
    model: Predictor, task: HeldOutTask, duration: float, exponent: float | None
) -> Climate:
    """From free runs of `duration` Lyapunov times or, with no `exponent`, as long as the data.

    A run is bounded if it does not diverge, as the guard judges that. The distances and the model's
    own exponent come from the bounded runs, less their first fifth. A series that drifts, turns or
    is driven by inputs has no climate of its own to compare them with.
    """
    series, dt = task.clean, task.clean.dt
    steps = min(len(series), 2000)
    if exponent and exponent > 0:
        steps = int(np.clip(duration / (exponent * dt), 20, _LONGEST))
    some, length = (
        task.starts[:: max(1, len(task.starts) // _RUNS)][:_RUNS],
        task.guard.context(model),
    )
    histories, drive = (
        (few := replace(task, starts=some)).histories(length),
        few.drive(length, steps),
    )
    runs = called(model, without_gaps(model, histories, drive)[:, -model.context :], steps, drive)
    bounded = task.guard.sound_steps(runs, interpolated(histories)) == steps
    climate = Climate(steps, len(runs), float(bounded.mean()))
    if not bounded.any() or task.guard.drift.window or series.roles.inputs or series.roles.angles:
        return climate
    runs, truth = runs if bounded.all() else runs[bounded], series.interpolated().values
    settled, spread = runs[:, steps // 5 :], Scaler.fit(truth).spread
    if (own := model.known_exponent) is None:
        own = twin_growth(model, runs, drive[bounded, -steps:, 0], dt, spread, steps // 8) / dt
    return replace(
        climate,
        distribution=distribution_distance(settled, series.values),
        spectrum=spectrum_distance(settled, truth),
        lyapunov_exponent=own,
    )


def distribution_distance(runs: Array, truth: Array) -> float:
    """The Wasserstein distance between the values of `runs` [runs, time, dim] and those of `truth`
    [time, dim], over the true spread, averaged over the variables."""
    levels, spread = (np.arange(200) + 0.5) / 200, Scaler.fit(truth).spread

    def quantiles(values: Array) -> Array:
        ordered = np.sort(values[~np.isnan(values)])
        return ordered[(levels * len(ordered)).astype(int)]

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


def twin_growth(
    model: Predictor, runs: Array, times: Array, dt: float, spread: Array, steps: int
) -> float:
    """The model's largest exponent per step: the slope of the mean log distance between twin
    forecasts from its own `runs` at those `times` [runs, steps], while that distance is small. NaN
    if there is no such stretch.

    A random nudge leaves the attractor, where even a stable model may amplify it for a while. So
    the twins first run until they differ in the direction that lasts, and are then brought close.
    """
    context, scaler = model.context, Scaler(0 * spread, spread)
    if runs.shape[1] < context:
        return np.nan
    past = windows(runs, context)
    picks = np.linspace(past.shape[1] // 5, past.shape[1] - 1, _TWINS).astype(int)
    first = past[np.arange(_TWINS) % len(runs), picks]
    clocks = times[np.arange(_TWINS) % len(runs), picks]  # of each history's first sample
    gap = _NUDGE * spread * np.random.default_rng(0).normal(size=(_TWINS, 1, len(spread)))

    def twins(first: Array, gap: Array, clocks: Array, steps: int) -> tuple[Array, Array, Array]:
        """One of each pair, with its history, the gap to the other, and the clock of its last
        `context` samples. Lost pairs are dropped."""
        histories = np.vstack([first, first + gap])
        drive = (np.tile(clocks, 2)[:, None] + dt * np.arange(context + steps))[..., None]
        first, second = np.split(np.hstack([histories, called(model, histories, steps, drive)]), 2)
        kept = np.isfinite(second - first).all(axis=(1, 2))
        return first[kept], (second - first)[kept], clocks[kept] + dt * steps

    with np.errstate(all="ignore"):
        first, gap, clocks = twins(first, gap, clocks, steps // 4 + 1)
        first, gap = first[:, -context:], gap[:, -context:]
        sizes = np.abs(scaler.scale(gap)).max(axis=(1, 2), keepdims=True)
        if not len(first) or not sizes.all():
            return np.nan
        gap = twins(first, gap * (_NUDGE / sizes), clocks, steps)[1][:, context:]
        curve = np.log(np.abs(scaler.scale(gap)).max(axis=2)).sum(axis=0) / len(gap)
    usable = (curve < np.log(_LINEAR)) & (curve > np.log(1e-13))
    end = len(curve) if usable.all() else int(usable.argmin())
    fitted = np.arange(end // 5, end)
    return float(np.polyfit(fitted, curve[fitted], 1)[0]) if len(fitted) > 2 else np.nan
