"""The median time and the peak memory of pieces of work, in processes of their own."""

import multiprocessing
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from chaosbench.report.table import number

Work = Callable[[], object]
Prepare = Callable[[], Sequence[Work]]

_MEMORY = 16 * 10**9  # bytes of address space, so that a peer's n² table fails quickly
_ROUNDS, _FEWEST_ROUNDS = 7, 3
_ENOUGH = 8.0  # seconds of one contender's work, after which it has no more than the fewest rounds


@dataclass
class Cost:
    """`result` is what the work last returned, if that is a number."""

    timings: list[float] = field(default_factory=list)
    megabytes: float = 0.0
    result: Any = None

    @property
    def seconds(self) -> float:
        return statistics.median(self.timings)

    def __str__(self) -> str:
        return f"{number(self.seconds)} s, {self.megabytes:.0f} MB"


def contest(contenders: Sequence[Prepare], limit: float = 200) -> list[list[Cost] | str]:
    """For each contender, the cost of each piece of work that it prepares, or why there is none.

    They take turns, so that a slow spell of the machine falls on all of them.
    """
    context, links, processes = multiprocessing.get_context("fork"), [], []
    for prepare in contenders:
        link, other_end = context.Pipe()
        processes.append(context.Process(target=_serve, args=(prepare, other_end)))
        processes[-1].start()
        links.append(link)
        link.recv()
    outcomes: list[list[Cost] | str] = [[] for _ in contenders]
    for done in range(_ROUNDS):
        for at, link in enumerate(links):
            if isinstance(costs := outcomes[at], str):
                continue
            if done < _FEWEST_ROUNDS or sum(sum(cost.timings) for cost in costs) < _ENOUGH:
                link.send(None)
                outcomes[at] = link.recv() if link.poll(limit) else f"over {limit:g} s"
                if isinstance(outcomes[at], str):
                    processes[at].kill()
    for process in processes:
        process.kill()
        process.join()
    return outcomes


def command(line: str, status: int = 0, copies: int = 1) -> Prepare:
    """`chaosbench` with these arguments, from start to exit. Memory is its largest process's."""

    def work() -> None:
        words, quiet = [sys.executable, "-m", "chaosbench", *line.split()], subprocess.DEVNULL
        processes = [subprocess.Popen(words, stdout=quiet, stderr=quiet) for _ in range(copies)]
        if {process.wait() for process in processes} != {status}:
            raise RuntimeError(f"{line} ended with another status than {status}")

    return lambda: [work]


def _serve(prepare: Prepare, link: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    try:
        try:
            pieces = [(work, Cost()) for work in prepare()]
        finally:
            link.send(None)
            link.recv()
        while True:
            for work, cost in pieces:
                began = time.perf_counter()
                result = work()
                cost.timings.append(time.perf_counter() - began)
                cost.result = result if isinstance(result, int | float) else None
                cost.megabytes = cost.megabytes or _peak_megabytes()
            time.sleep(0.15)  # for this process's threads to stop spinning
            link.send([cost for _, cost in pieces])
            link.recv()
    except Exception as error:
        link.send("out of memory" if isinstance(error, MemoryError) else f"failed: {error}"[:80])


def _peak_megabytes() -> float:
    """Of the commands that this process has run, or else of itself."""
    usages = map(resource.getrusage, (resource.RUSAGE_CHILDREN, resource.RUSAGE_SELF))
    return next(usage.ru_maxrss for usage in usages if usage.ru_maxrss) / 1e3
