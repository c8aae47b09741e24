"""The linear least squares of one step of the smoother, in time proportional to the record."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from chaosbench.data.windows import windows
from chaosbench.typedefs import Array

_CHUNK = 200_000  # values at a time, which stay in the processor's cache
_JITTERS = (1e-15, 1e-12, 1e-9, 1e-6, 1e-3)  # of the diagonal, until it can be factorised


@dataclass(frozen=True, eq=False)
class Banded:
    """The Jacobian J of all residuals by all states. `steps` [rows - memory, size, width] is that
    of each step, by its window and its result, and `views` [rows, columns, size] that of each
    measurement. `band` [rows, size, width] holds JᵀJ, from its diagonal down."""

    steps: Array
    views: Array
    band: Array

    @classmethod
    def of(cls, steps: Array, views: Array) -> Self:
        size, width = steps.shape[1:]
        band, chunk = np.zeros((len(views), size, width)), _CHUNK // width**2 + 32
        for first in range(0, len(views), chunk):
            for part in (steps[first : first + chunk], views[first : first + chunk]):
                gram, reach = part.swapaxes(1, 2).copy() @ part, part.shape[2]
                for column in range(reach):
                    row = first + column // size
                    band[row : row + len(part), column % size, : reach - column] += gram[
                        :, column, column:
                    ]
        return cls(steps, views, band)

    def factorised(self, damping: Array) -> "Factorised":
        """With `damping` [rows, size] added to the diagonal."""
        from scipy.linalg.lapack import dpbtrf

        for jitter in _JITTERS:
            band = self.band.copy()
            band[..., 0] += damping + jitter * band[..., 0]
            factor, failed = dpbtrf(band.reshape(-1, band.shape[2]).T, lower=1, overwrite_ab=1)
            if not failed:
                return Factorised(self, factor, damping)
        raise FloatingPointError("the normal equations are singular")


@dataclass(frozen=True, eq=False)
class Factorised:
    jacobian: Banded
    factor: Array
    damping: Array

    @property
    def log_determinant(self) -> float:
        return float(2 * np.log(self.factor[0]).sum())

    def absorb(self, of_steps: Array, of_views: Array) -> tuple[Array, Array, Array]:
        """For several sets of residuals at once, along the last axis: the change of the states
        [rows, size, sets] that best removes each, and what is left of both kinds."""
        from scipy.linalg.lapack import dpbtrs

        steps, views = self.jacobian.steps, self.jacobian.views
        (count, size, width), sets = steps.shape, of_steps.shape[2]
        pull, back = views.swapaxes(1, 2) @ of_views, steps.swapaxes(1, 2) @ of_steps
        for lag in range(width // size):
            pull[lag : lag + count] += back[:, lag * size : (lag + 1) * size]
        change = np.negative(dpbtrs(self.factor, pull.reshape(-1, sets), lower=1)[0], order="C")
        moved = steps @ windows(change, width)[::size]
        change = change.reshape(len(views), size, sets)
        return change, of_steps + moved, of_views + views @ change
