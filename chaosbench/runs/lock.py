"""Lets one process at a time work in a directory. A dead one holds nobody up."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TextIO

from chaosbench.errors import ChaosbenchError
from chaosbench.runtime.writing import open_to_append

# In seconds.
_PATIENCE = 2.0  # for the workers of a killed sweep to notice, and go
_RENEWAL = 1.0
_EXPIRY = 10.0
_POLL = 0.05


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    with open_to_append(directory / ".lock") as lock:
        flocked = _flock(lock, directory)
        with nullcontext() if flocked else _leased(directory):
            yield


def _flock(lock: TextIO, directory: Path) -> bool:
    """False where the file system has no such locks, as on many clusters."""
    if sys.platform == "win32":
        return False
    import fcntl

    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        try:
            fcntl.flock(lock.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            time.sleep(_POLL)
        except OSError:
            return False
        else:
            return True
    raise _busy(directory)


@contextmanager
def _leased(directory: Path) -> Iterator[None]:
    """A file that its holder keeps touching, since it may be on a node that we cannot ask."""
    lease, released = directory / ".lease", threading.Event()
    _take(lease)

    def renew() -> None:
        while not released.wait(_RENEWAL):
            with suppress(OSError):
                os.utime(lease)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        released.set()
        lease.unlink(missing_ok=True)


def _take(lease: Path) -> None:
    def now() -> float:
        """By the file server's clock, which need not agree with this machine's."""
        os.utime(clock := lease.with_name(".lock"))
        return clock.stat().st_mtime

    began = now()
    while True:
        with suppress(FileExistsError):
            return lease.touch(exist_ok=False)
        with suppress(FileNotFoundError):
            if not lease.is_symlink():
                lease.read_bytes()  # or NFS would give the time from its cache
            renewed = lease.lstat().st_mtime
            if abs(now() - renewed) > _EXPIRY:
                lease.unlink()
            elif renewed > began + _PATIENCE:
                raise _busy(lease.parent)
        time.sleep(_POLL)


def _busy(directory: Path) -> ChaosbenchError:
    return ChaosbenchError(
        f"another process is working in {directory}.\nWait for it to end, or stop it."
    )
