"""What a run is given of the physics, in the two forms that models take it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from chaosbench.data.scaling import Scaler
from chaosbench.data.windows import windows
from chaosbench.dynamics.functions import Sample, adapt, is_rate
from chaosbench.dynamics.physics import Physics
from chaosbench.dynamics.rollout import State
from chaosbench.equations.binding import bind
from chaosbench.equations.law import Law
from chaosbench.equations.python import Equations
from chaosbench.equations.statement import Statement
from chaosbench.equations.substeps import accurate
from chaosbench.equations.syntax import distinct_identifiers
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

_TOLERANCE = 1e-6  # of a step of the integrator, relative to the spread


@dataclass(frozen=True)
class Given:
    """The `physics` steps the measured variables, so there is none where a state is hidden. The
    `law` has all states and names its parameters. It is made only if a model asks for it."""

    physics: Physics | None = None
    make_law: Callable[[], Law | None] = lambda: None

    @cached_property
    def law(self) -> Law | None:
        return self.make_law()

    @classmethod
    def of_statement(cls, statement: Statement, sample: Sample) -> Self:
        law = bind(statement, sample.names, sample.inputs, sample.dt)
        return cls(_physics(law, sample), lambda: law)

    @classmethod
    def of_function(cls, function: Any, sample: Sample) -> Self:
        """In any form that `adapt` takes."""
        physics = adapt(function, sample)
        return cls(physics, lambda: _law(function, physics, sample))


def _physics(law: Law, sample: Sample) -> Physics | None:
    if sorted(law.direct) != list(range(law.size)) or law.memory >= len(sample.values):
        return None
    order = np.argsort(law.direct)
    past, drives = (
        windows(sample.values[:-1, order], law.memory),
        windows(sample.drive, law.memory + 1),
    )
    spread = Scaler.fit(sample.values).spread[order]
    with np.errstate(all="ignore"):
        law = accurate(law, past, drives, np.where(spread > 0, spread, 1), _TOLERANCE)

    def step(history: Array, drive: Array) -> Array:
        return law.advance(State(history[..., order]), drive)[0][:, law.direct]

    return Physics(law.memory, step, law.needs)


def _law(function: Any, physics: Physics, sample: Sample) -> Law:
    """A right-hand side has the numbers in `system.physics_args` for its parameters."""
    states = distinct_identifiers(sample.names, sample.inputs)
    observe = {name: s for name, s in zip(sample.names, states, strict=True) if name != s}
    statement = Statement(
        rules=dict.fromkeys(states, ""), is_map=True, observe=observe, dynamics=lambda: physics
    )
    if is_rate(function, sample.inputs):
        given = dict(function.keywords) if isinstance(function, partial) else {}
        numbers = {k: given.pop(k) for k in [*given] if type(given[k]) in (int, float)}
        rate = getattr(function, "func", function) if numbers and not function.args else function
        try:
            equations = Equations(
                partial(rate, **given) if given else rate, states, numbers, observe
            )
            statement = equations.statement(sample)
        except ChaosbenchError:  # a parameter has the name of a column
            pass
    return bind(statement, sample.names, sample.inputs, sample.dt)
