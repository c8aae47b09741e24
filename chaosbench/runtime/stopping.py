"""Keeps a time-out from being swallowed, and a model's sys.exit from ending the program."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any

from chaosbench.errors import ChaosbenchError

Handler = Callable[[int, FrameType | None], Any]

_raised: list[BaseException] = []  # by signal handlers, which belong to the whole process


class ExitError(ChaosbenchError):
    pass


class _Stopped(BaseException):
    """Carries a handler's error past every `except Exception`."""


@dataclass(frozen=True)
class _Guarded:
    handler: Handler

    def __call__(self, number: int, frame: FrameType | None) -> None:
        try:
            self.handler(number, frame)
        except KeyboardInterrupt:  # a model may catch it, to end its training early
            raise
        except BaseException as error:
            _raised.append(error)
            raise _Stopped from error


@contextmanager
def supervised() -> Iterator[None]:
    """What a signal handler raises inside the block comes out of it, whoever catches it on the
    way. A sys.exit from anywhere else becomes an ExitError."""
    guards = _guard_handlers()
    try:
        yield
    except SystemExit as error:
        raise ExitError(
            f"the run's own code called sys.exit({error.code!r}) before it had ended.\n"
            "Have it return, or raise an error."
        ) from error
    finally:
        for number, guard in guards.items():
            if isinstance(signal.getsignal(number), _Guarded):  # and not one set since
                signal.signal(number, guard.handler)
        if guards and _raised:
            first = _raised[0]
            _raised.clear()
            raise first from None


def raise_if_stopped() -> None:
    """For other threads, and for code that has caught even a BaseException."""
    if _raised:
        raise _Stopped


def _guard_handlers() -> dict[int, _Guarded]:
    if threading.current_thread() is not threading.main_thread():
        return {}
    guards = {}
    for number in map(int, signal.valid_signals()):
        if callable(handler := signal.getsignal(number)) and not isinstance(handler, _Guarded):
            guards[number] = _Guarded(handler)
            signal.signal(number, guards[number])
    return guards
