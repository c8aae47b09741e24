"""The life of a run directory: claimed, started, and then complete or failed."""

import errno
import json
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from chaosbench.errors import ChaosbenchError
from chaosbench.runs import files
from chaosbench.runs.run import load
from chaosbench.typedefs import Config

_PATIENCE = 2  # seconds to wait for the workers of a killed sweep to notice, and go


@dataclass(frozen=True)
class Ticket:
    """`digest` covers all that decides a run's result, and `command` repeats the run."""

    digest: str
    command: str


def claim(directory: Path, config: Config, ticket: Ticket) -> None:
    """Make `directory` this run's own. It must be empty, or already hold this very run."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        _refuse_others(directory, ticket)
        if is_sound(directory):
            return
        with locked(directory):
            _refuse_others(directory, ticket)
            (directory / files.METRICS).unlink(missing_ok=True)  # of a damaged run
            files.write_json(directory / files.TICKET, asdict(ticket))
            text = yaml.dump(config, Dumper=files.DUMPER, sort_keys=False, allow_unicode=True)
            files.write_atomically(directory / files.CONFIG, text.encode())
            for name in (files.ERROR, files.STARTED):
                (directory / name).unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(directory, error) from None


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    try:
        with FileLock(directory / ".lock", timeout=_PATIENCE):
            yield
    except Timeout:
        raise ChaosbenchError(
            f"another process is working in {directory}.\nWait for it to end, or stop it."
        ) from None


def read_ticket(directory: Path) -> Ticket | None:
    with suppress(OSError, ValueError, TypeError):
        return Ticket(**json.loads((directory / files.TICKET).read_bytes()))
    return None


def is_complete(directory: Path) -> bool:
    return (directory / files.METRICS).is_file()


def is_sound(directory: Path) -> bool:
    """Whether the run is complete, and its files are as they were written."""
    try:
        load(directory).verify()
    except ChaosbenchError:
        return False
    return True


def has_ended(directory: Path) -> bool:
    return is_complete(directory) or (directory / files.ERROR).is_file()


def failure(directory: Path) -> str | None:
    with suppress(OSError, IndexError):
        return (directory / files.ERROR).read_text("utf-8", "replace").splitlines()[0]
    return None


def record_failure(directory: Path, error: Exception) -> str:
    """Leave `error` in the directory, if the disk allows, and return its first line."""
    error = explained(directory, error)
    text = f"{error}\n"
    if not isinstance(error, ChaosbenchError):
        text = f"{type(error).__name__}: {text}" + "".join(traceback.format_exception(error))
    with suppress(OSError):
        files.write_atomically(directory / files.ERROR, text.encode())
    return text.splitlines()[0]


def explained(directory: Path, error: Exception) -> Exception:
    """`error`, or a short one if it came from writing to `directory` and not from user code."""
    if isinstance(error, OSError):
        inside = Path(str(error.filename)).is_relative_to(directory)
        if inside or error.errno in (errno.ENOSPC, errno.EDQUOT):
            return unwritable(directory, error)
    return error


def unwritable(directory: Path, error: OSError) -> ChaosbenchError:
    return ChaosbenchError(
        f"cannot write to {directory}: {error.strerror or error}.\n"
        "Choose a directory that you can write to, on a disk with free space."
    )


def find(root: Path) -> Iterator[Path]:
    """Every run directory and sweep directory at or below `root`, complete or not."""
    for folder, subfolders, names in os.walk(root):
        is_run = files.TICKET in names or files.METRICS in names
        if is_run or files.SWEEP in names:
            yield Path(folder)
        subfolders[:] = [] if is_run else sorted(n for n in subfolders if not n.startswith("."))


def _refuse_others(directory: Path, ticket: Ticket) -> None:
    held = read_ticket(directory)
    if held and held.digest == ticket.digest:
        return
    if any(not path.name.startswith(".") for path in directory.iterdir()):
        what = "another run: its config, data or version differs" if held else "other files"
        raise ChaosbenchError(
            f"{directory} already holds {what}.\nChoose another hydra.run.dir, or leave it out."
        )
