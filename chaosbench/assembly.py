"""Builds systems, physics and models from a resolved config, for new and saved runs alike."""

import inspect
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, cast

from annotated_types import Interval

from chaosbench.components import TARGET, build, checked, locate, parameter_types
from chaosbench.dynamics.equations import Sample, adapt
from chaosbench.dynamics.forecaster import Forecaster
from chaosbench.dynamics.physics import Physics
from chaosbench.errors import NoEquationsError, UnsuitableError
from chaosbench.models.baselines import Climatology
from chaosbench.models.guard import Guard
from chaosbench.models.learner import Learner
from chaosbench.models.method import Method
from chaosbench.models.parrot import Parrot
from chaosbench.models.wrappers import Circle, Detrended, OnCircle
from chaosbench.systems.base import System
from chaosbench.systems.measured import Measured
from chaosbench.typedefs import Config, Count, Few, Natural, NonNegative, Positive

# Settings that every system has, whether or not its class asks for them.
_SYSTEM_SETTINGS: dict[str, Any] = {
    "train_steps": Count | None,
    "noise": NonNegative,
    "seed": Natural,
    "columns": list[str | int] | None,
    "inputs": list[str | int] | None,
    "targets": list[str | int] | None,
    "angles": list[str | int] | None,
    "period": Positive | None,
    "test_trials": list[Count] | None,
    "trials": Few | None,
    "gaps": Annotated[float, Interval(ge=0, le=0.9)],
    "lyapunov_exponent": float | None,
    "physics": str | None,
    "physics_args": dict[str, Any] | None,
}


def build_system(config: Config, data: Any = None) -> System:
    settings = config["system"]
    for key, hint in _SYSTEM_SETTINGS.items():
        checked(f"system.{key}", settings.get(key), hint)
    system: System = build("system", settings, System, shared=_SYSTEM_SETTINGS, data=data)
    columns = None if hasattr(system, "columns") else settings["columns"]
    if columns is None and not (settings["trials"] or settings["gaps"]):
        return system
    keys = ("inputs", "trials", "gaps", "seed")
    return Measured(system, columns, **{key: settings[key] for key in keys})


def build_physics(
    config: Config, system: System | None, sample: Sample, given: Any = None
) -> Physics | None:
    """The `given` function, or else that of `system.physics`, or else the system's own, after a
    trial on the `sample`."""
    settings = config["system"]
    if given is None and settings["physics"]:
        given = locate(settings["physics"])
    if given is not None and (settings["physics_args"] or inspect.isclass(given)):
        given = partial(given, **settings["physics_args"] or {})
        given = given() if inspect.isclass(given.func) else given
    if given is None and system:
        given = system.physics()
        if isinstance(given, Physics):  # which takes every column for a variable
            return None if sample.inputs else given
    return None if given is None else adapt(given, sample)


def build_model(
    config: Config, physics: Physics | None, horizon: int, guard: Guard | None = None
) -> Forecaster:
    """The model with its trainer and, if it is a hybrid, with `physics`. One of ours that learns
    from the data alone learns the departures of the `guard`'s drift, and any of ours that
    learns has its angles on a circle."""
    settings, name = config["model"], config["model"]["name"]
    hybrid = checked("model.hybrid", settings.get("hybrid"), bool)
    if hybrid and physics is None:
        plain = {"hybrid_linear": "ar", "physics": "ar"}.get(name, name.removeprefix("hybrid_"))
        instead = f"model={plain} or model=auto" if plain != name else "model=auto"
        raise NoEquationsError(
            f"model={name} needs equations, and system={config['system']['name']} has none for "
            f"its variables.\nUse {instead}, or give your own "
            "(docs/your-own-equations.md)."
        )
    built = build(
        "model",
        settings,
        (Forecaster, Method),
        shared=("hybrid", "family", "follow_level", "input_dimension", "input_delay"),
        physics=physics if hybrid else None,
        trainer=_build_trainer(config),
        make=lambda entry: build_model(config | config["others"][entry], physics, horizon, guard),
        horizon=horizon,
        seed=config["seed"],
        device=config["device"],
        threads=config["threads"],
    )
    follows = checked("model.follow_level", settings.get("follow_level", False), bool)
    if not isinstance(built, Method | Parrot | Climatology):
        return cast(Forecaster, built)
    circle = Circle(guard.angles) if guard and guard.angles.any() else None
    if isinstance(built, Method):
        built.check_settings()
        if circle and built.physics:
            built = replace(built, physics=circle.carry(built.physics))
    model = Learner(built) if isinstance(built, Method) else built
    wrapped = OnCircle(model, circle) if circle else model
    if guard and guard.drift.window and follows and not (hybrid or isinstance(model, Climatology)):
        return Detrended(wrapped, guard.drift)
    return wrapped


def winning_config(config: Config, facts: Config) -> Config:
    """That of the model which `auto` chose, by the `facts` of its fit; or else `config`."""
    return config | config["others"][facts["winner"]] if "winner" in facts else config


def check_model(config: Config) -> None:
    """Refuse bad settings of the model and the trainer, without waiting for data or physics."""
    checked("model.hybrid", config["model"].get("hybrid"), bool)
    build_model(config | {"model": config["model"] | {"hybrid": False}}, None, horizon=1)


def _build_trainer(config: Config) -> Any:
    """The trainer, if it is of the type that the model's `trainer` parameter asks for."""
    model, settings = config["model"], config["trainer"]
    trainer = build("trainer", settings, object) if len(settings) > 1 else None
    if not isinstance(model.get(TARGET), str):
        return trainer
    target = locate(model[TARGET])
    wanted: Any = type(None)
    if "trainer" in inspect.signature(target).parameters:
        wanted = parameter_types(target).get("trainer", object)
    if not isinstance(trainer, wanted):
        raise UnsuitableError(
            f"trainer={settings['name']} cannot train model={model['name']}.\n"
            "Leave trainer= out, and the model picks its own."
        )
    return trainer
