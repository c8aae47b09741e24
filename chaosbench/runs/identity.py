"""What tells one run from another, so that a resumed job never takes another's result.

Processors round differently, and chaos makes another trajectory of that. So a built-in simulation
is known by its settings, and not by its values.
"""

import hashlib
import json
from dataclasses import asdict
from importlib.metadata import version

import numpy as np

from chaosbench.catalogue import GROUPS
from chaosbench.components import EQUATIONS, foreign_code, importable, locate
from chaosbench.equations.given import Given
from chaosbench.evaluation.task import HeldOutTask
from chaosbench.runs.directory import Identity
from chaosbench.runtime.provenance import versions
from chaosbench.runtime.user_code import user_code_digest
from chaosbench.systems.base import Simulated
from chaosbench.systems.dysts_flows import DystsFlow
from chaosbench.typedefs import Array, Config

_DIGITS = 10  # of the physics' trial step, on which any two processors agree in float64
_SINGLE_PRECISION = 1e-4
# The system's settings that leave its series as it is.
_BESIDE_THE_SERIES = {
    *("epsilon", "error", "physics", "physics_args", "physics_scheme"),
    *("noise", "lyapunov_exponent", "reference", "name"),
    *("targets", "angles", "test_trials"),
}


def identify(config: Config, task: HeldOutTask, given: Given, command: str) -> Identity:
    code, trial = _code(config), _trial_step(config, task, given)
    return Identity(_run_digest(config, task, code, trial), command, code, trial)


def is_as_planned(identity: Identity, config: Config, task: HeldOutTask, given: Given) -> bool:
    """Whether this is the run that the `identity` was made for, perhaps on another processor."""
    if _run_digest(config, task, _code(config), identity.trial_step) != identity.digest:
        return False
    planned, here = np.array(identity.trial_step), _trial_step(config, task, given)
    return np.allclose(here, planned, 0, _SINGLE_PRECISION * np.abs(planned).max(initial=0))


def series_digest(config: Config, values: Array) -> str | None:
    """Of the series that a system has computed. None for a record, which reads the same anywhere.
    A user's system may do either, so only its values can tell."""
    if _is_the_users(config):
        return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()
    return _simulation_digest(config)


def _run_digest(config: Config, task: HeldOutTask, code: str, trial: list[float]) -> str:
    """Of all that decides a run's result."""
    series, size = task.clean, max(map(abs, trial), default=0) or 1.0
    return _digest(
        config | {"code": code},
        _simulation_digest(config) or task.data_sha256,
        versions(),
        [series.dt, series.names, asdict(series.clock), task.starts.tolist()],
        [series.roles.columns, [asdict(trial) for trial in series.trials]],
        [f"{size:.{_DIGITS}g}", *(round(value / size, _DIGITS) + 0.0 for value in trial)],
    )


def _simulation_digest(config: Config) -> str | None:
    settings = config["system"]
    if _is_the_users(config) or not issubclass(kind := locate(settings["_target_"]), Simulated):
        return None
    deciding = {key: value for key, value in settings.items() if key not in _BESIDE_THE_SERIES}
    return _digest(deciding, versions(), kind is DystsFlow and version("dysts"))


def _is_the_users(config: Config) -> bool:
    return config["system"]["_target_"] in foreign_code(config, ["system"])


def _code(config: Config) -> str:
    sections = [config, *config["others"].values()]
    with importable(config["code"]):
        return user_code_digest(
            name for s in sections for name in foreign_code(s, [g for g in GROUPS if g in s])
        )


def _trial_step(config: Config, task: HeldOutTask, given: Given) -> list[float]:
    """Of a user's physics, whose parameters may be out of sight."""
    if not config["system"]["physics"] or EQUATIONS in config:
        return []
    with importable(config["code"]), np.errstate(all="ignore"):
        train, end = task.train.interpolated(), np.array([task.train_steps])
        if physics := given.physics:
            history = train.histories(end, physics.memory)
            following = physics.step(history, train.drive_around(end, physics.memory, 1))
        elif law := given.law:
            states = np.linspace(0.5, 1, law.size)[None, None]
            following = np.append(law.rules_at(states, train.drive_around(end, 1, 1)), law.values)
    return [float(value) for value in np.nan_to_num(following).ravel()]


def _digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
