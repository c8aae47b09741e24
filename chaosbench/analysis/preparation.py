"""From a user's values to the variables that are tested, with a note of every change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from chaosbench.analysis.angles import unwrapped_angle, wrapping_period
from chaosbench.analysis.drift import drift
from chaosbench.analysis.lyapunov import SHORTEST
from chaosbench.analysis.outliers import without_overloads, without_spikes
from chaosbench.analysis.reconstruction import spread_indices, standardise
from chaosbench.data.scaling import Scaler
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

_FEWEST = 30  # samples below which there is not even a curve to show
_MOST_VARIABLES, _MOST_VALUES = 128, 4_000_000
_NAMED = 5  # outliers whose samples a note lists


@dataclass(frozen=True)
class Adjustment:
    """A change made before the tests. `rows` are those of the outliers, counted from 0. `size` is
    an angle's turn or a drift's range, in the variable's units."""

    kind: Literal["outliers", "drift", "angle", "subset"]
    variable: str | None
    note: str
    rows: tuple[int, ...] = ()
    size: float | None = None


@dataclass(frozen=True, eq=False)
class Prepared:
    """`values` [time, variable], none of them constant, and what was done to get them."""

    values: Array
    names: tuple[str, ...]
    adjustments: tuple[Adjustment, ...]


def prepare(values: Array, names: Sequence[str] | None = None) -> Prepared:
    """The variables of `values` [time, dim] or [time] that vary, without outliers, wraps or
    drift."""
    values = _checked(values)
    names = names or [f"x{at + 1}" for at in range(values.shape[1])]
    varying = np.flatnonzero(values.max(axis=0) > values.min(axis=0))
    chosen = varying[spread_indices(len(varying), _MOST_VARIABLES)]
    rows = min(len(values), _MOST_VALUES // max(len(chosen), 1))
    columns: list[tuple[str, Array]] = []
    adjustments: list[Adjustment] = []
    if len(chosen) < len(varying):
        note = f"{len(chosen)} of the {len(varying):,} variables were used, evenly spaced."
        adjustments.append(Adjustment("subset", None, note))
    if rows < len(values):
        note = f"The first {rows:,} of the {len(values):,} samples were used."
        adjustments.append(Adjustment("subset", None, note))
    for at in (at for at in chosen if _varies(values[:rows, at])):
        columns += _mended(values[:rows, at], names[at], adjustments)
    if not columns:
        raise ChaosbenchError("the series is constant.\nChoose a column whose values change.")
    labels, mended = zip(*columns, strict=True)
    return Prepared(np.column_stack(mended), labels, tuple(adjustments))


def _checked(values: Array) -> Array:
    values = np.asarray(values, dtype=float)
    if values.ndim not in (1, 2):
        raise ChaosbenchError(f"the series has the shape {values.shape}.\nGive [time, variables].")
    if len(values) < _FEWEST:
        raise ChaosbenchError(
            f"the series has {len(values)} samples, too few to analyse.\n"
            f"Give at least {SHORTEST}; an exponent usually needs thousands."
        )
    if not np.isfinite(values).all():
        raise ChaosbenchError("the series has missing or infinite values.\nFill them first.")
    return values.reshape(len(values), -1)


def _varies(x: Array) -> bool:
    """By more than rounding."""
    return bool(Scaler.fit(x[:, None] / (np.abs(x).max() or 1.0)).spread[0] > 0)


def _mended(x: Array, name: str, adjustments: list[Adjustment]) -> list[tuple[str, Array]]:
    """The named columns that stand for `x`. What was done is appended to `adjustments`."""
    if len(x) < SHORTEST:
        return [(name, x)]
    x, overloads = without_overloads(x)
    columns, outliers, mended = [(name, x)], overloads.copy(), []
    if turn := wrapping_period(x):
        parts = unwrapped_angle(x, turn)
        labels = [name] if len(parts) == 1 else [f"sin({name})", f"cos({name})"]
        used = "It was unwrapped." if len(parts) == 1 else "Its sine and cosine were used."
        note = f"{name} wraps round, with a turn of {turn:.4g}. {used}"
        adjustments.append(Adjustment("angle", name, note, size=turn))
        columns = [column for column in zip(labels, parts, strict=True) if _varies(column[1])]
    for label, column in columns:
        cleaned, spikes = without_spikes(column, overloads)
        unitless = standardise(cleaned)
        if (slow := drift(unitless)) is not None:
            slow *= cleaned / len(x) @ (unitless - unitless.mean())  # back to the column's units
            size = float(np.ptp(slow))
            note = f"Removed a drift from {label}, over which its level changes by {size:.3g}."
            adjustments.append(Adjustment("drift", name, note, size=size))
            cleaned, spikes = without_spikes(column - slow, overloads)  # a shift looked like one
        mended.append((label, cleaned))
        outliers |= spikes
    if rows := tuple(outliers.nonzero()[0].tolist()):
        listed = ", ".join(str(row + 1) for row in rows[:_NAMED]) + ", …" * (len(rows) > _NAMED)
        plural = "s" * (len(rows) > 1)
        note = f"Replaced {len(rows):,} outlier{plural} in {name}, at sample{plural} {listed}."
        adjustments.append(Adjustment("outliers", name, note, rows))
    return mended
