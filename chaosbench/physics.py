"""The interface of an imperfect model."""

from typing import Protocol

import numpy as np

from chaosbench.series import windows
from chaosbench.typedefs import Array, Arrays


class Physics(Protocol):
    """A black box that advances a batch of states by one sample, in physical units."""

    @property
    def memory(self) -> int:
        """How many past samples one step needs: 1 for a flow."""

    def step(self, history: Array) -> Array:
        """[batch, memory, dim] -> [batch, dim]."""


def physics_probe(physics: Physics | None, sample: Array) -> Arrays:
    """A `sample` [time, dim] of the training part and, by which to know the `physics` again, its
    steps from some of those states."""
    probe = {"physics_sample": sample}
    if physics and physics.memory <= len(sample):
        with np.errstate(all="ignore"):
            probe["physics_steps"] = physics.step(windows(sample, physics.memory)[::10].copy())
    return probe
