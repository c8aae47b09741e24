"""Makes Physics of a user's function, after trying it on a few states."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.physics import Physics
from chaosbench.series import windows
from chaosbench.systems.batching import HELP, Batched, batched
from chaosbench.systems.integrators import enough_substeps, runge_kutta4_array
from chaosbench.typedefs import Array


@dataclass(frozen=True)
class UserPhysics:
    memory: int
    advance: Callable[[Array], Array]

    def step(self, history: Array) -> Array:
        return self.advance(history)


def adapt(source: Any, sample: Array, dt: float) -> Physics:
    """`source` is step(state), a right-hand side f(t, y) as solve_ivp takes it, or an object with
    `memory` and `step(history)`. `sample` [time, dim] is a stretch of the training data."""
    memory = getattr(source, "memory", 1) if hasattr(source, "step") else 1
    if not isinstance(memory, int) or not 0 < memory < len(sample):
        raise ChaosbenchError(f"the physics has memory={memory}.\nGive 1 to {len(sample) - 1}.")
    # Never as many states as variables, which would hide a transposed result.
    count = 6 if sample.shape[1] == 5 else 5
    histories = windows(sample, memory)[np.linspace(0, len(sample) - memory, count).astype(int)]
    if hasattr(source, "step"):
        return UserPhysics(memory, batched(source.step, histories))
    if not callable(source):
        raise ChaosbenchError(
            f"the physics is not a function, but of type {type(source).__name__}.\n{HELP}"
        )
    states = histories[:, -1]
    if _required_arguments(source) < 2:
        step = batched(source, states)
        return UserPhysics(1, lambda history: step(history[:, -1]))
    rate = batched(lambda y: np.asarray(source(0.0, y.T)).T, states)
    if _reads_time(source, rate, states, dt):
        raise ChaosbenchError(
            "the right-hand side depends on t, which a forecast from a history does not know.\n"
            "Add the forcing to the data as variables, with equations of their own."
        )

    def advance(state: Array, count: int) -> Array:
        return runge_kutta4_array(rate, state, dt, count)

    substeps = enough_substeps(advance, states, 1e-6)
    return UserPhysics(1, lambda history: advance(history[:, -1], substeps))


def _reads_time(source: Any, rate: Batched, states: Array, dt: float) -> bool:
    """A forcing may be a pulse, a square wave or a table, so one other time would not show it."""
    rng, expected = np.random.default_rng(0), rate(states[:1])
    steps = np.concatenate([np.arange(1, 1000), np.geomspace(1000, 1e7, 1000)])

    def at(time: float, y: Array) -> Array:
        return np.asarray(source(time, y.T)).T

    for time in (dt * (steps - rng.random(len(steps)))).tolist():
        later = replace(rate, function=partial(at, time))
        try:
            if not np.array_equal(later(states[:1]), expected):
                return True
        except LookupError:  # past the end of its table
            return True
    return False


def _required_arguments(function: Callable[..., Any]) -> int:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a built-in
        return 1
    positional = (p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))
    return sum(parameter.default is parameter.empty for parameter in positional)
