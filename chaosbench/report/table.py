"""A table of text, and how numbers are written in it."""

import math
from dataclasses import dataclass

from chaosbench.typedefs import Config


@dataclass(frozen=True)
class Table:
    """The first `labels` columns name a row; the others hold numbers."""

    title: str
    columns: list[str]
    rows: list[list[str]]
    labels: int = 1

    def markdown(self) -> str:
        rule = ["---" if at < self.labels else "---:" for at in range(len(self.columns))]
        lines = [self.columns, rule, *self.rows]
        return "".join(
            f"| {' | '.join(c.replace('|', chr(92) + '|') for c in r)} |\n" for r in lines
        )


def number(value: float | None, at_least: bool = False) -> str:
    """Three significant digits. A censored value is `at_least` what it shows."""
    if value is None or math.isnan(value):
        return "–"
    text = f"{value:.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
    return f"≥ {text}" if at_least else text


def median(scores: Config, key: str = "valid_time") -> str:
    """The median of `scores`, a run's metrics or those of one of its baselines."""
    value = scores[key]["median"] if scores[key] else None
    return number(value, scores["valid_time"]["median_censored"])


def interval(low: float, high: float) -> str:
    return f"{number(low)}–{number(high)}"
