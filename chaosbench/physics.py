"""The interface of an imperfect model, and how to know one again."""

from typing import Protocol

import numpy as np

from chaosbench.errors import ChaosbenchError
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


def check_same_physics(physics: Physics | None, probe: Arrays) -> None:
    """Refuse `physics` unless it steps as that of the `probe` did, but for rounding."""
    if (saved := probe.get("physics_steps")) is None:
        return
    steps = physics_probe(physics, probe["physics_sample"]).get("physics_steps", saved[:0])
    sizes = np.nan_to_num(np.abs(saved), posinf=0)
    single = (np.frexp(sizes)[0] == np.frexp(sizes)[0].astype(np.float32)).all()
    close = (1e-5 if single else 1e-9) * sizes.max()
    if steps.shape != saved.shape or not np.allclose(steps, saved, 0, close, equal_nan=True):
        raise ChaosbenchError(
            "these are not the equations that the run was fitted with, and its model corrects "
            "only those.\nGive the same ones, with the same parameters, or run it again."
        )
