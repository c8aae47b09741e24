"""Writes a Python function out as text, by calling it with symbols in place of numbers."""

import math
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from chaosbench.equations.syntax import FUNCTIONS, LONGEST, SYNONYMS, parsed
from chaosbench.equations.writing import source
from chaosbench.runtime.progress import setting

_MOST_CONDITIONS = 6  # on one way through a function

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
    """Stands for a number. Anything that would need its value raises TypeError, but for an `if`."""

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST:
            raise TypeError("the expression is too long")
        self.text = text

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *parts: Any, **options: Any) -> Any:
        """`x += y` comes with `out`, and gives a new symbol as it would a new number."""
        if method != "__call__" or ufunc.__name__ not in _FORMS:
            return NotImplemented
        result = _each(_FORMS[ufunc.__name__], *parts)
        if isinstance(out := options.get("out", [None])[0], np.ndarray):
            out[...] = result
        return result

    def __getattr__(self, name: str) -> Any:
        """On an array of objects, np.sin calls each one's method `sin`."""
        if name not in _FORMS or not isinstance(getattr(np, name, None), np.ufunc):
            raise AttributeError(name)
        return lambda *others: getattr(np, name)(self, *others)

    def __bool__(self) -> bool:
        return _branches.get().decide(self.text)


@dataclass
class _Branches:
    """The `answers` to the conditions that a call meets, in order. Further ones are true."""

    answers: list[bool]
    conditions: list[str] = field(default_factory=list)

    def decide(self, condition: str) -> bool:
        if condition not in self.conditions:
            self.conditions.append(condition)
        if len(self.conditions) > _MOST_CONDITIONS:
            raise TypeError("it has too many branches")
        at = self.conditions.index(condition)
        return at >= len(self.answers) or self.answers[at]


_branches = ContextVar[_Branches]("branches")


def symbols(names: Iterable[str]) -> Any:
    return np.array([Symbol(name) for name in names], dtype=object)


def traced(call: Callable[[], Any]) -> list[str] | None:
    """The text of each value that `call` makes of symbols, or None if it needs real numbers. It is
    called once for each way through its `if`s."""

    def texts(answers: list[bool]) -> list[str]:
        with setting(_branches, branches := _Branches(answers)):
            found = [_text(value) for value in np.ravel(np.array(call(), dtype=object))]
        if len(branches.conditions) <= len(answers):
            return found
        condition = branches.conditions[len(answers)]
        pairs = zip(texts([*answers, True]), texts([*answers, False]), strict=True)
        return [a if a == b else f"where({condition}, {a}, {b})" for a, b in pairs]

    try:
        return [source(parsed(text)) for text in texts([])]
    except Exception:
        return None


def for_symbols(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy that finds, in place of `math` and NumPy, functions that take symbols and arrays that
    hold them. So do the functions beside it. Its own module is left as it is."""
    if not isinstance(function, FunctionType):
        return function
    scope = {"min": np.minimum, "max": np.maximum} | function.__globals__

    def copied(old: FunctionType) -> FunctionType:
        copy = FunctionType(old.__code__, scope, None, old.__defaults__, old.__closure__)
        copy.__kwdefaults__ = old.__kwdefaults__
        return copy

    for name, value in scope.items():
        if value is math or value is np:
            scope[name] = _NumPy()
        elif isinstance(value, BuiltinFunctionType) and value.__module__ == "math":
            scope[name] = getattr(np, value.__name__, value)
        elif isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            scope[name] = copied(value)
    return copied(function)


class _NumPy:
    def __getattr__(self, name: str) -> Any:
        own = getattr(np, name)
        if name in ("zeros", "empty", "ones", "array", "asarray"):
            return lambda first, *_, **__: own(first, dtype=object)
        return partial(_each, "where({}, {}, {})") if name == "where" else own


def _each(form: str, *parts: Any) -> Any:
    """The `form`, filled with the items of `parts` that are symbols, numbers or arrays of them."""

    def filled(*items: Any) -> Symbol:
        return Symbol(f"({form.format(*map(_text, items))})")

    return np.frompyfunc(filled, len(parts), 1)(*(np.array(part, dtype=object) for part in parts))


def _text(item: Any) -> str:
    return item.text if isinstance(item, Symbol) else f"({float(item)!r})"
