"""Between a series and a learner: its inputs, its labels and the physics that makes it a hybrid."""

from dataclasses import astuple, dataclass
from typing import Literal, NamedTuple, Self, get_args

import numpy as np

from chaosbench.data.scaling import Scaler
from chaosbench.dynamics.forecaster import INPUTS, TIME
from chaosbench.dynamics.physics import Physics
from chaosbench.estimation.seasons import Season
from chaosbench.models.embedding import Embedding
from chaosbench.typedefs import Array, Arrays

Label = Literal["state", "increment", "correction", "auto"]


class Encoded(NamedTuple):
    """A batch of windows, as a learner sees it. All but `inputs` are in physical units."""

    inputs: Array  # [batch, features], standardised
    window: Array  # [batch, memory, dim]
    drive: Array  # [batch, memory + 1, 1 + inputs], of the window and the next sample
    predicted: Array | None  # [batch, dim], by the physics
    origin: Array | float  # what the label is measured from


@dataclass(frozen=True)
class Layout:
    """What a learner reads, in this order: the waves of the `season` at the next sample; the `taps`
    of the record's inputs, which end with the next sample's; the delay vector of the `embedding`;
    and the forecast of the `physics` (Lei et al. 2020, Eq. 17 and 31).

    The `label` is the next `state`, its `increment`, or the `correction` that the physics needs.
    `auto` takes whichever of them varies least.
    """

    embedding: Embedding
    label: Label
    physics: Physics | None
    taps: Embedding | None
    season: Season

    @property
    def memory(self) -> int:
        """The length of a window."""
        others = (
            self.physics.memory if self.physics else 1,
            self.taps.span - 1 if self.taps else 1,
        )
        return max(self.embedding.span, *others)

    @property
    def needs(self) -> set[str]:
        own = [TIME] * bool(self.season) + [INPUTS] * bool(self.taps)
        return {*own, *(self.physics.needs if self.physics else ())}

    def driven_width(self, inputs: int) -> int:
        """How many of the features come from the drive of a record with that many `inputs`."""
        return len(self.season) + (self.taps.dimension * inputs if self.taps else 0)

    def width(self, dim: int, inputs: int) -> int:
        return self.driven_width(inputs) + (self.embedding.dimension + bool(self.physics)) * dim

    def features(self, window: Array, drive: Array, predicted: Array | None) -> Array:
        parts = [self.season.at(drive[:, -1, 0])] if self.season else []
        parts += [self.taps.vector(drive[..., 1:])] if self.taps else []
        parts.append(self.embedding.vector(window))
        if predicted is not None:
            parts.append(predicted if self.label == "state" else predicted - window[:, -1])
        return np.hstack(parts) if len(parts) > 1 else parts[0]

    def origin(self, window: Array, predicted: Array | None) -> Array | float:
        if self.label == "correction" and predicted is not None:
            return predicted
        return 0.0 if self.label == "state" else window[:, -1]


@dataclass(frozen=True, eq=False)
class Encoding:
    """Turns windows of a series into standardised inputs, and outputs back into samples."""

    layout: Layout
    input_scaler: Scaler
    label_scaler: Scaler

    def encode(self, window: Array, drive: Array, predicted: Array | None = None) -> Encoded:
        layout = self.layout
        if layout.physics and predicted is None:
            predicted = layout.physics.step(window, drive)
        inputs = self.input_scaler.scale(layout.features(window, drive, predicted))
        return Encoded(inputs, window, drive, predicted, layout.origin(window, predicted))

    def decode(self, encoded: Encoded, output: Array) -> Array:
        """The next samples [batch, dim]."""
        return encoded.origin + self.label_scaler.unscale(output)

    def state(self) -> Arrays:
        layout, taps = self.layout, self.layout.taps
        return {
            "embedding": np.array(astuple(layout.embedding)),
            "label": np.array(get_args(Label).index(layout.label)),
            "hybrid": np.array(layout.physics is not None),
            "taps": np.array([taps.dimension, taps.delay] if taps else [], int),
            "waves": layout.season.array,
            "input_scaling": np.stack(astuple(self.input_scaler)),
            "label_scaling": np.stack(astuple(self.label_scaler)),
        }

    @classmethod
    def restored(cls, state: Arrays, physics: Physics | None) -> Self:
        dimension, delay, averaged = state["embedding"].tolist()
        layout = Layout(
            Embedding(dimension, delay, bool(averaged)),
            get_args(Label)[state["label"].item()],
            physics if state["hybrid"] else None,
            Embedding(*state["taps"].tolist()) if state["taps"].size else None,
            Season.from_array(state["waves"]),
        )
        return cls(layout, Scaler(*state["input_scaling"]), Scaler(*state["label_scaling"]))
