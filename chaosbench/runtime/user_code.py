"""A digest of a user's classes and of all that they import. It reads the code and runs none."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec, resolve_name
from pathlib import Path

_KNOWN = {*sys.stdlib_module_names, "chaosbench", "numpy", "scipy", "torch"}  # see provenance.py


def user_code_digest(names: Iterable[str]) -> str:
    """Of the files in which these classes and functions stand, and the files that those import,
    even inside a function. An installed package counts by its version. Empty for no `names`."""
    named = {module for name in names for module in _with_parents(name.replace(":", "."))}
    waiting, facts = list(named), dict[str, str]()
    while waiting:
        if (module := waiting.pop()) in facts:
            continue
        facts[module] = ""
        if not (path := _source(module)):
            continue
        if {"site-packages", "dist-packages"} & set(path.parts):
            facts[module] = _installed_version(module.partition(".")[0])
            if module not in named:
                continue
        else:
            package = module if path.stem == "__init__" else module.rpartition(".")[0]
            waiting += _imports(path.read_bytes(), package)
        facts[module] += hashlib.sha256(path.read_bytes()).hexdigest()
    found = sorted(item for item in facts.items() if item[1])
    return hashlib.sha256(json.dumps(found).encode()).hexdigest()[:12] if found else ""


def _with_parents(name: str) -> Iterator[str]:
    while name:
        yield name
        name = name.rpartition(".")[0]


def _source(module: str) -> Path | None:
    top, *below = module.split(".")
    origin = getattr(sys.modules.get(module), "__file__", None)
    if not origin:
        with suppress(ImportError, ValueError):
            spec: ModuleSpec | None = find_spec(top)  # with a dot, it would import the parents
            for part in below:
                folders = list(spec and spec.submodule_search_locations or ())  # noqa: RUF021
                spec = PathFinder.find_spec(part, folders)
            origin = spec and spec.origin
    return Path(origin) if origin and Path(origin).is_file() else None


@lru_cache(maxsize=1024)
def _imports(source: bytes, package: str) -> list[str]:
    """With the names taken from each module, which may be modules too."""
    names = []
    with suppress(SyntaxError, ValueError):  # a compiled module
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    names += [f"{base}.{alias.name}" for alias in node.names]
    unknown = (name for name in names if name.partition(".")[0] not in _KNOWN)
    return [module for name in unknown for module in _with_parents(name)]


@cache
def _installed_version(package: str) -> str:
    return " ".join(sorted(map(version, set(_distributions().get(package, ())))))


_distributions = cache(packages_distributions)
