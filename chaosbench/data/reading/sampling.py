"""The even grid on which the times of the rows lie."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from chaosbench.data.clock import BUSINESS_DAYS, MICROSECONDS, MONTHS, Clock
from chaosbench.data.reading.options import listing, option
from chaosbench.data.reading.timeline import Timeline
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array, Indices

JITTER = 0.05  # how far from its place on the grid a time may lie, in steps
Place = Callable[[int], str]


@dataclass(frozen=True)
class Sampling:
    """Row i is sample `positions[i]` of the `clock`."""

    positions: Indices
    dt: float
    unit: str
    clock: Clock

    def label(self, position: int) -> str:
        return self.clock.labels(position, 1, self.dt)[0]

    def clock_from(self, position: int) -> Clock:
        label = self.label(position)
        return replace(self.clock, start=label if self.clock.frequency else float(label))


def find_sampling(timeline: Timeline, place: Place, step: float | None = None) -> Sampling:
    """The grid of a timeline that runs oldest first. `place` names a row in messages. The
    `step` of a resampled one is known, in the unit of its stamps or in µs."""
    stamps = timeline.stamps
    wrong = np.flatnonzero(stamps[1:] <= stamps[:-1]) + 1
    if len(wrong):
        fault = "repeats" if stamps[wrong[0]] == stamps[wrong[0] - 1] else "goes backward"
        rows = [f"{place(row)} ({_show(stamps[row])})" for row in wrong[:4].tolist()]
        raise ChaosbenchError(
            f"{timeline.name} {fault} at {listing(rows, len(wrong))}.\nKeep one row for each "
            f"time, in order, or take the rows as evenly spaced with {option('time', 'none')}. If "
            "a column tells trials apart, name it with system.trial."
        )
    if stamps.dtype.kind != "M":
        positions, step = _known_grid(stamps, step) if step else _grid(stamps, timeline, place)
        return Sampling(positions, step, timeline.unit, Clock(timeline.name, float(stamps[0])))
    return _calendar_sampling(timeline, place, step)


def _calendar_sampling(timeline: Timeline, place: Place, step: float | None) -> Sampling:
    stamps = timeline.stamps
    if step:
        (positions, step), counted, month_end = _known_grid(stamps, step), MICROSECONDS, False
    else:
        ticks, counted, month_end = _ticks(stamps)
        daily = np.median(np.diff(ticks[:1000])) >= MICROSECONDS["days"]
        exact = bool(counted is not MICROSECONDS or daily)
        positions, step = _grid(ticks, timeline, place, exact)
    # The largest unit that the step is a whole number of, or seconds and less with a fraction.
    whole = counted is MONTHS
    fitting = (
        name
        for name, size in counted.items()
        if step % size == 0 or (not whole and size <= min(step, 1e6))
    )
    unit = next(fitting, "µs")
    clock = Clock(timeline.name, _start(stamps[:1000], unit), unit, month_end)
    return Sampling(positions, step / counted[unit], unit, clock)


def _ticks(stamps: Array) -> tuple[Array, dict[str, int], bool]:
    """The dates as counts of months, business days or microseconds; the units that can be made of
    those; and whether the dates are the last of their months."""
    ticks = (stamps.view(np.int64) - stamps[:1].view(np.int64)).astype(float)
    usual = np.median(np.diff(ticks[:1000])) / MICROSECONDS["days"]
    if usual >= 28:
        days, months = stamps.astype("M8[D]"), stamps.astype("M8[M]")
        day = (days - months).astype(int) + 1
        last = (days + np.timedelta64(1, "D")).astype("M8[M]") != months
        if ((day == day.max()) | last).all() or 14 <= day.min() <= day.max() <= 17:
            return months.astype(float), MONTHS, bool(last.all())
    elif usual == 1 and ticks[-1] > 10 * MICROSECONDS["days"]:
        days = stamps.astype("M8[D]")
        if not (ticks % MICROSECONDS["days"]).any() and np.is_busday(days).all():
            return np.busday_count(days[0], days).astype(float), {BUSINESS_DAYS: 1}, False
    return ticks, MICROSECONDS, False


def _known_grid(stamps: Array, step: float) -> tuple[Indices, float]:
    return np.rint(np.minimum((stamps - stamps[0]).astype(float) / step, 1e15)).astype(
        np.int64
    ), step


def _grid(
    ticks: Array, timeline: Timeline, place: Place, exact: bool = False
) -> tuple[Indices, float]:
    """Each tick's place on an even grid, and the step. Ticks may be rounded unless `exact`."""
    steps = np.diff(ticks)
    usual = np.quantile(steps[:: 1 + len(steps) // 10_000], 0.25, method="lower")
    if steps.max() < 1.5 * usual and steps.min() > 0.5 * usual:
        positions = np.arange(len(ticks))
    else:
        usual = usual if exact else steps[np.abs(steps - usual) <= usual / 2].mean()
        counts = np.clip(np.rint(steps / usual), 1, 1e12)
        positions = np.concatenate([[0], counts.cumsum()]).astype(np.int64)
    step = (ticks[-1] - ticks[0]) / positions[-1]
    offsets = positions * step
    offsets -= ticks
    error = max(offsets.max() + ticks[0], -offsets.min() - ticks[0])
    if error > JITTER * step and (exact or not _rounded(ticks, step, error)):
        misfit = np.abs(steps - np.diff(positions) * np.median(steps / np.diff(positions)))
        wrong = np.flatnonzero(misfit >= misfit.max() / 2) + 1
        stamps = timeline.stamps
        rows = [
            f"{place(r)} ({_show(stamps[r - 1])} to {_show(stamps[r])})" for r in wrong[:2].tolist()
        ]
        raise ChaosbenchError(
            f"the steps of {timeline.name} are uneven at {listing(rows, len(wrong))}.\nPut them on "
            f"a grid with {option('resample', 'STEP')}, or take the rows as evenly spaced with "
            f"{option('time', 'none')}."
        )
    # The shortest decimal that the stamps allow: 0.1, not 0.09999999.
    slack = max(2 * error / positions[-1], 1e-8 * step)
    shortened = (float(f"{step:.{digits}g}") for digits in range(1, 18))
    return positions, next(short for short in shortened if abs(short - step) <= slack)


def _rounded(ticks: Array, step: float, error: float) -> bool:
    """Whether rounding the ticks to their last decimal place explains an `error` this large."""
    resolution = 10.0 ** np.floor(np.log10(0.4 * step))
    while resolution >= error:
        on_grid = np.allclose(ticks / resolution, np.rint(ticks / resolution), rtol=0, atol=1e-3)
        if on_grid and np.ptp(np.diff(ticks)[np.diff(ticks) < 1.5 * step]) < 1.5 * resolution:
            return True
        resolution /= 10
    return False


def _start(stamps: Array, unit: str) -> str:
    """The first stamp, to the coarsest resolution that loses nothing from any of them."""
    codes = ["Y"] * (unit == "years") + ["M"] * (unit in MONTHS) + ["D", "m", "s", "ms", "us"]
    code = next(code for code in codes if (stamps.astype(f"M8[{code}]") == stamps).all())
    return str(stamps[0].astype(f"M8[{code}]"))


def _show(stamp: Array) -> str:
    if stamp.dtype.kind == "M":
        return str(np.datetime_as_string(stamp, unit="auto"))
    return f"{stamp:.12g}"
