"""What several commands share: their options, and where they write."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from chaosbench.errors import ChaosbenchError

Column = Annotated[
    list[str] | None,
    typer.Option("--column", help="A variable, by name or by number from 1. Repeat for several."),
]
Step = Annotated[float | None, typer.Option(help="The time step, where no column gives it.")]
Resample = Annotated[str | None, typer.Option(metavar="STEP", help="Put uneven times on a grid.")]
Fill = Annotated[str | None, typer.Option(metavar="linear", help="Interpolate gaps.")]
Time = Annotated[str | None, typer.Option(help="The time column, or none.")]
Decimal = Annotated[str | None, typer.Option(metavar="point|comma", help="The decimal mark.")]
DayFirst = Annotated[
    bool | None,
    typer.Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.", show_default=False),
]
Missing = Annotated[str | None, typer.Option(help="One more mark for a missing value, or none.")]
Key = Annotated[str | None, typer.Option(help="The sheet or array.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite the output files.")]
ConfigDir = Annotated[
    Path | None,
    typer.Option("--config-dir", "-cd", help="A folder with your own configs and code."),
]

_FOR_THE_READER = ("dt", "resample", "fill", "time", "decimal", "dayfirst", "missing", "key")


def reader_options(context: typer.Context) -> dict[str, Any]:
    """The arguments of `read_series` that the command was given."""
    for word in context.args:
        key, _, value = word.partition("=")
        flag = f"--{key.rpartition('.')[2].replace('columns', 'column')} {value}"
        remedy = f"Only `run` takes key=value. Here it is a flag, such as {flag}; see --help."
        raise ChaosbenchError(
            f"{word} is one word too many.\n{remedy if value else 'Quote a name that has spaces.'}"
        )
    given = {name: context.params.get(name) for name in _FOR_THE_READER}
    given["columns"] = list(context.params["column"] or ()) or None
    return {name: value for name, value in given.items() if value is not None}


def new_output(name: str) -> Path:
    return Path("outputs") / f"{datetime.now():%Y-%m-%d_%H-%M-%S-%f}_{name}"


def check_output(path: Path, force: bool) -> Path:
    """The file to replace for an output that the user has named. Their own link is followed, but
    not one in a run or a sweep, which may be someone else's."""
    if path.is_dir():
        raise ChaosbenchError(f"{path} is a directory.\nName a file.")
    if path.exists() and (not path.is_file() or _is_printed_to(path)):
        raise ChaosbenchError(
            f"{path} is a device, a pipe or this command's own output.\n"
            "Name a file, or leave --out out."
        )
    if os.path.lexists(path) and not force:
        raise ChaosbenchError(f"{path} exists.\nChoose another name, or add --force.")
    from chaosbench.runs.directory import inside_a_run

    for part in (*reversed(path.parents), path):
        if part.is_symlink() and inside_a_run(part):
            if part == path:
                return path
            raise ChaosbenchError(f"{part} is a link inside a run.\nChoose another folder.")
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def _is_printed_to(path: Path) -> bool:
    """As /dev/stdout is, which passes for a file where the output is redirected to one."""
    with suppress(OSError):
        return any(os.path.samestat(path.stat(), os.fstat(stream)) for stream in (1, 2))
    return False
