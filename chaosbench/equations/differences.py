"""Finite differences, for equations that are code and cannot be written out, or are stiff."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chaosbench.typedefs import Array

_NUDGE = 1e-7  # of an argument's size


def nudge(argument: Any) -> float:
    """A step that suits a number, or all those of an array."""
    sizes = np.abs(np.ravel(argument))
    sizes = sizes[np.isfinite(sizes)]
    return _NUDGE * float(sizes.mean() if sizes.any() else 1)


@dataclass(frozen=True)
class Opaque:
    """The Function whose outputs `call` gives, and which has `used` some of its arguments. It may
    work `row_by_row`."""

    call: Callable[[Sequence[Any]], Array]
    used: set[int]
    row_by_row: bool

    def __call__(self, arguments: Sequence[Any]) -> Array:
        return self.call(arguments)

    def jacobian(self, arguments: Sequence[Any], count: int) -> Array:
        base, slopes = self(arguments), []
        for at, argument in enumerate(arguments[:count]):
            moved = [*arguments[:at], argument + (step := nudge(argument)), *arguments[at + 1 :]]
            slopes.append((self(moved) - base) / step)
        return np.moveaxis(np.stack(slopes, axis=-1), 0, -2)
