"""Whether a history [time, dim] is like those that a run was trained and tested on."""

import numpy as np

from chaosbench.data.gaps import interpolated
from chaosbench.data.series import Series
from chaosbench.data.windows import windows
from chaosbench.dynamics.forecaster import forecast_apart, without_gaps
from chaosbench.evaluation.bands import COVERAGE
from chaosbench.runs.run import Run
from chaosbench.typedefs import Array, Flags

_RECENT = (4, 16)  # the fewest and the most samples that say where a series is
_FAR = 0.25  # of the training range
_ROUNDING = 1e-12  # of a value
_WILD = 1e300
_TRIALS, _TRIAL_STEPS = 16, 8
_ROUGHER = 2.0  # times the band's half-width, which the median error may reach
_SURPRISE = 3.0  # times the worst held-out step, which one of the last errors may reach


def unfamiliar(run: Run, history: Array) -> tuple[Flags, Flags]:
    """Which variables are unlike the training part, and for which no held-out error can speak.

    A variable that drifts is expected to leave its range, though not by more than that range.
    """
    guard, seen = run.guard, run.samples["extent"]
    drift, recent = guard.drift, interpolated(history)[-np.clip(run.model.context, *_RECENT) :]

    def outside(extent: Array, margin: float) -> Flags:
        (low, high), values = drift.lift(extent), drift.lift(recent)
        room = margin * (high - low) + _ROUNDING * np.maximum(-low, high)
        return np.asarray(((values < low - room) | (values > high + room)).any(axis=0))

    far = np.where(drift.drifts, outside(seen, 1.0), outside(guard.extent, _FAR))
    untested = outside(seen, _FAR) & ~drift.drifts
    untested |= (untested & (np.ptp(guard.extent, axis=0) > 0)).any()
    return far | (guard.moved(history[None])[0][0] > 0), untested


def described(run: Run, history: Series, strange: Flags) -> str:
    at, others = int(strange.argmax()), int(strange.sum()) - 1
    (low, high), recent = run.guard.extent[:, at], history.values[-_RECENT[1] :, at]
    how = (
        f"lies from {recent.min():.4g} to {recent.max():.4g}, where the training range was "
        f"{low:.4g} to {high:.4g}"
    )
    if run.guard.drift.drifts[at] and run.guard.moved(history.values[None])[0][0, at]:
        how = "has jumped, or changed its slope"
    elif low <= recent.min() and recent.max() <= high:
        how = f"stays near {np.median(recent):.4g} for longer than it ever did"
    return (
        f"No skill is claimed, since the history is outside what the model was trained on: "
        f"{history.names[at]} {how}{f'. So it is for {others} more' * (others > 0)}."
    )


def unfamiliar_input(run: Run, inputs: Array) -> tuple[int, str] | None:
    """The first step at which `inputs` [1 + steps, count], which begin with the history's last, lie
    well outside their training range, and a sentence on it."""
    low, high = run.guard.input_extent[:, : inputs.shape[1]]
    room = _FAR * (high - low) + _ROUNDING * np.maximum(-low, high)
    for step, at in np.argwhere((inputs < low - room) | (inputs > high + room))[:1]:
        return max(0, step - 1), (
            f"No skill or band is claimed from step {max(1, step)}, since the input "
            f"{run.tail.roles.inputs[at]} is {inputs[step, at]:.4g}, where the training range was "
            f"{low[at]:.4g} to {high[at]:.4g}."
        )
    return None


def head_start(run: Run, history: Array, drive: Array) -> int:
    """By how many steps a forecast from this history starts out behind the held-out ones, because
    it is noisier or rounder than they were, ends in an outlier or a gap, or follows another law.
    The `drive` begins where it does.

    The model forecasts a few steps from each of the last samples. If the median error of the first
    step is well over the band's half-width, or one of the last is well over any held-out error, the
    errors are looked up among the half-widths of later leads.
    """
    context, drift = run.model.context, run.guard.drift
    widths = np.fmax.accumulate(np.nan_to_num(run.samples["half_widths"]))
    unseen = int(np.isnan(history[::-1, run.tail.targets]).cumprod(axis=0).sum(axis=0).max())
    if (count := min(_TRIALS, len(history) - context)) < 1:
        return unseen
    first = max(0, len(history) - run.guard.context(run.model) - count)
    closed, recent = interpolated(history)[first:], history[first:]
    drive = np.pad(drive[first : len(history) + _TRIAL_STEPS], [(0, _TRIAL_STEPS), (0, 0)], "edge")
    history = without_gaps(
        run.model, np.where(np.isnan(recent).all(axis=0), closed, recent)[None], drive[None]
    )[0]
    pasts = windows(history[-context - count : -1], context)
    pasts = np.where(
        np.isnan(pasts).all(axis=1, keepdims=True),
        windows(closed[-context - count : -1], context),
        pasts,
    )
    drives = windows(drive, context + _TRIAL_STEPS)[len(history) - context - count :][:count]
    truth = np.vstack(
        [drift.track(recent)[-count:], np.full((_TRIAL_STEPS, widths.shape[1]), np.nan)]
    )
    forecasts = drift.lift(
        np.nan_to_num(forecast_apart(run.model, pasts, _TRIAL_STEPS, drives), nan=_WILD).clip(
            -_WILD, _WILD
        )
    )
    errors = np.abs(forecasts - windows(truth, _TRIAL_STEPS)[:count])
    errors -= _ROUNDING * np.abs(drift.track(closed)[-count:]).max(axis=0)
    latest = np.nan_to_num(errors[-_RECENT[0] :, 0]).max(axis=0)
    rough = (
        np.ma.median(np.ma.masked_invalid(errors[:, 0]), axis=0).filled(0) > _ROUGHER * widths[0]
    )
    surprised = latest > _SURPRISE * np.fmax(run.samples["worst_step"], widths[0])
    behind = [unseen]
    for at in np.flatnonzero((rough | surprised) & (np.ptp(run.guard.extent, axis=0) > 0)):
        lags = np.searchsorted(widths[:, at], errors[..., at]) - np.arange(_TRIAL_STEPS)
        lags[errors[..., at] > widths[-1, at]] = len(widths)
        behind.append(np.quantile(lags[np.isfinite(errors[..., at])], COVERAGE) * rough[at])
        behind.append(np.searchsorted(widths[:, at], latest[at]) * surprised[at])
    return int(max(behind))
