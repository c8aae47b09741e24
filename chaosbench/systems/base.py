"""What every system offers, and what the simulated ones share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, ClassVar, Literal, Self

import numpy as np

from chaosbench.analysis.separation import separation_rate
from chaosbench.errors import ChaosbenchError, require_memory
from chaosbench.series import Series, windows
from chaosbench.typedefs import Array, Count, Natural, Positive


class System(ABC):
    """A source of one series and, if there are any, of imperfect equations for it."""

    @abstractmethod
    def series(self) -> Series:
        """The whole record: the training part, then the held-out part."""

    def simulate(self, steps: int) -> Series:
        """The first `steps` samples."""
        series = self.series()
        if steps > len(series):
            raise ChaosbenchError(f"the series has {len(series)} samples.\nAsk for no more.")
        return series.head(steps)

    def physics(self) -> Any:
        """A Physics, a one-step function, a right-hand side f(t, y), or None."""
        return None

    def exponent(self) -> float | None:
        """The largest Lyapunov exponent per unit of time, where it is known."""
        return None


@dataclass(frozen=True, kw_only=True)
class Simulated(System):
    """A system given by a batched step. Its physics is the same step with an `error`: either the
    `perturbed` parameter is off by the share `epsilon`, or a term takes its `wrong_form`.

    `reference` holds a published `lyapunov_exponent` and the parameter values it is valid for.
    """

    dt: Positive
    train_steps: Count
    test_steps: Count
    transient: Natural
    epsilon: float
    error: Literal["parameter", "structural"]
    seed: Natural
    reference: dict[str, float] = field(default_factory=dict, compare=False)
    wrong_form: bool = False

    perturbed: ClassVar[str]

    @property
    def memory(self) -> int:
        return 1

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]: ...

    @property
    def grid(self) -> Array | None:
        return None

    @abstractmethod
    def initial(self) -> Array:
        """The history that the simulation starts from: [memory, dim]."""

    @abstractmethod
    def step(self, history: Array) -> Array:
        """[batch, memory, dim] -> [batch, dim]."""

    def physics(self) -> Self:
        if self.error == "structural":
            return replace(self, wrong_form=True)
        return replace(self, **{self.perturbed: getattr(self, self.perturbed) * (1 + self.epsilon)})

    def series(self) -> Series:
        return self.simulate(self.train_steps + self.test_steps)

    def simulate(self, steps: int) -> Series:
        """The `steps` samples that follow the transient."""
        require_memory(
            8 * (self.transient + steps) * len(self.names),
            f"simulating {steps:,} steps",
            "Ask for fewer (system.train_steps, system.test_steps).",
        )
        values = _trajectory(self._truth(), self.transient + steps)[-steps:].copy()
        return Series(values, self.dt, self.names, self.grid)

    def exponent(self) -> float:
        conditions = dict(self.reference)
        published = conditions.pop("lyapunov_exponent", None)
        if published and all(getattr(self, key) == value for key, value in conditions.items()):
            return published
        return _measured(self._truth())

    def measure_exponent(self, pairs: int = 50, steps: int = 3000) -> float:
        """The largest Lyapunov exponent, from `pairs` of trajectories of `steps` samples."""
        states = windows(self.simulate(100 * pairs + self.memory).values, self.memory)[100::100]
        return separation_rate(self.step, states, steps, np.random.default_rng(self.seed)) / self.dt

    def _truth(self) -> Self:
        """Without the settings that leave the trajectory as it is, so that runs can share it."""
        return replace(self, epsilon=0.0, error="parameter", train_steps=1, test_steps=1)


@lru_cache(maxsize=16)
def _measured(system: Simulated) -> float:
    return system.measure_exponent()


@lru_cache(maxsize=2)
def _trajectory(system: Simulated, steps: int) -> Array:
    memory, initial = system.memory, system.initial()
    if system.seed:
        initial = initial + 1e-3 * np.random.default_rng(system.seed).normal(size=initial.shape)
    path = np.empty((1, memory + steps, initial.shape[-1]))
    path[0, :memory] = initial
    with np.errstate(all="ignore"):
        for now in range(steps):
            path[:, now + memory] = system.step(path[:, now : now + memory])
    if not np.isfinite(path).all():
        raise ChaosbenchError(
            "the simulation escaped to infinity.\n"
            "Move the system's parameters nearer to their defaults, or lower system.dt."
        )
    return path[0, memory:]
