"""The life of a run directory: claimed, started, and then complete or failed."""

import errno
import json
import os
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import yaml
from pydantic import TypeAdapter

from chaosbench.errors import OUT_OF_MEMORY, ChaosbenchError
from chaosbench.runs import files
from chaosbench.runs.lock import locked
from chaosbench.runs.run import load
from chaosbench.runtime.writing import PARTIAL
from chaosbench.typedefs import Config


@dataclass(frozen=True)
class Identity:
    """`digest` covers all that decides a run's result, and `command` repeats the run.

    `code` is the digest of the user's own code, and `trial_step` a step of their physics. `series`
    names a sweep's copy of the data.
    """

    digest: str
    command: str
    code: str = ""
    trial_step: list[float] = field(default_factory=list)
    series: str | None = None


_IDENTITIES = TypeAdapter(Identity)


def claim(directory: Path, config: Config, identity: Identity, named: bool = False) -> None:
    """Make `directory` this run's own. It must be empty, or already hold this very run, as one
    does that is `named` after the identity."""

    def refuse_others() -> None:
        if not named:
            _refuse_others(directory, identity)

    try:
        directory.mkdir(parents=True, exist_ok=True)
        refuse_others()
        if is_sound(directory):
            return
        with locked(directory):
            refuse_others()
            (directory / files.METRICS).unlink(missing_ok=True)  # of a damaged run
            files.write_json(directory / files.IDENTITY, asdict(identity))
            text = yaml.dump(config, Dumper=files.DUMPER, sort_keys=False, allow_unicode=True)
            files.write_atomically(directory / files.CONFIG, text.encode())
            left_over = [directory / files.ERROR, directory / files.STARTED]
            for path in (*left_over, *directory.glob(f".*{PARTIAL}")):
                path.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(directory, error) from None


def read_identity(directory: Path) -> Identity | None:
    with suppress(OSError, ValueError, RecursionError):
        # pydantic's own parser refuses the escape of a file's name that is not UTF-8.
        return _IDENTITIES.validate_python(json.loads((directory / files.IDENTITY).read_bytes()))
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


def record_failure(directory: Path, error: BaseException) -> str:
    """Leave `error` in the directory, if the disk allows, and return its first line."""
    return write_failure(directory, error_text(explained(directory, error)))


def write_failure(directory: Path, text: str) -> str:
    with suppress(OSError):
        files.write_atomically(directory / files.ERROR, text.encode(errors="replace"))
    return text.splitlines()[0]


def error_text(error: BaseException) -> str:
    """With its traceback, unless it is bad input."""
    if isinstance(error, ChaosbenchError):
        return f"{error}\n"
    return f"{type(error).__name__}: {error}\n" + "".join(traceback.format_exception(error))


def explained(directory: Path, error: BaseException) -> BaseException:
    """`error`, or a short one if memory or the disk of `directory` is its cause."""
    if isinstance(error, MemoryError):
        return ChaosbenchError(OUT_OF_MEMORY)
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
        is_run = files.IDENTITY in names or files.METRICS in names
        if is_run or files.SWEEP in names:
            yield Path(folder)
        subfolders[:] = [] if is_run else sorted(n for n in subfolders if not n.startswith("."))


def inside_a_run(path: Path) -> bool:
    """Or inside a sweep."""
    folder, marks = path.parent.resolve(), (files.IDENTITY, files.SWEEP)
    return any((above / mark).exists() for above in (folder, *folder.parents) for mark in marks)


def _refuse_others(directory: Path, identity: Identity) -> None:
    held = read_identity(directory)
    if held and held.digest == identity.digest:
        return
    if not held and (directory / files.IDENTITY).exists():
        raise ChaosbenchError(
            f"{directory / files.IDENTITY} is damaged, so there is no telling which run this is.\n"
            "Remove the directory, or choose another hydra.run.dir."
        )
    if any(not path.name.startswith(".") for path in directory.iterdir()):
        what = "another run: its config, data or version differs" if held else "other files"
        raise ChaosbenchError(
            f"{directory} already holds {what}.\nChoose another hydra.run.dir, or leave it out."
        )
