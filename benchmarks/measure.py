"""The median time and the peak memory of a piece of work, each in a process of its own."""

import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from chaosbench.report.table import number

Work = Callable[[], object]

_MEMORY = 16e9  # bytes of address space, so that a peer's n² table fails quickly
_ENOUGH = 3.0  # seconds, after which work is not repeated


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    result: Any = None

    def __str__(self) -> str:
        return f"{number(self.seconds)} s, {self.megabytes:.0f} MB"


def repeat(work: Work) -> tuple[float, Any]:
    """The median of up to five timings, and the last result."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < _ENOUGH:
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), result


def in_process(prepare: Callable[[], Sequence[Work]], limit: float = 200) -> list[Cost] | str:
    """The cost of each piece of work that `prepare` returns, or why there is none."""
    context = multiprocessing.get_context("fork")
    receive, send = context.Pipe(duplex=False)

    def child() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (int(_MEMORY), int(_MEMORY)))
        try:
            costs = []
            for work in prepare():
                seconds, result = repeat(work)
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
                costs.append(
                    Cost(seconds, peak, result if isinstance(result, int | float) else None)
                )
            send.send(costs)
        except Exception as error:
            send.send(
                "out of memory" if isinstance(error, MemoryError) else f"failed: {error}"[:80]
            )

    process = context.Process(target=child)
    process.start()
    outcome: list[Cost] | str = receive.recv() if receive.poll(limit) else f"over {limit:g} s"
    process.kill()
    process.join()
    return outcome


def command(*arguments: str, status: int = 0) -> Cost:
    """Of `chaosbench` with these arguments, from start to exit. Memory is its largest process's."""

    def work() -> float:
        words = [sys.executable, "-m", "chaosbench", *arguments]
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, ended, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(ended) != status:
            raise RuntimeError(f"{arguments} ended with another status than {status}")
        return usage.ru_maxrss / 1e3

    return Cost(*repeat(work))
