"""A table of text, and how numbers are written in it."""

import math
import re
from dataclasses import dataclass

from chaosbench.data.clock import singular
from chaosbench.evaluation.summary import Scores

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "≥": r"$\geq$",
        "–": "--",
        "[": "{[}",
        "\n": " ",
    }
)


@dataclass(frozen=True)
class Table:
    """The first `labels` columns name a row; the others hold numbers."""

    title: str
    columns: list[str]
    rows: list[list[str]]
    labels: int = 1

    def markdown(self) -> str:
        def escaped(text: str) -> str:
            return re.sub(r"([\\|<>*\[\]&])", r"\\\1", " ".join(text.split()))

        rule = ["---" if at < self.labels else "---:" for at in range(len(self.columns))]
        rows = [f"| {' | '.join(map(escaped, row))} |" for row in (self.columns, rule, *self.rows)]
        return "\n".join([escaped(self.title), ""] * bool(self.title) + rows) + "\n"

    def latex(self) -> str:
        """It needs the booktabs package."""
        align = "l" * self.labels + "r" * (len(self.columns) - self.labels)
        head, *body = (
            " & ".join(cell.translate(_LATEX) for cell in row) + r" \\"
            for row in (self.columns, *self.rows)
        )
        lines = [r"\begin{table}", rf"\caption{{{self.title.translate(_LATEX)}}}"]
        lines += [rf"\begin{{tabular}}{{{align}}}", r"\toprule", head, r"\midrule", *body]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def number(value: float | None, at_least: bool = False) -> str:
    """Three significant digits. A censored value is `at_least` what it shows."""
    if value is None or math.isnan(value):
        return "–"
    value = float(f"{value:.12g}")  # as in a CSV file, so that a tie rounds one way
    text = f"{value:.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
    return f"≥ {text}" if at_least else text


def share(value: float) -> str:
    """As a percentage, in which only none at all is 0%."""
    return f"{number(100 * value)}%"


def listed(names: list[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + ", …" * (len(names) > most)


def amount(count: float, unit: str) -> str:
    return f"{number(count)} {singular(unit) if count == 1 else unit}"


def median(scores: Scores, in_lyapunov_times: bool = False) -> str:
    """The median valid time of a run, or of one of its baselines."""
    times = scores.valid_lyapunov_times if in_lyapunov_times else scores.valid_time
    return number(times.median if times else None, scores.valid_time.median_censored)


def interval(low: float, high: float) -> str:
    return f"{number(low)}–{number(high)}"
