"""`chaosbench report`."""

from pathlib import Path
from typing import Annotated

import typer

from chaosbench.cli import shared
from chaosbench.errors import ChaosbenchError


def report(
    dirs: Annotated[list[Path], typer.Argument(help="Runs, sweeps, or folders that hold them.")],
    out: Annotated[
        Path | None,
        typer.Option(help="The folder to write to. [default: the one given, or one in outputs/]"),
    ] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Also write summary.tex.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Also write summary.md.")] = False,
) -> None:
    """Compare runs in a table, in report.html, in summary.csv, and in PNG and PDF figures."""
    from chaosbench.cli import terminal
    from chaosbench.report import page
    from chaosbench.report.comparison import compare
    from chaosbench.runs import directory, files

    paths = []
    for root in dirs:
        if not (found := list(directory.find(root.resolve()))):
            raise ChaosbenchError(
                f"there are no runs in {root}.\nGive a run's or a sweep's folder."
            )
        paths += found
    comparison = compare(paths)
    if not comparison.runs:
        terminal.show_comparison(comparison)
        raise ChaosbenchError("none of these runs can be reported.\nThe table says why.")
    # Only folders of our own making are written to unasked.
    own = len(dirs) == 1 and paths[0] == dirs[0].resolve()
    out = out or (dirs[0] if own else shared.new_output("report"))
    page.check_folder(out)
    if len(paths) == 1:
        page.write_summary(comparison, out)
        page.write_run_report(comparison.runs[0], out, formats=["pdf"])
    else:
        page.write_comparison(comparison, out, formats=["pdf"])
    tables = comparison.tables()
    if latex:
        files.write_atomically(out / "summary.tex", "\n".join(t.latex() for t in tables).encode())
    if markdown:
        files.write_atomically(out / "summary.md", "\n".join(t.markdown() for t in tables).encode())
    terminal.show_comparison(comparison)  # last, since a closed pipe ends the command
    print(f"Report: {terminal.short(out / page.PAGE)}")
