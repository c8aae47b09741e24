"""Builds a job without running it. A user's code may end its process, so it gets its own."""

import hashlib
import json
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from chaosbench.errors import ChaosbenchError
from chaosbench.experiment import Experiment
from chaosbench.runs.directory import Identity, error_text
from chaosbench.runtime.machine import Node, planning_for
from chaosbench.runtime.stopping import ExitError, supervised
from chaosbench.sweeps.shared_series import Offer
from chaosbench.sweeps.worker import KILLED, follow_parent
from chaosbench.typedefs import Config


@dataclass(frozen=True)
class Plan:
    """With an `error`, the job has already failed."""

    config: Config
    identity: Identity
    error: str | None = None


class Planner:
    """For the sweep in `directory`, whose jobs run on a cluster's `node`, or else here."""

    def __init__(self, directory: Path, staging: Path, node: Node | None) -> None:
        self.directory, self.staging, self.node = directory, staging, node
        self._helper: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._helper:
            self._helper.shutdown(kill_workers=True)
        self._helper = None

    def plan(self, config: Config, command: str) -> Plan:
        """Raises ChaosbenchError for bad settings."""
        offer = Offer(self.directory, self.staging, config)
        if not config["code"]:
            return _plan(config, command, offer, self.node)
        from joblib.externals.loky import ProcessPoolExecutor

        self._helper = self._helper or ProcessPoolExecutor(1, initializer=follow_parent)
        try:
            return self._helper.submit(_plan, config, command, offer, self.node).result()
        except BrokenExecutor:
            self.__exit__()
            return _failed(config, command, ChaosbenchError(KILLED))


def _plan(config: Config, command: str, offer: Offer, node: Node | None) -> Plan:
    try:
        with supervised(), planning_for(node):
            identity = Experiment(config, shared=offer).identity(command)
    except BaseException as error:
        bad_input = isinstance(error, ChaosbenchError) and not isinstance(error, ExitError)
        if bad_input or not config["code"]:
            raise
        return _failed(config, command, error)
    return Plan(config, replace(identity, series=offer.digest))


def _failed(config: Config, command: str, error: BaseException) -> Plan:
    digest = hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()
    return Plan(config, Identity(digest, command), error_text(error))
