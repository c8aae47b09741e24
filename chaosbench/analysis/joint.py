"""Chaos of many dimensions, which no one variable can show: do all of them set their own future?"""

from dataclasses import dataclass

from chaosbench.analysis.kernel_map import KernelMap
from chaosbench.analysis.lyapunov import LyapunovEstimate, pooled_rate
from chaosbench.analysis.reconstruction import (
    moving_average,
    principal_components,
    regression_error,
    working_lag,
)
from chaosbench.typedefs import Array

MOST_COMPONENTS = 48

_FINEST = 12  # lags to a time scale
_LONGEST = 40_000  # lags
_JITTER = 0.01  # in all, as a share of the spread
_STEPS = 20_000  # lags over which an exponent is taken
_CLEAR, _HOPELESS = 0.4, 0.8  # error ratios


@dataclass(frozen=True, eq=False)
class JointTest:
    """`error` is the rms miss one time scale ahead, in standard deviations, of a nonlinear map of
    the principal `components`, and `error_ratio` is that over a linear regression's. `estimates`
    come from the two best maps, and only where the series is `deterministic`."""

    components: int
    error: float
    error_ratio: float
    estimates: tuple[LyapunovEstimate, ...]

    @property
    def deterministic(self) -> bool:
        return self.error_ratio < _CLEAR


def joint_test(values: Array, dt: float) -> JointTest:
    """Fit maps over several lags to `values` [time, dim], sampled every `dt`.

    Over a short lag most equations are nearly quadratic. The longer lags average more noise.
    """
    states = principal_components(values, MOST_COMPONENTS)
    scale, count = working_lag(states[:, 0]), states.shape[1]
    finest = max(1, scale // _FINEST)
    fits = []
    for lag in [finest] + [k * finest for k in (2, 4) if 2 * k * finest <= scale]:
        record = moving_average(states[: _LONGEST * lag], lag)
        fitted = KernelMap(record, 1, lag, quadratic=True, jitter=_JITTER / count**0.5)
        steps = round(scale / lag)
        error, lead = fitted.forecast_error(steps), steps * lag
        fits.append((error / regression_error(record[:-lead], record[lead:]), error, fitted))
        if fits[0][0] > _HOPELESS:
            break
    fits.sort(key=lambda fit: fit[0])
    estimates = [
        LyapunovEstimate(
            *pooled_rate([fitted.growth(_STEPS) / (fitted.lag * dt)]), count, fitted.lag, error
        )
        for _, error, fitted in fits[:2]
        if fits[0][0] < _CLEAR
    ]
    return JointTest(count, fits[0][1], fits[0][0], tuple(estimates))
