import errno
import fcntl
import os
from pathlib import Path

import pytest

from chaosbench import ChaosbenchError
from chaosbench.runs import lock


@pytest.fixture(params=[None, errno.ENOSYS, errno.ENOLCK])
def file_system(request, monkeypatch):
    """With flock, or with one of the errors that stand for its lack."""

    def flock(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(lock, "_PATIENCE", 0.1)
    monkeypatch.setattr(lock, "_RENEWAL", 0.02)
    if request.param:
        monkeypatch.setattr(fcntl, "flock", flock)


def test_a_living_holder_keeps_others_out(file_system):
    refused = pytest.raises(ChaosbenchError, match="another process")
    with lock.locked(Path()), refused, lock.locked(Path()):
        pass
    with lock.locked(Path()):
        pass


def test_a_dead_holder_does_not(file_system, monkeypatch):
    monkeypatch.setattr(lock, "_EXPIRY", 0.3)
    if not (child := os.fork()):
        with lock.locked(Path()):
            os._exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    with lock.locked(Path()):
        pass
