"""Builds systems, physics and models from a resolved config, for new and saved runs alike."""

import inspect
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast

from annotated_types import Interval

from chaosbench.components import EQUATIONS, TARGET, build, checked, locate, parameter_types
from chaosbench.dynamics.forecaster import Forecaster
from chaosbench.dynamics.functions import Sample
from chaosbench.dynamics.physics import Physics
from chaosbench.equations.binding import bind
from chaosbench.equations.given import Given
from chaosbench.equations.law import Law
from chaosbench.equations.python import Equations
from chaosbench.equations.statement import Statement, located
from chaosbench.equations.text import from_text, is_file, read_text
from chaosbench.errors import ChaosbenchError, NoEquationsError, UnsuitableError
from chaosbench.models.baselines import Climatology
from chaosbench.models.guard import Guard
from chaosbench.models.learner import Learner
from chaosbench.models.members import Centre
from chaosbench.models.method import Method
from chaosbench.models.parrot import Parrot
from chaosbench.models.power import Powered
from chaosbench.models.state_space import StateSpace
from chaosbench.models.wrappers import Circle, Detrended, OnCircle
from chaosbench.systems.base import Simulated, System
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


def build_given(config: Config, system: System | None, sample: Sample, source: Any = None) -> Given:
    """The equations of that `source`, or else those of `system.physics`, or else the system's own,
    after a trial on the `sample`."""
    settings = config["system"]
    if source is None and EQUATIONS in config:
        source = from_text(config[EQUATIONS], Path(settings["physics"]).name)
    elif source is None and settings["physics"]:
        source = locate(settings["physics"])
    elif source is None and system:
        source = system.physics()
        if source is None or isinstance(source, Physics):
            return _bundled(system, source, sample)
        return _given(source, {}, sample)
    return Given() if source is None else _given(source, settings["physics_args"] or {}, sample)


def _given(source: Any, arguments: Config, sample: Sample) -> Given:
    if source is Equations:
        raise ChaosbenchError(
            "these equations came from Python.\nGive them again: load(path, physics=equations)."
        )
    if is_file(source):
        source = from_text(read_text(source), Path(source).name)
    if isinstance(source, Equations | Statement):
        statement = source.statement(sample) if isinstance(source, Equations) else source
        with located("in system.physics_args"):
            statement = statement.with_parameters(arguments)
        return Given.of_statement(statement, sample)
    if arguments or inspect.isclass(source):
        source = partial(source, **arguments)
        source = source() if inspect.isclass(source.func) else source
    return Given.of_function(source, sample)


def _bundled(system: System, physics: Physics | None, sample: Sample) -> Given:
    """These take every column for a variable."""

    def law() -> Law | None:
        statement = system.equations() if isinstance(system, Simulated | Measured) else None
        return bind(statement, sample.names, (), sample.dt) if statement else None

    return Given() if sample.inputs else Given(physics, law)


def build_model(
    config: Config, given: Given, horizon: int, guard: Guard | None = None
) -> Forecaster:
    """The model with its trainer and, if it is a hybrid, with the `given` equations. One of ours
    that learns from the data alone learns the departures of the `guard`'s drift, and any of ours
    that learns has its angles on a circle."""
    settings = config["model"]
    hybrid, physics = checked("model.hybrid", settings.get("hybrid"), bool), given.physics
    if settings.get(TARGET) == "physics" and hybrid and not physics and given.law:
        settings = settings | {TARGET: "filtered_physics"}
    fits_equations = settings.get(TARGET) in ("calibrated", "discovered", "filtered_physics")
    if hybrid and not (given.law if fits_equations else physics):
        raise _no_equations(config, given)
    built = build(
        "model",
        settings,
        (Forecaster, Method),
        shared=(
            "hybrid",
            "family",
            "follow_level",
            "input_dimension",
            "input_delay",
            "power",
            "point_forecast",
        ),
        physics=physics if hybrid else None,
        **{"law": given.law if hybrid else None} if fits_equations else {},
        trainer=_build_trainer(config),
        make=lambda entry: build_model(config | config["others"][entry], given, horizon, guard),
        horizon=horizon,
        seed=config["seed"],
        device=config["device"],
        threads=config["threads"],
    )
    follows = checked("model.follow_level", settings.get("follow_level", False), bool)
    if not isinstance(built, Method | Parrot | Climatology | StateSpace):
        return cast(Forecaster, built)
    circle = Circle(guard.angles) if guard and guard.angles.any() else None
    if isinstance(built, Method):
        built.check_settings()
        if circle and built.physics:
            built = replace(built, physics=circle.carry(built.physics))
    model: Forecaster = Learner(built) if isinstance(built, Method) else built
    if "power" in settings and not hybrid:
        power = checked(
            "model.power", settings["power"], Annotated[float, Interval(ge=0, le=1)] | None
        )
        model = Powered(model, power)
    wrapped = OnCircle(model, circle) if circle else model
    if guard and guard.drift.window and follows and not (hybrid or isinstance(model, Climatology)):
        return Detrended(wrapped, guard.drift)
    return wrapped


def _no_equations(config: Config, given: Given) -> NoEquationsError:
    name = config["model"]["name"]
    plain = {"hybrid_linear": "ar", "physics": "ar", "calibrated": "discovered"}
    other = plain.get(name, name.removeprefix("hybrid_"))
    instead = f"model={other} or model=auto" if other != name else "model=auto"
    if given.law:
        return NoEquationsError(
            f"model={name} needs equations whose states are all measured.\n"
            f"Use {instead}, or model=calibrated, which estimates the others."
        )
    return NoEquationsError(
        f"model={name} needs equations, and system={config['system']['name']} has none for "
        f"its variables.\nUse {instead}, or give your own (docs/equations.md).",
    )


def winning_configs(config: Config, facts: Config) -> list[Config]:
    """Those of the models which `auto` chose, by the `facts` of its fit; or else `config`."""
    names = facts.get("blend") or [facts["winner"]] if "winner" in facts else []
    return [config | config["others"][name] for name in names] or [config]


def check_model(config: Config) -> None:
    """Refuse bad settings of the model and the trainer, without waiting for data or physics."""
    checked("model.hybrid", config["model"].get("hybrid"), bool)
    checked("model.point_forecast", config["model"].get("point_forecast"), Centre | None)
    build_model(config | {"model": config["model"] | {"hybrid": False}}, Given(), horizon=1)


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
