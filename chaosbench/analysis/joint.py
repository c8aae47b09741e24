"""Chaos of many dimensions, which no one variable can show: do all of them set their own future?"""

from dataclasses import dataclass
from typing import NamedTuple

from chaosbench.analysis.kernel_map import KernelMap
from chaosbench.analysis.lyapunov import LyapunovEstimate, pooled_rate
from chaosbench.analysis.reconstruction import (
    moving_average,
    principal_components,
    regression_error,
    working_lag,
)
from chaosbench.typedefs import Array

CLEAR_RATIO = 0.4

_MOST_COMPONENTS = 48
_FINEST = 12  # lags to a time scale
_LONGEST = 40_000  # lags
_JITTER, _FIRM_JITTER = 0.01, 0.04  # in all, as shares of the spread
_STEPS = 20_000  # lags over which an exponent is taken
_HOPELESS = 0.8  # an error ratio that no other lag will mend


@dataclass(frozen=True, eq=False)
class JointTest:
    """`error` is the rms miss one time scale ahead, in standard deviations, of a nonlinear map of
    the principal `components`, and `error_ratio` is that over a linear regression's. `estimates`
    come from that map and a stiffer one, and only where the series is `deterministic`."""

    components: int
    error: float
    error_ratio: float
    estimates: tuple[LyapunovEstimate, ...]

    @property
    def deterministic(self) -> bool:
        return self.error_ratio < CLEAR_RATIO

    @property
    def nonlinear(self) -> bool:
        return self.error_ratio < _HOPELESS


class _Fit(NamedTuple):
    ratio: float
    error: float
    map: KernelMap


def joint_test(values: Array, dt: float) -> JointTest:
    """Fit maps to `values` [time, dim], sampled every `dt`.

    Over a short lag most equations are nearly quadratic. The lag is doubled while that helps, as it
    does against noise. An exponent that the system does not have changes with the jitter.
    """
    states = principal_components(values, _MOST_COMPONENTS)
    scale, count = working_lag(states[:, 0]), states.shape[1]

    def fit(lag: int, jitter: float) -> _Fit:
        record, steps = moving_average(states[: _LONGEST * lag], lag), round(scale / lag)
        fitted = KernelMap(record, 1, lag, quadratic=True, jitter=jitter / count**0.5)
        error, lead = fitted.forecast_error(steps), steps * lag
        return _Fit(error / regression_error(record[:-lead], record[lead:]), error, fitted)

    best = fit(max(1, scale // _FINEST), _JITTER)
    while best.ratio < _HOPELESS and (lag := 2 * best.map.lag) <= scale / 2:
        if (longer := fit(lag, _JITTER)).ratio >= best.ratio:
            break
        best = longer
    estimates, lag = [], best.map.lag
    for found in (best, fit(lag, _FIRM_JITTER)) if best.ratio < CLEAR_RATIO else ():
        rate = pooled_rate([found.map.growth(_STEPS) / (lag * dt)])
        estimates.append(LyapunovEstimate(*rate, count, lag, found.error))
    return JointTest(count, best.error, best.ratio, tuple(estimates))
