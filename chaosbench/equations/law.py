"""Equations that are bound to a record: a Dynamics of all their states, with its derivatives."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from chaosbench.dynamics.integrators import runge_kutta4_array, runge_kutta4_weights
from chaosbench.dynamics.rollout import Dynamics, Hidden, State
from chaosbench.dynamics.stiff import rosenbrock
from chaosbench.equations.delays import Delay
from chaosbench.equations.differences import nudge
from chaosbench.equations.formulas import Formulas, Function
from chaosbench.equations.statement import Statement
from chaosbench.typedefs import Array, Flags, Indices

STIFF = 0  # in place of a count of substeps


class Linear(NamedTuple):
    """A `value` [batch, outputs], and its derivatives `by_state` [batch, outputs, memory * size]
    and `by_parameter` [batch, outputs, parameters]."""

    value: Array
    by_state: Array
    by_parameter: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Law:
    """The `statement` at the parameters' `values`, over steps of `dt`.

    The `rule` and the `view` take these `arguments`: the states, the `delays`, the parameters, the
    time and that many `inputs`. The view gives the record's columns, or the logarithms of those
    that are `logged`. A column that is simply a state has its number in `direct`, and any other -1.

    A flow takes `substeps` of the classical Runge-Kutta method or, if it is STIFF, implicit steps
    within the `tolerance`. Between two samples an input runs in a straight line.
    """

    statement: Statement
    values: Array
    dt: float
    rule: Function
    view: Function
    arguments: tuple[str, ...]
    delays: tuple[Delay, ...]
    inputs: int
    direct: Indices
    logged: Flags
    memory: int
    needs: tuple[str, ...]
    substeps: int
    tolerance: Array
    may_be_stiff: bool = True

    @property
    def size(self) -> int:
        return len(self.statement.rules)

    @property
    def hidden(self) -> Flags:
        return ~np.isin(np.arange(self.size), self.direct)

    @property
    def is_slow(self) -> bool:
        """Whether a step costs a hundred times the usual."""
        code = self.statement.function
        return self.substeps == STIFF or bool(code and code.row_by_row)

    def at(self, values: Array) -> Self:
        return replace(self, values=values)

    def advance(self, state: State, drive: Array) -> tuple[Array, Hidden]:
        if self.statement.dynamics:
            return self._dynamics.advance(state, drive)
        return self._step(state.window, drive, None).T, None

    def linearised(self, window: Array, drive: Array) -> Linear:
        """The step from each `window` [batch, memory, size]."""
        if self.statement.dynamics or self.substeps == STIFF:
            return self._differenced(window, drive)
        return self._differentiated(window, drive, [])[0]

    def with_terms(self, window: Array, drive: Array, terms: Function, following: Array) -> Linear:
        """The same, where each of the `terms`, added to each state's rule in turn, is a further
        parameter whose value is 0. They are taken along a path that is bent to end at the states
        `following`, as it would if the law had the terms that it lacks."""
        stages, size = list[Sequence[Any]](), self.size
        if self.substeps == STIFF:  # the trapezoid rule is near enough to rank them
            found, shares = self._differenced(window, drive), [0.0, 1.0]
            ends = zip((window[:, -1], found.value), shares, strict=True)
            stages = [self._arguments(state.T, window, drive, share) for state, share in ends]
            weights = self.dt / 2 * np.stack(np.broadcast_arrays(found.by_state, np.eye(size)))
        else:
            (found, weights), shares = self._differentiated(window, drive, stages), self._shares
        arguments = self._stacked(stages)
        for at, miss in enumerate((following - found.value).T):
            arguments[at] = arguments[at] + np.outer(shares, miss)
        flat = weights.reshape(len(weights), len(window), -1).transpose(1, 2, 0)
        added = (flat @ terms(arguments).transpose(2, 1, 0)).reshape(len(window), size, -1)
        return found._replace(by_parameter=np.concatenate([found.by_parameter, added], axis=2))

    def rules_at(self, window: Array, drive: Array) -> Array:
        """The rates, or the next values, at the end of each window: [batch, size]."""
        if self.statement.dynamics:
            return self.advance(State(window), drive)[0]
        return self.rule(self.arguments_of(window, drive)).T

    def arguments_of(self, window: Array, drive: Array) -> list[Any]:
        return self._arguments(window[:, -1].T, window, drive, 0)

    def function(self, trees: Sequence[ast.expr]) -> Function:
        """Of further expressions, with the same arguments as the rule."""
        return Formulas(trees, self.arguments, self.statement.trees("let"))

    def observe(self, states: Array, drive: Array) -> Array:
        """The view of `states` [..., size] at that `drive` [..., 1 + inputs]: [..., columns]."""
        if (self.direct >= 0).all() and not self.logged.any():
            return states[..., self.direct]
        return np.moveaxis(self.view(self.arguments_at(states, drive)), 0, -1)

    def columns(self, states: Array, drive: Array) -> Array:
        """The same in the data's own units."""
        seen = self.observe(states, drive)
        seen[..., self.logged] = np.exp(seen[..., self.logged])
        return seen

    def observed(self, states: Array, drive: Array) -> Linear:
        """The view of `states` [batch, size], with its derivatives."""
        first = self.size + len(self.delays)
        slopes = self.view.jacobian(self.arguments_at(states, drive), first + len(self.values))
        return Linear(self.observe(states, drive), slopes[..., : self.size], slopes[..., first:])

    def arguments_at(self, states: Array, drive: Array) -> list[Any]:
        """For a function that reads no delays."""
        known = [*np.moveaxis(drive, -1, 0), *[0.0] * self.inputs][: 1 + self.inputs]
        return [*np.moveaxis(states, -1, 0), *[0.0] * len(self.delays), *self.values, *known]

    @cached_property
    def _dynamics(self) -> Dynamics:
        assert self.statement.dynamics
        values = zip(self.statement.parameters, self.values.tolist(), strict=True)
        return self.statement.dynamics(**dict(values))

    @cached_property
    def _shares(self) -> list[float]:
        """Of `dt`, at which the rule is evaluated."""
        count = self.substeps
        stages = ((step + part) / count for step in range(count) for part in (0, 0.5, 0.5, 1))
        return [0.0] if self.statement.is_map else list(stages)

    @cached_property
    def _numbers(self) -> list[Any]:
        return list(self.values)

    def _arguments(self, state: Array, window: Array, drive: Array, share: Any) -> list[Any]:
        delayed = [
            window[:, :, delay.state] @ delay.weights(self.values, share)[0]
            for delay in self.delays
        ]
        known = [0.0] * (1 + self.inputs)
        if self.needs:
            last = drive[:, -2].T
            known[: len(last)] = last + share * (drive[:, -1].T - last)
        return [*state, *delayed, *self._numbers, *known]

    def _step(self, window: Array, drive: Array, stages: list[Sequence[Any]] | None) -> Array:
        """[size, batch]. The rule's arguments at each evaluation are added to the `stages`."""
        state, shares = np.ascontiguousarray(window[:, -1].T), iter(self._shares)

        def rule(state: Array) -> Array:
            arguments = self._arguments(state, window, drive, next(shares))
            if stages is not None:
                stages.append(arguments)
            return self.rule(arguments)

        def at(state: Array, share: Array, rows: Indices) -> list[Any]:
            law = self.at(self.values[:, rows]) if self.values.ndim > 1 else self
            return law._arguments(state, window, drive[rows] if self.needs else drive, share)

        if self.statement.is_map:
            return rule(state)
        if self.substeps != STIFF:
            return runge_kutta4_array(rule, state, self.dt, self.substeps)
        return rosenbrock(
            lambda *where: self.rule(at(*where)),
            lambda *where: self.rule.jacobian(at(*where), self.size),
            state,
            self.dt,
            self.tolerance,
        )

    def _stacked(self, stages: list[Sequence[Any]]) -> list[Any]:
        """The arguments of all the stages, as arrays [stages, batch] or as numbers."""
        return [np.stack(own) if np.ndim(own[0]) else own[0] for own in zip(*stages, strict=True)]

    def _differentiated(
        self, window: Array, drive: Array, stages: list[Sequence[Any]]
    ) -> tuple[Linear, Array]:
        """Also the step's derivatives by the rule's value at each of its `stages`."""
        value, size, first = (
            self._step(window, drive, stages).T,
            self.size,
            self.size + len(self.delays),
        )
        slopes = self.rule.jacobian(self._stacked(stages), first + len(self.values))
        by_state = np.zeros((len(window), size, self.memory, size))
        if self.statement.is_map:
            weights = np.broadcast_to(np.eye(size), (1, len(window), size, size))
            by_state[:, :, -1] = slopes[0, ..., :size]
        else:
            weights, by_state[:, :, -1] = runge_kutta4_weights(slopes[..., :size], self.dt)
        through = weights @ slopes[..., size:]
        by_parameter = through[..., len(self.delays) :].sum(axis=0)
        for at, delay in enumerate(self.delays):
            taps, turns = np.stack([delay.weights(self.values, s) for s in self._shares], axis=1)
            by_state[..., delay.state] += through[..., at].transpose(1, 2, 0) @ taps
            if delay.parameter is not None:
                change = turns @ window[:, :, delay.state].T
                by_parameter[..., delay.parameter] += (through[..., at] * change[..., None]).sum(0)
        return Linear(value, by_state.reshape(len(window), size, -1), by_parameter), weights

    def _differenced(self, window: Array, drive: Array) -> Linear:
        """An implicit step costs as much for a few rows as for many, so all its changed copies go
        in one batch. Code takes only one value of each parameter at a time."""
        rows, count = len(window), self.memory * self.size
        points = np.hstack([window.reshape(rows, -1), np.tile(self.values, (rows, 1))])
        nudges = np.array([nudge(column) for column in points.T])
        copies = points + np.vstack([0 * nudges, np.diag(nudges)])[:, None]

        def step(some: Array, law: Law) -> Array:
            states = some[..., :count].reshape(-1, self.memory, self.size)
            found = law.advance(State(states), np.tile(drive, (len(some), 1, 1)))[0]
            return found.reshape(len(some), rows, self.size)

        if self.statement.is_text:
            results = step(copies, self.at(copies[..., count:].reshape(len(copies) * rows, -1).T))
        else:
            others = (step(copy[None], self.at(copy[0, count:])) for copy in copies[count + 1 :])
            results = np.vstack([step(copies[: count + 1], self), *others])
        slopes = (results[1:] - results[0]).transpose(1, 2, 0) / nudges
        return Linear(results[0], slopes[..., :count], slopes[..., count:])
