"""Calls a function of one state, or of a batch of them, in the fastest way that is right."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

HELP = "docs/your-own-equations.md shows the forms that it may take."

# What a forecast may raise that has left the data, or the end of a table of times.
_RUNAWAY = (ArithmeticError, LookupError, ValueError)


@dataclass(frozen=True)
class Batched:
    """`function` as a map from [batch, ..., dim] to [batch, dim].

    It gets the whole batch if it is `vectorised`. Otherwise it gets each row, as a batch of one if
    it is `nested`. The last `extra` columns of the batch are further arguments, and not variables.
    """

    function: Callable[[Array], Any]
    nested: bool
    vectorised: bool = False
    extra: int = 0

    def __call__(self, batch: Array) -> Array:
        if self.vectorised:
            with suppress(*_RUNAWAY):  # one runaway forecast must not end the others
                return self.whole(batch)
        return self.by_rows(batch, *_RUNAWAY)

    def whole(self, batch: Array) -> Array:
        return _shaped(self.function(batch.copy()), len(batch), batch.shape[-1] - self.extra)

    def by_rows(self, batch: Array, *lost: type[Exception]) -> Array:
        """A row that raises one of the `lost` errors gives NaN."""
        dim = batch.shape[-1] - self.extra
        results = np.full((len(batch), dim), np.nan)
        for at, row in enumerate(batch.copy()):
            with suppress(*lost):
                if np.isfinite(row).all():
                    results[at] = _shaped(self.function(row[None] if self.nested else row), 1, dim)
        return results


def batched(function: Callable[[Array], Any], probes: Array, extra: int = 0) -> Batched:
    """It is vectorised if the whole of `probes` gives what its rows give singly."""
    with np.errstate(all="ignore"):
        singly, expected = _first_form_that_works(function, probes, extra)
        if not np.isfinite(expected).all():
            raise ChaosbenchError(
                "the physics gave values that are not finite on the training data.\n"
                "Check its parameters and units."
            )
        if not np.array_equal(expected, singly(probes)):
            raise ChaosbenchError(
                "the physics gave two results for one state.\nLeave out its noise and its memory."
            )
        with suppress(Exception):
            if np.allclose(singly.whole(probes), expected, 1e-9, 1e-11 * np.abs(expected).max()):
                return replace(singly, vectorised=True)
    return singly


def _first_form_that_works(
    function: Callable[[Array], Any], probes: Array, extra: int
) -> tuple[Batched, Array]:
    problems = []
    for form in (Batched(function, nested, extra=extra) for nested in (False, True)):
        try:
            if form.nested:  # it takes only batches, so it must take any
                form.whole(probes)
            return form, form.by_rows(probes, ArithmeticError)
        except Exception as error:
            problems.append(f"{type(error).__name__}: {error}")
    reasons = "; or as a batch: ".join(dict.fromkeys(problems))
    raise ChaosbenchError(
        f"the physics failed on a state of {probes.shape[-1] - extra} variables ({reasons}).\n"
        f"{HELP}"
    )


def _shaped(result: Any, rows: int, dim: int) -> Array:
    if np.iscomplexobj(result):
        raise ValueError("it returned complex numbers")
    values = np.asarray(result, dtype=float)
    if values.size != rows * dim or (min(rows, dim) > 1 and values.shape != (rows, dim)):
        raise ValueError(f"it returned the shape {values.shape}")
    return values.reshape(rows, dim)
