"""Evaluates checked expressions on arrays, with their exact derivatives."""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np

from chaosbench.equations.syntax import CONSTANTS, OPERATORS, parsed
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

_MOST_NODES = 100_000
_HIGHEST_PRODUCT = 8  # a whole power up to this is multiplied out, which is far faster

# Each operation, and its derivatives by its arguments a, b and c. Its own value is f.
_RULES: dict[str, tuple[Callable[..., Any], *tuple[str, ...]]] = {
    "+": (operator.add, "1", "1"),
    "-": (operator.sub, "1", "-1"),
    "*": (operator.mul, "b", "a"),
    "/": (operator.truediv, "1 / b", "-f / b"),
    "**": (np.power, "b * a ** (b - 1)", "where(a > 0, f * log(a), 0)"),
    "neg": (operator.neg, "-1"),
    "<": (lambda a, b: 1.0 * (a < b), "0", "0"),
    "<=": (lambda a, b: 1.0 * (a <= b), "0", "0"),
    ">": (lambda a, b: 1.0 * (a > b), "0", "0"),
    ">=": (lambda a, b: 1.0 * (a >= b), "0", "0"),
    "sin": (np.sin, "cos(a)"),
    "cos": (np.cos, "-sin(a)"),
    "tan": (np.tan, "1 + f * f"),
    "asin": (np.arcsin, "1 / sqrt(1 - a * a)"),
    "acos": (np.arccos, "-1 / sqrt(1 - a * a)"),
    "atan": (np.arctan, "1 / (1 + a * a)"),
    "sinh": (np.sinh, "cosh(a)"),
    "cosh": (np.cosh, "sinh(a)"),
    "tanh": (np.tanh, "1 - f * f"),
    "asinh": (np.arcsinh, "1 / hypot(1, a)"),
    "exp": (np.exp, "f"),
    "expm1": (np.expm1, "f + 1"),
    "log": (np.log, "1 / a"),
    "log1p": (np.log1p, "1 / (1 + a)"),
    "log10": (np.log10, "1 / (a * log(10))"),
    "sqrt": (np.sqrt, "where(f > 0, 0.5 / f, 0)"),
    "abs": (np.abs, "sign(a)"),
    "sign": (np.sign, "0"),
    "floor": (np.floor, "0"),
    "heaviside": (lambda a: np.heaviside(a, 0.5), "0"),
    "atan2": (np.arctan2, "b / (a * a + b * b)", "-a / (a * a + b * b)"),
    "hypot": (np.hypot, "a / f", "b / f"),
    "min": (np.minimum, "a <= b", "a > b"),
    "max": (np.maximum, "a >= b", "a < b"),
    "mod": (np.mod, "1", "-floor(a / b)"),
    "clip": (np.clip, "(a >= b) * (a <= c)", "(a < b) * (b <= c)", "max(a, b) > c"),
    "where": (np.where, "0", "abs(sign(a))", "1 - abs(sign(a))"),
}
_rule = cache(parsed)


class Function(Protocol):
    """Several outputs of several arguments. These are numbers or arrays that broadcast to the shape
    of the first."""

    @property
    def used(self) -> set[int]:
        """The arguments that any output depends on."""

    def __call__(self, arguments: Sequence[Any]) -> Array:
        """[outputs, *shape]."""

    def jacobian(self, arguments: Sequence[Any], count: int) -> Array:
        """By the first `count` arguments: [*shape, outputs, count]."""


