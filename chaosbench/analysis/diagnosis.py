"""Is a series chaotic, and how far ahead can it be forecast? The estimators, and a verdict."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from chaosbench.analysis.delay import mutual_information_delay
from chaosbench.analysis.dimension import cao_dimension
from chaosbench.analysis.divergence import Divergence, neighbour_divergence
from chaosbench.analysis.lyapunov import SHORTEST, LyapunovEstimate, largest_exponent
from chaosbench.analysis.reconstruction import standardise, time_scale
from chaosbench.analysis.recurrence import repeat_mismatch
from chaosbench.analysis.surrogates import SurrogateTest, surrogate_test
from chaosbench.errors import ChaosbenchError
from chaosbench.series import Scaler, leading_component
from chaosbench.typedefs import Array

Verdict = Literal["chaotic", "regular", "not distinguishable from noise", "too little data"]

_FEWEST = 30  # samples below which there is not even a curve to show
_LEVEL = 0.05  # of the surrogate test
_CLEAR_GAIN = 0.8  # imperfect surrogates alone give error ratios a little below 1
_PREDICTABLE = 0.3  # the largest error one lag ahead at which the Jacobians are believed
_LEAST_ERROR = 0.01  # the initial error from which the horizon of a clean series is counted


@dataclass(frozen=True, eq=False, kw_only=True)
class Analysis:
    """What `diagnose` found.

    `delay` is in samples, `lyapunov_exponent` and `lyapunov_interval` are per unit of time, and
    both are None unless the series is chaotic or regular. `horizon` = ln(1 / `initial_error`) / λ
    is the time in which an error of that many standard deviations grows to one; both are None
    unless the series is chaotic.

    `information[k]` is the mutual information at a delay of k samples, and `e1[m - 1]` and
    `e2[m - 1]` belong to the dimension m. `divergence` and `surrogates` are None for a series too
    short to test.
    """

    verdict: Verdict
    reason: str
    delay: int | None
    dimension: int | None
    information: Array
    e1: Array
    e2: Array
    lyapunov_exponent: float | None = None
    lyapunov_interval: tuple[float, float] | None = None
    horizon: float | None = None
    initial_error: float | None = None
    divergence: Divergence | None = None
    surrogates: SurrogateTest | None = None

    @property
    def p_value(self) -> float | None:
        return self.surrogates.p_value if self.surrogates else None

    @property
    def horizon_definition(self) -> str | None:
        if self.initial_error is None:
            return None
        share = f"{100 * self.initial_error:.2g}%"
        return f"the time in which an error of {share} of the series' spread grows to all of it"

    def to_dict(self) -> dict[str, Any]:
        """The same as plain data, which strict JSON can hold."""
        curve = self.divergence
        divergence = curve and {
            "times": curve.times.tolist(),
            "log_distance": curve.log_distance.tolist(),
            "fit_range": curve.times[list(curve.fit)].tolist(),
            "slope": curve.slope,
        }
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            "delay": self.delay,
            "dimension": self.dimension,
            "lyapunov_exponent": self.lyapunov_exponent,
            "lyapunov_interval": self.lyapunov_interval and list(self.lyapunov_interval),
            "horizon": self.horizon,
            "horizon_definition": self.horizon_definition,
            "p_value": self.p_value,
            "surrogate_error_ratio": self.surrogates and self.surrogates.error_ratio,
            "curves": {
                "mutual_information": self.information.tolist(),
                "e1": self.e1.tolist(),
                "e2": self.e2.tolist(),
                "divergence": divergence,
            },
        }


def diagnose(values: Array, dt: float, seed: int = 0) -> Analysis:
    """Analyse `values` [time, dim] or [time], sampled every `dt`. `seed` draws the surrogates."""
    if not (math.isfinite(dt) and dt > 0):
        raise ChaosbenchError(f"the time step is {dt}.\nGive a step greater than zero.")
    x = standardise(analysed_variable(values))
    scale = time_scale(x)
    delay, information = _delay(x, scale)
    cao = cao_dimension(x, delay or min(scale, len(x) // 10))
    found = Analysis(
        verdict="too little data",
        reason=f"There are {len(x)} samples, and the tests need at least {SHORTEST}.",
        delay=delay,
        dimension=cao.dimension if len(x) >= SHORTEST else None,
        information=information,
        e1=cao.e1,
        e2=cao.e2,
    )
    if len(x) < SHORTEST:
        return found

    estimate = largest_exponent(x, dt)
    curve = neighbour_divergence(x, max(2, estimate.dimension), estimate.lag, dt)
    test = surrogate_test(x, estimate.lag, np.random.default_rng(seed))
    verdict, reason = _judge(estimate, curve, test, repeat_mismatch(x), len(x) / scale)
    found = replace(found, verdict=verdict, reason=reason, divergence=curve, surrogates=test)
    if verdict == "chaotic":
        error = max(estimate.error, _LEAST_ERROR)
        return replace(
            found,
            lyapunov_exponent=estimate.exponent,
            lyapunov_interval=estimate.interval,
            horizon=-math.log(error) / estimate.exponent,
            initial_error=error,
        )
    if verdict == "regular" and curve.bounded:
        # Off a closed orbit there are no data, so Jacobians there describe only the noise. The
        # margin includes a slope whose total rise is no more than the curve's own ripple.
        first, last = curve.fit
        ripple = np.ptp(curve.log_distance[first:]) / (curve.times[last] - curve.times[first])
        margin = 2 * curve.slope_error + float(ripple)
        interval = curve.slope - margin, curve.slope + margin
        return replace(found, lyapunov_exponent=curve.slope, lyapunov_interval=interval)
    if verdict == "not distinguishable from noise":
        if np.size(values) > len(values):
            reason += " One mix of the variables was tested, where chaos of many dimensions hides."
        # E1 levels off for any finite stretch of noise.
        return replace(found, dimension=None, reason=reason)
    return found


def analysed_variable(values: Array) -> Array:
    """The one series [time] that is analysed: the only variable of `values` that varies, in its
    own units, or else the first principal component of those that do."""
    values = np.asarray(values, dtype=float)
    if values.ndim not in (1, 2):
        raise ChaosbenchError(f"the series has the shape {values.shape}.\nGive [time, variables].")
    if len(values) < _FEWEST:
        raise ChaosbenchError(
            f"the series has {len(values)} samples, too few to analyse.\n"
            f"Give at least {SHORTEST}; an exponent usually needs thousands."
        )
    if not np.isfinite(values).all():
        raise ChaosbenchError("the series has missing or infinite values.\nFill them first.")
    values = values.reshape(len(values), -1)
    bounded = values / np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    varying = np.flatnonzero(Scaler.fit(bounded).spread > 0)
    if not len(varying):
        raise ChaosbenchError("the series is constant.\nChoose a column whose values change.")
    return values[:, varying[0]] if len(varying) == 1 else leading_component(bounded[:, varying])


def _delay(x: Array, scale: int) -> tuple[int | None, Array]:
    """The first minimum of the mutual information, and its curve."""
    estimate = mutual_information_delay(x, longest=min(max(60, 6 * scale), len(x) // 4, 2000))
    delay, information = estimate.delay, estimate.information
    # A map's information only decays, and its first minimum is a ripple on the floor that finite
    # counts leave: about (bins - 1)² / 2N. Samples that far apart are unrelated.
    if scale == 1 and delay and information[delay] < 0.02 + 2 * 15**2 / (2 * len(x)):
        delay = 1
    return delay, information


def _judge(
    estimate: LyapunovEstimate,
    curve: Divergence,
    test: SurrogateTest,
    mismatch: float,
    time_scales: float,
) -> tuple[Verdict, str]:
    """The verdict and its reason. `time_scales` is the length of the record in `time_scale`s."""
    # This comes first because a sine is its own surrogate, and a square wave beats its surrogates.
    if mismatch < min(max(1.2 * estimate.error, 0.01), 0.7):
        return "regular", "The series repeats itself, apart from noise."
    if curve.bounded and time_scales >= 30:
        return "regular", "Similar states stay similar, as they do in cycles or along a trend."
    beaten = test.p_value <= _LEVEL and test.error_ratio <= _CLEAR_GAIN
    # A random walk is slow too, but rough, and more of it would change nothing.
    if time_scales < 100 and (beaten or estimate.error < 0.1):
        return "too little data", (
            "The series changes so slowly for its length that it seldom returns to a similar state."
        )
    if not beaten:
        how = "no" if test.p_value > _LEVEL else "only slightly"
        return "not distinguishable from noise", (
            f"The series is {how} more predictable than random series with the same spectrum and "
            f"values (p = {test.p_value:.2g})."
        )
    beats = f"The series is more predictable than its random surrogates (p = {test.p_value:.2g})"
    if (
        estimate.error < _PREDICTABLE
        and estimate.interval[0] > 0
        and curve.rise > math.log(2)
        and estimate.exponent / 4 < curve.slope < 4 * estimate.exponent
    ):
        return "chaotic", f"{beats}, and similar states move apart exponentially."
    return "too little data", f"{beats}, but too short or noisy to show exponential divergence."
