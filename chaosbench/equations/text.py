"""Reads and writes equations as YAML. docs/equations.md has the format."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from chaosbench.equations.statement import Parameter, Statement, located, number
from chaosbench.equations.syntax import normalised
from chaosbench.errors import ChaosbenchError, suggest

_LARGEST = 100_000  # bytes
_SECTIONS = ("rates", "next", "parameters", "let", "observe", "relative", "start")


def is_file(physics: Any) -> bool:
    """Whether this is the path of equations, and not the name of a function."""
    if isinstance(physics, str):
        return physics.lower().endswith((".yaml", ".yml", ".txt")) or "/" in physics
    return isinstance(physics, os.PathLike)


def read_text(path: str | os.PathLike[str]) -> str:
    try:
        with Path(path).open("rb") as file:
            content = file.read(_LARGEST + 1)
        if len(content) > _LARGEST:
            raise _too_large(str(path))
        return content.decode("utf-8-sig")
    except OSError as error:
        raise ChaosbenchError(
            f"cannot read the equations in {path}: {error.strerror}.\nCheck system.physics."
        ) from None
    except UnicodeDecodeError:
        raise ChaosbenchError(f"{path} is not UTF-8 text.\nSave it as UTF-8.") from None


def from_text(text: str, file: str = "the equations") -> Statement:
    """Every value is taken as text, so that a state may be called `y`, `on` or `null`."""
    if len(text) > _LARGEST:
        raise _too_large(file)
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        raise ChaosbenchError(
            f"{_place(file, mark)}: this is not YAML{f' ({problem})' * bool(problem)}.\n"
            "Write each entry as `name: expression`, indented by spaces under its heading."
        ) from None
    found: dict[str, Any] = {}
    places = {}
    for heading, place, node in _entries(root, file):
        if (heading := heading.lower()) not in _SECTIONS:
            hint = suggest(heading, _SECTIONS)
            raise ChaosbenchError(f"{place}: there is no heading {heading[:60]}.\n{hint}")
        section = "rules" if heading in ("rates", "next") else heading
        if section in found:
            raise ChaosbenchError(f"{place}: {heading} comes twice, or beside its like.\nKeep one.")
        found |= {section: {}} | ({"is_map": True} if heading == "next" else {})
        if section == "relative":
            with located(place):
                listed = node.value if isinstance(node, yaml.SequenceNode) else [node]
                found[section] = tuple(map(_scalar, listed))
            continue
        for name, place, entry in _entries(node, file):
            name = name if section == "observe" else normalised(name)
            places[section, name] = place
            given: Any = entry
            if section == "parameters" and isinstance(entry, yaml.MappingNode):
                given = {key: value for key, _, value in _entries(entry, file)}
            with located(place):
                found[section][name] = _value(section, given)
    if not found.get("rules"):
        raise ChaosbenchError(
            f"{file} has no equations.\nList them under `rates:`, or for a map under `next:`."
        )
    statement = Statement(**found, places=places)
    for section in ("let", "rules", "observe"):
        statement.trees(section)
    return statement


def as_text(statement: Statement) -> str:
    """`from_text` gives it back, to the last digit. Of equations that are code, it has only the
    parameters."""
    sections: dict[str, Any] = {
        "next" if statement.is_map else "rates": statement.rules if statement.is_text else None,
        "let": statement.let,
        "parameters": {name: one.written() for name, one in statement.parameters.items()},
        "observe": statement.observe,
        "relative": list(statement.relative),
        "start": statement.start,
    }
    kept = {heading: entries for heading, entries in sections.items() if entries}
    note = "" if statement.is_text else "# These equations are code, and cannot be written out.\n"
    return note + yaml.safe_dump(kept, sort_keys=False, allow_unicode=True, width=_LARGEST)


def _entries(node: yaml.Node | None, file: str) -> Iterator[tuple[str, str, yaml.Node]]:
    """The key, the place and the value of each."""
    if node is None or node.value == "":
        return
    if not isinstance(node, yaml.MappingNode):
        raise ChaosbenchError(
            f"{_place(file, node.start_mark)}: these are not entries.\n"
            "Write each on a line of its own as `name: value`, with a space after the colon."
        )
    seen = set()
    for key, value in node.value:
        with located(place := _place(file, key.start_mark)):
            if (name := _scalar(key)) in seen:
                raise ChaosbenchError(f"{name[:60]} is given twice.\nKeep one.")
            if node.flow_style and value.value == "":
                raise ChaosbenchError(
                    f"{name[:60]!r} has no value.\nBetween braces, write `name: value` with a "
                    "space, decimals with a point, and an expression that has a comma in quotes."
                )
        seen.add(name)
        yield name, place, value


def _value(section: str, given: Any) -> Any:
    plain = {k: _scalar(v) for k, v in given.items()} if isinstance(given, dict) else _scalar(given)
    if section == "parameters":
        return Parameter.of(plain)
    return number(plain) if section == "start" else plain


def _scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise ChaosbenchError("a list or a table stands here.\nWrite one value.")
    return str(node.value)


def _place(file: str, mark: Any) -> str:
    return f"{file}, line {mark.line + 1}" if mark else file


def _too_large(file: str) -> ChaosbenchError:
    return ChaosbenchError(
        f"{file} has over {_LARGEST:,} characters, which is the limit for equations.\n"
        "Give a larger system as a Python function."
    )
