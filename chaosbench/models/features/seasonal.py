"""Linear terms whose coefficients follow a season."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from chaosbench.dynamics.forecaster import TIME
from chaosbench.dynamics.rollout import Hidden
from chaosbench.estimation.seasons import Season
from chaosbench.models.encoding import Encoded
from chaosbench.models.features.base import Features
from chaosbench.typedefs import Array, Arrays


@dataclass(frozen=True, eq=False)
class Seasonal(Features):
    """The inputs x, and then s w(t) x for each wave w of the `season` and each of the `last`
    inputs.

    Under one ridge λ, a `scale` s below 1 gives the seasonal coefficients the larger ridge λ / s².
    """

    season: Season
    last: int
    scale: float

    needs = (TIME,)

    def read(self, encoded: Encoded, hidden: Hidden) -> tuple[Array, Hidden]:
        inputs, waves = encoded.inputs, self.scale * self.season.at(encoded.drive[:, -1, 0])
        products = waves[:, :, None] * inputs[:, None, -self.last :]
        return np.hstack([inputs, products.reshape(len(inputs), -1)]), None

    def state(self) -> Arrays:
        return {
            "waves": self.season.array,
            "last": np.array(self.last),
            "scale": np.array(self.scale),
        }

    @classmethod
    def restored(cls, state: Arrays) -> Self:
        return cls(Season.from_array(state["waves"]), int(state["last"]), float(state["scale"]))
