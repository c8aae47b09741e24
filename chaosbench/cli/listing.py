"""`chaosbench list`."""

from typing import Annotated

import typer

from chaosbench.catalogue import GROUPS, options
from chaosbench.errors import ChaosbenchError, suggest


def list_options(
    group: Annotated[str | None, typer.Argument(help="Show this group alone.")] = None,
) -> None:
    """List the systems, models, trainers, evaluators and experiments."""
    if group is not None and group not in GROUPS:
        raise ChaosbenchError(f"there is no group {group}.\n{suggest(group, GROUPS)}")
    for name in [group] if group else GROUPS:
        print(name)
        for option, description in options(name).items():
            print(f"  {option:<21}{description}".rstrip())
