"""How far behind a forecast starts, from a history that the model fits worse than it should."""

import numpy as np

from chaosbench.data.gaps import interpolated
from chaosbench.data.windows import windows
from chaosbench.dynamics.forecaster import Predictor, forecast_apart, without_gaps
from chaosbench.evaluation.bands import COVERAGE
from chaosbench.models.guard import Guard
from chaosbench.typedefs import Array, Flags

ROUNDING = 1e-12  # of a value

_LATEST = 4  # samples, any of which may be an outlier
_WILD = 1e300
_TRIALS, _TRIAL_STEPS = 16, 8
_ROUGHER = 2.0  # times the band's half-width, which the median error may reach
_SURPRISE = 3.0  # times the worst step, which one of the last errors may reach


def head_start(
    model: Predictor,
    guard: Guard,
    history: Array,
    drive: Array,
    widths: Array,
    worst: Array,
    targets: Flags,
) -> int:
    """By how many steps a forecast from this history starts out behind those that had these
    half-`widths` and that `worst` first step, because it is noisier or rounder than they were, ends
    in an outlier or a gap, or follows another law. The `drive` begins where it does.

    The model forecasts a few steps from each of the last samples. If the median error of the first
    step is well over the band's half-width, or one of the last is well over that worst, the
    errors are looked up among the half-widths of later leads.
    """
    context, drift = model.context, guard.drift
    widths = np.fmax.accumulate(np.nan_to_num(widths))
    unseen = int(np.isnan(history[::-1, targets]).cumprod(axis=0).sum(axis=0).max())
    if (count := min(_TRIALS, len(history) - context)) < 1:
        return unseen
    first = max(0, len(history) - guard.context(model) - count)
    closed, recent = interpolated(history)[first:], history[first:]
    drive = np.pad(drive[first : len(history) + _TRIAL_STEPS], [(0, _TRIAL_STEPS), (0, 0)], "edge")
    history = without_gaps(
        model, np.where(np.isnan(recent).all(axis=0), closed, recent)[None], drive[None]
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
        np.nan_to_num(forecast_apart(model, pasts, _TRIAL_STEPS, drives), nan=_WILD).clip(
            -_WILD, _WILD
        )
    )
    errors = np.abs(forecasts - windows(truth, _TRIAL_STEPS)[:count])
    errors -= ROUNDING * np.abs(drift.track(closed)[-count:]).max(axis=0)
    latest = np.nan_to_num(errors[-_LATEST:, 0]).max(axis=0)
    rough = (
        np.ma.median(np.ma.masked_invalid(errors[:, 0]), axis=0).filled(0) > _ROUGHER * widths[0]
    )
    surprised = latest > _SURPRISE * np.fmax(worst, widths[0])
    behind = [unseen]
    for at in np.flatnonzero((rough | surprised) & (np.ptp(guard.extent, axis=0) > 0)):
        lags = np.searchsorted(widths[:, at], errors[..., at]) - np.arange(_TRIAL_STEPS)
        lags[errors[..., at] > widths[-1, at]] = len(widths)
        behind.append(np.quantile(lags[np.isfinite(errors[..., at])], COVERAGE) * rough[at])
        behind.append(np.searchsorted(widths[:, at], latest[at]) * surprised[at])
    return int(max(behind))
