"""The flows of the dysts package (Gilpin 2021), under our own integrator.

Only their equations, parameters, initial states and periods are taken. Its integrator is slow and
can ignore the step that it is given, and some of its right-hand sides mix the rows of a batch.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from chaosbench.dynamics.batching import Batched, batched
from chaosbench.dynamics.integrators import Rate, enough_substeps, runge_kutta4, runge_kutta4_orbit
from chaosbench.equations.syntax import TIME
from chaosbench.equations.tracing import Symbol
from chaosbench.errors import ChaosbenchError, suggest
from chaosbench.systems.base import Simulated
from chaosbench.typedefs import Array, Count, Positive


@cache
def flows() -> dict[str, Any]:
    """The autonomous, bounded flows without delay, by name."""
    try:
        with warnings.catch_warnings(action="ignore"):
            import dysts.flows
            from dysts.base import DynSys
    except ImportError:
        raise ChaosbenchError(
            "system=dysts needs the dysts package.\n"
            "In your clone of chaosbench, run: pip install '.[dysts]'"
        ) from None
    found = {}
    for name, kind in vars(dysts.flows).items():
        if isinstance(kind, type) and issubclass(kind, DynSys) and kind is not DynSys:
            flow = kind()
            if flow.nonautonomous or flow.delay or len(flow.unbounded_indices):
                continue
            # The flag `nonautonomous` can be wrong.
            if np.array_equal(flow.rhs(flow.ic, 0.0), flow.rhs(flow.ic, 0.37)):
                found[name] = flow
    return found


@dataclass(frozen=True, kw_only=True)
class DystsFlow(Simulated):
    """Where `dt` is None, there are `samples_per_period`. `parameters` replace the flow's own.

    The error in a parameter scales the first that is not zero, or else the first equation. In the
    wrong form the last equation's rate levels off at twice its usual size.
    """

    flow: str
    dt: Positive | None  # type: ignore[assignment]
    samples_per_period: Count
    parameters: dict[str, float] | None = field(hash=False)
    factor: float = 1.0

    perturbed = "factor"

    def __post_init__(self) -> None:
        if self.flow not in flows():
            raise ChaosbenchError(
                f"there is no flow {self.flow} on offer.\n{suggest(self.flow, flows())}"
            )
        for name in (self.parameters or {}).keys() - self.source.params.keys():
            hint = suggest(name, self.source.params)
            raise ChaosbenchError(f"{self.flow} has no parameter {name}.\n{hint}")
        object.__setattr__(self, "dt", self._dt)

    @property
    def _dt(self) -> float:
        return self.dt or self.source.period / self.samples_per_period

    @property
    def source(self) -> Any:
        return flows()[self.flow]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"x{index + 1}" for index in range(len(self.source.ic)))

    def initial(self) -> Array:
        return np.array([self.source.ic], dtype=float)

    def step(self, history: Array) -> Array:
        return self._advance(history[:, -1])

    def path(self, initial: Array, steps: int) -> Array:
        rate = self._rate(self.factor, self.wrong_form)
        return runge_kutta4_orbit(rate, initial[-1], self._dt, self.substeps, steps)

    def measure_exponent(self, pairs: int = 50, steps: int = 3000) -> float:
        # Row by row, each further pair costs as much again.
        return super().measure_exponent(pairs if self._advance.vectorised else 2, steps)

    def parameter_values(self) -> dict[str, float]:
        """Those that are single numbers, with the error in the first."""
        pairs = zip(sorted(self.source.params), self._values(self.factor), strict=True)
        return {k: v for k, v in pairs if not np.ndim(v) and k not in (*self.names, TIME)}

    def with_values(self, values: dict[str, Any]) -> Self:
        factor = 1.0 if self._first in values else self.factor
        return replace(self, parameters=(self.parameters or {}) | values, factor=factor)

    def rates(self, state: Array, time: float) -> Sequence[Any]:
        return self._rate(self.factor, self.wrong_form)(*state)

    @property
    def _given(self) -> dict[str, Any]:
        return dict(sorted((self.source.params | (self.parameters or {})).items()))

    @property
    def _first(self) -> str | None:
        given = self._given.items()
        return next((k for k, v in given if isinstance(v, Symbol) or np.any(v)), None)

    def _values(self, factor: float) -> list[Any]:
        given = {
            k: v if isinstance(v, Symbol) or np.ndim(v) else float(v)
            for k, v in self._given.items()
        }
        return [v * factor if k == self._first and factor != 1 else v for k, v in given.items()]

    @cached_property
    def _advance(self) -> Batched:
        rate, dt, count = self._rate(self.factor, self.wrong_form), self._dt, self.substeps
        return batched(lambda x: runge_kutta4(rate, np.atleast_2d(x), dt, count), self._probes[:7])

    @cached_property
    def substeps(self) -> int:
        true = self._rate(1.0, False)

        def advance(states: Array, count: int) -> Array:
            return np.vstack([runge_kutta4_orbit(true, x, self._dt, count, 1) for x in states])

        return enough_substeps(advance, self._probes, 1e-6, most=64)

    @cached_property
    def _probes(self) -> Array:
        """States from three periods, by the small step that dysts suggests for the flow."""
        gap = self.source.period / 7
        count = int(np.clip(gap / self.source.dt, 20, 2000))
        return runge_kutta4_orbit(self._rate(1.0, False), self.initial()[0], gap, count, 21)

    def _rate(self, factor: float, wrong_form: bool) -> Rate:
        given, values, first = self._given, self._values(factor), self._first
        equations, rhs = self.source._rhs, type(self.source).rhs
        if rhs.__qualname__ != "DynSys.rhs":  # it reads its parameters from the object
            flow = type(self.source)()
            flow.transform_params(lambda name, _, system: values[sorted(given).index(name)])
            equations = lambda *x: flow.rhs(np.array(x[: -1 - len(values)]), 0.0)  # noqa: E731

        def rate(*x: Any) -> Sequence[Any]:
            return equations(*x, 0.0, *values)

        if not wrong_form and (first is not None or factor == 1):
            return rate
        limit = 2 * np.std([rate(*state)[-1] for state in self._probes]) if wrong_form else 0

        def altered(*x: Any) -> Sequence[Any]:
            head, *middle, last = rate(*x)
            return (
                (head, *middle, limit * np.tanh(last / limit))
                if limit
                else (factor * head, *middle, last)
            )

        return altered
