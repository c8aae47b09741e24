"""What every system offers, and what the simulated ones share."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from annotated_types import Interval

from chaosbench.analysis.separation import separation_rate
from chaosbench.data.series import Series
from chaosbench.data.windows import windows
from chaosbench.dynamics.integrators import substeps
from chaosbench.dynamics.physics import Physics
from chaosbench.equations.statement import Parameter, Statement
from chaosbench.equations.syntax import TIME
from chaosbench.equations.tracing import Symbol, symbols, traced
from chaosbench.errors import ChaosbenchError
from chaosbench.runtime.machine import require_memory
from chaosbench.runtime.threads import repeatable_rounding
from chaosbench.typedefs import Array, Count, Natural, Positive

APART = 400  # samples between the starts of twins, or one quiet spell would hold too many
_MOST_WRITTEN = 200  # variables
_MOST_STEPS = 10**8
_MOST_VALUES = 10**10  # steps times variables
_COPIES = 3  # of a series: the cached one, the one handed out, and its training part or noisy twin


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
        """Anything that `physics=` takes, a Physics, or None."""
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

    dt: Annotated[float, Interval(gt=0, le=1e12)]
    train_steps: Count
    test_steps: Count
    transient: Annotated[int, Interval(ge=0, le=_MOST_STEPS)]
    epsilon: float
    error: Literal["parameter", "structural"]
    seed: Natural
    reference: dict[str, float] = field(default_factory=dict, compare=False)
    wrong_form: bool = False

    perturbed: ClassVar[str]
    fitted: ClassVar[tuple[str, ...]]  # the parameters that its equations name

    @property
    def memory(self) -> int:
        return 1

    @property
    def substeps(self) -> int:
        """How many steps the integrator takes for each sample."""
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

    def path(self, initial: Array, steps: int) -> Array:
        """The `steps` samples that follow one history [memory, dim]: [steps, dim]."""
        memory, path = len(initial), np.vstack([initial, np.empty((steps, initial.shape[1]))])[None]
        for now in range(steps):
            path[:, now + memory] = self.step(path[:, now : now + memory])
        return path[0, memory:]

    def physics(self) -> Physics:
        step = self.imperfect().step
        return Physics(self.memory, lambda history, drive: step(history))

    def equations(self) -> Statement:
        """The physics with its parameters named: as text if it can be, or else as a black box."""
        wrong = self.imperfect()
        values = wrong.parameter_values()
        parameters = {name: Parameter(float(value)) for name, value in values.items()}
        rules = dict.fromkeys(self.names, "")
        if len(rules) <= _MOST_WRITTEN and (written := wrong.written()):
            texts = dict(zip(rules, written[0], strict=True))
            return Statement(
                rules=texts, is_map=written[1], parameters=parameters, substeps=self.substeps
            )

        def dynamics(**values: float) -> Physics:
            step = wrong.with_values(values).step
            return Physics(self.memory, lambda history, drive: step(history))

        return Statement(rules=rules, is_map=True, parameters=parameters, dynamics=dynamics)

    def parameter_values(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in self.fitted}

    def with_values(self, values: dict[str, Any]) -> Self:
        return replace(self, **values)

    def written(self) -> tuple[list[str], bool] | None:
        """The rule of each variable as text, and whether they are a map's."""
        own = self.with_values({name: Symbol(name) for name in self.parameter_values()})
        if rates := traced(lambda: own.rates(symbols(self.names), Symbol(TIME))):
            return rates, False
        lags = range(self.memory - 1, -1, -1)
        past = [
            symbols(f"{name}(t - {lag})" if lag else name for name in self.names) for lag in lags
        ]
        return (steps, True) if (steps := traced(lambda: own.step(np.array([past])))) else None

    def rates(self, state: Any, time: Any) -> Any:
        """d/dt of one `state`, for a flow."""
        raise NotImplementedError

    def imperfect(self) -> Self:
        """With its error, and with nothing that tells what the error is."""
        blind = replace(self, epsilon=0.0, reference={})
        if self.error == "structural":
            return replace(blind, wrong_form=True)
        return replace(
            blind, **{self.perturbed: getattr(self, self.perturbed) * (1 + self.epsilon)}
        )

    def series(self) -> Series:
        return self.simulate(self.train_steps + self.test_steps)

    def simulate(self, steps: int) -> Series:
        """The `steps` samples that follow the transient."""
        samples, dim = self.transient + steps, len(self.names)
        remedy = "Lower system.train_steps, system.test_steps, system.transient or system.dt."
        if samples * self.substeps > (most := min(_MOST_STEPS, _MOST_VALUES // dim)):
            raise ChaosbenchError(
                f"the simulation would take {samples * self.substeps:,} steps of its integrator, "
                f"and the limit for this system is {most:,}.\n{remedy}"
            )
        require_memory(_COPIES * 8 * samples * dim, f"simulating {samples:,} samples", remedy)
        values = _trajectory(self._truth(), samples)[-steps:].copy()
        return Series(values, self.dt, self.names, self.grid)

    def exponent(self) -> float:
        conditions = dict(self.reference)
        published = conditions.pop("lyapunov_exponent", None)
        if published and all(getattr(self, key) == value for key, value in conditions.items()):
            return published
        return _measured(self._truth())

    def measure_exponent(self, pairs: int = 50, steps: int = 3000) -> float:
        """The largest Lyapunov exponent, from `pairs` of trajectories of `steps` samples."""
        values = self.simulate(APART * pairs + self.memory).values
        states = windows(values, self.memory)[APART::APART]
        return separation_rate(self.step, states, steps, np.random.default_rng(self.seed)) / self.dt

    def _truth(self) -> Self:
        """Without the settings that leave the trajectory as it is, so that runs can share it."""
        return replace(self, epsilon=0.0, error="parameter", train_steps=1, test_steps=1)


@dataclass(frozen=True, kw_only=True)
class Integrated(Simulated):
    """A flow, advanced by steps of at most `max_step`."""

    max_step: Positive

    @property
    def substeps(self) -> int:
        return substeps(self.dt, self.max_step)


@lru_cache(maxsize=16)
def _measured(system: Simulated) -> float:
    with repeatable_rounding():
        return system.measure_exponent()


@lru_cache(maxsize=2)
def _trajectory(system: Simulated, steps: int) -> Array:
    initial = system.initial()
    if system.seed:
        initial = initial + 1e-3 * np.random.default_rng(system.seed).normal(size=initial.shape)
    with np.errstate(all="ignore"), suppress(ArithmeticError):  # which Python's own floats raise
        if np.isfinite(path := system.path(initial, steps)).all():
            return path
    raise ChaosbenchError(
        "the simulation escaped to infinity.\n"
        "Move the system's parameters nearer to their defaults, or lower system.dt."
    )
