"""From a table to a Series, in one way for files and for data in memory."""

import math
from dataclasses import replace

import numpy as np

from chaosbench.data.clock import Clock, singular
from chaosbench.data.columns import Columns, column_indices, with_inputs
from chaosbench.data.reading.cells import is_numeric, numbers, sample, without_marks
from chaosbench.data.reading.gaps import on_the_grid
from chaosbench.data.reading.options import Options, listing, option
from chaosbench.data.reading.resampling import resampled
from chaosbench.data.reading.sampling import Place, Sampling, find_sampling
from chaosbench.data.reading.table import Table
from chaosbench.data.reading.timeline import (
    Timeline,
    find_timeline,
    is_bookkeeping,
    unfold_months,
)
from chaosbench.data.reading.trials import by_id
from chaosbench.data.series import Series
from chaosbench.errors import ChaosbenchError


def assemble(
    table: Table, columns: Columns | None, options: Options, path: str | None, sha256: str | None
) -> Series:
    if table.frame.empty:
        raise ChaosbenchError("there are no data.\nGive a row for each time.")
    if options.trial is not None and table.trial is None:
        return by_id(
            table, options.trial, lambda rows: assemble(rows, columns, options, path, sha256)
        )
    customary = _declare_mark(table, options.missing)
    if options.time is None:
        table = unfold_months(table)
    timeline = _timeline(table, options)
    chosen = _variables(table, columns, timeline, options.inputs)
    values = np.column_stack(
        [without_marks(numbers(table, at), table.marks, customary) for at in chosen]
    )
    unheaded = table.row_word == "line" and not any(table.header) and table.frame.index[0] == 1
    if unheaded and not timeline and np.array_equal(values[0], range(values.shape[1])):
        table.notes.append("took line 1 for values; delete it if pandas wrote it as a header")
    if timeline and _newest_first(timeline):
        timeline = replace(timeline, stamps=timeline.stamps[::-1])
        values, table.frame = values[::-1].copy(), table.frame.iloc[::-1]
        table.notes.append("reversed the rows, which ran newest first")

    place, step = table.place, None
    if options.resample is not None:
        if timeline is None:
            raise ChaosbenchError(
                f"there are no times to resample.\nName them with {option('time', 'NAME')}."
            )
        angles = np.isin(
            chosen, column_indices(options.angles, table.names) if options.angles else []
        )
        timeline, values, step = resampled(timeline, values, options.resample, angles)
        table.notes.append(f"resampled to a step of {options.resample}")
        place = "resampled row {}".format
    if len(values) == 1:  # it has no step, and may be the future of an input
        timeline = None
    sampling = _sampling(timeline, len(values), options.dt, place, step)
    values, filled, origin = on_the_grid(values, sampling, options.fill, place, table.notes)
    names = tuple(table.names[at] for at in chosen)
    if len(set(names)) < len(names):
        names = tuple(f"{table.names[at]} ({at + 1})" for at in chosen)
    source = {
        "path": path,
        "columns": list(names),
        "places": [at + 1 for at in chosen],
        "named": any(table.header[at] for at in chosen),
        "timed": timeline is not None and not (timeline.counter and options.dt),
        "rows": len(values),
        "step": f"{sampling.dt:g} {singular(sampling.unit) if sampling.dt == 1 else sampling.unit}",
        "first": sampling.label(origin),
        "last": sampling.label(origin + len(values) - 1),
        "missing_at_start": origin,
        "missing_at_end": int(sampling.positions[-1]) + 1 - origin - len(values),
        "sha256": sha256,
        "notes": table.notes,
    }
    clock = replace(sampling.clock_from(origin), utc_offset=table.utc_offset)
    return Series(values, sampling.dt, names, None, sampling.unit, clock, filled, source)


def _declare_mark(table: Table, missing: float | str | None) -> bool:
    """Adds the user's mark to the table's, and says whether the customary ones count too."""
    if missing is None:
        return True
    if str(missing).lower() == "none":
        table.marks.clear()
        return False
    try:
        table.marks.append(float(missing))
    except ValueError:
        table.blank = str(missing)
    return True


def _timeline(table: Table, options: Options) -> Timeline | None:
    """Empty rows are dropped where times show whether they are gaps. Elsewhere they are gaps."""
    frame = table.frame
    if frame[0].hasnans and not (empty := frame.isna().all(axis=1)).all():
        table.frame = frame[~empty]
    timeline = find_timeline(table, options)
    if timeline is None:
        table.frame = frame
    return timeline


def _newest_first(timeline: Timeline) -> bool:
    stamps = timeline.stamps
    return bool(2 * np.count_nonzero(stamps[1:] < stamps[:-1]) >= len(stamps))


def _variables(
    table: Table, columns: Columns | None, timeline: Timeline | None, inputs: Columns | None
) -> list[int]:
    chosen = (
        _numeric_columns(table, timeline)
        if columns is None
        else column_indices(columns, table.names)
    )
    try:
        chosen = with_inputs(chosen, inputs, table.names)
    except ChaosbenchError as error:
        raise ChaosbenchError(f"in system.inputs, {error}") from None
    for at in set(chosen) & set(timeline.columns if timeline else ()):
        raise ChaosbenchError(
            f"{table.names[at]} gives the time, so it is not a variable.\n"
            f"Choose another column, or use {option('time', 'none')}."
        )
    return chosen


def _numeric_columns(table: Table, timeline: Timeline | None) -> list[int]:
    rest = [at for at in table.frame.columns if not is_bookkeeping(table, at, timeline)]
    chosen = [at for at in rest if is_numeric(table.frame[at])]
    text = [at for at in rest if at not in chosen and sample(table.frame[at])]
    if not chosen:
        if text:
            numbers(table, text[0])  # names the first cell that is not a number
        raise ChaosbenchError("there is no column of numbers to take as a variable.\nAdd one.")
    if text:
        table.notes.append(f"skipped columns of text: {listing([table.names[at] for at in text])}")
    if len(chosen) > 1 and not any(table.header) and table.row_word == "line":
        # Archives put counts, errors and flags beside a value, and say so only elsewhere.
        dated = timeline is not None and timeline.stamps.dtype.kind == "M"
        if dated or len({table.frame[at].dtype.kind == "i" for at in chosen}) > 1:
            shown = [f"{at + 1} ({', '.join(sample(table.frame[at])[:2])}, …)" for at in chosen]
            raise ChaosbenchError(
                f"these columns have no names, and may not all be variables: {listing(shown)}.\n"
                f"Choose by number, as in {option('columns', chosen[0] + 1)}."
            )
    return chosen


def _sampling(
    timeline: Timeline | None, rows: int, dt: float | None, place: Place, step: float | None
) -> Sampling:
    if timeline is None:
        return Sampling(np.arange(rows), float(dt or 1), "time units", Clock())
    sampling = find_sampling(timeline, place, step)
    if dt is None:
        return sampling
    if timeline.counter:
        return Sampling(sampling.positions, float(dt), sampling.unit, Clock())
    if not math.isclose(dt, sampling.dt, rel_tol=1e-3):
        raise ChaosbenchError(
            f"dt={dt:g} contradicts {timeline.name}, whose step is {sampling.dt:g} "
            f"({sampling.unit}).\nLeave dt out, or ignore the times with {option('time', 'none')}."
        )
    return sampling
