"""The Hénon map as a scalar series (Qiao et al. 2023, Eq. 40, with its missing square)."""

from dataclasses import dataclass

import numpy as np

from chaosbench.systems.base import Simulated
from chaosbench.typedefs import Array


@dataclass(frozen=True, kw_only=True)
class Henon(Simulated):
    """y(n + 1) = 1 - a y(n)² + b y(n - 1). In the wrong form y² is 2 - 2 cos y."""

    a: float
    b: float

    names = ("y",)
    memory = 2
    perturbed = "a"
    fitted = ("a", "b")

    def initial(self) -> Array:
        return np.array([[1.005], [-0.3032]])

    def step(self, history: Array) -> Array:
        y = history[:, 1]
        return (
            1 - self.a * (2 - 2 * np.cos(y) if self.wrong_form else y**2) + self.b * history[:, 0]
        )
