"""Progress and results, as they appear in a terminal or a log."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table as RichTable

from chaosbench.report import equations, summary, trust
from chaosbench.report.comparison import Comparison
from chaosbench.report.table import Table
from chaosbench.runs.run import Run
from chaosbench.runtime.progress import log_lines, reporting


@contextmanager
def progress() -> Iterator[None]:
    """On stderr: bars on a terminal, and now and then a plain line in a log."""
    if not sys.stderr.isatty():
        with reporting(log_lines(sys.stderr)):
            yield
        return
    bars = Progress(
        TextColumn("{task.description:<12}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    )

    def display(items: Sequence[Any], label: str) -> Iterator[Any]:
        task = bars.add_task(label, total=len(items))
        try:
            for item in items:
                yield item
                bars.advance(task)
        finally:
            bars.remove_task(task)

    with bars, reporting(display):
        yield


def show_run(run: Run) -> None:
    print(*summary.heading(run), sep="\n")
    for table in summary.details(run):
        show_table(table)
    if written := equations.lines(run):
        print("", *(f"  {line}" for line in written), sep="\n")
    for table in equations.parameter_tables(run):
        show_table(table)
    for line in summary.findings(run):
        print(line)
    for table in summary.score_tables(run):
        show_table(table)
    print(*trust.of_run(run), sep="\n")
    print(f"Saved in {short(run.path)}")


def show_comparison(comparison: Comparison) -> None:
    for table in comparison.tables():
        show_table(table)
    if comparison.problems:
        show_table(comparison.problem_table())
    else:
        print(comparison.problem_table().title)


def show_table(table: Table) -> None:
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(table.columns):
        shown.add_column(
            column, justify="left" if index < table.labels else "right", overflow="fold"
        )
    for row in table.rows:
        shown.add_row(*row)
    print(f"\n{table.title}" if table.title else "")
    width = None if sys.stdout.isatty() else 1000
    Console(markup=False, emoji=False, highlight=False, width=width).print(shown)
    print()


def short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
