"""Every measurement of one variable on which a verdict can rest. Each is made when first needed."""

from functools import cached_property

import numpy as np

from chaosbench.analysis.cycles import CycleTest, cycle_test
from chaosbench.analysis.divergence import Divergence, neighbour_divergence
from chaosbench.analysis.kernel_map import KernelMap
from chaosbench.analysis.lyapunov import SHORTEST, LyapunovEstimate, largest_exponent, pooled_rate
from chaosbench.analysis.reconstruction import (
    delay_vectors,
    moving_average,
    noise_level,
    regression_error,
    spread_indices,
    standardise,
    time_scale,
    working_lag,
)
from chaosbench.analysis.recurrence import repeat_mismatch
from chaosbench.analysis.surrogates import SurrogateTest, surrogate_test
from chaosbench.typedefs import Array

CLEAN = 0.004  # standard deviations: noise or error below this biases no exponent
_SPIKY = 12  # the range of a series, over the width of its baseline
_NOISE_WIDTH, _LEAST_WIDTH = 10, 0.01  # of a baseline: in noise levels, and in standard deviations
_FINEST = 24  # samples to a lag, beyond which they are averaged in blocks
_LONGEST = 20_000  # lags
_MEMORIES = (6, 12)  # lags in the states of the kernel maps
_STEPS = 4000  # lags over which a kernel map's exponent is taken
_LINEAR_MEMORY, _HALF_CYCLE = 24, 4  # lags


class Evidence:
    """Of `x` [time], sampled every `dt`. `seed` draws the surrogates."""

    def __init__(self, x: Array, dt: float, seed: int) -> None:
        plain = standardise(x)
        # Fits would ignore a narrow baseline. A smooth change of scale keeps the exponents.
        low, median, high = np.percentile(plain, [25, 50, 75])
        width = max(high - low, _NOISE_WIDTH * noise_level(plain), _LEAST_WIDTH)
        self.spiky = bool(np.ptp(plain) > _SPIKY * width)
        x = standardise(np.arcsinh((plain - median) / width)) if self.spiky else plain
        self.time_scales, lag = len(x) / time_scale(x), working_lag(x)
        stride = max(1, lag // _FINEST)
        self.plain, self.x = (
            moving_average(series[: _LONGEST * lag], stride)[::stride] for series in (plain, x)
        )
        self.lag, self.dt, self.seed = round(lag / stride), dt * stride, seed
        self.noise = noise_level(self.x)

    @cached_property
    def smoothed(self) -> Array:
        """Averaged over a lag where there is noise, which would flatten the fitted slopes."""
        if self.lag == 1 or self.noise <= CLEAN or len(self.x) - self.lag < SHORTEST:
            return self.x
        # Coarse sampling passes for noise, but no fit predicts better than real noise allows.
        if self.lag == 2 and largest_exponent(self.x, lag=2).error < self.noise:
            return self.x
        return standardise(moving_average(self.x, self.lag))

    @cached_property
    def local(self) -> LyapunovEstimate:
        return largest_exponent(self.smoothed, self.dt, self.lag)

    @cached_property
    def fitted(self) -> KernelMap:
        maps = [KernelMap(self.smoothed[:, None], memory, self.lag) for memory in _MEMORIES]
        return min(maps, key=lambda fitted: fitted.error)

    @cached_property
    def estimates(self) -> list[LyapunovEstimate]:
        """From local fits and, unless those are all but exact, from one kernel map. The better
        predictor comes first."""
        found = [self.local]
        if self.local.error > CLEAN:
            rate = pooled_rate([self.fitted.growth(_STEPS) / (self.lag * self.dt)])
            found.append(LyapunovEstimate(*rate, self.fitted.memory, self.lag, self.fitted.error))
        return sorted(found, key=lambda estimate: estimate.error)

    @cached_property
    def step_ratio(self) -> float:
        """The least nonlinear error one lag ahead, over that of a long linear regression."""
        return self.estimates[0].error / self._linear_error(1)

    @cached_property
    def forecast_ratio(self) -> float:
        """The same for forecasts of the kernel map, about half a cycle ahead."""
        return self.fitted.forecast_error(_HALF_CYCLE) / self._linear_error(_HALF_CYCLE)

    @cached_property
    def curve(self) -> Divergence:
        return neighbour_divergence(self.smoothed, max(2, self.local.dimension), self.lag, self.dt)

    @cached_property
    def surrogates(self) -> SurrogateTest:
        return surrogate_test(self.x, self.lag, np.random.default_rng(self.seed))

    @cached_property
    def cycles(self) -> CycleTest:
        return cycle_test(self.plain, min(self.lag, working_lag(self.plain)))

    @cached_property
    def mismatch(self) -> float:
        return repeat_mismatch(self.smoothed)

    @cached_property
    def smooth(self) -> bool:
        """Whether a linear regression foresees most of the change over a lag."""
        change = self.smoothed[self.lag :] - self.smoothed[: -self.lag]
        return bool(self._linear_error(1) < change.std() / 2)

    def _linear_error(self, lags: int) -> float:
        vectors = delay_vectors(self.smoothed, _LINEAR_MEMORY + lags, self.lag)
        vectors = vectors[spread_indices(len(vectors), _STEPS)]
        return regression_error(vectors[:, :_LINEAR_MEMORY], vectors[:, -1:])
