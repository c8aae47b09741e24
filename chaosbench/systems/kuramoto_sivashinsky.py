"""The Kuramoto-Sivashinsky equation between walls (Lei et al. 2020, Eq. 33-37)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from annotated_types import Interval

from chaosbench.systems.base import Simulated
from chaosbench.systems.integrators import QuadraticETDRK4, substeps
from chaosbench.typedefs import Array, Positive


@dataclass(frozen=True, kw_only=True)
class KuramotoSivashinsky(Simulated):
    """u_t = -viscosity u_xxxx - instability u_xx - u u_x, with u = u_x = 0 at both walls.

    The walls count among the `points`. Space is discretised by second-order differences.
    """

    length: Positive
    points: Annotated[int, Interval(ge=8, le=2049)]
    viscosity: Positive
    instability: float
    max_step: Positive

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"u{point}" for point in range(self.points))

    @property
    def grid(self) -> Array:
        return np.linspace(0, self.length, self.points)

    def initial(self) -> Array:
        phase = np.pi * self.grid / self.length
        return (np.sin(phase) ** 2 * (np.cos(7 * phase) + np.sin(10 * phase + 1)))[None]

    def step(self, history: Array) -> Array:
        integrator, count = self._integrator
        following = np.zeros((len(history), self.points))
        following[:, 1:-1] = integrator.advance(history[:, -1, 1:-1], count)
        return following

    def physics(self) -> Self:
        return replace(self, instability=self.instability * (1 + self.epsilon))

    @cached_property
    def _integrator(self) -> tuple[QuadraticETDRK4, int]:
        inner, dx = self.points - 2, self.length / (self.points - 1)

        def stencil(*weights: float) -> Array:
            offsets = enumerate(weights, start=-(len(weights) // 2))
            return np.sum([weight * np.eye(inner, k=k) for k, weight in offsets], axis=0)

        fourth = stencil(1, -4, 6, -4, 1)
        fourth[0, 0] = fourth[-1, -1] = 7  # u_x = 0 mirrors the first inner point behind the wall
        linear = -self.viscosity * fourth / dx**4 - self.instability * stencil(1, -2, 1) / dx**2
        count = substeps(self.dt, self.max_step)
        return QuadraticETDRK4(linear, stencil(1, 0, -1) / (4 * dx), self.dt / count), count
