"""Writes files whole, and never through a link: a run directory may come from someone else."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from chaosbench.runtime.stopping import raise_if_stopped

PARTIAL = ".partial"


def write_atomically(path: Path, content: bytes) -> None:
    """`path` appears whole or not at all. A link of that name is replaced, and what it leads to
    is left as it is. The permissions are a new file's, but no wider than the old one's."""
    raise_if_stopped()
    partial = path.with_name(f".{os.urandom(8).hex()}{PARTIAL}")
    try:
        mode = path.stat().st_mode & 0o666 | 0o600 if _is_plain(path) else 0o666
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except BaseException as error:
        with suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError) and error.errno:
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


def open_to_append(path: Path) -> TextIO:
    """For a log or a lock. Anything but a plain file of that name is replaced by one."""
    if os.path.lexists(path) and not _is_plain(path):
        path.unlink(missing_ok=True)
    no_links = getattr(os, "O_NOFOLLOW", 0)
    return open(
        path, "a", encoding="utf-8", opener=lambda name, how: os.open(name, how | no_links, 0o666)
    )


def without_link(path: Path) -> Path:
    """`path`, where a folder of ours belongs, after any link of that name has been removed."""
    if path.is_symlink():
        path.unlink()
    return path


def _is_plain(path: Path) -> bool:
    """Whether it is a regular file, and has no other name."""
    with suppress(FileNotFoundError):
        found = path.lstat()
        return stat.S_ISREG(found.st_mode) and found.st_nlink == 1
    return False
