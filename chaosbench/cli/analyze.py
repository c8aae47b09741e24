"""`chaosbench analyze`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from chaosbench.catalogue import options
from chaosbench.cli import shared
from chaosbench.errors import ChaosbenchError, suggest


def analyze(
    context: typer.Context,
    source: Annotated[str, typer.Argument(help="A file, or the name of a system.")],
    column: shared.Column = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="The figure. [default: in outputs/; none with --json]")
    ] = None,
    force: shared.Force = False,
    dt: shared.Step = None,
    resample: shared.Resample = None,
    fill: shared.Fill = None,
    time: shared.Time = None,
    decimal: shared.Decimal = None,
    dayfirst: shared.DayFirst = None,
    missing: shared.Missing = None,
    key: shared.Key = None,
) -> None:
    """Is a series chaotic? Find its delay, dimension, Lyapunov exponent and horizon."""
    from chaosbench.analysis.diagnosis import diagnose
    from chaosbench.data.reading.reader import as_series, read_series
    from chaosbench.data.usable import unbroken
    from chaosbench.report import analysis_summary, summary
    from chaosbench.runs.metrics import source_of

    given = shared.reader_options(context)
    if out:
        if out.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise ChaosbenchError(f"--out names the figure.\nEnd {out} in .png, .pdf or .svg.")
        out = shared.check_output(out, force)
    elif not as_json:
        out = shared.new_output("analysis.png")
    if source.isidentifier() and not Path(source).is_file():
        if source not in options("system"):
            hint = suggest(source, options("system"))
            raise ChaosbenchError(f"{source} is neither a file nor a system.\n{hint}")
        from chaosbench.api import simulate

        series = as_series(simulate(source), column, dt=dt)
    else:
        series = read_series(source, **given)
    series = unbroken(series)
    analysis = diagnose(series.values, series.dt, names=series.names)
    if as_json:
        read = {"dt": series.dt, "unit": series.unit, "source": series.source}
        print(json.dumps(analysis.to_dict() | read, indent=2, allow_nan=False))
    else:
        lines = analysis_summary.diagnosis(analysis, series)
        print(*summary.what_was_read(source_of(series.source)), *lines, sep="\n")
    if out:
        from chaosbench.report.analysis_figure import draw_analysis

        draw_analysis(out, analysis, series)
        if not as_json:
            print(f"Figure: {out}")
