"""Asks Slurm for its limits and for what our jobs are doing, and cancels them."""

import math
import os
import re
import subprocess
from collections.abc import Collection

# The reasons for waiting that no patience mends. Any other is told to the user, and waited out.
_HOPELESS = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config)|BadConstraints|DependencyNeverSatisfied"
    r"|(Account|QOS)NotAllowed|QOSMin|Max\w*Per(Job|Node|Limit)"
    r"|JobHoldMaxRequeue|launch failed"
)
_ORDINARY = ("None", "Priority", "Resources", "JobArrayTaskLimit", "BeginTime", "Cleaning")
# Each would filter or reformat an answer, or make scancel ask.
_USERS_OPTIONS = ("SQUEUE_", "SINFO_", "SCANCEL_", "SCONTROL_")


def largest_array() -> float:
    """In jobs. It is 1 on a cluster that allows no arrays."""
    config = _ask("scontrol", "show", "config") or ""
    sizes = re.findall(r"(?:MaxArraySize|max_array_tasks)\s*=\s*(\d+)", config)
    return max(1, min(map(int, sizes), default=math.inf))


def most_minutes(partitions: str | None) -> float:
    """The time limit that all these `partitions` allow, or else the default one."""
    limits = [math.inf]
    for line in (_ask("sinfo", "--noheader", "--all", "--format=%P %l") or "").splitlines():
        name, _, limit = line.partition(" ")
        chosen = name.rstrip("*") in partitions.split(",") if partitions else name.endswith("*")
        if chosen and (found := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit.strip())):
            days, hours, minutes = (int(part or 0) for part in found.groups())
            limits.append(60 * (24 * days + hours) + minutes)
    return min(limits)


def reasons(arrays: Collection[str]) -> set[str] | None:
    """Why the jobs of these `arrays` wait, with "None" for one that does not. The set is empty
    when all have left the queue, and is None if the controller does not answer."""
    queue = _ask("squeue", "--noheader", "--all", f"--user={os.getuid()}", "--format=%F|%T|%r")
    if queue is None:
        return None
    rows = [row for line in queue.splitlines() if len(row := line.split("|", 2)) == 3]
    return {why if state == "PENDING" else "None" for array, state, why in rows if array in arrays}


def is_hopeless(reason: str) -> bool:
    return bool(_HOPELESS.search(reason))


def is_ordinary(reason: str) -> bool:
    return reason in _ORDINARY


def cancel(arrays: Collection[str], name: str) -> None:
    """Also by `name`, for an array whose number has not come back yet."""
    if arrays:
        _ask("scancel", *arrays)
    _ask("scancel", f"--name={name}")


def _ask(*command: str) -> str | None:
    plain = {key: value for key, value in os.environ.items() if not key.startswith(_USERS_OPTIONS)}
    try:
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", env=plain, check=True
        ).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
