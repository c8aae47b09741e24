"""Equations as their author states them, before they meet a record."""

import ast
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

from chaosbench.dynamics.physics import Physics
from chaosbench.equations.differences import Opaque
from chaosbench.equations.syntax import TIME, parsed
from chaosbench.errors import ChaosbenchError, suggest

_PARAMETER_KEYS = ("value", "min", "max", "fixed")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Parameter:
    value: float
    low: float = -math.inf
    high: float = math.inf
    fixed: bool = False

    @classmethod
    def of(cls, given: Any) -> Self:
        """From a number, or a mapping with its `value` and any of `min`, `max` and `fixed`."""
        entries = given if isinstance(given, Mapping) else {"value": given}
        for key in entries.keys() - set(_PARAMETER_KEYS):
            raise ChaosbenchError(f"there is no key {key}.\n{suggest(str(key), _PARAMETER_KEYS)}")
        if entries.get("value") in (None, ""):
            raise ChaosbenchError("it has no value.\nGive a rough one, as in {value: 1, min: 0}.")
        value = number(entries["value"])
        low = -math.inf if entries.get("min") is None else number(entries["min"], finite=False)
        high = math.inf if entries.get("max") is None else number(entries["max"], finite=False)
        if (fixed := _TRUTHS.get(str(entries.get("fixed", False)).lower())) is None:
            raise ChaosbenchError(f"fixed is {entries['fixed']}.\nWrite true or false.")
        if not low <= value <= high:
            raise ChaosbenchError(
                f"the value {value:g} is not within {low:g} and {high:g}.\n"
                "Change it, or its min or max."
            )
        return cls(value, low, high, fixed or low == high)

    def written(self) -> Any:
        """As `of` reads it."""
        bounds = {"min": self.low, "max": self.high}
        more: dict[str, Any] = {key: at for key, at in bounds.items() if math.isfinite(at)}
        more |= {"fixed": True} if self.fixed else {}
        return {"value": self.value} | more if more else self.value


@dataclass(frozen=True, kw_only=True)
class Statement:
    """`rules` gives each state's rate or, in a map, its next value. `observe` gives the columns
    that are not named like states, and those in `relative` have their errors in the logarithm.

    Equations that cannot be written out have empty rules, and either the `function` of the states,
    the parameters, the time and the inputs, or the `dynamics` at any values of the parameters.
    A simulation's own equations take its `substeps`. `places` says where each entry was written.
    """

    rules: dict[str, str]
    is_map: bool = False
    parameters: dict[str, Parameter] = field(default_factory=dict)
    let: dict[str, str] = field(default_factory=dict)
    observe: dict[str, str] = field(default_factory=dict)
    relative: tuple[str, ...] = ()
    start: dict[str, float] = field(default_factory=dict)
    function: Opaque | None = None
    dynamics: Callable[..., Physics] | None = None
    substeps: int | None = None
    places: dict[tuple[str, str], str] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        seen = {TIME: "the time"}
        for section in ("rules", "parameters", "let"):
            for name in getattr(self, section):
                with self.at(section, name):
                    if not name.isidentifier() or name in ("if", "else"):
                        raise ChaosbenchError(
                            f"{name[:60]!r} cannot be a name.\nUse letters, digits and _."
                        )
                    if name in seen:
                        raise ChaosbenchError(f"{name} is {seen[name]} already.\nRename it.")
                seen[name] = {"rules": "a state", "parameters": "a parameter"}.get(section, "")
        for name in self.start.keys() - self.rules.keys():
            with self.at("start", name):
                raise ChaosbenchError(f"{name} is not a state.\n{suggest(name, self.rules)}")

    @property
    def is_text(self) -> bool:
        return not (self.function or self.dynamics)

    def trees(self, section: str) -> dict[str, ast.expr]:
        """Of the `rules`, of `let` or of `observe`."""
        found = {}
        for name, text in getattr(self, section).items():
            with self.at(section, name):
                found[name] = parsed(text or "0" * (not self.is_text))
        return found

    def with_values(self, values: Sequence[float]) -> Self:
        pairs = zip(self.parameters.items(), values, strict=True)
        return replace(self, parameters={k: replace(p, value=float(v)) for (k, p), v in pairs})

    def with_parameters(self, given: Mapping[str, Any]) -> Self:
        """A number replaces a value, and a mapping any of what `Parameter.of` reads."""
        parameters = dict(self.parameters)
        for name, new in given.items():
            if name not in parameters:
                raise ChaosbenchError(f"there is no parameter {name}.\n{suggest(name, parameters)}")
            old, new = (
                one if isinstance(one, Mapping) else {"value": one}
                for one in (parameters[name].written(), new)
            )
            parameters[name] = Parameter.of({**old, **new})
        return replace(self, parameters=parameters)

    def at(self, section: str, name: str) -> Any:
        """Errors in this block say where that entry is."""
        return located(self.places.get((section, name), f"in the equations, at {name[:60]}"))


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except ChaosbenchError as error:
        raise ChaosbenchError(f"{place}: {error}") from None


def number(given: Any, finite: bool = True) -> float:
    try:
        value = float(given.replace(".inf", "inf") if isinstance(given, str) else given)
    except (TypeError, ValueError, OverflowError):
        value = math.nan
    if math.isnan(value) or (finite and math.isinf(value)):
        raise ChaosbenchError(
            f"{str(given or '')[:60]!r} is not a number.\n"
            "Write one such as 2.667 or 1e-3, or put a formula under let."
        )
    return value
