"""What tells one run from another, so that a resumed job never takes another's result."""

import hashlib
import json
from dataclasses import asdict

from chaosbench.catalogue import GROUPS
from chaosbench.components import foreign_code
from chaosbench.evaluation.task import Task
from chaosbench.physics import Physics
from chaosbench.provenance import user_code_digest, versions
from chaosbench.typedefs import Config


def run_digest(config: Config, task: Task, physics: Physics | None) -> str:
    """Of all that decides a run's result."""
    sections = [config, *config["others"].values()]
    code = [name for s in sections for name in foreign_code(s, [g for g in GROUPS if g in s])]
    facts: list[object] = [config | {"code": user_code_digest(code)}, task.data_sha256, versions()]
    facts += [task.clean.dt, task.clean.names, asdict(task.clean.clock), task.starts.tolist()]
    if physics and config["system"]["physics"]:  # its parameters may be out of sight
        facts.append(physics.step(task.train.values[None, -physics.memory :]).tolist())
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
