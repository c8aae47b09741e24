"""`chaosbench forecast`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from chaosbench.cli import reading
from chaosbench.errors import ChaosbenchError


def forecast(
    run_dir: Annotated[Path, typer.Argument(help="A finished run.")],
    steps: Annotated[
        int | None, typer.Option(help="How many samples. [default: the run's horizon]")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A CSV file, with a figure beside it. [default: print CSV]")
    ] = None,
    history: Annotated[
        Path | None, typer.Option(help="Continue this file, and not the run's own series.")
    ] = None,
    force: reading.Force = False,
    trust_code: Annotated[
        bool, typer.Option("--trust-code", help="Import the Python code that the run names.")
    ] = False,
    config_dir: reading.ConfigDir = None,
    column: reading.Column = None,
    fill: reading.Fill = None,
    time: reading.Time = None,
    decimal: reading.Decimal = None,
    dayfirst: reading.DayFirst = None,
    missing: reading.Missing = None,
    key: reading.Key = None,
) -> None:
    """Continue a series past its end, with 90% bands from the run's held-out errors."""
    from chaosbench.report.summary import outlook_notes
    from chaosbench.runs.outlook import outlook
    from chaosbench.runs.run import load

    if out:
        if out.suffix.lower() not in ("", ".csv", ".txt"):
            raise ChaosbenchError(
                "--out names a CSV file.\nEnd it in .csv; a figure goes beside it."
            )
        reading.check_output(out, force)
        reading.check_output(out.with_suffix(".png"), force)
    run, series = load(run_dir, trust_code=trust_code, config_dir=config_dir), None
    given: dict[str, Any] = {"columns": column, "fill": fill, "time": time, "decimal": decimal}
    given |= {"dayfirst": dayfirst, "missing": missing, "key": key}
    given = {name: value for name, value in given.items() if value is not None}
    if given and not history:
        raise ChaosbenchError("the options for reading are for a history.\nAdd --history FILE.")
    if history:
        from chaosbench.runs.history import matched
        from chaosbench.systems.reading.reader import read_series

        # It is read as the run's own file was, but for what only that file can have.
        inherited = ("columns", "fill", "decimal", "dayfirst", "missing") * bool(
            run.metrics["data"]["source"]
        )
        series = read_series(history, **{k: run.config["system"].get(k) for k in inherited} | given)
        for note in series.source["notes"] if series.source else ():
            print(f"{history}: {note}", file=sys.stderr)
        series = matched(series, run.tail, by_position=bool(column))
    result = outlook(run, run.metrics["protocol"]["horizon"] if steps is None else steps, series)
    if out:
        from chaosbench.report.outlook_figure import draw_outlook

        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(result.to_csv(), "utf-8")
        draw_outlook(out.with_suffix(".png"), result, run.metrics["model"])
        print(f"Wrote {out} and {out.with_suffix('.png')}")
    else:
        print(result.to_csv(), end="")
    print(*outlook_notes(result), sep="\n", file=sys.stdout if out else sys.stderr)
