"""Writes a Python function out as text, by calling it with symbols in place of numbers."""

import ast
import math
from collections.abc import Callable, Iterable
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from chaosbench.equations.syntax import FUNCTIONS, LONGEST, SYNONYMS, parsed
from chaosbench.equations.writing import source

_FORMS = {  # by the names of NumPy's functions
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "power": "{} ** {}",
    "remainder": "mod({}, {})",
    "negative": "-{}",
    "positive": "{}",
    "square": "{} ** 2",
    "absolute": "abs({})",
    "less": "{} < {}",
    "less_equal": "{} <= {}",
    "greater": "{} > {}",
    "greater_equal": "{} >= {}",
} | {
    name: f"{own}({', '.join(['{}'] * FUNCTIONS[own])})"
    for name, own in ({name: name for name in FUNCTIONS} | SYNONYMS).items()
}


class Symbol(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands for a number. Anything that would need its value raises TypeError."""

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST:
            raise TypeError("the expression is too long")
        self.text = text

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *parts: Any, **options: Any) -> Any:
        """`x += y` comes with `out`, and gives a new symbol as it would a new number."""
        if method != "__call__" or ufunc.__name__ not in _FORMS:
            return NotImplemented

        def combined(*items: Any) -> Symbol:
            return Symbol(f"({_FORMS[ufunc.__name__].format(*map(_text, items))})")

        plain = [np.array(part, dtype=object) for part in parts]
        return np.frompyfunc(combined, len(parts), 1)(*plain)

    def __getattr__(self, name: str) -> Any:
        """On an array of objects, np.sin calls each one's method `sin`."""
        if name not in _FORMS or not isinstance(getattr(np, name, None), np.ufunc):
            raise AttributeError(name)
        return lambda *others: getattr(np, name)(self, *others)

    def __bool__(self) -> bool:
        raise TypeError("a symbol has no value to branch on")


def symbols(names: Iterable[str]) -> Any:
    return np.array([Symbol(name) for name in names], dtype=object)


def traced(call: Callable[[], Any]) -> list[str] | None:
    """The text of each value that `call` makes of symbols, or None if it needs real numbers."""
    try:
        values = np.ravel(np.array(call(), dtype=object))
        trees: list[ast.expr] = [parsed(_text(value)) for value in values]
    except Exception:
        return None
    return [source(tree) for tree in trees]


def _text(item: Any) -> str:
    return item.text if isinstance(item, Symbol) else f"({float(item)!r})"


def with_numpy(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy that finds NumPy's functions in place of those of `math`, and of `min` and `max`,
    which take only numbers. The function's own module is left as it is."""
    if not isinstance(function, FunctionType):
        return function
    scope = {"min": np.minimum, "max": np.maximum} | function.__globals__
    for name, value in scope.items():
        if value is math:
            scope[name] = np
        elif isinstance(value, BuiltinFunctionType) and value.__module__ == "math":
            scope[name] = getattr(np, value.__name__, value)
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy
