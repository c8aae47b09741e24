"""`chaosbench list`."""

from typing import Annotated

import typer

from chaosbench.catalogue import GROUPS, options, own_folder
from chaosbench.cli.shared import ConfigDir
from chaosbench.errors import ChaosbenchError, suggest


def list_options(
    group: Annotated[str | None, typer.Argument(help="Show this group alone.")] = None,
    config_dir: ConfigDir = None,
) -> None:
    """List the systems, models, trainers, evaluators and experiments."""
    if group is not None and group not in GROUPS:
        raise ChaosbenchError(f"there is no group {group}.\n{suggest(group, GROUPS)}")
    for name in [group] if group else GROUPS:
        print(name)
        own = options(name, own_folder(config_dir)) if config_dir else {}
        for option, description in (options(name) | own).items():
            print(f"  {option:<21}{description}".rstrip())
