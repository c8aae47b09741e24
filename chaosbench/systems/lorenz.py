"""The Lorenz equations (Qiao et al. 2023, Eq. 41-42)."""

from dataclasses import dataclass

import numpy as np

from chaosbench.dynamics.integrators import runge_kutta4, runge_kutta4_orbit
from chaosbench.systems.base import Integrated
from chaosbench.typedefs import Array, Positive


@dataclass(frozen=True, kw_only=True)
class Lorenz(Integrated):
    """dx/dt = sigma (y - x), dy/dt = x (r - z) - y, dz/dt = x y - b z.

    In the wrong form the y in x y levels off.
    """

    sigma: Positive
    r: Positive
    b: Positive

    names = ("x", "y", "z")
    perturbed = "r"
    fitted = ("sigma", "r", "b")

    def initial(self) -> Array:
        return np.array([[2.4151, 3.6936, 15.1426]])

    def rate(self, x: Array, y: Array, z: Array) -> tuple[Array, Array, Array]:
        product = x * (40 * np.tanh(y / 40) if self.wrong_form else y)
        return self.sigma * (y - x), x * (self.r - z) - y, product - self.b * z

    def rates(self, state: Array, time: float) -> tuple[Array, Array, Array]:
        return self.rate(*state)

    def step(self, history: Array) -> Array:
        return runge_kutta4(self.rate, history[:, -1], self.dt, self.substeps)

    def path(self, initial: Array, steps: int) -> Array:
        return runge_kutta4_orbit(self.rate, initial[-1], self.dt, self.substeps, steps)
