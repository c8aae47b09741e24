"""The reader's options and size limits, and how messages spell them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

from chaosbench.data.columns import Columns
from chaosbench.errors import ChaosbenchError

MAX_BYTES = 1_000_000_000
MAX_SHEET_BYTES = 200_000_000
MAX_VALUES = 50_000_000
DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}


def option(name: str, value: object) -> str:
    """An option as it is typed in a run's overrides and on the command line."""
    if name == "columns":
        return f"system.columns=[{value}] (--column {value})"
    if name == "dayfirst":
        return f"system.dayfirst={str(value).lower()} (--{'day' if value else 'month'}first)"
    return f"system.{name}={value} (--{name} {value})"


def listing(items: Sequence[str], total: int | None = None, most: int = 8) -> str:
    """The first few of `total` items, and how many follow."""
    more = (total or len(items)) - len(items[:most])
    return ", ".join(items[:most]) + f" and {more:,} more" * (more > 0)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def require_size(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise ChaosbenchError(
            f"the data take {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB.\n"
            "Save a shorter stretch, or fewer columns."
        )


@dataclass(frozen=True)
class Options:
    """See `read_series`."""

    dt: float | None = None
    fill: str | None = None
    time: str | int | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    missing: float | str | None = None
    key: str | None = None
    trial: str | int | None = None
    resample: float | str | None = None
    inputs: Columns | None = None
    angles: Columns | None = None

    def __post_init__(self) -> None:
        if self.dt is not None and not (isinstance(self.dt, Real) and 0 < self.dt < math.inf):
            raise ChaosbenchError(f"dt={self.dt} is not a step.\nGive a positive number.")
        if self.fill not in (None, "linear"):
            raise ChaosbenchError(f"there is no fill={self.fill}.\nUse {option('fill', 'linear')}.")
        if self.decimal not in (None, *DECIMALS):
            raise ChaosbenchError(f"there is no decimal={self.decimal}.\nUse point or comma.")
