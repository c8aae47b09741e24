"""An evenly sampled record, with its gaps, its trials and its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from chaosbench.data.angles import wrapped
from chaosbench.data.clock import Clock
from chaosbench.data.gaps import at_the_end, interpolated
from chaosbench.typedefs import Array, Flags, Indices

DRIVEN_HISTORY = 50  # samples, from which any forecast with inputs can start
_LEAD_IN = 8  # a forecast in a trial may start after this part of it


@dataclass(frozen=True)
class Trial:
    """That many consecutive `rows` of a series, on a `clock` of their own."""

    rows: int
    clock: Clock


@dataclass(frozen=True)
class Roles:
    """What the user has said of the `columns`, which are the variables and the `inputs` in the
    data's order. With no `targets`, every variable is one. `period` is that of a forcing.
    `parameters` are the inputs that are constant in each trial. `turns` gives the least value of
    the one turn in which an angle is written, where it is."""

    columns: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    angles: tuple[str, ...] = ()
    period: float | None = None
    parameters: tuple[str, ...] = ()
    turns: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Series:
    """`values` is float64 [time, dim], sampled every `dt` time units, and NaN where nothing was
    measured. Several `trials` stand one after another; a single record has none.

    `grid` holds the position of each variable where they sample one field. `filled` is
    [time, dim], True where a value was interpolated. `source` records what a reader read.
    `inputs` [time, count] are the columns whose future is known, and `filled_inputs` is their
    `filled`.
    """

    values: Array
    dt: float
    names: tuple[str, ...]
    grid: Array | None = None
    unit: str = "time units"
    clock: Clock = field(default_factory=Clock)
    filled: Flags | None = None
    source: dict[str, Any] | None = None
    trials: tuple[Trial, ...] = ()
    inputs: Array | None = None
    roles: Roles = field(default_factory=Roles)
    filled_inputs: Flags | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def dim(self) -> int:
        return len(self.names)

    @property
    def targets(self) -> Flags:
        return np.isin(self.names, self.roles.targets or self.names)

    @property
    def angles(self) -> Flags:
        return np.isin(self.names, self.roles.angles)

    @property
    def wrapping(self) -> Flags:
        """The angles that are written within one turn. The others run on already."""
        return np.isin(self.names, list(self.roles.turns))

    def as_written(self, values: Array) -> Array:
        """`values` [..., dim], with each angle in the turn that the data are written in."""
        lows = np.array([self.roles.turns.get(name, 0.0) for name in self.names])
        return wrapped(values, self.wrapping, lows)

    @cached_property
    def spans(self) -> list[slice]:
        """The rows of each trial."""
        edges = accumulate((trial.rows for trial in self._trials), initial=0)
        return [slice(first, end) for first, end in pairwise(edges)]

    @property
    def shortest_history(self) -> int:
        """The fewest samples that a forecast may have to start from."""
        usual = int(np.median([trial.rows for trial in self._trials]))
        length = max(2, usual // _LEAD_IN) if self.trials else usual
        return min(length, DRIVEN_HISTORY) if self.roles.inputs else length

    def head(self, length: int) -> Self:
        """The first `length` samples, as a copy that holds no reference to the later ones."""
        spans = [slice(span.start, min(span.stop, length)) for span in self.spans]
        return self.take([span for span in spans if span.start < length])

    def take(self, spans: Sequence[slice]) -> Self:
        """A copy with a trial for each of the `spans` of rows, none of which may cross trials.
        An input that was filled toward a value past a span's end has that gap again."""

        def rows(array: Array | None) -> Any:
            return None if array is None else np.concatenate([array[span] for span in spans])

        firsts, trials = [span.start for span in self.spans], []
        for span in spans:
            at = int(np.searchsorted(firsts, span.start, side="right")) - 1
            clock = self._trials[at].clock.after(span.start - firsts[at], self.dt)
            trials.append(Trial(span.stop - span.start, clock))
        inputs = rows(self.inputs)
        if (filled := self.filled_inputs) is not None:
            inputs[np.concatenate([at_the_end(filled[span]) for span in spans])] = np.nan
        return replace(
            self,
            values=rows(self.values),
            filled=rows(self.filled),
            inputs=inputs,
            filled_inputs=rows(filled),
            clock=trials[0].clock,
            trials=tuple(trials) if len(trials) > 1 else (),
        )

    def split(self) -> list[Self]:
        """Each trial as a record of its own."""
        return [self.take([span]) for span in self.spans]

    def longest_trial(self) -> Self:
        return self.take([max(self.spans, key=lambda span: span.stop - span.start)])

    def select(self, chosen: Sequence[int]) -> Self:
        """Some of the variables."""
        return replace(
            self,
            values=self.values[:, chosen].astype(float, order="C"),
            names=tuple(self.names[at] for at in chosen),
            grid=None if self.grid is None else self.grid[chosen],
            filled=None if self.filled is None else self.filled[:, chosen],
        )

    def interpolated(self) -> Self:
        """With the gaps of each trial closed by straight lines, and marked as `filled`."""
        if not (gaps := np.isnan(self.values)).any():
            return self
        return replace(self, values=self._closed(self.values), filled=gaps)

    def ages(self, complete: bool = False) -> Indices:
        """For each row, how many come before it in its trial or, if `complete`, since the last row
        that has a gap."""
        rows = np.arange(len(self))
        ages = rows - self._bounds(rows)[0]
        if complete:
            gaps = np.isnan(self.values).any(axis=1) | np.isnan(self._inputs).any(axis=1)
            since = np.maximum.accumulate(np.where(gaps, rows + 1, 0))
            ages[1:] = np.minimum(ages[1:], rows[1:] - since[:-1])
        return ages

    @cached_property
    def drive(self) -> Array:
        """The time, and then the inputs with their gaps closed: [time, 1 + inputs]."""
        times = [trial.clock.origin + self.dt * np.arange(trial.rows) for trial in self._trials]
        return np.column_stack([np.concatenate(times), self._closed(self._inputs)])

    def histories(self, starts: Indices, length: int) -> Array:
        """The values before each of the rows `starts`: [starts, length, dim]. A trial's first
        sample stands for any that would come before it."""
        rows = starts[:, None] + np.arange(-length, 0)
        return self.values[np.maximum(rows, self._bounds(starts - 1)[0][:, None])]

    def drive_around(self, starts: Indices, length: int, steps: int) -> Array:
        """The drive of those `histories` and of the `steps` that follow them:
        [starts, length + steps, 1 + inputs]. Past a trial's end its inputs run backward."""
        first, last = (bound[:, None] for bound in self._bounds(starts - 1))
        offsets, turn = np.arange(-length, steps), np.maximum(last - first, 1)
        rows = np.maximum(starts[:, None] + offsets, first)
        drive = self.drive[np.maximum(last - np.abs((rows - first) % (2 * turn) - turn), first)]
        drive[..., 0] = self.drive[starts - 1, :1] + self.dt * (offsets + 1)
        return drive

    @cached_property
    def parameters(self) -> Flags:
        """Which inputs are constant in each trial."""
        inputs = self.drive[:, 1:]
        return np.all([np.ptp(inputs[span], axis=0) == 0 for span in self.spans], axis=0)

    @property
    def trial_parameters(self) -> Array:
        """Their values in each trial: [trials, parameters]."""
        return self.drive[[span.start for span in self.spans], 1:][:, self.parameters]

    @property
    def _trials(self) -> tuple[Trial, ...]:
        return self.trials or (Trial(len(self), self.clock),)

    @property
    def _inputs(self) -> Array:
        return np.zeros((len(self), 0)) if self.inputs is None else self.inputs

    def _bounds(self, rows: Indices) -> tuple[Indices, Indices]:
        """The first and the last row of the trial that each of the `rows` is in."""
        ends = np.array([0, *(span.stop for span in self.spans)])
        at = np.searchsorted(ends, rows, side="right")
        return ends[at - 1], ends[at] - 1

    def _closed(self, columns: Array) -> Array:
        """A column that a trial lacks altogether takes the others' mean there."""
        closed = np.concatenate([interpolated(columns[span]) for span in self.spans])
        if (lacking := np.isnan(closed)).any():
            mean = np.nansum(closed, axis=0) / np.maximum((~lacking).sum(axis=0), 1)
            closed = np.where(lacking, mean, closed)
        return closed


def joined(parts: Sequence[Series]) -> Series:
    """Records with the same variables and step, as the trials of one."""
    if len(parts) == 1:
        return parts[0]
    values, filled = np.concatenate([part.values for part in parts]), None
    if any(part.filled is not None for part in parts):
        flags = [np.zeros(p.values.shape, bool) if p.filled is None else p.filled for p in parts]
        filled = np.concatenate(flags)
    trials = tuple(trial for part in parts for trial in part._trials)
    return replace(parts[0], values=values, filled=filled, trials=trials)
