"""Whether a model is better than the strongest baseline: a paired test on the same starts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from chaosbench.data.angles import wrapped
from chaosbench.data.scaling import Scaler
from chaosbench.evaluation.skill import Skill
from chaosbench.evaluation.task import HeldOutTask
from chaosbench.typedefs import Array

Outcome = Literal["better", "level", "worse"]
Reason = Literal["clear", "too close", "too few starts", "diverged", "is a baseline"]

LEVEL = 0.05
FEWEST_BLOCKS = 4

_MOST_BLOCKS = 25
_MARGIN = 0.02  # a smaller difference in the error is a tie, however sure it is
_SKILL = 0.9  # of the training mean's squared error, that a model's must stay below
_ROUNDING = 1e-24  # squared normalised errors below this are all the same


@dataclass(frozen=True)
class Verdict:
    """`error_ratio` is the model's rms error over that of the baseline it is `against`, as a
    geometric mean over the first `leads`. `p_value` is the chance of so consistent a difference
    between equally good models, or None with too few `independent_starts`."""

    outcome: Outcome
    against: str
    reason: Reason
    error_ratio: float
    p_value: float | None
    leads: int
    independent_starts: int


def judge(
    own: Skill, baselines: Mapping[str, Skill], task: HeldOutTask, itself: str | None
) -> Verdict:
    """`itself` names the baseline that the model is, if it is one.

    The leads are those up to the first at which no model has skill, and lead k has the weight 1/k.
    To be better, a model must be better than each baseline and never diverge. So the verdict is
    against the strongest of those that it does not beat or, if it beats all, the strongest.
    """
    curves = [_mean(skill.squared_errors) for skill in (own, *baselines.values())]
    held = task.held_anomalies
    uninformed = (held.spread**2 + held.mean**2) @ task.yardstick.weights**2
    unskilled = np.fmin.reduce(curves) >= _SKILL * uninformed
    leads = max(1, int(unskilled.argmax())) if unskilled.any() else task.horizon
    train = task.guard.drift.departures_of(task.train.interpolated())
    memory = memory_of(wrapped(train.values, train.angles)[:, train.targets])
    verdicts = [
        _compare(own.squared_errors[:, :leads], other.squared_errors[:, :leads], name, task, memory)
        for name, other in baselines.items()
    ]
    order = ("worse", "level", "better")
    found = min(verdicts, key=lambda one: (order.index(one.outcome), -one.error_ratio))
    if np.median(own.sound) < leads:  # most of the errors that were compared are the fallback's
        return replace(found, outcome="worse", reason="diverged")
    if itself and found.outcome != "worse":
        return Verdict("level", itself, "is a baseline", 1.0, None, leads, found.independent_starts)
    if found.outcome == "better" and own.diverged.any():
        return replace(found, outcome="level", reason="diverged")
    return found


def memory_of(values: Array) -> int:
    """The lag at which the mean autocorrelation of `values` [time, dim] has fallen to 1/2, to
    within a quarter. Starts that are closer than this begin from much the same state."""
    scaled = Scaler.fit(values[-5000:]).scale(values[-5000:])
    lag = 1
    while (
        2 * lag < len(scaled) and np.vdot(scaled[lag:], scaled[:-lag]) > np.vdot(scaled, scaled) / 2
    ):
        lag += 1 + lag // 4
    return lag


def _compare(own: Array, other: Array, name: str, task: HeldOutTask, memory: int) -> Verdict:
    """From two models' squared errors [starts, leads], which are NaN where nothing was measured.

    For the first 1, 4, 16, ... leads, the starts are cut into blocks of time that are as long as
    those leads and as the series' `memory`. A block counts once, as (b - m) / (b + m + s) for
    the baseline's and the model's loss in it. With s, the mean of b + m, neither one wild block nor
    many calm ones decide. Student's test on the blocks gives a p for each number of
    leads, and the least is multiplied by how many were tested.
    """
    from scipy.special import stdtr  # slow to import

    own, other = own + _ROUNDING, other + _ROUNDING
    means = _mean(own), _mean(other)
    weights = np.where(np.isnan(means[0]), 0, 1 / np.arange(1, own.shape[1] + 1))
    logs = np.nan_to_num(np.log(means[0] / means[1]))
    ratio = float(np.exp(logs @ weights / (2 * weights.sum() or 1)))
    weights = np.nan_to_num(weights / (means[0] + means[1]))
    elapsed, p_values, counts = task.starts - task.starts[0], [], []
    for leads in dict.fromkeys(min(4**power, own.shape[1]) for power in range(12)):
        length = max(leads, memory, -(-(elapsed[-1] + 1) // _MOST_BLOCKS))
        blocks = np.minimum(elapsed // length, max(0, (elapsed[-1] + 1) // length - 1))
        mine, theirs = (
            np.bincount(blocks, np.nan_to_num(errors[:, :leads]) @ weights[:leads])
            for errors in (own, other)
        )
        if not (measured := mine > 0).any():
            continue
        mine, theirs = mine[measured], theirs[measured]
        gains = (theirs - mine) / (theirs + mine + np.mean(theirs + mine)) * np.sign(1 - ratio)
        counts.append(len(gains))
        if len(gains) >= FEWEST_BLOCKS:
            t = gains.mean() * len(gains) ** 0.5 / (gains.std(ddof=1) + 1e-12)
            p_values.append(float(stdtr(len(gains) - 1, -t)))
    p = min(1.0, len(p_values) * min(p_values)) if p_values else None
    found = Verdict("level", name, "too close", ratio, p, own.shape[1], max(counts, default=0))
    if p is None:
        return replace(found, reason="too few starts")
    if p > LEVEL or abs(np.log(ratio)) < _MARGIN:
        return found
    return replace(found, outcome="better" if ratio < 1 else "worse", reason="clear")


def _mean(errors: Array) -> Array:
    """Over the starts that are not NaN, or NaN if there are none."""
    counts = np.isfinite(errors).sum(axis=0)
    return np.nansum(errors, axis=0) / np.where(counts > 0, counts, np.nan)
