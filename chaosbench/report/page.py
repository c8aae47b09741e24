"""report.html: one file that needs no network, for one run or for many."""

import base64
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from chaosbench.errors import ChaosbenchError
from chaosbench.report import equations, summary, trust
from chaosbench.report.comparison import Comparison
from chaosbench.report.run_figures import draw_run
from chaosbench.report.sweep_figures import draw_comparison
from chaosbench.report.table import Table, median, number
from chaosbench.runs import files
from chaosbench.runs.run import Run
from chaosbench.runtime.writing import without_link

PAGE = "report.html"
_MOST_AICG_TABLES = 30


def check_folder(folder: Path) -> None:
    """Refuse a folder in which a report would overwrite anything but an earlier report."""
    if (folder / files.SWEEP).exists() or (folder / files.IDENTITY).exists():
        return
    with suppress(OSError), (folder / PAGE).open("rb") as page:
        if b'<meta name="generator" content="chaosbench">' in page.read(400):
            return
    for name in (PAGE, "figures", "summary.csv", "summary.md", "summary.tex"):
        if os.path.lexists(folder / name):
            raise ChaosbenchError(f"{folder / name} is not from a report.\nChoose another folder.")


def write_run_report(run: Run, folder: Path, formats: Sequence[str] = ()) -> None:
    """The page and the figures, which come as PNG and in any further `formats`."""
    _write(
        folder,
        title=run.title,
        lines=[*summary.heading(run), *summary.findings(run), *trust.of_run(run)],
        equations=equations.lines(run, most=None),
        latex=equations.latex(run),
        tables=[
            *equations.parameter_tables(run),
            *summary.score_tables(run),
            *summary.details(run),
        ],
        figures=draw_run(run, without_link(folder / "figures"), formats),
        folded=[_run_table([run])],
    )


def write_summary(comparison: Comparison, folder: Path) -> None:
    records = comparison.records()
    columns = [*dict.fromkeys(key for record in records for key in record)] or ["system", "model"]
    folder.mkdir(parents=True, exist_ok=True)
    files.write_table(folder / "summary.csv", columns, records)


def write_comparison(comparison: Comparison, folder: Path, formats: Sequence[str] = ()) -> None:
    """The page, the figures and summary.csv."""
    write_summary(comparison, folder)
    runs, problems = comparison.runs, comparison.problem_table()
    folded = [_run_table(runs)]
    for run in [run for run in runs if run.facts.gdf][:_MOST_AICG_TABLES]:
        with suppress(ChaosbenchError):
            folded.append(summary.aicg_table(run, f"AIC_g in {run.path.name}"))
    _write(
        folder,
        title=f"{folder.absolute().name}: {problems.title}",
        lines=[
            "Valid times are medians over the starts and the seeds, in each system's time units.",
            "Each table holds the runs of one protocol. Click a heading to sort by it.",
        ],
        tables=comparison.tables() + [problems] * bool(problems.rows),
        figures=draw_comparison(comparison, without_link(folder / "figures"), formats),
        folded=folded,
    )


def _run_table(runs: Sequence[Run]) -> Table:
    rows = [
        [
            run.path.name,
            run.results.command,
            median(run.results),
            number(run.results.seconds["fit"]),
        ]
        for run in runs
    ]
    columns = ["directory", "command", "valid time", "fit (s)"]
    return Table("The command that repeats each run", columns, rows, labels=2)


def _write(folder: Path, figures: Sequence[Path], **content: Any) -> None:
    images = {path.stem: base64.b64encode(path.read_bytes()).decode() for path in figures}
    files.write_atomically(folder / PAGE, _template().render(images=images, **content).encode())


@cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    return jinja2.Environment(loader=loader, autoescape=True).get_template("page.html")
