"""How well a calibration knows its parameters."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from chaosbench.estimation.calibration import Calibration
from chaosbench.typedefs import Array

_LEVEL = 0.95
_FROM_THE_PRIOR = 0.3  # of a parameter's variance: with more, the data do not determine it
_LINKED = 0.5  # a correlation, in what the prior decides


@dataclass(frozen=True, eq=False)
class Intervals:
    """`low` and `high` are [parameters]. Each group of the `undetermined` can change together
    without changing the fit, and has only its bounds for an interval."""

    low: Array
    high: Array
    undetermined: list[list[str]]

    @classmethod
    def of(cls, found: Calibration, failed: bool) -> Self:
        """From the inverse of the Schur complement. Residuals that are not noise do not average
        out, so they count as a single one. The intervals also span any other minimum that is as
        likely. A fit that `failed` has no intervals."""
        from scipy.special import stdtrit

        fit, prior, values = found.fit, found.prior, found.law.values
        free, width = prior.free, prior.width[prior.free]
        if failed:
            return cls(np.where(free, np.nan, values), np.where(free, np.nan, values), [])
        information = (
            (fit.gram[:-1, :-1] - fit.shrinkage[1]) * np.outer(width, width) / fit.variance
        )
        sizes = np.sqrt(np.abs(np.diag(information)) + 1)
        strengths, axes = np.linalg.eigh(information / np.outer(sizes, sizes))
        scaled = (axes * strengths.clip(0)) @ axes.T + np.diag(sizes**-2)
        strengths, axes = np.linalg.eigh(scaled)
        covariance = (axes / strengths.clip(1e-15)) @ axes.T / np.outer(sizes, sizes)
        decided = covariance @ covariance  # the part that the prior gives
        loose = np.diag(decided) > _FROM_THE_PRIOR * np.diag(covariance)
        loose |= np.square(axes[:, strengths < 1e-11]).sum(axis=1) > 1e-3
        half = np.zeros(len(values))
        half[free] = np.where(loose, np.inf, np.sqrt(np.diag(covariance)) * width)
        half *= stdtrit(fit.spare, (1 + _LEVEL) / 2)
        if correlation := found.residuals.correlation:
            half *= np.sqrt(max(1, fit.freedom[0].sum(), correlation * fit.spare))
        each = [values, *(one for one in found.rivals if (np.abs(one - values) > half).any())]
        names = np.array(list(found.law.statement.parameters), dtype=object)[free][loose]
        return cls(
            np.maximum(np.min(each, axis=0) - half, prior.low),
            np.minimum(np.max(each, axis=0) + half, prior.high),
            [names[group].tolist() for group in _groups(decided[loose][:, loose])],
        )


def _groups(covariance: Array) -> list[Array]:
    sizes = np.sqrt(np.diag(covariance))
    linked = np.abs(covariance) > _LINKED * np.outer(sizes, sizes)
    for _ in range(len(linked).bit_length()):
        linked = linked @ linked
    return list(np.unique(linked, axis=0)[::-1])
