"""Makes Physics of a user's function, after trying it on a few states."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.physics import Physics
from chaosbench.series import windows
from chaosbench.systems.integrators import enough_substeps, runge_kutta4_parts
from chaosbench.typedefs import Array

Batched = Callable[[Array], Array]

_HELP = "docs/your-own-equations.md shows the forms that it may take."


@dataclass(frozen=True)
class UserPhysics:
    memory: int
    advance: Batched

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
            f"the physics is not a function, but of type {type(source).__name__}.\n{_HELP}"
        )
    states = histories[:, -1]
    if _required_arguments(source) < 2:
        step = batched(source, states)
        return UserPhysics(1, lambda history: step(history[:, -1]))
    rate = batched(lambda y: np.asarray(source(0.0, y.T)).T, states)
    later = batched(lambda y: np.asarray(source(1.37 * dt, y.T)).T, states)
    if not np.array_equal(rate(states), later(states)):
        raise ChaosbenchError(
            "the right-hand side depends on t, which a forecast from a history does not know.\n"
            "Add the forcing to the data as variables, with equations of their own."
        )

    def advance(state: Array, count: int) -> Array:
        return runge_kutta4_parts(lambda y: [rate(y)], [state], dt, count)[0]

    substeps = enough_substeps(advance, states, 1e-6)
    return UserPhysics(1, lambda history: advance(history[:, -1], substeps))


def batched(function: Callable[[Array], Any], probes: Array) -> Batched:
    """`function` as a map from [batch, ..., dim] to [batch, dim].

    It gets the whole batch if that gives what the rows of `probes` give singly, and otherwise one
    row at a time.
    """
    dim = probes.shape[-1]

    def whole(batch: Array) -> Array:
        return _shaped(function(batch.copy()), len(batch), dim)

    def by_rows(
        batch: Array, nested: bool, lost: tuple[type[Exception], ...] = (ArithmeticError,)
    ) -> Array:
        results = np.full((len(batch), dim), np.nan)
        for at, row in enumerate(batch.copy()):
            with suppress(*lost):  # a forecast that has run away
                if np.isfinite(row).all():
                    results[at] = _shaped(function(row[None] if nested else row), 1, dim)
        return results

    problems = []
    with np.errstate(all="ignore"):
        for singly in (partial(by_rows, nested=False), partial(by_rows, nested=True)):
            try:
                expected = singly(probes)
                if singly.keywords["nested"]:  # it takes only batches, so it must take any
                    whole(probes)
                break
            except Exception as error:
                problems.append(f"{type(error).__name__}: {error}")
        else:
            reasons = "; or as a batch: ".join(dict.fromkeys(problems))
            raise ChaosbenchError(
                f"the physics failed on a state of {dim} variables ({reasons}).\n{_HELP}"
            )
        if not np.isfinite(expected).all():
            raise ChaosbenchError(
                "the physics gave values that are not finite on the training data.\n"
                "Check its parameters and units."
            )
        if not np.array_equal(expected, singly(probes)):
            raise ChaosbenchError(
                "the physics gave two results for one state.\nLeave out its noise and its memory."
            )
        try:
            together = np.allclose(whole(probes), expected, 1e-9, 1e-11 * np.abs(expected).max())
        except Exception:
            together = False
    forgiving = partial(singly, lost=(ArithmeticError, ValueError))

    def whole_or_singly(batch: Array) -> Array:
        try:
            return whole(batch)
        except (ArithmeticError, ValueError):  # one runaway forecast must not end the others
            return forgiving(batch)

    return whole_or_singly if together else forgiving


def _shaped(result: Any, rows: int, dim: int) -> Array:
    if np.iscomplexobj(result):
        raise ValueError("it returned complex numbers")
    values = np.asarray(result, dtype=float)
    if values.size != rows * dim or (min(rows, dim) > 1 and values.shape != (rows, dim)):
        raise ValueError(f"it returned the shape {values.shape}")
    return values.reshape(rows, dim)


def _required_arguments(function: Callable[..., Any]) -> int:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a built-in
        return 1
    positional = (p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))
    return sum(parameter.default is parameter.empty for parameter in positional)
