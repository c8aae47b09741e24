"""An evenly sampled series, its scaling, and its windows and delay vectors."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chaosbench.clock import Clock
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array, Flags


@dataclass(frozen=True, eq=False)
class Series:
    """`values` is float64 [time, dim], sampled every `dt` time units.

    `grid` holds the position of each variable where they sample one field. `filled` is
    [time, dim], True where a value was interpolated. `source` records what a reader read.
    """

    values: Array
    dt: float
    names: tuple[str, ...]
    grid: Array | None = None
    unit: str = "time units"
    clock: Clock = field(default_factory=Clock)
    filled: Flags | None = None
    source: dict[str, Any] | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def dim(self) -> int:
        return len(self.names)

    def head(self, length: int) -> Self:
        """The first `length` samples, as a copy that holds no reference to the later ones."""
        filled = None if self.filled is None else self.filled[:length].copy()
        return replace(self, values=self.values[:length].copy(), filled=filled)


@dataclass(frozen=True, eq=False)
class Scaler:
    """Standardises each column. A constant column maps to 0, and back to its constant."""

    mean: Array
    spread: Array

    @classmethod
    def fit(cls, values: Array) -> Self:
        return cls.over([values])

    @classmethod
    def over(cls, blocks: Iterable[Array]) -> Self:
        """From blocks of rows, one at a time."""
        rows, first, sums, squares = 0, np.zeros(0), np.zeros(()), np.zeros(())
        for block in blocks:
            first = first if rows else block[0]
            shifted = block - first  # or a large offset would swallow the spread
            sums = sums + shifted.sum(axis=0)
            squares = squares + np.einsum("rc,rc->c", shifted, shifted)
            rows += len(block)
        mean = first + sums / rows
        spread = np.sqrt(np.maximum(squares / rows - (sums / rows) ** 2, 0))
        return cls(mean, np.where(spread > 4 * np.finfo(float).eps * np.abs(mean), spread, 0.0))

    def scale(self, values: Array) -> Array:
        return (values - self.mean) / np.where(self.spread > 0, self.spread, np.inf)

    def unscale(self, scaled: Array) -> Array:
        return scaled * self.spread + self.mean


def windows(values: Array, length: int) -> Array:
    """A view of every stretch of `length`: [..., time, dim] -> [..., window, length, dim]."""
    return sliding_window_view(values, length, axis=-2).swapaxes(-1, -2)


def at_least(histories: Array, length: int) -> Array:
    """`histories` [starts, time, dim], with the first sample repeated to make up that `length`."""
    return np.pad(histories, [(0, 0), (max(0, length - histories.shape[1]), 0), (0, 0)], "edge")


def embedding_span(dimension: int, delay: int) -> int:
    """The number of samples that a delay vector covers."""
    return (dimension - 1) * delay + 1


def delay_vector(history: Array, dimension: int, delay: int) -> Array:
    """The latest delay vector, oldest sample first: [..., time, dim] -> [..., dimension * dim]."""
    samples = history[..., -embedding_span(dimension, delay) :: delay, :]
    return samples.reshape(*samples.shape[:-2], dimension * samples.shape[-1])


def leading_component(values: Array) -> Array:
    """One series [time] that stands for `values` [time, dim]: their first principal component."""
    scaled = Scaler.fit(values).scale(values)
    axis = np.linalg.eigh(scaled.T @ scaled)[1][:, -1]
    return scaled @ (axis * np.sign(axis[np.abs(axis).argmax()]))


def column_indices(wanted: Sequence[str | int] | str | int, names: Sequence[str]) -> list[int]:
    """Where the `wanted` columns are: names in any letter case, or numbers counted from 1."""
    indices = []
    for column in [wanted] if isinstance(wanted, str | int) else wanted:
        text = str(column).strip()
        found = [at for at, name in enumerate(names) if name == column and isinstance(column, str)]
        if not found and not isinstance(column, int):
            found = [at for at, name in enumerate(names) if name.casefold() == text.casefold()]
            bare = [re.split(r"\s*[(\[]", name)[0].casefold() for name in names]  # without a unit
            found = found or [at for at, name in enumerate(bare) if name == text.casefold()]
        if not found and text.isdecimal() and 1 <= int(text) <= len(names):
            found = [int(text) - 1]
        if len(found) != 1:
            listed = ", ".join(f"{at} {name}" for at, name in enumerate(names[:30], start=1))
            listed += ", …" * (len(names) > 30)
            problem = "there are several columns named" if found else "there is no column"
            raise ChaosbenchError(f"{problem} {column}.\nChoose by name or number: {listed}")
        indices += found
    if len(set(indices)) < len(indices) or not indices:
        raise ChaosbenchError("the list of columns is empty or repeats one.\nName each one once.")
    return indices
