"""The Hénon map as a scalar series (Qiao et al. 2023, Eq. 40, with its missing square)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.systems.base import Simulated
from chaosbench.typedefs import Array


@dataclass(frozen=True, kw_only=True)
class Henon(Simulated):
    """y(n + 1) = 1 - a y(n)² + b y(n - 1)."""

    a: float
    b: float

    names = ("y",)
    memory = 2

    def initial(self) -> Array:
        return np.array([[1.005], [-0.3032]])

    def step(self, history: Array) -> Array:
        return 1 - self.a * history[:, 1] ** 2 + self.b * history[:, 0]

    def physics(self) -> Self:
        return replace(self, a=self.a * (1 + self.epsilon))
