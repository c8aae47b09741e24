"""The Mackey-Glass delay equation (Lei et al. 2020, Eq. 30-32)."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.systems.base import Simulated
from chaosbench.typedefs import Array, Positive

Scheme = Literal["heun", "euler"]

_LONGEST_DELAY = 20_000  # steps


@dataclass(frozen=True, kw_only=True)
class MackeyGlass(Simulated):
    """dx/dt = beta x(t - tau) / (1 + x(t - tau)^n) - gamma x.

    In the wrong form the switch 1 / (1 + x^n) is a logistic curve with the same slope at 1.
    """

    beta: Positive
    gamma: Positive
    n: Positive
    tau: Positive
    scheme: Scheme
    physics_scheme: Scheme

    names = ("x",)
    perturbed = "gamma"
    fitted = ("beta", "gamma", "n")

    def __post_init__(self) -> None:
        if self.tau / self.dt > _LONGEST_DELAY:
            raise ChaosbenchError(
                f"system.tau={self.tau:g} is {self.tau / self.dt:.3g} steps of "
                f"system.dt={self.dt:g}, and the limit is {_LONGEST_DELAY:,}.\n"
                "Raise system.dt, or lower system.tau."
            )
        if self.memory < 2 or not np.isclose((self.memory - 1) * self.dt, self.tau):
            raise ChaosbenchError(
                f"system.tau={self.tau} is not a whole number of steps of system.dt={self.dt}.\n"
                "Choose a step that divides the delay."
            )

    @property
    def memory(self) -> int:
        return round(self.tau / self.dt) + 1

    def initial(self) -> Array:
        return np.full((self.memory, 1), 0.5)

    def step(self, history: Array) -> Array:
        x, delayed = history[:, -1], history[:, :2]
        inhibition = np.exp(self.n * (delayed - 1)) if self.wrong_form else delayed**self.n
        production = self.beta * delayed / (1 + inhibition)
        slope = production[:, 0] - self.gamma * x
        euler = x + self.dt * slope
        if self.scheme == "euler":
            return euler
        # The second stage needs x(t - tau + dt): with that term frozen, the orbit is periodic.
        return x + self.dt / 2 * (slope + production[:, 1] - self.gamma * euler)

    def imperfect(self) -> Self:
        return replace(super().imperfect(), scheme=self.physics_scheme)
