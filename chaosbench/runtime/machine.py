"""How much memory work may take: here, or on the cluster's node that it is planned for."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from chaosbench.errors import ChaosbenchError

_PROCESS = Path("/proc/self")
_CGROUPS = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Node:
    """`memory` is what each job asks for, in bytes, or 0 for the cluster's default."""

    memory: float


_node: ContextVar[Node | None] = ContextVar("node", default=None)


@contextmanager
def planning_for(node: Node | None) -> Iterator[None]:
    """Inside the block, what this machine lacks says little of what the `node` does."""
    token = _node.set(node)
    try:
        yield
    finally:
        _node.reset(token)


def work_runs_here() -> bool:
    return _node.get() is None


def memory_limit() -> tuple[float, str]:
    """In bytes, with where it comes from."""
    whole = math.inf
    if hasattr(os, "sysconf"):
        whole = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    shared = whole / 2, "half of this machine's memory"
    if node := _node.get():
        return max(shared, (node.memory, "what each job asks for"))
    own = _address_space(), "what ulimit leaves this process"
    return min(shared, own, (_cgroup_limit(), "that of this job or container"))


def _address_space() -> float:
    if sys.platform == "win32":
        return math.inf
    import resource

    mapped = data = 0
    with suppress(OSError):
        mapped, *_, data, _ = map(int, (_PROCESS / "statm").read_text().split())
    left = [
        max(0, cap - pages * resource.getpagesize())
        for kind, pages in ((resource.RLIMIT_AS, mapped), (resource.RLIMIT_DATA, data))
        if (cap := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY
    ]
    return min(left, default=math.inf)


@cache
def _cgroup_limit() -> float:
    """The least of this process's control group and those above it, in version 2 or 1."""
    places = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}
    limits = [math.inf]
    with suppress(OSError):
        for line in (_PROCESS / "cgroup").read_text().splitlines():
            _, controller, name = line.split(":", 2)
            if controller in places:
                (mount, file), group = places[controller], Path(name.lstrip("/"))
                for above in (group, *group.parents):
                    with suppress(OSError, ValueError):  # "max" is no limit
                        limits.append(int((_CGROUPS / mount / above / file).read_text()))
    return min(limits)


def require_memory(size: float, purpose: str, remedy: str) -> None:
    """Refuse work whose arrays, of `size` bytes, would take more than half of the machine's
    memory, or more than this process is allowed."""
    limit, source = memory_limit()
    if size > limit:
        raise ChaosbenchError(
            f"{purpose} would need about {_gigabytes(size)}, and the limit is "
            f"{_gigabytes(limit)}, {source}.\n{remedy}"
        )


def _gigabytes(size: float) -> str:
    return f"{min(size, 1e300) / 1e9:.3g} GB"
