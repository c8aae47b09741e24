"""The Lyapunov spectrum of a fitted law, by the QR method of Benettin et al. (1980)."""

from dataclasses import dataclass

import numpy as np

from chaosbench.data.windows import windows
from chaosbench.dynamics.rollout import State, rollout
from chaosbench.estimation.calibration import row_work
from chaosbench.estimation.record import Estimate, Record

_WORK, _FEWEST_ROWS, _MOST_ROWS = 1e9, 2400, 120_000
_STEPS = (600, 1500)  # of a run, of which the first quarter only turns the directions
_MOST_DIRECTIONS, _SHOWN = 40, 6
_MIXED = 0.03  # of the way to another start
_ESCAPED = 100  # times a state's scale


@dataclass(frozen=True)
class Spectrum:
    """The largest `exponents` per unit of time, the standard `error` of the first, and the
    Kaplan-Yorke `dimension`, if they reach that far."""

    exponents: list[float]
    error: float
    dimension: float | None


def lyapunov_spectrum(record: Record, estimate: Estimate) -> Spectrum | None:
    """From free runs that start all over the record. None if they escape."""
    law, size, width = estimate.law, estimate.law.size, estimate.law.size * record.memory
    rows = np.clip(_WORK / row_work(law) / max(1, law.substeps), _FEWEST_ROWS, _MOST_ROWS)
    rows = _FEWEST_ROWS if law.is_slow else rows
    steps = int(np.clip(rows / 8, *_STEPS))
    possible = np.flatnonzero(record.follows)
    starts = possible[np.linspace(0, len(possible) - 1, int(rows / steps)).astype(int)]
    drive = record.series.drive_around(starts + law.memory, law.memory, steps)
    # Runs from the record itself would all follow it, and count the same stretches again.
    past = estimate.windows[starts]
    past = past + _MIXED * (np.roll(past, len(past) // 2, axis=0) - past)
    runs = np.hstack([past, rollout(law, State(past), drive)])
    travelled = np.abs(np.diff(runs, axis=1)) / estimate.scale
    if (kept := (travelled < _ESCAPED).all(axis=(1, 2))).sum() < 2:
        return None
    runs, drives = windows(runs[kept, :-1], law.memory), windows(drive[kept], law.memory + 1)
    slopes = np.stack([law.linearised(*run).by_state for run in zip(runs, drives, strict=True)], 1)
    slopes = np.nan_to_num(slopes, posinf=0, neginf=0) * np.tile(estimate.scale, law.memory)
    slopes /= estimate.scale[:, None]
    basis = np.random.default_rng(0).normal(size=(len(runs), width, min(width, _MOST_DIRECTIONS)))
    growth = []
    for slope in slopes:
        basis, triangle = np.linalg.qr(np.hstack([basis[:, size:], slope @ basis]))
        growth.append(np.log(np.abs(triangle.diagonal(axis1=1, axis2=2)).clip(1e-300)))
    growth = growth[steps // 4 :]
    each = np.mean(growth, axis=0) / law.dt
    order = np.argsort(-each.mean(axis=0))
    exponents, errors = each.mean(axis=0)[order], each.std(axis=0, ddof=1)[order] / len(each) ** 0.5
    early, late = (half.mean(axis=(0, 1))[order] for half in np.array_split(growth, 2))
    errors = np.hypot(errors, (early - late) / law.dt / 2)  # for runs that are too short
    # The exponent along a flow is 0, and a limit cycle's dimension must not hang on its sign.
    rounded = np.where(np.abs(exponents) < 3 * errors + 0.2 / (steps * law.dt), 0, exponents)
    sums = np.cumsum(rounded)
    whole = int((sums >= 0).sum())
    dimension = float(whole) if whole == width else None
    if whole < len(sums):
        dimension = whole + float(sums[whole - 1] / -rounded[whole] if whole else 0)
    return Spectrum(exponents[: max(_SHOWN, whole + 1)].tolist(), float(errors[0]), dimension)
