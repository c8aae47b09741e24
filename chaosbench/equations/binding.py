"""Matches the names in a Statement to the columns and the inputs of a record."""

import ast
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chaosbench.data.columns import column_indices
from chaosbench.dynamics import forecaster
from chaosbench.equations.delays import NODES, Delay
from chaosbench.equations.formulas import Formulas
from chaosbench.equations.law import Law
from chaosbench.equations.statement import Statement, located
from chaosbench.equations.syntax import TIME, check_names, identifier, lag_of
from chaosbench.errors import ChaosbenchError, NoColumnError, suggest

_LAG_ROOM = 1.5  # times a rough lag: its upper bound, unless it has one
_LONGEST_LAG = 2000  # samples


def bind(
    statement: Statement,
    columns: Sequence[str],
    inputs: Sequence[str],
    dt: float,
    further: Sequence[ast.expr] = (),
) -> Law:
    """For a record with those `columns` and `inputs`, at the step `dt`. The law also has the
    arguments that any `further` expressions need."""
    states = list(statement.rules)
    let, rules, views = (statement.trees(section) for section in ("let", "rules", "observe"))
    every = [*let.values(), *rules.values(), *views.values(), *further]
    driven = _input_names(statement, inputs, every)
    known = {*states, *statement.parameters, TIME, *driven}
    for section, trees in (("let", let), ("rules", rules), ("observe", views)):
        for name, tree in trees.items():
            with statement.at(section, name):
                if section == "let" and (late := _names([tree]) & let.keys() - known):
                    raise ChaosbenchError(f"{min(late)} is defined later.\nMove it above this.")
                check_names(tree, known, states)
            known |= {name} if section == "let" else set()
    for tree in further:
        with located("in model.terms"):
            check_names(tree, known, states)
    lags = {
        ast.unparse(node): node
        for tree in every
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func) in states
    }
    statement, delays = _delays(statement, list(lags.values()), dt)
    arguments = [*states, *lags, *statement.parameters, TIME, *driven]
    shown = [_view(statement, views, columns, at) for at in range(len(columns))]
    logged = np.zeros(len(columns), bool)
    for name in statement.relative:
        if _column(name, columns) < 0 and name not in (*states, *views):
            raise ChaosbenchError(
                f"under relative, there is no column {name}.\n{suggest(name, columns)}"
            )
        logged |= np.arange(len(columns)) == _column(name, columns)
    seen = [
        ast.Call(ast.Name("log"), [tree], []) if log else tree
        for tree, log in zip(shown, logged, strict=True)
    ]
    rule = statement.function or Formulas(list(rules.values()), arguments, let)
    view = Formulas(seen, arguments, let)
    if view.used & set(range(len(states), len(states) + len(lags))):
        raise ChaosbenchError("a column is observed with a delay.\nShift the column instead.")
    clock = len(arguments) - len(inputs) - 1
    reads = {at - clock for at in rule.used | view.used | Formulas(further, arguments, let).used}
    needs = (forecaster.TIME,) * (0 in reads) + (forecaster.INPUTS,) * (max(reads, default=0) > 0)
    names = [ast.unparse(tree) for tree in shown]
    law = Law(
        statement=statement,
        values=np.array([one.value for one in statement.parameters.values()]),
        dt=dt,
        rule=rule,
        view=view,
        arguments=tuple(arguments),
        delays=delays,
        inputs=len(inputs),
        direct=np.array([states.index(name) if name in states else -1 for name in names]),
        logged=logged,
        memory=delays[0].memory if delays else 1,
        needs=needs,
        substeps=statement.substeps or 1,
        tolerance=np.zeros((2, len(states))),
    )
    if statement.dynamics:
        own = statement.dynamics(**{k: one.value for k, one in statement.parameters.items()})
        return replace(law, memory=own.memory, needs=(*needs, *own.needs))
    return law


def _names(trees: Sequence[ast.expr]) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _input_names(
    statement: Statement, inputs: Sequence[str], trees: Sequence[ast.expr]
) -> list[str]:
    """As the expressions spell them, in any letter case."""
    own = {*statement.rules, *statement.parameters, *statement.let, TIME}
    spelled, names = {name.casefold(): name for name in sorted(_names(trees) - own)}, []
    for name in map(identifier, inputs):
        if name in own or name in names:
            raise ChaosbenchError(
                f"{name} is an input, and also has another meaning in the equations.\n"
                "Rename one of them, or leave it out of system.inputs."
            )
        names.append(name if name in _names(trees) else spelled.get(name.casefold(), name))
    return names


def _column(name: str, columns: Sequence[str]) -> int:
    try:
        return column_indices(name, columns)[0]
    except NoColumnError:
        return -1


def _view(
    statement: Statement, views: dict[str, ast.expr], columns: Sequence[str], at: int
) -> ast.expr:
    """What the equations say of a column: its entry under `observe`, or the state of its name."""
    column, named = columns[at], [*statement.rules, *statement.let]
    if column in views:
        return views[column]
    for name, tree in views.items():
        if _column(name, columns) == at:
            return tree
    alike = [name for name in named if name.casefold() == identifier(column).casefold()]
    if identifier(column) in alike or len(alike) == 1:
        return ast.Name(identifier(column) if identifier(column) in alike else alike[0])
    for name in views:
        if _column(name, columns) < 0 and name.casefold() not in map(str.casefold, named):
            with statement.at("observe", name):
                raise ChaosbenchError(f"there is no column {name}.\n{suggest(name, columns)}")
    raise ChaosbenchError(
        f"the equations say nothing of the column {column}; their states are "
        f"{', '.join(list(statement.rules)[:12])}.\nGive it an expression under `observe:`, or "
        "choose the columns with system.columns and system.inputs."
    )


def _delays(
    statement: Statement, calls: Sequence[ast.Call], dt: float
) -> tuple[Statement, tuple[Delay, ...]]:
    """A lag that is fitted gets bounds, which keep it within the window. In a map it counts
    samples, and is not fitted."""
    parameters, found, unit = dict(statement.parameters), [], 1.0 if statement.is_map else dt
    longest = 0.0
    for call in calls:
        lag, shown = lag_of(call), ast.unparse(call)
        if isinstance(lag, ast.Constant):
            at, value = None, float(ast.unparse(lag))
        elif (name := ast.unparse(lag)) in parameters:
            one, at = parameters[name], list(parameters).index(name)
            if statement.is_map or one.fixed:
                parameters[name], value = replace(one, fixed=True), one.value
            else:
                high = one.high if math.isfinite(one.high) else _LAG_ROOM * one.value
                parameters[name], value = replace(one, low=max(one.low, dt), high=high), one.value
                longest = max(longest, high)
        else:
            raise ChaosbenchError(f"the lag of {shown} is no parameter.\nMake it one, or a number.")
        longest = max(longest, value)
        if statement.is_map and value != round(value):
            raise ChaosbenchError(f"in a map, the lag of {shown} counts samples.\nMake it whole.")
        if value < unit * (1 - 1e-9) or longest > _LONGEST_LAG * unit:
            raise ChaosbenchError(
                f"the lag of {shown} is not within 1 and {_LONGEST_LAG:,} steps of {unit:g}.\n"
                "Give it in the data's time units, or sample the data at another step."
            )
        found.append((list(statement.rules).index(ast.unparse(call.func)), at, value))
    memory = round(longest) + 1 if statement.is_map else max(NODES, int(longest / unit + 1e-9) + 3)
    delays = tuple(Delay(*own, unit, memory) for own in found)
    return replace(statement, parameters=parameters), delays
