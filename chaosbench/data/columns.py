"""Finds the columns that a user names."""

import re
from collections.abc import Sequence

from chaosbench.errors import ChaosbenchError, NoColumnError

Columns = Sequence[str | int] | str | int


def column_indices(wanted: Columns, names: Sequence[str]) -> list[int]:
    """Where the `wanted` columns are: names in any letter case, or numbers counted from 1."""
    indices = []
    for column in [wanted] if isinstance(wanted, str | int) else wanted:
        text = str(column).strip()
        found = [at for at, name in enumerate(names) if name == column and isinstance(column, str)]
        if not found and not isinstance(column, int):
            found = [at for at, name in enumerate(names) if name.casefold() == text.casefold()]
            bare = [re.split(r"\s*[(\[]", name)[0].casefold() for name in names]  # without a unit
            found = found or [at for at, name in enumerate(bare) if name == text.casefold()]
        if not found and text.isdecimal() and 1 <= int(text) <= len(names):
            found = [int(text) - 1]
        if len(found) != 1:
            listed = ", ".join(f"{at} {name}" for at, name in enumerate(names[:30], start=1))
            listed += ", …" * (len(names) > 30)
            problem = "there are several columns named" if found else "there is no column"
            kind = ChaosbenchError if found else NoColumnError
            raise kind(f"{problem} {column}.\nChoose by name or number: {listed}")
        indices += found
    if len(set(indices)) < len(indices) or not indices:
        raise ChaosbenchError("the list of columns is empty or repeats one.\nName each one once.")
    return indices


def with_inputs(chosen: list[int], inputs: Columns | None, names: Sequence[str]) -> list[int]:
    """The `chosen` columns and those of the `inputs`, which keep their place among them."""
    chosen = list(chosen)
    for extra in column_indices(inputs, names) if inputs else ():
        if extra not in chosen:
            chosen.insert(
                next((at for at, c in enumerate(chosen) if c > extra), len(chosen)), extra
            )
    return chosen
