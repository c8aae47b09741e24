"""From the evidence to a verdict, its reason and, where one can be defended, an exponent."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from chaosbench.analysis.consensus import Exponent, Tolerance, agreed_exponent
from chaosbench.analysis.cycles import FEWEST_CYCLES
from chaosbench.analysis.evidence import CLEAN, Evidence
from chaosbench.analysis.joint import CLEAR_RATIO, JointTest
from chaosbench.analysis.reconstruction import noise_level
from chaosbench.analysis.recurrence import repeat_mismatch

Verdict = Literal["chaotic", "regular", "not distinguishable from noise", "too little data"]

CHAOTIC: Verdict = "chaotic"
REGULAR: Verdict = "regular"
NOISE: Verdict = "not distinguishable from noise"
TOO_LITTLE: Verdict = "too little data"

_LEVEL = 0.05  # of the surrogate test
_CLEAR_GAIN = 0.8  # imperfect surrogates alone give error ratios a little below 1
_STEP_GAIN, _FORECAST_GAIN = 0.3, 0.5  # nonlinear over linear errors that random cycles stay above
_FEW_CYCLES, _GREAT_GAIN = 50, 0.15
_MATCH = 4.0  # the factor within which neighbours part at the fitted rate
_FEW_SCALES, _ENOUGH_SCALES = 30, 100  # time scales: to call a series regular, and chaotic
_NOISY = 0.03  # standard deviations of noise from which it can hide chaos
_EXACT, _FORGETS = 0.01, 0.7  # mismatches at which a series surely repeats itself, and does not
_ALONE = Tolerance(agreement=2.0, bias=1.5)
_TOGETHER = Tolerance(agreement=1.3, bias=3.0)  # its estimates share one method, and so its faults
_NO_EXPONENT = " The estimates of the exponent differ too much to give one."


@dataclass(frozen=True)
class Finding:
    """`error` is that of the fit behind a chaotic verdict, in standard deviations. `together`
    says that it rests on all the variables at once."""

    verdict: Verdict
    reason: str
    exponent: Exponent | None = None
    error: float | None = None
    together: bool = False


def judge(found: Evidence) -> Finding:
    """Of one variable. The order matters: a sine is its own surrogate, and a square wave beats
    its surrogates."""
    return (
        _regular(found)
        or _linear_noise(found)
        or _random_cycles(found)
        or _no_divergence(found)
        or _chaotic(found)
    )


def judge_together(joint: JointTest, leading: Evidence) -> Finding | None:
    """A chaotic finding for all the variables at once, or None. Waves and random cycles are
    nonlinear too, and a fit to them can stretch, so the `leading` variable must be neither."""
    if not joint.deterministic or min(estimate.interval[0] for estimate in joint.estimates) <= 0:
        return None
    if leading.mismatch < _FORGETS or leading.time_scales < _ENOUGH_SCALES or leading.cycles.random:
        return None
    exponent = agreed_exponent(joint.estimates, _TOGETHER)
    reason = (
        f"Together the variables set their own future: a nonlinear map has "
        f"{joint.error_ratio:.0%} of a linear one's error, and it moves similar states apart."
    )
    return Finding(CHAOTIC, reason + _NO_EXPONENT * (not exponent), exponent, joint.error, True)


def not_together(finding: Finding, joint: JointTest) -> Finding:
    """An inconclusive `finding` of one variable, with what all of them together add to it."""
    gain = f"a nonlinear map has {joint.error_ratio:.0%} of a linear one's error"
    if joint.deterministic:
        more = f"{gain}, but it is not shown to be chaotic."
    elif joint.nonlinear:
        more = (
            f"{gain}, and chaos needs under {CLEAR_RATIO:.0%}. If it is there, a longer record, "
            "finer sampling or more of the system's variables could show it."
        )
    else:
        more = "a nonlinear map does little better than a linear one, or worse."
    return replace(finding, reason=f"{finding.reason} For all the variables together, {more}")


def _regular(found: Evidence) -> Finding | None:
    curve = found.curve
    slow = found.time_scales < _FEW_SCALES
    # What a fit misses is noise only if the record has returned often enough to fit it.
    noise = found.local.error if found.time_scales >= 2 * _ENOUGH_SCALES else found.noise
    if found.mismatch < min(max(1.2 * noise, _EXACT), _FORGETS):
        within = _share(repeat_mismatch(found.plain))
        reason = f"The series repeats itself to within {within} of its spread."
    elif curve.bounded and not slow:
        reason = "Similar states stay similar, as they do in cycles or along a trend."
    else:
        return None
    if weak := _weak_chaos(found):
        return weak
    if not curve.bounded:
        return Finding(REGULAR, reason)
    # Off a closed orbit there are no data, so Jacobians there describe only the noise. The
    # margin includes a slope whose total rise is no more than the curve's own ripple.
    first, last = curve.fit
    ripple = np.ptp(curve.log_distance[first:]) / (curve.times[last] - curve.times[first])
    margin = 2 * curve.slope_error + float(ripple)
    interval = curve.slope - margin, curve.slope + margin
    return Finding(REGULAR, reason, Exponent(curve.slope, interval))


def _weak_chaos(found: Evidence) -> Finding | None:
    """Chaos in thin bands round a cycle, which neighbours cannot leave. It rests on the slopes of
    the fits, and those can be believed only where a fit misses by no more than the noise."""
    if not (
        found.lag > 1
        and CLEAN < found.local.error < found.noise
        and found.cycles.deterministic
        and min(estimate.interval[0] for estimate in found.estimates) > 0
    ):
        return None
    return Finding(
        CHAOTIC,
        "The series nearly repeats itself, but one cycle predicts how the next departs, and fits "
        "that are exact to within its noise stretch small differences. No exponent is given: "
        "similar states part too little to confirm one.",
    )


def beats_surrogates(found: Evidence) -> bool:
    return found.surrogates.p_value <= _LEVEL and found.surrogates.error_ratio <= _CLEAR_GAIN


def _linear_noise(found: Evidence) -> Finding | None:
    beaten, p_value = beats_surrogates(found), found.surrogates.p_value
    # A random walk is slow too, but rough, and more of it would change nothing.
    if found.time_scales < _ENOUGH_SCALES and (beaten or found.smooth):
        return Finding(
            TOO_LITTLE,
            "The series changes so slowly for its length that it seldom returns to a similar "
            "state.",
        )
    if beaten:
        return None
    return Finding(
        NOISE,
        f"The series is {'no' if p_value > _LEVEL else 'only slightly'} more predictable than "
        f"random series with the same spectrum and values (p = {p_value:.2g}).",
    )


def _random_cycles(found: Evidence) -> Finding | None:
    cycles, cut = found.cycles, found.cycles.decisive
    if cut is None:
        return Finding(
            TOO_LITTLE,
            f"The series has fewer than {FEWEST_CYCLES} cycles, too few to see whether one "
            "predicts the next.",
        )
    if cycles.strong:
        return None
    if cut.unexplained:
        # A few cycles teach a regression little, where a fit to every sample can still learn.
        if cut.cycles < _FEW_CYCLES and found.forecast_ratio < _GREAT_GAIN:
            return None
        reason = (
            "One cycle predicts the next no better than linear correlation does, as where their "
            "lengths and heights are random or drift."
        )
        return Finding(NOISE, reason + _noise_note(found))
    if found.step_ratio < _STEP_GAIN and (
        cycles.deterministic or found.forecast_ratio < _FORECAST_GAIN
    ):
        return None
    return Finding(
        TOO_LITTLE,
        "The series has nonlinear structure, but so have random cycles and pulses. It predicts "
        "itself too poorly to be told from them." + _noise_note(found),
    )


def _no_divergence(found: Evidence) -> Finding | None:
    curve, rates = found.curve, [estimate.exponent for estimate in found.estimates]
    if found.estimates[0].interval[1] < 0:
        return Finding(
            NOISE,
            "Fits to the series shrink small differences, so noise keeps it irregular, not chaos.",
        )
    if found.estimates[0].interval[0] <= 0:
        cause = "its exponent cannot be told from zero"
    elif curve.rise < math.log(2):
        if weak := _weak_chaos(found):
            return weak
        cause = "the most similar states in it do not even double their distance"
    elif not min(rates) / _MATCH < curve.slope < _MATCH * max(rates):
        cause = "similar states do not move apart at the rate that fits to it give"
    else:
        return None
    return Finding(TOO_LITTLE, f"One cycle predicts the next, but {cause}.{_noise_note(found)}")


def _chaotic(found: Evidence) -> Finding:
    error = found.estimates[0].error
    reason = (
        f"The series is more predictable than its random surrogates (p = "
        f"{found.surrogates.p_value:.2g}), one cycle predicts the next, and similar states move "
        "apart exponentially."
    )
    if found.spiky and found.noise > CLEAN:
        lost = "No exponent is given: between the spikes noise hides the state, which inflates it."
        return Finding(CHAOTIC, f"{reason} {lost}")
    exponent = agreed_exponent(
        found.estimates, _ALONE, found.curve.slope if error > CLEAN else None
    )
    return Finding(CHAOTIC, reason + _NO_EXPONENT * (not exponent), exponent, error)


def _noise_note(found: Evidence) -> str:
    """In a coarsely sampled series, noise cannot be told from the signal."""
    if (noise := noise_level(found.plain)) < _NOISY:
        return ""
    if found.lag > 2:
        return f" Its noise, about {_share(noise)} of its spread, could hide chaos."
    return " It is rough from sample to sample, through noise or coarse sampling."


def _share(fraction: float) -> str:
    return f"{100 * max(fraction, 0.001):.2g}%"
