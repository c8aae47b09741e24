"""The forced Duffing oscillator with two wells."""

import math
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from chaosbench.analysis.separation import separation_rate
from chaosbench.dynamics.forecaster import TIME
from chaosbench.dynamics.integrators import runge_kutta4, runge_kutta4_orbit
from chaosbench.dynamics.physics import Physics
from chaosbench.systems.base import APART, Integrated
from chaosbench.typedefs import Array, Positive


@dataclass(frozen=True, kw_only=True)
class Duffing(Integrated):
    """dx/dt = v, dv/dt = -damping v + alpha x - beta x³ + forcing cos(2πt / period).

    The first sample after the transient is at t = 0. In the wrong form the damping is a drag.
    """

    damping: Positive
    alpha: float
    beta: Positive
    forcing: float
    period: Positive

    names = ("x", "v")
    perturbed = "forcing"
    fitted = ("damping", "alpha", "beta", "forcing")

    def initial(self) -> Array:
        return np.array([[1.0, 0.0]])

    def rate(self, x: Any, v: Any, t: Any) -> tuple[Any, Any, float]:
        """The time is a third variable."""
        push = self.forcing * (math if isinstance(t, float) else np).cos(
            2 * math.pi / self.period * t
        )
        friction = self.damping * v * (0.5 + abs(v) if self.wrong_form else 1)
        return v, self.alpha * x - self.beta * x**3 - friction + push, 1.0

    def rates(self, state: Array, time: float) -> tuple[Any, Any]:
        return self.rate(state[0], state[1], time)[:2]

    def step(self, history: Array, time: Array | float = 0.0) -> Array:
        """From the `time` [batch] of the latest sample."""
        state = np.column_stack([history[:, -1], np.broadcast_to(time, len(history))])
        return runge_kutta4(self.rate, state, self.dt, self.substeps)[:, :2]

    def path(self, initial: Array, steps: int) -> Array:
        """The time is set anew at each sample, or its rounding errors would add up."""
        path, state = np.empty((steps, 2)), initial[-1]
        for now in range(steps):
            start = np.append(state, (now - self.transient - 1) * self.dt)
            path[now] = state = runge_kutta4_orbit(self.rate, start, self.dt, self.substeps, 1)[
                0, :2
            ]
        return path

    def physics(self) -> Physics:
        wrong = self.imperfect()
        return Physics(1, lambda history, drive: wrong.step(history, drive[:, 0, 0]), (TIME,))

    def measure_exponent(self, pairs: int = 50, steps: int = 3000) -> float:
        rows, elapsed = APART * np.arange(1, pairs + 1), count()
        states = self.simulate(APART * pairs + 1).values[rows, None]

        def step(twins: Array) -> Array:
            return self.step(twins, self.dt * (np.tile(rows, 2) + next(elapsed)))

        return separation_rate(step, states, steps, np.random.default_rng(self.seed)) / self.dt
