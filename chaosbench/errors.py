"""The errors that a user can mend, and helpers to word them."""

import difflib
import os
from collections.abc import Iterable


class ChaosbenchError(Exception):
    """Bad input. The message names the cause and the remedy."""


class UnsuitableError(ChaosbenchError):
    """A system, model and trainer that are each fine but do not go together. Sweeps skip them."""


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the nearest of the `known` names, or else all of them and then says
    `otherwise`. Of dotted names, only the last parts are compared."""
    options = sorted(known)
    ends = {option.rpartition(".")[2].lower(): option for option in options}
    if nearest := difflib.get_close_matches(name.rpartition(".")[2].lower(), ends, 1, cutoff=0.6):
        return f"Did you mean {ends[nearest[0]]}?"
    return (
        f"Choose from: {', '.join(options)}. {otherwise}".strip() if options else "There are none."
    )


def require_memory(size: float, purpose: str, remedy: str) -> None:
    """Refuse work whose arrays, of `size` bytes, would take more than half of the memory."""
    if not hasattr(os, "sysconf"):
        return
    limit = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2
    if size > limit:
        raise ChaosbenchError(
            f"{purpose} would need about {size / 1e9:,.0f} GB, and the limit is "
            f"{limit / 1e9:,.0f} GB, half of this machine's memory.\n{remedy}"
        )
