"""The `chaosbench` command."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from chaosbench import __version__
from chaosbench.cli.analyze import analyze
from chaosbench.cli.forecast import forecast
from chaosbench.cli.listing import list_options
from chaosbench.cli.report import report
from chaosbench.cli.run import run
from chaosbench.errors import OUT_OF_MEMORY, ChaosbenchError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# Stray words reach the commands, which know what was meant.
app.command("run", context_settings={"ignore_unknown_options": True})(run)
app.command("analyze", context_settings={"allow_extra_args": True})(analyze)
app.command("forecast", context_settings={"allow_extra_args": True})(forecast)
app.command("report")(report)
app.command("list")(list_options)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"chaosbench {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Forecast chaotic systems from data and imperfect physics, and say how far to trust it.

    Start with: chaosbench run system=ks model=hybrid_deep_lstm
    """


def main() -> None:
    gc.set_threshold(50_000)  # collections that find nothing took a tenth of each import
    atexit.register(gc.freeze)  # and the last one as much again
    try:
        app(prog_name="chaosbench")
    except ChaosbenchError as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit(f"error: {OUT_OF_MEMORY}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}.\nCheck the path and the free space.")
