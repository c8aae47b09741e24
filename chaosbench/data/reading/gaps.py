"""Missing values: trimmed at the ends, and kept as NaN or filled inside."""

import numpy as np

from chaosbench.data.clock import Clock
from chaosbench.data.gaps import interpolated
from chaosbench.data.reading.options import MAX_VALUES, counted, listing, option
from chaosbench.data.reading.sampling import Place, Sampling
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array, Flags

_EMPTIEST = 10  # times as many steps as rows that have a value


def on_the_grid(
    values: Array, sampling: Sampling, fill: str | None, place: Place, notes: list[str]
) -> tuple[Array, Flags | None, int]:
    """`values` [rows, dim] on every step of the grid, which were filled, and the first's place.
    Rows at either end are trimmed if they are empty or, for a `fill`, incomplete."""
    absent, positions = np.isnan(values), sampling.positions
    if not absent.any() and positions[-1] + 1 == len(values):
        return values, None, 0
    kept = np.flatnonzero(~(absent.any(axis=1) if fill else absent.all(axis=1)))
    if not len(kept):
        raise ChaosbenchError(
            f"no row has a value{' in every column' * bool(fill)}.\n"
            f"Choose columns with {option('columns', 'NAME')}."
        )
    first, last = int(kept[0]), int(kept[-1])
    for count, end in ((first, "start"), (len(values) - 1 - last, "end")):
        if count:
            noun = "missing value" if values.shape[1] == 1 else "incomplete row"
            notes.append(f"trimmed {counted(count, noun)} at the {end}")
    origin, length = int(positions[first]), int(positions[last] - positions[first]) + 1
    complete = np.flatnonzero(~absent.any(axis=1))
    if length == len(complete):
        return values[first : last + 1], None, origin
    before = np.flatnonzero(np.diff(positions[complete]) > 1)
    gaps = [_describe(sampling, complete[at], complete[at + 1], place) for at in before[:3]]
    where = f": {listing(gaps, len(before))}" * bool(gaps)
    missing = (
        f"values are missing at {counted(length - len(complete), 'step')} of {length:,}{where}"
    )
    if length > _EMPTIEST * len(kept) or length * values.shape[1] > MAX_VALUES:
        raise ChaosbenchError(
            f"{missing}.\nThat is too many. Check the times, or keep a stretch with fewer gaps."
        )
    full = np.full((length, values.shape[1]), np.nan)
    full[positions[first : last + 1] - origin] = values[first : last + 1]
    if not fill:
        notes.append(missing)
        return full, None, origin
    notes.append(f"filled {counted(int(np.isnan(full).sum()), 'missing value')} linearly")
    return interpolated(full), np.isnan(full), origin


def _describe(sampling: Sampling, before: int, after: int, place: Place) -> str:
    """The gap between two complete rows."""
    first, last = int(sampling.positions[before]) + 1, int(sampling.positions[after]) - 1
    if sampling.clock == Clock() and after > before + 1 and sampling.positions[after] == after:
        return place(before + 1) + f" to {place(after - 1)}" * (last > first)
    span = sampling.label(first) + f" to {sampling.label(last)}" * (last > first)
    return f"{span} ({place(before + 1) if after > before + 1 else 'after ' + place(before)})"
