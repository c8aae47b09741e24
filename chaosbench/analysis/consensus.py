"""An exponent is stated only where independent estimates of it agree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chaosbench.analysis.lyapunov import NEAR_BEST, LyapunovEstimate

_AGREEMENT = 2.0  # the factor within which all estimates must lie
_BIAS = 1.5  # the share by which a fit's exponent can be off, for each standard deviation of error
_WIDEST = 4.0  # the ratio of an interval's ends


@dataclass(frozen=True)
class Exponent:
    """Per unit of time."""

    value: float
    interval: tuple[float, float]


def agreed_exponent(
    estimates: Sequence[LyapunovEstimate], slope: float | None = None
) -> Exponent | None:
    """The mean of the `estimates` that predict nearly as well as the best, or None where they and
    the `slope` of the divergence curve disagree, or leave too wide an interval.

    The interval spans theirs. Blocks of time show only chance, so it is then widened on either
    side by the factor 1 + 1.5 e, where e is the least prediction error.
    """
    error = min(estimate.error for estimate in estimates)
    near = [estimate for estimate in estimates if estimate.error <= NEAR_BEST * error]
    values = [estimate.exponent for estimate in near]
    low = min(estimate.interval[0] for estimate in near) / (1 + _BIAS * error)
    high = max(estimate.interval[1] for estimate in near) * (1 + _BIAS * error)
    compared = values if slope is None else [*values, slope]
    if max(compared) > _AGREEMENT * min(compared) or high > _WIDEST * low:
        return None
    return Exponent(float(np.mean(values)), (low, high))
