"""`chaosbench run`."""

import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chaosbench.cli.shared import ConfigDir


class Shown(StrEnum):
    job = "job"
    hydra = "hydra"
    all = "all"


def run(
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help="Hydra overrides.", show_default=False),
    ] = None,
    multirun: Annotated[
        bool, typer.Option("--multirun", "-m", help="Sweep over values: seed=0,1,2.")
    ] = False,
    cfg: Annotated[
        Shown | None, typer.Option("--cfg", "-c", help="Show the config, and run nothing.")
    ] = None,
    resolve: Annotated[
        bool, typer.Option("--resolve", help="With --cfg, fill in the interpolations.")
    ] = False,
    config_dir: ConfigDir = None,
) -> None:
    """Train a model on a system, score it on held-out starts, and save the run.

    \b
    chaosbench run system=ks model=hybrid_deep_lstm
    chaosbench run system=mg model=lstm model.hidden=64 trainer.epochs=50
    chaosbench run -m system=mg,ks model=lstm,hybrid_lstm seed=0,1,2

    `chaosbench list` shows the options, and `--cfg job --resolve` every key. To resume
    a run or a sweep, repeat it with hydra.run.dir=DIR or hydra.sweep.dir=DIR.
    """
    arguments = overrides or []
    if cfg:
        from chaosbench.config import Composer

        print(Composer(config_dir).describe(arguments, cfg.value, resolve), end="")
        return
    try:
        if multirun:
            from chaosbench.cli.sweeping import run_sweep

            run_sweep(arguments, config_dir=config_dir)
        else:
            _single(arguments, config_dir)
    except KeyboardInterrupt as interrupt:
        words = [
            word
            for word in sys.argv[1:]
            if not word.startswith(("hydra.run.dir=", "hydra.sweep.dir="))
        ]
        command = shlex.join(["chaosbench", *words, *getattr(interrupt, "__notes__", ())])
        print(f"\nInterrupted. To go on from here:\n{command}", file=sys.stderr)
        raise typer.Exit(130) from None


def _single(overrides: list[str], config_dir: Path | None) -> None:
    from chaosbench import api
    from chaosbench.cli import terminal

    with terminal.progress():
        finished = api.run(*overrides, config_dir=config_dir)
    terminal.show_run(finished)
