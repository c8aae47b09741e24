"""How long loops report progress, and keep to a time limit, without knowing who set either."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TextIO, TypeVar

from chaosbench.errors import ChaosbenchError
from chaosbench.runtime.stopping import raise_if_stopped

Item = TypeVar("Item")
Display = Callable[[Sequence[Any], str], Iterable[Any]]

_LOG_INTERVAL = 10  # seconds
_display: ContextVar[Display | None] = ContextVar("display", default=None)
_deadlines = ContextVar("deadlines", default=(float("inf"), float("inf")))


class OutOfTimeError(ChaosbenchError):
    pass


def track(items: Sequence[Item], label: str) -> Iterator[Item]:
    """Iterate over `items`, showing progress if a display is set."""
    display, deadline = _display.get(), _deadlines.get()[1]
    for item in display(items, label) if display else items:
        raise_if_stopped()
        if time.monotonic() > deadline:
            raise OutOfTimeError("out of time")
        yield item


def reporting(display: Display | None) -> AbstractContextManager[None]:
    """Send the progress of everything inside the block to `display`; None silences it."""
    return setting(_display, display)


def log_lines(log: TextIO) -> Display:
    """A display that writes a plain line now and then."""

    def display(items: Sequence[Any], label: str) -> Iterator[Any]:
        began = last = time.monotonic()
        for done, item in enumerate(items, start=1):
            yield item
            if (now := time.monotonic()) - last >= _LOG_INTERVAL:
                left, last = (now - began) / done * (len(items) - done), now
                note(f"{label} {done}/{len(items)}, {left:.0f} s left", log)

    return display


def note(line: str, log: TextIO) -> None:
    """The work goes on if nobody reads the log any more."""
    with suppress(OSError):
        print(line, file=log, flush=True)


def time_limit(soft: float, hard: float) -> AbstractContextManager[None]:
    """After `soft` seconds a search settles for its best so far. After `hard` seconds any tracked
    loop raises OutOfTimeError."""
    now = time.monotonic()
    return setting(_deadlines, (now + soft, now + hard))


def past_soft_limit() -> bool:
    return time.monotonic() > _deadlines.get()[0]


@contextmanager
def setting(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
