"""An echo state network (Jaeger and Haas 2004); with physics, that of Pathak et al. (2018)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.data.series import Series
from chaosbench.models.encoding import Encoding
from chaosbench.models.examples import Examples
from chaosbench.models.features.reservoir import Reservoir, draw_links
from chaosbench.models.readout import Readout
from chaosbench.models.regressors.linear_map import LinearMap
from chaosbench.typedefs import Arrays, Count, Factor, NonNegative, Positive, Units


@dataclass(frozen=True, kw_only=True)
class ESN(Readout):
    """A linear map of a Reservoir of `hidden` units, with that spectral `radius`, `leak` and
    `input_scale`. Settings are tried on one of `trial_hidden` units. A short series gets at most a
    unit for every five samples, and a `warmup` of at most a tenth of it.
    """

    hidden: Units
    trial_hidden: Count
    radius: NonNegative | None
    leak: Factor | None
    input_scale: Positive | None
    warmup: Count

    @property
    def warmup_steps(self) -> int:
        return self.warmup

    def suited_to(self, train: Series) -> Self:
        if self.season is not None:
            return self
        warmup = max(1, min(self.warmup, len(train) // 10, 3 * train.shortest_history // 4))
        return replace(super().suited_to(train), warmup=warmup)

    def with_settings(self, train: Series) -> Self:
        hidden = max(2, min(self.hidden, len(train) // 5)) if self.is_open else self.hidden
        return Readout.with_settings(replace(self, hidden=hidden), train)

    def for_trials(self) -> Self:
        return replace(self, hidden=min(self.hidden, self.trial_hidden))

    def worth_trying(self, train: Series) -> bool:
        """Delays that outnumber the units would be most of the readout, and of its cost."""
        delayed = ((self.dimension or 1) - 1) * train.dim
        return delayed <= self.trial_hidden and super().worth_trying(train)

    def width(self, train: Series) -> int:
        return 1 + self.layout.width(train.dim, len(train.roles.inputs)) + self.hidden

    def features(self, examples: Examples) -> Reservoir:
        rng, inputs = (
            np.random.default_rng([self.seed, 1]),
            len(examples.encoding.input_scaler.mean),
        )
        links = draw_links(self.hidden, inputs, self.radius or 0.0, self.input_scale or 1.0, rng)
        return Reservoir(*links, self.leak or 1.0, self.warmup)

    def parts(
        self, encoding: Encoding, features: Arrays, regressor: Arrays
    ) -> tuple[Reservoir, LinearMap]:
        return Reservoir.restored(features), LinearMap.restored(regressor)
