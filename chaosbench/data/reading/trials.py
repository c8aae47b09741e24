"""Several records as the trials of one: from a column of ids, or from several sources."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chaosbench.data.columns import column_indices
from chaosbench.data.reading.options import listing
from chaosbench.data.reading.table import Table
from chaosbench.data.series import Series, joined
from chaosbench.errors import ChaosbenchError

_MOST_TRIALS = 10_000


def by_id(table: Table, column: str | int, read: Callable[[Table], Series]) -> Series:
    """The rows of each id are a trial, in the order in which the ids first appear."""
    (at,) = column_indices(column, table.names)
    frame = table.frame.dropna(how="all")
    if (lacking := frame[at].isna()).any():
        raise ChaosbenchError(
            f"{table.row_word} {lacking.idxmax()} has no {table.names[at]}.\n"
            "Give every row its trial."
        )
    groups = frame.groupby(at, sort=False)
    if groups.ngroups > min(_MOST_TRIALS, len(frame) // 2):
        raise ChaosbenchError(
            f"{table.names[at]} makes {groups.ngroups:,} trials of {len(frame):,} rows.\n"
            f"Name the column that tells the trials apart. There may be {_MOST_TRIALS:,}."
        )
    labels, parts = [], []
    for name, rows in groups:
        labels.append(f"{table.names[at]} {name}")
        try:
            parts.append(read(replace(table, frame=rows, trial=at, notes=list(table.notes))))
        except ChaosbenchError as error:
            raise ChaosbenchError(f"in {labels[-1]}, {error}") from None
    return as_one(parts, labels)


def as_one(parts: Sequence[Series], labels: Sequence[str]) -> Series:
    """The `parts` must have the same columns, in any order, and the same step."""
    if not parts:
        raise ChaosbenchError("the list of trials is empty.\nGive at least one.")
    first, ordered = parts[0], []
    for part, label in zip(parts, labels, strict=True):
        if len(part) < 2 <= len(parts):
            raise ChaosbenchError(f"{label} has only one row.\nLeave it out.")
    for part, label in zip(parts, labels, strict=True):
        if sorted(part.names) != sorted(first.names):
            raise ChaosbenchError(
                f"the trials' columns differ: {labels[0]} has {listing(first.names)}, and {label} "
                f"has {listing(part.names)}.\n"
                "Name them alike, or choose with system.columns, which also keeps one that has "
                "no value in a trial."
            )
        alike = part.unit == first.unit and part.clock.frequency == first.clock.frequency
        if not (alike and np.isclose(part.dt, first.dt, rtol=1e-3, atol=0)):
            raise ChaosbenchError(
                f"the trials' steps differ: {labels[0]} has {first.dt:g} ({first.unit}), and "
                f"{label} has {part.dt:g} ({part.unit}).\n"
                "Leave one out, or give them one step with system.resample."
            )
        ordered.append(part.select([part.names.index(name) for name in first.names]))
    return replace(joined(ordered), source=_source(parts, labels))


def _source(parts: Sequence[Series], labels: Sequence[str]) -> dict[str, Any] | None:
    sources = [part.source for part in parts if part.source]
    if len(sources) < len(parts) or len(parts) == 1:
        return parts[0].source if len(parts) == 1 else None
    shared = [note for note in sources[0]["notes"] if all(note in s["notes"] for s in sources)]
    own = [
        f"{label}: {note}"
        for label, source in zip(labels, sources, strict=True)
        for note in source["notes"]
        if note not in shared
    ]
    lengths = sorted(trial.stop - trial.start for part in parts for trial in part.spans)
    sizes = " to ".join(f"{n:,}" for n in dict.fromkeys([lengths[0], lengths[-1]]))
    notes = [f"{len(lengths)} trials of {sizes} rows: {listing(labels, most=4)}", *shared, *own[:3]]
    notes += [f"and {len(own) - 3} more such notes"] * (len(own) > 3)
    return sources[0] | {
        "rows": sum(lengths),
        **{key: sources[-1][key] for key in ("last", "missing_at_end")},
        "notes": notes,
    }
