"""Builds systems, physics and models from a resolved config, for new and saved runs alike."""

import inspect
from functools import partial
from typing import Any

from chaosbench.components import TARGET, build, checked, locate, parameter_types
from chaosbench.errors import NoEquationsError, UnsuitableError
from chaosbench.models.base import Forecaster
from chaosbench.models.drift import Detrended, Drift
from chaosbench.models.learner import Learner
from chaosbench.models.parrot import Parrot
from chaosbench.physics import Physics
from chaosbench.systems.base import System
from chaosbench.systems.equations import adapt
from chaosbench.systems.partial import PartlyObserved
from chaosbench.typedefs import Array, Config, Count, Natural, NonNegative

# Settings that every system has, whether or not its class asks for them.
_SYSTEM_SETTINGS: dict[str, Any] = {
    "train_steps": Count | None,
    "noise": NonNegative,
    "seed": Natural,
    "columns": list[str | int] | None,
    "lyapunov_exponent": float | None,
    "physics": str | None,
    "physics_args": dict[str, Any] | None,
}


def build_system(config: Config, data: Any = None) -> System:
    settings = config["system"]
    for key, hint in _SYSTEM_SETTINGS.items():
        checked(f"system.{key}", settings.get(key), hint)
    system: System = build("system", settings, System, shared=_SYSTEM_SETTINGS, data=data)
    if settings["columns"] is not None and not hasattr(system, "columns"):
        return PartlyObserved(system, settings["columns"])
    return system


def build_physics(
    config: Config, system: System | None, sample: Array, dt: float, given: Any = None
) -> Physics | None:
    """The `given` function, or else that of `system.physics`, or else the system's own, after a
    trial on the `sample` [time, dim]."""
    settings = config["system"]
    if given is None and settings["physics"]:
        given = locate(settings["physics"])
    if given is not None and (settings["physics_args"] or inspect.isclass(given)):
        given = partial(given, **settings["physics_args"] or {})
        given = given() if inspect.isclass(given.func) else given
    if given is None and system:
        given = system.physics()
        if type(given).__module__.startswith("chaosbench."):
            return given
    return None if given is None else adapt(given, sample, dt)


def build_model(
    config: Config, physics: Physics | None, horizon: int, drift: Drift | None = None
) -> Forecaster:
    """The model with its trainer and, if it is a hybrid, with `physics`. One of ours that learns
    from the data alone learns the departures of their `drift`."""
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
    model: Forecaster = build(
        "model",
        settings,
        Forecaster,
        shared=("hybrid", "family", "follow_level"),
        physics=physics if hybrid else None,
        trainer=_build_trainer(config),
        make=lambda entry: build_model(config | config["others"][entry], physics, horizon, drift),
        horizon=horizon,
        seed=config["seed"],
        device=config["device"],
        threads=config["threads"],
    )
    follows = checked("model.follow_level", settings.get("follow_level", False), bool)
    if drift and drift.window and follows and isinstance(model, Learner | Parrot) and not hybrid:
        return Detrended(model, drift)
    return model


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