class Formulas:
    """The Function whose outputs are the `trees`. Its `arguments` are names, or delayed states as
    `ast.unparse` writes them. `let` names further trees, each of which may use those before it.

    All are one graph of operations, in which equal parts are computed once.
    """

    def __init__(
        self,
        trees: Sequence[ast.expr],
        arguments: Sequence[str],
        let: Mapping[str, ast.expr] | None = None,
    ) -> None:
        self._nodes: list[tuple[Any, ...]] = [("argument", name) for name in arguments]
        self._places: dict[tuple[Any, ...], int] = {}
        self._count = len(arguments)
        self._zero, self._one = self._number(0.0), self._number(1.0)
        scope = {name: self._number(value) for name, value in CONSTANTS.items()}
        scope |= {name: at for at, name in enumerate(arguments)}
        for name, tree in (let or {}).items():
            scope[name] = self._node(tree, scope)
        self._outputs = [self._node(tree, scope) for tree in trees]
        self._values = self._program(self._outputs)
        self._slope_programs: dict[int, tuple[Any, Any]] = {}

    def __call__(self, arguments: Sequence[Any]) -> Array:
        found = np.empty((len(self._outputs), *np.shape(arguments[0])))
        for at, value in enumerate(self._values(arguments)):
            found[at] = value
        return found

    def jacobian(self, arguments: Sequence[Any], count: int) -> Array:
        if count not in self._slope_programs:
            slopes = self._slopes(count)
            self._slope_programs[count] = list(slopes), self._program(list(slopes.values()))
        entries, program = self._slope_programs[count]
        found = np.zeros((*np.shape(arguments[0]), len(self._outputs), count))
        for (row, column), value in zip(entries, program(arguments), strict=True):
            found[..., row, column] = value
        return found

    @cached_property
    def used(self) -> set[int]:
        return {at for at in self._needed(self._outputs) if at < self._count}

    def _node(self, tree: ast.expr, scope: Mapping[str, int]) -> int:
        match tree:
            case ast.Constant(float() as value):
                return self._number(value)
            case ast.Name(name):
                return scope[name]
            case ast.UnaryOp(_, operand):
                return self._apply("neg", self._node(operand, scope))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                sides = self._node(left, scope), self._node(right, scope)
                return self._apply(OPERATORS[type(op)], *sides)
            case ast.Call(ast.Name(name), arguments) if ast.unparse(tree) not in scope:
                return self._apply(name, *(self._node(one, scope) for one in arguments))
        return scope[ast.unparse(tree)]

    def _number(self, value: float) -> int:
        return self._place(("number", np.float64(value)))

    def _apply(self, name: str, *parts: int) -> int:
        numbers = [self._nodes[at][1] if self._nodes[at][0] == "number" else None for at in parts]
        if None not in numbers:
            with np.errstate(all="ignore"):
                return self._number(_RULES[name][0](*numbers))
        first, last, power = parts[0], parts[-1], numbers[-1]
        if name in ("+", "*") and (neutral := self._zero if name == "+" else self._one) in parts:
            return last if first == neutral else first
        if name == "*" and self._zero in parts:
            return self._zero
        if name == "**" and power is not None and power in range(1, _HIGHEST_PRODUCT + 1):
            lower = self._apply(name, first, self._number(power - 1)) if power > 1 else self._one
            return self._apply("*", lower, first)
        return self._place((name, *parts))

    def _place(self, node: tuple[Any, ...]) -> int:
        if node not in self._places:
            if len(self._nodes) > _MOST_NODES:
                raise ChaosbenchError(
                    f"the equations and their derivatives take over {_MOST_NODES:,} operations.\n"
                    "Give fewer or shorter ones."
                )
            self._places[node] = len(self._nodes)
            self._nodes.append(node)
        return self._places[node]

    def _slopes(self, count: int) -> dict[tuple[int, int], int]:
        """The node of each derivative that is not zero, by the chain rule from the arguments up."""
        slopes: dict[int, dict[int, int]] = {at: {at: self._one} for at in range(count)}
        for at in self._needed(self._outputs):
            name, *parts = self._nodes[at]
            if name not in _RULES:
                continue
            scope, own = dict(zip("abc", parts, strict=False), f=at), dict[int, int]()
            for part, rule in zip(parts, _RULES[name][1:], strict=True):
                if inner := slopes.get(part):
                    outer = self._node(_rule(rule), scope)
                    for by, slope in inner.items() if outer != self._zero else ():
                        product = self._apply("*", outer, slope)
                        own[by] = self._apply("+", own.get(by, self._zero), product)
            slopes[at] = own
        return {
            (row, by): slope
            for row, output in enumerate(self._outputs)
            for by, slope in slopes.get(output, {}).items()
        }

    def _needed(self, outputs: Sequence[int]) -> list[int]:
        needed = set(outputs)
        for at in range(max(outputs, default=0), -1, -1):
            if at in needed and self._nodes[at][0] in _RULES:
                needed.update(self._nodes[at][1:])
        return sorted(needed)

    def _program(self, outputs: Sequence[int]) -> Callable[[Sequence[Any]], list[Any]]:
        nodes = {at: self._nodes[at] for at in self._needed(outputs)}
        numbers = {at: node[1] for at, node in nodes.items() if node[0] == "number"}
        operations = {at: node for at, node in nodes.items() if node[0] in _RULES}
        slot = {at: to for to, at in enumerate([*range(self._count), *numbers, *operations])}
        steps = [
            (_RULES[name][0], slot[parts[0]], slot[parts[-1]], [slot[at] for at in parts])
            for name, *parts in operations.values()
        ]
        constants, results = list(numbers.values()), [slot[at] for at in outputs]

        def run(arguments: Sequence[Any]) -> list[Any]:
            values = [*arguments, *constants]
            for function, first, last, parts in steps:
                if len(parts) == 2:  # nearly all are, and unpacking costs as much as the arithmetic
                    values.append(function(values[first], values[last]))
                else:
                    values.append(function(*[values[at] for at in parts]))
            return [values[at] for at in results]

        return run
