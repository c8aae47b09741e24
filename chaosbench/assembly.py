"""Builds systems and models from a resolved config, for new runs and for saved ones alike."""

import inspect
from typing import Any

from chaosbench.components import TARGET, build, checked, locate, parameter_types
from chaosbench.errors import UnsuitableError
from chaosbench.models.base import Forecaster
from chaosbench.systems.base import System
from chaosbench.systems.partial import PartlyObserved
from chaosbench.typedefs import Config, Count, Natural, NonNegative

# Settings that every system has, whether or not its class asks for them.
_SYSTEM_SETTINGS: dict[str, Any] = {
    "train_steps": Count | None,
    "noise": NonNegative,
    "seed": Natural,
    "columns": list[str | int] | None,
    "lyapunov_exponent": float | None,
}


def build_system(config: Config) -> System:
    settings = config["system"]
    for key, hint in _SYSTEM_SETTINGS.items():
        checked(f"system.{key}", settings.get(key), hint)
    system: System = build("system", settings, shared=_SYSTEM_SETTINGS)
    if settings["columns"] is not None and not hasattr(system, "columns"):
        return PartlyObserved(system, settings["columns"])
    return system


def build_model(config: Config, system: System | None, horizon: int) -> Forecaster:
    """The model with its trainer and, if it is a hybrid, with the physics of `system`."""
    settings, name = config["model"], config["model"]["name"]
    physics = None
    if checked("model.hybrid", settings.get("hybrid"), bool):
        physics = system.physics() if system else None
        if physics is None:
            plain = name.removeprefix("hybrid_") if name.startswith("hybrid_") else "lstm"
            partial = isinstance(system, PartlyObserved)
            why = "observes only some variables" if partial else "is a recorded series"
            raise UnsuitableError(
                f"model={name} needs equations, and system={config['system']['name']} {why}.\n"
                f"Use model={plain}."
            )
    model: Forecaster = build(
        "model",
        settings,
        shared=("hybrid", "family"),
        physics=physics,
        trainer=_build_trainer(config),
        horizon=horizon,
        seed=config["seed"],
        device=config["device"],
        threads=config["threads"],
    )
    return model


def _build_trainer(config: Config) -> Any:
    """The trainer, if it is of the type that the model's `trainer` parameter asks for."""
    model, settings = config["model"], config["trainer"]
    trainer = build("trainer", settings) if settings.get(TARGET) or len(settings) > 1 else None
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
