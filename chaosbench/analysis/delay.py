"""The delay of an embedding, by mutual information (Qiao et al. 2023, Algorithm 1)."""

from dataclasses import dataclass

import numpy as np

from chaosbench.typedefs import Array


@dataclass(frozen=True, eq=False)
class DelayEstimate:
    """`information[k]` is the mutual information in nats at a delay of k samples. `delay` is its
    first minimum, or None where there is none in that range."""

    delay: int | None
    information: Array


def mutual_information_delay(x: Array, longest: int, bins: int = 16) -> DelayEstimate:
    """I = H(S) + H(Q) - H(S, Q) (Eq. 13) between `x` [time] and its delayed copy, in equal bins."""
    cells = np.minimum(((x - x.min()) * (bins / (np.ptp(x) or 1.0))).astype(np.intp), bins - 1)
    rows = cells * bins
    information = np.empty(min(longest, len(x) - 1) + 1)
    for delay in range(len(information)):
        pairs = rows[: len(x) - delay] + cells[delay:]
        joint = np.bincount(pairs, minlength=bins**2).reshape(bins, bins) / len(pairs)
        information[delay] = _entropy(joint.sum(0)) + _entropy(joint.sum(1)) - _entropy(joint)
    rises = np.flatnonzero(np.diff(information[1:]) > 0)
    return DelayEstimate(int(rises[0]) + 1 if len(rises) else None, information)


def _entropy(probabilities: Array) -> float:
    """Eq. 11, with the minus sign that it lacks."""
    occupied = probabilities[probabilities > 0]
    return -float(occupied @ np.log(occupied))
