"""The Kuramoto-Sivashinsky equation: between walls (Lei et al. 2020, Eq. 33-37), and periodic."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from annotated_types import Interval

from chaosbench.dynamics.integrators import ETDRK4
from chaosbench.errors import ChaosbenchError
from chaosbench.systems.base import Integrated
from chaosbench.typedefs import Array, Positive


@dataclass(frozen=True, kw_only=True)
class _Field(Integrated):
    """u_t = -viscosity u_xxxx - instability u_xx - (u²/2)_x.

    In the wrong form the flux u² levels off to a straight line at large u.
    """

    length: Positive
    points: Annotated[int, Interval(ge=8, le=1025)]
    viscosity: Positive
    instability: float

    perturbed = "instability"
    fitted = ("viscosity", "instability")

    @abstractmethod
    def derivatives(self) -> tuple[Array, Array, Array]:
        """The first, second and fourth derivative, as matrices."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"u{point}" for point in range(self.points))

    def written(self) -> None:
        """The exponential integrator is not an expression."""

    @cached_property
    def integrator(self) -> ETDRK4:
        first, second, fourth = self.derivatives()
        linear = -self.viscosity * fourth - self.instability * second
        flux = _levelling if self.wrong_form else np.square
        return ETDRK4(linear, -first / 2, flux, self.dt, self.substeps)


@dataclass(frozen=True, kw_only=True)
class KuramotoSivashinsky(_Field):
    """With u = u_x = 0 at both walls, which count among the `points`. Second-order differences."""

    @property
    def grid(self) -> Array:
        return np.linspace(0, self.length, self.points)

    def initial(self) -> Array:
        phase = np.pi * self.grid / self.length
        return (np.sin(phase) ** 2 * (np.cos(7 * phase) + np.sin(10 * phase + 1)))[None]

    def step(self, history: Array) -> Array:
        following = np.zeros((len(history), self.points))
        following[:, 1:-1] = self.integrator.advance(history[:, -1, 1:-1])
        return following

    def derivatives(self) -> tuple[Array, Array, Array]:
        inner, dx = self.points - 2, self.length / (self.points - 1)

        def stencil(*weights: float) -> Array:
            offsets = enumerate(weights, start=-(len(weights) // 2))
            return np.sum([weight * np.eye(inner, k=k) for k, weight in offsets], axis=0)

        fourth = stencil(1, -4, 6, -4, 1)
        fourth[0, 0] = fourth[-1, -1] = 7  # u_x = 0 mirrors the first inner point behind the wall
        return stencil(-1, 0, 1) / (2 * dx), stencil(1, -2, 1) / dx**2, fourth / dx**4


@dataclass(frozen=True, kw_only=True)
class PeriodicKuramotoSivashinsky(_Field):
    """On a ring, with spectral derivatives."""

    def __post_init__(self) -> None:
        if self.points < 1.2 * self.length / np.sqrt(self.viscosity):
            enough = int(np.ceil(1.3 * self.length / np.sqrt(self.viscosity)))
            raise ChaosbenchError(
                f"{self.points} points are too few to resolve system.length={self.length:g}.\n"
                f"Set system.points={enough} or more."
            )

    @property
    def grid(self) -> Array:
        return np.linspace(0, self.length, self.points, endpoint=False)

    def initial(self) -> Array:
        phase = 2 * np.pi * self.grid / self.length
        return (np.cos(phase) * (1 + np.sin(phase)) + np.sin(3 * phase + 1))[None]

    def step(self, history: Array) -> Array:
        return self.integrator.advance(history[:, -1])

    def derivatives(self) -> tuple[Array, Array, Array]:
        k = 2j * np.pi * np.fft.fftfreq(self.points, self.length / self.points)[:, None]
        modes = np.fft.fft(np.eye(self.points), axis=0)
        first, second, fourth = (np.fft.ifft(k**n * modes, axis=0).real for n in (1, 2, 4))
        return first, second, fourth


def _levelling(u: Array, out: Array) -> None:
    out[:] = 32 * (np.sqrt(1 + u * u / 16) - 1)
