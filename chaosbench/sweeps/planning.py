"""Builds a job without running it. A user's code may end its process, so it gets its own."""

import hashlib
import json
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from chaosbench.errors import ChaosbenchError
from chaosbench.experiment import Experiment
from chaosbench.machine import Node, planning_for
from chaosbench.runs.directory import Ticket, error_text
from chaosbench.stopping import ExitError, supervised
from chaosbench.sweeps.shared_series import SharedSeries
from chaosbench.sweeps.worker import KILLED, follow_parent
from chaosbench.typedefs import Config


@dataclass(frozen=True)
class Plan:
    """With an `error`, the job has already failed."""

    config: Config
    ticket: Ticket
    error: str | None = None
    unsaved: bool = False  # whether the sweep lacks its copy of the series


class Planner:
    """For the sweep in `directory`, whose jobs run on a cluster's `node`, or else here."""

    def __init__(self, directory: Path, node: Node | None) -> None:
        self.directory, self.node = directory, node
        self._helper: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._helper:
            self._helper.shutdown(kill_workers=True)
        self._helper = None

    def plan(self, config: Config, command: str, save: bool = False) -> Plan:
        """Raises ChaosbenchError for bad settings. Writes the series if asked to `save` it."""
        start: Callable[..., Plan] = self._apart if config["code"] else _plan
        return start(config, command, self.directory, self.node, save)

    def _apart(self, config: Config, command: str, *more: object) -> Plan:
        from joblib.externals.loky import ProcessPoolExecutor

        self._helper = self._helper or ProcessPoolExecutor(1, initializer=follow_parent)
        try:
            return self._helper.submit(_plan, config, command, *more).result()
        except BrokenExecutor:
            self.__exit__()
            return _failed(config, command, ChaosbenchError(KILLED))


def _plan(config: Config, command: str, directory: Path, node: Node | None, save: bool) -> Plan:
    shared = SharedSeries(directory, config)
    try:
        with supervised(), planning_for(node):
            ticket = Experiment(config, shared=shared).ticket(command)
    except BaseException as error:
        bad_input = isinstance(error, ChaosbenchError) and not isinstance(error, ExitError)
        if bad_input or not config["code"]:
            raise
        return _failed(config, command, error)
    if save:
        shared.save()
    return Plan(config, replace(ticket, series=shared.digest), unsaved=shared.unsaved is not None)


def _failed(config: Config, command: str, error: BaseException) -> Plan:
    digest = hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()
    return Plan(config, Ticket(digest, command), error_text(error))
