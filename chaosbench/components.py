"""Builds a system, model, trainer or evaluator from its config section, checking each value."""

import importlib
import inspect
import pkgutil
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import cache
from typing import Any, get_type_hints

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from chaosbench.errors import ChaosbenchError, suggest
from chaosbench.typedefs import Config

TARGET = "_target_"
EQUATIONS = "equations"  # in a config: the text of those that system.physics names

# The public names by which configs and saved runs know the package's classes, wherever they move.
BUILT_IN = {
    "evaluator": "evaluation.task.Evaluator",
    "ar": "models.autoregression.Autoregression",
    "climatology": "models.baselines.Climatology",
    "persistence": "models.baselines.Persistence",
    "physics": "models.baselines.PhysicsAlone",
    "calibrated": "models.calibrated.Calibrated",
    "filtered_physics": "models.calibrated.Uncalibrated",
    "discovered": "models.discovered.Discovered",
    "esn": "models.esn.ESN",
    "gp": "models.gp.GP",
    "linear": "models.linear.Linear",
    "lstm": "models.lstm.LSTM",
    "mlp": "models.mlp.MLP",
    "nvar": "models.nvar.NVAR",
    "parrot": "models.parrot.Parrot",
    "state_space": "models.state_space.StateSpace",
    "auto": "selection.auto.Auto",
    "duffing": "systems.duffing.Duffing",
    "dysts": "systems.dysts_flows.DystsFlow",
    "henon": "systems.henon.Henon",
    "ks": "systems.kuramoto_sivashinsky.KuramotoSivashinsky",
    "ks_periodic": "systems.kuramoto_sivashinsky.PeriodicKuramotoSivashinsky",
    "lorenz": "systems.lorenz.Lorenz",
    "lorenz96": "systems.lorenz96.Lorenz96",
    "mg": "systems.mackey_glass.MackeyGlass",
    "file": "systems.own_data.OwnData",
    "recorded": "systems.recorded.Recorded",
    "adam": "training.adam.Adam",
    "levenberg_marquardt": "training.levenberg_marquardt.LevenbergMarquardt",
    "ridge": "training.ridge.Ridge",
    "sgd_aicg": "training.sgd_aicg.SGDAICg",
}


@contextmanager
def importable(folders: Sequence[str]) -> Iterator[None]:
    """Inside the block, modules are also looked for in `folders`."""
    added = [folder for folder in folders if folder not in sys.path]
    sys.path.extend(added)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        for folder in added:
            sys.path.remove(folder)


def foreign_code(config: Config, sections: Sequence[str]) -> list[str]:
    """What these sections of `config` name that is not one of the package's own classes."""
    names = [config[section].get(TARGET) for section in sections]
    found = [str(name) for name in names if name and str(name) not in BUILT_IN]
    if "system" in sections and config["system"].get("physics") and EQUATIONS not in config:
        found.append(str(config["system"]["physics"]))
    return found


def locate(target: str) -> Any:
    """Import the class or function with this public or dotted name."""
    if target in BUILT_IN:
        return pkgutil.resolve_name(f"chaosbench.{BUILT_IN[target]}")
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise ChaosbenchError(
            f"cannot import {target}: {error}.\n"
            "Give it as module.Name, with the module installed, in this folder or in --config-dir."
        ) from error


def build(
    section: str,
    settings: Config,
    kind: type | tuple[type, ...],
    shared: Collection[str] = (),
    **offered: Any,
) -> Any:
    """Call the class that `settings` names, with the other settings as keyword arguments.

    The `shared` settings belong to the whole section and, like the `offered` arguments, are
    passed only to a class that has a parameter of that name.
    """
    choice = f"{section}={settings.get('name', section)}"
    if not isinstance(settings.get(TARGET), str):
        raise ChaosbenchError(
            f"{choice} names no class.\nAdd `{TARGET}: module.Class` to its YAML."
        )
    target = locate(settings[TARGET])
    if not (inspect.isclass(target) and issubclass(target, kind)):
        base = kind[0] if isinstance(kind, tuple) else kind
        raise ChaosbenchError(
            f"{settings[TARGET]} cannot be a {section}.\nDerive it from chaosbench.{base.__name__}."
        )
    if inspect.isabstract(target):
        lacking = " and ".join(sorted(getattr(target, "__abstractmethods__", ())))
        raise ChaosbenchError(f"{settings[TARGET]} lacks {lacking}.\nAdd that to the class.")
    return construct(section, target, settings, shared, **offered)


def construct(
    section: str, target: Any, settings: Config, shared: Collection[str] = (), **offered: Any
) -> Any:
    """The same for a `target` class that is given."""
    choice = f"{section}={settings['name']}" if "name" in settings else section
    parameters = inspect.signature(target).parameters
    arguments = {key: value for key, value in offered.items() if key in parameters}
    hints = parameter_types(target)
    for key, value in settings.items():
        if key in parameters and key not in offered:
            arguments[key] = checked(f"{section}.{key}", value, hints.get(key, Any))
        elif key not in (TARGET, "name", *shared):
            known = [f"{section}.{name}" for name in {*parameters, *shared} - set(offered)]
            raise ChaosbenchError(
                f"{choice} has no key {section}.{key}.\n{suggest(f'{section}.{key}', known)}"
            )
    for key, parameter in parameters.items():
        optional = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        if key not in arguments and parameter.default is parameter.empty and not optional:
            raise ChaosbenchError(f"{choice} needs {section}.{key}.\nAdd it to its YAML.")
    return target(**arguments)


def parameter_types(target: Any) -> dict[str, Any]:
    """The annotations of a class's constructor, with their ranges."""
    return get_type_hints(target if is_dataclass(target) else target.__init__, include_extras=True)


def checked(key: str, value: Any, hint: Any) -> Any:
    """`value`, if it has the type and lies in the range of `hint`."""
    try:
        plain = value.item() if isinstance(value, np.generic) else value
        return _adapter(hint).validate_python(plain, strict=True)
    except ValidationError as error:
        wanted = dict.fromkeys(
            detail["msg"].removeprefix("Input should be ") for detail in error.errors()
        )
        raise ChaosbenchError(
            f"{key}={'null' if value is None else value} is not allowed.\n"
            f"It should be {' or '.join(wanted)}."
        ) from None


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint, config=ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True))
