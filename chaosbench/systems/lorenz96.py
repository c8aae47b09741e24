"""The Lorenz (1996) model of a quantity round a circle of latitude."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from annotated_types import Interval

from chaosbench.dynamics.integrators import runge_kutta4_array
from chaosbench.systems.base import Integrated
from chaosbench.typedefs import Array


@dataclass(frozen=True, kw_only=True)
class Lorenz96(Integrated):
    """dx_i/dt = (x_{i+1} - x_{i-2}) x_{i-1} - x_i + forcing.

    In the wrong form the damping grows faster than x_i, as a drag does.
    """

    variables: Annotated[int, Interval(ge=4, le=10_000)]
    forcing: float

    perturbed = "forcing"
    fitted = ("forcing",)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"x{index}" for index in range(1, self.variables + 1))

    def initial(self) -> Array:
        return self.forcing + 0.01 * np.eye(1, self.variables)

    def rate(self, x: Array) -> Array:
        ring = x[self._ring]
        damping = x * (0.7 + 0.05 * np.abs(x)) if self.wrong_form else x
        return (ring[3:] - ring[:-3]) * ring[1:-2] - damping + self.forcing

    def rates(self, state: Array, time: float) -> Array:
        return self.rate(state)

    def step(self, history: Array) -> Array:
        state = np.ascontiguousarray(history[:, -1].T)
        return runge_kutta4_array(self.rate, state, self.dt, self.substeps).T

    @cached_property
    def _ring(self) -> Array:
        return np.arange(-2, self.variables + 1) % self.variables
