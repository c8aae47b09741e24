"""The errors that a user can mend, and helpers to word them."""

import difflib
from collections.abc import Iterable

OUT_OF_MEMORY = (
    "the memory ran out.\nUse a smaller model or a shorter series, or allow more memory."
)


class ChaosbenchError(Exception):
    """Bad input. The message names the cause and the remedy."""


class NoColumnError(ChaosbenchError):
    """The data have no column of that name."""


class UnsuitableError(ChaosbenchError):
    """A system, model and trainer that are each fine but do not go together. Sweeps skip them."""


class NoEquationsError(UnsuitableError):
    """A hybrid, on a system without physics."""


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
