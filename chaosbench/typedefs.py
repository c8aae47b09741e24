"""Type names. The ranges on settings are enforced when a component is built from a config."""

from inspect import signature
from typing import Annotated, Any, Self

import numpy as np
from annotated_types import Ge, Gt, Le, Lt
from numpy.typing import NDArray

Array = NDArray[Any]  # float64 unless a docstring says otherwise
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]
Config = dict[str, Any]

Count = Annotated[int, Ge(1), Le(1_000_000_000)]
Epochs = Annotated[int, Ge(1), Le(1_000_000)]
Units = Annotated[int, Ge(1), Le(50_000)]  # in a layer or a reservoir
Few = Annotated[int, Ge(1), Le(10_000)]  # layers or restarts
Natural = Annotated[int, Ge(0)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Ge(0), Lt(1)]
Factor = Annotated[float, Gt(0), Le(1)]


class Saved:
    """For a dataclass whose fields are each a number or an array."""

    def state(self) -> Arrays:
        return {key: np.asarray(getattr(self, key)) for key in signature(type(self)).parameters}

    @classmethod
    def restored(cls, state: Arrays) -> Self:
        return cls(**{key: value if value.ndim else value.item() for key, value in state.items()})


def prefixed(prefix: str, state: Arrays) -> Arrays:
    return {prefix + key: value for key, value in state.items()}


def part(state: Arrays, prefix: str) -> Arrays:
    """The entries of `state` under `prefix`."""
    return {key.removeprefix(prefix): v for key, v in state.items() if key.startswith(prefix)}
