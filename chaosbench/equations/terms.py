"""The terms from which equations are discovered, and the equations that some of them make."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, combinations_with_replacement, groupby
from math import comb, floor, log10, pi

import numpy as np

from chaosbench.data.series import Series
from chaosbench.equations.statement import Parameter, Statement
from chaosbench.equations.syntax import distinct_identifiers, parsed, unused
from chaosbench.equations.writing import source
from chaosbench.typedefs import Array

_OFFSET = 30  # spreads from 0, beyond which powers of a variable are all but the same


@dataclass(frozen=True)
class Term:
    text: str
    degree: int


def blank(series: Series, is_map: bool) -> Statement:
    """Equations with a state for each variable, and no terms yet."""
    states = distinct_identifiers(series.names, series.roles.inputs)
    observe = {name: s for name, s in zip(series.names, states, strict=True) if name != s}
    rules = [s if is_map and turns else "0" for s, turns in zip(states, series.angles, strict=True)]
    return Statement(rules=dict(zip(states, rules, strict=True)), is_map=is_map, observe=observe)


def factors(
    states: Mapping[str, Array],
    angles: Sequence[str],
    inputs: Sequence[str],
    series: Series,
    lags: int,
) -> list[str]:
    """What polynomials are made of: the `states`, which come with their measurements, and that many
    `lags` of each. An angle comes only as its
    sine and cosine."""
    found = [
        _centred(f"{state}(t - {lag})" if lag else state, values)
        for lag in range(lags + 1)
        for state, values in states.items()
        if state not in angles
    ]
    found += [f"{wave}({angle})" for angle in angles for wave in ("sin", "cos")]
    known = zip(inputs, series.drive[:, 1:].T, strict=True)
    found += [_centred(name, values) for name, values in known if np.ptp(values)]
    if period := series.roles.period:
        found += [f"{wave}({2 * pi / period!r} * t)" for wave in ("sin", "cos")]
    return found


def _centred(name: str, values: Array) -> str:
    """A variable that stays far from 0 is measured from a round number near it."""
    values = values[~np.isnan(values)]
    if not len(values) or not 0 < _OFFSET * values.std() < abs(values.mean()):
        return name
    centre = round(float(values.mean()), -floor(log10(values.std())))
    return f"({name} {'-' if centre > 0 else '+'} {abs(centre)!r})"


def polynomials(parts: Sequence[str], degree: int) -> list[Term]:
    """All products of up to `degree` of the `parts`. A cosine's square is a sine's."""
    found = [Term("1", 0)]
    for count in range(1, degree + 1):
        for chosen in combinations_with_replacement(parts, count):
            powers = [(part, len(list(same))) for part, same in groupby(chosen)]
            if not any(part.startswith("cos(") and power > 1 for part, power in powers):
                each = (part if power == 1 else f"{part}**{power}" for part, power in powers)
                found.append(Term(" * ".join(each), count))
    return found


def most_degree(parts: int, most_terms: int) -> int:
    """The highest whose polynomials in that many `parts` have no more terms."""
    degree = 0
    while parts and comb(parts + degree + 1, parts) <= most_terms:
        degree += 1
    return degree


def couplings(angles: Sequence[str]) -> list[Term]:
    pairs = combinations(angles, 2)
    return [Term(f"{wave}({a} - {b})", 1) for a, b in pairs for wave in ("sin", "cos")]


def extended(
    statement: Statement, added: Iterable[tuple[str, Term, float]], inputs: Sequence[str]
) -> Statement:
    """With each term added to the rule of its state, under a new parameter of that value."""
    rules, parameters = dict(statement.rules), dict(statement.parameters)
    taken = {*rules, *parameters, *statement.let, *inputs}
    for state, term, value in added:
        spelled = re.sub(r"\*\*|\([\d.e+-]+ \* t\)", "", term.text).replace("(t - ", "_lag")
        spelled = re.sub(r" [+-] [\d.e+-]+\)", "", spelled)
        spelled = re.sub(r"\W+", "_", spelled).strip("_")
        name = unused(f"{state}_{spelled}", taken)
        tree = parsed(term.text)
        is_sum = isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Add | ast.Sub)
        plain = not (is_sum or isinstance(tree, ast.Compare))
        product = f"{name} * {source(tree)}" if plain else f"{name} * ({source(tree)})"
        product = name if term.text == "1" else product
        rules[state] = (
            product if rules[state] == "0" else f"{source(parsed(rules[state]))} + {product}"
        )
        parameters[name] = Parameter(value)
    return replace(statement, rules=rules, parameters=parameters)
