"""A state at an earlier time, read from a window of samples."""

from dataclasses import dataclass

import numpy as np

from chaosbench.typedefs import Array

NODES = 4  # samples that a cubic passes through
_BASIS = np.linalg.inv(np.vander(np.arange(NODES), increasing=True))


@dataclass(frozen=True)
class Delay:
    """The `state` of that number, as it was a time ago: the `parameter` of that number, or else
    `lag`. The window has `memory` samples, `unit` apart."""

    state: int
    parameter: int | None
    lag: float
    unit: float
    memory: int

    def weights(self, values: Array, share: float) -> Array:
        """Of the window's samples, when that `share` of the next step has passed; and their
        derivatives by the lag: [2, memory]. Between samples the state follows a cubic."""
        lag = self.lag if self.parameter is None else values[self.parameter]
        place, found = self.memory - 1 + share - lag / self.unit, np.zeros((2, self.memory))
        if self.memory < NODES:  # of a map, whose lags are whole
            found[0, round(place)] = 1
            return found
        first = min(max(int(place) - 1, 0), self.memory - NODES)
        s = place - first
        powers = [[1, s, s * s, s**3], [0, 1, 2 * s, 3 * s * s]]
        found[:, first : first + NODES] = np.dot(powers, _BASIS) * [[1], [-1 / self.unit]]
        return found
