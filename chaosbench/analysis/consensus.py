"""An exponent is stated only where independent estimates of it agree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chaosbench.analysis.lyapunov import NEAR_BEST, LyapunovEstimate

_LEAST_BIAS = 0.02  # of fits to clean data
_WIDEST = 8.0  # the ratio of an interval's ends


@dataclass(frozen=True)
class Tolerance:
    """Estimates must lie within the factor `agreement`. A fit that misses by e standard deviations
    can still be off by the factor 1.02 + `bias` e."""

    agreement: float
    bias: float


@dataclass(frozen=True)
class Exponent:
    """Per unit of time."""

    value: float
    interval: tuple[float, float]


def agreed_exponent(
    estimates: Sequence[LyapunovEstimate], tolerance: Tolerance, slope: float | None = None
) -> Exponent | None:
    """The mean of the `estimates` that predict nearly as well as the best, or None where they and
    the `slope` of the divergence curve disagree, or leave too wide an interval.

    The interval spans theirs. Blocks of time show only chance, so it is then widened on either
    side by the bias of the best fit.
    """
    error = min(estimate.error for estimate in estimates)
    near = [estimate for estimate in estimates if estimate.error <= NEAR_BEST * error]
    values = [estimate.exponent for estimate in near]
    widening = 1 + _LEAST_BIAS + tolerance.bias * error
    low = min(estimate.interval[0] for estimate in near) / widening
    high = max(estimate.interval[1] for estimate in near) * widening
    compared = values if slope is None else [*values, slope]
    if max(compared) > tolerance.agreement * min(compared) or high > _WIDEST * low:
        return None
    return Exponent(float(np.mean(values)), (low, high))
