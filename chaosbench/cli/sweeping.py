"""A sweep from the terminal: its progress, its closing tables and its report."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chaosbench.cli import terminal
from chaosbench.config import quoted
from chaosbench.errors import ChaosbenchError
from chaosbench.report.comparison import compare
from chaosbench.runs.run import Run, load
from chaosbench.runtime.progress import note
from chaosbench.sweeps.grid import Sweep


def run_sweep(
    overrides: Sequence[str],
    grids: Sequence[Sequence[str]] = ((),),
    config_dir: Path | None = None,
    report: bool = True,
) -> list[Run]:
    """The runs in the grid's order, if none failed."""
    with terminal.progress():
        sweep = Sweep(overrides, grids, config_dir)
        if kept := len(sweep.jobs) - len(sweep.pending):
            note(f"{kept} of {len(sweep.jobs)} jobs are already done.", sys.stderr)
        try:
            errors = sweep.run()
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"hydra.sweep.dir={quoted(sweep.directory)}")  # which resumes it
            raise
    paths = [job.directory for job in sweep.jobs]
    if report or errors:
        from chaosbench.report.page import PAGE, write_comparison  # matplotlib is slow to import

        comparison = compare([sweep.directory, *paths])
        # A full disk leaves a job no way to record its own error.
        reasons = {path.name: reason for path, reason in errors.items()}
        comparison.problems = [
            replace(p, state="failed", reason=reasons[p.name]) if p.name in reasons else p
            for p in comparison.problems
        ]
        try:
            write_comparison(comparison, sweep.directory)  # first: a closed pipe ends the command
        finally:
            terminal.show_comparison(comparison)
        print(f"Report: {terminal.short(sweep.directory / PAGE)}")
        errors = {Path(p.name): p.reason for p in comparison.problems if p.state != "skipped"}
    if errors:
        raise ChaosbenchError(
            f"{len(errors)} of {len(paths)} jobs failed.\nTo try only those again, repeat the "
            f"command with hydra.sweep.dir={terminal.short(sweep.directory)}"
        )
    return [load(path) for path in paths]
