"""When each sample of a series was taken."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.typedefs import Array

MONTHS = {"years": 12, "quarters": 3, "months": 1}
MICROSECONDS = {
    "weeks": 604_800_000_000,
    "days": 86_400_000_000,
    "hours": 3_600_000_000,
    "minutes": 60_000_000,
    "seconds": 1_000_000,
    "ms": 1_000,
    "µs": 1,
}
BUSINESS_DAYS = "business days"
_DAYS_IN_A_YEAR = 365.2425
_EPOCH = np.datetime64("1970-01-01")


def singular(unit: str) -> str:
    """Month for months, but ms for ms."""
    return unit.removesuffix("s") if len(unit) > 2 else unit


@dataclass(frozen=True)
class Clock:
    """The time axis of a series, whose step `dt` is passed in.

    Without a `frequency`, `start` is a number. With one, `start` is an ISO date written to the
    data's resolution, and `dt` counts in the `frequency`: a key of MONTHS or MICROSECONDS, or
    BUSINESS_DAYS. `month_end` keeps monthly dates on the last day of the month. Times
    of day that came with a zone are `utc_offset` seconds ahead of UTC.
    """

    name: str = "time"
    start: float | str = 0.0
    frequency: str | None = None
    month_end: bool = False
    utc_offset: float | None = None

    def times(self, first: int, count: int, dt: float) -> Array:
        """The times [count] from sample `first` on, as float64 or, for dates, datetime64[us]."""
        elapsed = np.arange(first, first + count) * float(dt)
        if self.frequency is None:
            return float(self.start) + elapsed
        start = np.array(self.start, "M8[us]")
        if self.frequency in MICROSECONDS:
            return start + np.rint(elapsed * MICROSECONDS[self.frequency]).astype("m8[us]")
        day, month = start.astype("M8[D]"), start.astype("M8[M]")
        if self.frequency == BUSINESS_DAYS:
            return np.busday_offset(day, np.rint(elapsed).astype(int)) + (start - day)
        months = month + np.rint(elapsed * MONTHS[self.frequency]).astype("m8[M]")
        last = (months + np.timedelta64(1, "M")) - np.timedelta64(1, "D")
        days = last if self.month_end else np.minimum(months + (day - month), last)
        return days + (start - day)

    def after(self, samples: int, dt: float) -> Self:
        """The clock of the same series without its first `samples`."""
        if self.frequency is None:
            return replace(self, start=float(self.start) + samples * dt)
        return replace(self, start=self.labels(samples, 1, dt)[0])

    @property
    def origin(self) -> float:
        """The start as a number. A date is counted in the `frequency` from 1970-01-01, in UTC."""
        if self.frequency is None:
            return float(self.start)
        start = np.array(self.start, "M8[us]")
        if self.frequency in MICROSECONDS:
            ahead = (self.utc_offset or 0) * MICROSECONDS["seconds"]
            return float((start.astype(np.int64) - ahead) / MICROSECONDS[self.frequency])
        if self.frequency == BUSINESS_DAYS:
            return float(np.busday_count(_EPOCH, start.astype("M8[D]")))
        return float(start.astype("M8[M]").astype(np.int64) / MONTHS[self.frequency])

    @property
    def cycles(self) -> list[float]:
        """For dates, the length of the day, the week and the year in the `frequency`."""
        if self.frequency in MICROSECONDS:
            day = MICROSECONDS["days"] / MICROSECONDS[self.frequency]
            return [day, 7 * day, _DAYS_IN_A_YEAR * day]
        if self.frequency == BUSINESS_DAYS:
            return [5.0, _DAYS_IN_A_YEAR * 5 / 7]
        return [12 / MONTHS[self.frequency]] if self.frequency else []

    def labels(self, first: int, count: int, dt: float) -> list[str]:
        """The same times as text: numbers, or ISO dates to the resolution of `start`."""
        times = self.times(first, count, dt)
        if self.frequency is None:
            # Digits far below the step are rounding error, most visibly where times cross zero.
            decimals = 9 - int(np.floor(np.log10(dt)))
            return [f"{round(time, decimals) + 0.0:.15g}" for time in times.tolist()]
        return times.astype(np.datetime64(str(self.start)).dtype).astype(str).tolist()
