"""`chaosbench run`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chaosbench.cli.reading import ConfigDir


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

    `chaosbench list` shows the options, and `--cfg job --resolve` every key.
    """
    arguments = overrides or []
    if cfg:
        from chaosbench.config import Composer

        print(Composer(config_dir).describe(arguments, cfg.value, resolve), end="")
    elif multirun:
        _sweep(arguments, config_dir)
    else:
        _single(arguments, config_dir)


def _single(overrides: list[str], config_dir: Path | None) -> None:
    from chaosbench import api
    from chaosbench.cli import terminal

    with terminal.progress():
        finished = api.run(*overrides, config_dir=config_dir)
    terminal.show_run(finished)


def _sweep(overrides: list[str], config_dir: Path | None) -> None:
    from chaosbench.cli import terminal
    from chaosbench.runs import files
    from chaosbench.runs.run import load
    from chaosbench.sweep import Sweep

    with terminal.progress():
        sweep = Sweep(overrides, config_dir=config_dir)
        sweep.launch()
    jobs = [job for job in sweep.jobs if not job.skipped]
    done = [job for job in jobs if (job.directory / files.METRICS).exists()]
    terminal.show_comparison([load(job.directory) for job in done])
    for job in sweep.jobs:
        if job not in done:
            reason = job.skipped or (job.directory / files.ERROR).read_text("utf-8")
            state = "skipped" if job.skipped else "failed"
            print(f"{state}: {' '.join(job.overrides)}: {reason.splitlines()[0]}")
    print(f"Saved in {terminal.short(sweep.directory)}")
    if len(done) < len(jobs):
        raise typer.Exit(1)
