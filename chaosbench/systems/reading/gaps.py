"""Missing values: trimmed at the ends, and refused or filled inside."""

import numpy as np

from chaosbench.clock import Clock
from chaosbench.errors import ChaosbenchError
from chaosbench.systems.reading.options import MAX_FILLED_VALUES, counted, listing, option
from chaosbench.systems.reading.sampling import Place, Sampling
from chaosbench.typedefs import Array, Flags


def close_gaps(
    values: Array, sampling: Sampling, fill: str | None, place: Place, notes: list[str]
) -> tuple[Array, Flags | None, int]:
    """`values` [rows, dim] on every step of the grid, which were filled, and the first's place."""
    absent = np.isnan(values)
    positions = sampling.positions
    if not absent.any() and positions[-1] + 1 == len(values):
        return values, None, 0
    complete = np.flatnonzero(~absent.any(axis=1))
    if not len(complete):
        raise ChaosbenchError(
            f"no row has a value in every column.\nChoose columns with {option('columns', 'NAME')}."
        )
    first, last = int(complete[0]), int(complete[-1])
    for count, end in ((first, "start"), (len(values) - 1 - last, "end")):
        if count:
            noun = "missing value" if values.shape[1] == 1 else "incomplete row"
            notes.append(f"trimmed {counted(count, noun)} at the {end}")
    origin, length = int(positions[first]), int(positions[last] - positions[first]) + 1
    if length == len(complete):
        return values[first : last + 1], None, origin

    too_many = length > 10 * len(complete) or length * values.shape[1] > MAX_FILLED_VALUES
    if fill is None or too_many:
        before = np.flatnonzero(np.diff(positions[complete]) > 1)
        gaps = [_describe(sampling, complete[at], complete[at + 1], place) for at in before[:8]]
        remedy = f"Fill the gaps with {option('fill', 'linear')}, or keep a stretch without any."
        if too_many:
            remedy = "That is too many to fill. Check the times, or keep a stretch without gaps."
        raise ChaosbenchError(
            f"values are missing at {counted(length - len(complete), 'step')} of {length:,}: "
            f"{listing(gaps, len(before))}.\n{remedy}"
        )
    full = np.full((length, values.shape[1]), np.nan)
    full[positions[first : last + 1] - origin] = values[first : last + 1]
    filled = np.isnan(full)
    for column, gap in zip(full.T, filled.T, strict=True):
        column[gap] = np.interp(np.flatnonzero(gap), np.flatnonzero(~gap), column[~gap])
    notes.append(f"filled {counted(int(filled.sum()), 'missing value')} linearly")
    return full, filled, origin


def _describe(sampling: Sampling, before: int, after: int, place: Place) -> str:
    """The gap between two complete rows."""
    first, last = int(sampling.positions[before]) + 1, int(sampling.positions[after]) - 1
    if sampling.clock == Clock() and after > before + 1 and sampling.positions[after] == after:
        return place(before + 1) + f" to {place(after - 1)}" * (last > first)
    span = sampling.label(first) + f" to {sampling.label(last)}" * (last > first)
    return f"{span} ({place(before + 1) if after > before + 1 else 'after ' + place(before)})"
