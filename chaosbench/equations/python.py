"""Equations that are given as Python functions."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from chaosbench.dynamics.batching import batched
from chaosbench.dynamics.functions import Sample, further_arguments, touches_time
from chaosbench.equations.differences import Opaque
from chaosbench.equations.formulas import Formulas
from chaosbench.equations.statement import Parameter, Statement, located, number
from chaosbench.equations.syntax import TIME, identifier, normalised, parsed
from chaosbench.equations.tracing import for_symbols, symbols, traced
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

View = str | Callable[..., Any]


@dataclass(frozen=True)
class Equations:
    """`rate(t, y, **parameters)` gives d/dt of the `states`, as for SciPy's `solve_ivp`; or, in a
    `map`, their next values. Further arguments get the record's inputs.

    Each of the `parameters` is a rough value, or a dict with its `value` and any of `min`, `max`
    and `fixed`. `observe` gives each column that is not named like a state, as an expression or as
    a function like `rate`; or it is one function for all the columns. `start` has values of hidden
    states, and the errors of the columns in `relative` are in the logarithm.
    """

    rate: Callable[..., Any]
    states: Sequence[str]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    observe: Mapping[str, View] | Callable[..., Any] | None = None
    start: Mapping[str, float] | Sequence[float] | None = None
    relative: Sequence[str] = ()
    map: bool = False

    def __post_init__(self) -> None:
        names = [] if isinstance(self.states, str) else list(self.states)
        if not (callable(self.rate) and names and all(isinstance(name, str) for name in names)):
            raise ChaosbenchError(
                "Equations takes a function and a list of names.\n"
                'Write Equations(rate, states=["x", "y"], parameters={"a": 1.0}).'
            )
        if len(set(names)) < len(names) or not isinstance(self.parameters, Mapping):
            raise ChaosbenchError(
                "a state is named twice, or the parameters have no names.\n"
                "Name each state once, and give the parameters as a dict."
            )
        if not (
            self.observe is None or callable(self.observe) or isinstance(self.observe, Mapping)
        ):
            raise ChaosbenchError('cannot read observe=.\nGive a dict, such as {"volts": "2 * x"}.')
        self._bare()

    def statement(self, sample: Sample) -> Statement:
        """As text, where the function can be written out. It is first tried on the `sample`."""
        bare = self._bare()
        inputs = [identifier(name) for name in sample.inputs]
        names = [*bare.rules, *bare.parameters, TIME, *inputs]
        values = [one.value for one in bare.parameters.values()]
        probes = _probes(bare, sample)
        opaque = self._opaque(self.rate, probes, values, sample)
        arguments = [*probes.T[: len(bare.rules)], *values, *probes.T[len(bare.rules) :]]
        bare = replace(bare, observe=self._views(names, sample))
        if (texts := self._traced(self.rate, names, sample)) and len(texts) == len(bare.rules):
            with np.errstate(all="ignore"):
                written = Formulas([parsed(text) for text in texts], names)(arguments)
                if np.allclose(
                    written, real := opaque(arguments), 1e-9, 1e-12 * np.abs(real).max()
                ):
                    return replace(bare, rules=dict(zip(bare.rules, texts, strict=True)))
        return replace(bare, function=opaque)

    def _bare(self) -> Statement:
        parameters, start = {}, {} if self.start is None else self.start
        for name, given in self.parameters.items():
            with located(f"in the parameter {name}"):
                parameters[normalised(str(name))] = Parameter.of(given)
        pairs = (
            start.items() if isinstance(start, Mapping) else zip(self.states, start, strict=False)
        )
        return Statement(
            rules=dict.fromkeys(map(normalised, self.states), ""),
            is_map=self.map,
            parameters=parameters,
            relative=(self.relative,) if isinstance(self.relative, str) else tuple(self.relative),
            start={normalised(name): number(value) for name, value in pairs},
        )

    def _caller(self, function: Callable[..., Any], sample: Sample) -> Callable[..., Any]:
        """Of the states, the values of the parameters, and the drive. A view may leave out the
        time, and any parameter that it does not need."""
        own = inspect.signature(function).parameters
        takes_all = any(one.kind is one.VAR_KEYWORD for one in own.values())
        names = [name if takes_all or name in own else None for name in self.parameters]
        if function is self.rate and None in names:
            raise ChaosbenchError(
                f"the function has no argument {list(self.parameters)[names.index(None)]}.\n"
                "Write it as rate(t, y, a, b), with an argument for each of the parameters."
            )
        if function is self.rate and list(own)[1:2] == [TIME]:
            raise ChaosbenchError(
                "the function takes the state first, as for odeint.\nWrite it as rate(t, y, …)."
            )
        positional = [k for k, p in own.items() if k not in names and p.kind is not p.VAR_KEYWORD]
        timed = len(positional) > 1 or function is self.rate
        given = partial(function, **dict.fromkeys(filter(None, names)))
        try:
            wanted = further_arguments(given, 1 + timed, sample.inputs)
        except ChaosbenchError as error:
            remedy = "Add each to the parameters, or name it like one of the system.inputs."
            raise ChaosbenchError(f"{str(error).splitlines()[0]}\n{remedy}") from None

        def call(states: Any, values: Sequence[Any], drive: Any) -> Any:
            named = {name: value for name, value in zip(names, values, strict=True) if name}
            further = {name: drive[at] for name, at in wanted.items()}
            own = for_symbols(function) if states.dtype == object else function
            return own(*[drive[0]] * timed, states, **further | named)

        return call

    def _traced(
        self, function: Callable[..., Any], names: Sequence[str], sample: Sample
    ) -> list[str] | None:
        call, first = self._caller(function, sample), len(self.states)
        states, values, drive = np.split(symbols(names), [first, first + len(self.parameters)])
        return traced(lambda: call(states, values, drive))

    def _opaque(
        self, function: Callable[..., Any], probes: Array, values: Sequence[float], sample: Sample
    ) -> Opaque:
        call, size, count = self._caller(function, sample), len(self.states), len(values)

        def at(values: Sequence[float]) -> Callable[[Array], Array]:
            return lambda both: np.asarray(call(both.T[:size], values, both.T[size:])).T

        form = batched(at(values), probes, extra=probes.shape[1] - size)

        def whole(arguments: Sequence[Any]) -> Array:
            rows = np.stack(np.broadcast_arrays(*arguments[:size], *arguments[size + count :]), -1)
            own = replace(form, function=at([float(v) for v in arguments[size : size + count]]))
            found = own(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:-1], size)
            return np.moveaxis(found, -1, 0)

        state, inputs = probes[0, :size], probes[0, size + 1 :]
        timed = touches_time(lambda time: np.asarray(call(state.copy(), values, [time, *inputs])))
        used = set(range(size + count + 1 + len(inputs))) - ({size + count} if not timed else set())
        return Opaque(whole, used, not form.vectorised)

    def _views(self, names: Sequence[str], sample: Sample) -> dict[str, str]:
        def written(view: View, count: int) -> list[str]:
            texts = [view] if isinstance(view, str) else self._traced(view, names, sample)
            if texts is None or len(texts) != count:
                raise ChaosbenchError(
                    f"a function in observe= does not give {count} formula{'s' * (count > 1)} of "
                    'the states.\nGive each column as text, as in observe={"volts": "min(x, 10)"}.'
                )
            return texts

        if callable(self.observe):
            return dict(zip(sample.names, written(self.observe, len(sample.names)), strict=True))
        return {str(name): written(view, 1)[0] for name, view in (self.observe or {}).items()}


def _probes(statement: Statement, sample: Sample) -> Array:
    """A few states, each with its drive. Never as many as there are states, which would hide a
    transposed result."""
    count = 6 if len(statement.rules) == 5 else 5
    rows = np.linspace(0, len(sample.values) - 1, count).astype(int)
    columns = {identifier(name).casefold(): at for at, name in enumerate(sample.names)}
    scatter = np.random.default_rng(0).uniform(1, 1.01, (len(statement.rules), count))
    states = [
        sample.values[rows, columns[name.casefold()]]
        if name.casefold() in columns
        else statement.start.get(name, 0.5) * factors
        for name, factors in zip(statement.rules, scatter, strict=True)
    ]
    return np.column_stack([*states, sample.drive[rows]])
