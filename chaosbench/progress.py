"""How long loops report progress without knowing who, if anyone, is watching."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Display = Callable[[Sequence[Any], str], Iterable[Any]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def track(items: Sequence[Item], label: str) -> Iterator[Item]:
    """Iterate over `items`, showing progress if a display is set."""
    display = _display.get()
    return iter(display(items, label) if display else items)


@contextmanager
def reporting(display: Display | None) -> Iterator[None]:
    """Send the progress of everything inside the block to `display`; None silences it."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
