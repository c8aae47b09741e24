"""The training examples of a record, under an encoding that is fitted to them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.data.usable import labelled, well_preceded
from chaosbench.data.windows import windows
from chaosbench.dynamics.physics import Physics
from chaosbench.errors import ChaosbenchError
from chaosbench.estimation.fallback import filled_from_the_past
from chaosbench.models.encoding import Encoded, Encoding, Label, Layout
from chaosbench.training.ridge import BLOCK, LeastSquares
from chaosbench.typedefs import Array, Indices

_PROBES = 2000
_WORSE, _HELPS = 1.2, 0.5  # ratios of squared errors, by which physics is judged


@dataclass(frozen=True, eq=False)
class Examples:
    """One for each row of `train` after the first window, in time order, so that features with a
    state can run along them. They are encoded when asked for, to save memory.

    `following` [examples, dim] is what the labels lead to. It is NaN where it was not measured, and
    for an example that is not `usable`, because it comes too soon after a gap or a trial's start.
    """

    train: Series
    encoding: Encoding
    past: Array
    drives: Array
    predicted: Array | None
    following: Array
    usable: Indices

    @classmethod
    def of(cls, train: Series, layout: Layout, warmup: int = 0, noise: Array | None = None) -> Self:
        """For features that need a `warmup`. The `noise` [time, dim] is added to the windows."""
        memory, seen = layout.memory, filled_from_the_past(train)
        past = windows((seen if noise is None else seen + noise)[:-1], memory)
        drives = windows(train.drive, memory + 1)
        rows = well_preceded(train, memory, memory + warmup)
        rows[: memory + warmup] = True  # features leave out their first warm-up themselves
        following = np.where(labelled(train, rows), train.values, np.nan)[memory:]
        usable = np.flatnonzero(~np.isnan(following).all(axis=1))
        if not len(usable):
            raise ChaosbenchError(
                f"no measured value has {memory} samples before it in its trial.\n"
                "Give longer trials, or set a small model.dimension and model.delay."
            )
        predicted = None
        if layout.physics:
            blocks = _blocks(np.arange(len(past)))
            with np.errstate(all="ignore"):
                predicted = np.concatenate(
                    [layout.physics.step(past[b], drives[b]) for b in blocks]
                )
                if not np.isfinite(predicted.var(axis=0)).all():
                    raise ChaosbenchError(
                        "the physics gave values that are not finite on the training data.\n"
                        "Mend it, or use a model without physics."
                    )
        if layout.label == "auto":
            sizes = _label_sizes(past[:, -1], predicted, following)
            layout = replace(layout, label=min(sizes, key=sizes.__getitem__))
        input_scaler = Scaler.over(
            layout.features(past[b], drives[b], _rows(predicted, b)) for b in _blocks(usable)
        )
        label_scaler = Scaler.fit(following - layout.origin(past, predicted))
        encoding = Encoding(layout, input_scaler, label_scaler)
        return cls(train, encoding, past, drives, predicted, following, usable)

    def __len__(self) -> int:
        return len(self.past)

    def __getitem__(self, rows: slice | Indices) -> tuple[Encoded, Array]:
        """The inputs, and their standardised labels [rows, dim]."""
        encoding = self.encoding
        encoded = encoding.encode(self.past[rows], self.drives[rows], _rows(self.predicted, rows))
        return encoded, encoding.label_scaler.scale(self.following[rows] - encoded.origin)

    def every(self, stride: int = 1) -> tuple[Encoded, Array]:
        """Every `stride`th of the usable ones."""
        return self[_compact(self.usable[::stride])]

    def blocks(self, stride: int = 1) -> Iterator[tuple[Encoded, Array]]:
        """The same, a block at a time."""
        return (self[block] for block in _blocks(self.usable[::stride]))


def is_useless(physics: Physics, train: Series) -> bool:
    """Whether `physics` forecasts `train` worse than the last sample or the mean does, and adds
    little to a linear model either."""
    memory, closed = physics.memory, train.interpolated()
    rows = np.flatnonzero(well_preceded(train, memory, memory))
    rows = rows[:: len(train) // _PROBES + 1]
    past, following = closed.histories(rows, memory), train.values[rows]
    with np.errstate(all="ignore"):
        predicted = physics.step(past, train.drive_around(rows, memory, 1))
        if not np.isfinite(predicted).all():
            return False
        sizes = _label_sizes(past[:, -1], predicted, following)
    if not _WORSE * min(sizes["state"], sizes["increment"]) < sizes["correction"] < np.inf:
        return False
    own, labels = past.reshape(len(past), -1), Scaler.fit(following).scale(following)
    errors = []
    for features in (own, np.hstack([own, predicted])):
        problem = LeastSquares.of(Scaler.fit(features).scale(features), labels)
        errors.append(problem.error(problem.solve(1e-10)))
    return errors[1] > _HELPS * errors[0]


def _label_sizes(latest: Array, predicted: Array | None, following: Array) -> dict[Label, float]:
    scaler = Scaler.fit(following)
    origins: dict[Label, Array | float | None] = {
        "state": 0.0,
        "increment": latest,
        "correction": predicted,
    }
    return {
        label: np.square(Scaler.fit(scaler.scale(following - origin)).spread).sum()
        for label, origin in origins.items()
        if origin is not None
    }


def _blocks(rows: Indices) -> list[slice | Indices]:
    return [_compact(rows[at : at + BLOCK]) for at in range(0, len(rows), BLOCK)]


def _compact(rows: Indices) -> slice | Indices:
    """A slice where there is one, which takes a view of the windows and not a copy."""
    steps = np.unique(np.diff(rows))
    return slice(rows[0], rows[-1] + 1, steps[0]) if len(steps) == 1 else rows


def _rows(array: Array | None, rows: slice | Indices) -> Array | None:
    return None if array is None else array[rows]
