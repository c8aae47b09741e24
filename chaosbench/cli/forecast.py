"""`chaosbench forecast`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chaosbench.cli import shared
from chaosbench.errors import ChaosbenchError, NoColumnError

if TYPE_CHECKING:
    from chaosbench.data.series import Series

# A history is read as the run's own file was, but for what only that file can have.
_INHERITED = ("columns", "inputs", "angles", "resample", "fill", "decimal", "dayfirst", "missing")
_FOR_INPUTS = ("fill", "decimal", "dayfirst", "missing")


def forecast(
    context: typer.Context,
    run_dir: Annotated[Path, typer.Argument(help="A finished run.")],
    steps: Annotated[
        int | None,
        typer.Option(help="How many samples. [default: the run's horizon, or all --inputs]"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A CSV file, with a figure beside it. [default: print CSV]")
    ] = None,
    history: Annotated[
        Path | None, typer.Option(help="Continue this file, and not the run's own series.")
    ] = None,
    inputs: Annotated[
        Path | None, typer.Option(help="The future of the run's inputs, a row for each step.")
    ] = None,
    force: shared.Force = False,
    trust_code: Annotated[
        bool, typer.Option("--trust-code", help="Import the Python code that the run names.")
    ] = False,
    config_dir: shared.ConfigDir = None,
    column: shared.Column = None,
    resample: shared.Resample = None,
    fill: shared.Fill = None,
    time: shared.Time = None,
    decimal: shared.Decimal = None,
    dayfirst: shared.DayFirst = None,
    missing: shared.Missing = None,
    key: shared.Key = None,
) -> None:
    """Continue a series past its end, with a 90% band and a horizon for this start."""
    from chaosbench.report.trust import of_outlook
    from chaosbench.runs.history import matched
    from chaosbench.runs.outlook import outlook
    from chaosbench.runs.run import load
    from chaosbench.runs.starts import with_empty_end

    if out:
        if out.suffix.lower() not in ("", ".csv", ".txt"):
            raise ChaosbenchError(
                "--out names a CSV file.\nEnd it in .csv; a figure goes beside it."
            )
        table, figure = (shared.check_output(p, force) for p in (out, out.with_suffix(".png")))
    run, series = load(run_dir, trust_code=trust_code, config_dir=config_dir), None
    given = shared.reader_options(context)
    if given and not history:
        raise ChaosbenchError("the options for reading are for a history.\nAdd --history FILE.")
    timed, future = True, None
    inherited = {name: run.config["system"].get(name) for name in _INHERITED if run.source}
    if history:
        series = _last_trial(history, inherited | given, run.config["system"].get("trial"))
        series, timed = matched(
            with_empty_end(series) if inputs else series, run.tail, bool(column)
        )
    if inputs:
        future = _read(inputs, {name: inherited.get(name) for name in _FOR_INPUTS})
    if steps is None:
        steps = len(future) if future else run.results.protocol.horizon
    result = outlook(run, steps, series, timed, future)
    if out:
        from chaosbench.report.outlook_figure import draw_outlook
        from chaosbench.runtime.writing import write_atomically

        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(table, result.to_csv().encode())
        draw_outlook(figure, result, run.model_name)
        print(f"Wrote {out} and {out.with_suffix('.png')}")
    else:
        print(result.to_csv(), end="")
    notes, verdict = of_outlook(result), run.results.verdict
    if verdict and verdict.outcome == "worse":
        notes.append(f"On the held-out data this model was worse than model={verdict.against}.")
    print(*notes, sep="\n", file=sys.stdout if out else sys.stderr)


def _last_trial(path: Path, options: dict[str, Any], trial: str | int | None) -> "Series":
    """A history need not have the run's column of trials."""
    if isinstance(trial, str):
        with suppress(NoColumnError):
            return _read(path, options | {"trial": trial}).split()[-1]
    return _read(path, options)


def _read(path: Path, options: dict[str, Any]) -> "Series":
    from chaosbench.data.reading.reader import read_series

    series = read_series(path, **options)
    for note in series.source["notes"] if series.source else ():
        print(f"{path}: {note}", file=sys.stderr)
    return series
