"""Imperfect equations as a black box, and how to know them again."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from chaosbench.data.windows import windows
from chaosbench.dynamics.forecaster import Dynamical
from chaosbench.dynamics.rollout import Hidden, State, no_drive
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array, Arrays

_PROBED = 10  # every so many states of the sample


@dataclass(frozen=True)
class Physics(Dynamical):
    """Advances the last `memory` samples by one, in physical units. The `function` is given them
    and the drive of the latest and the next sample, of which it `reads` the time or the inputs."""

    memory: int
    function: Callable[[Array, Array], Array]
    reads: Collection[str] = ()

    @property
    def context(self) -> int:
        return self.memory

    @property
    def needs(self) -> Collection[str]:
        return self.reads

    def step(self, history: Array, drive: Array | None = None) -> Array:
        """[batch, memory or more, dim] -> [batch, dim]. The `drive` ends with the next sample's."""
        if drive is None and self.reads:
            raise ChaosbenchError(
                f"these equations read the {' and the '.join(self.reads)}.\n"
                "Call physics.step(history, drive), as docs/your-own-model.md shows."
            )
        drive = no_drive(len(history), 2) if drive is None else drive[:, -2:]
        return self.function(history[:, -self.memory :], drive)

    def advance(self, state: State, drive: Array) -> tuple[Array, Hidden]:
        return self.step(state.window, drive), None


def physics_probe(physics: Physics | None, sample: Array, drive: Array) -> Arrays:
    """A `sample` [time, dim] of the training part with its `drive` and, by which to know the
    `physics` again, its steps from some of those states."""
    probe = {"physics_sample": sample, "physics_drive": drive}
    if physics and physics.memory <= len(sample):
        histories = windows(sample, physics.memory)[::_PROBED].copy()
        drives = windows(np.vstack([drive, 2 * drive[-1:] - drive[-2:-1]]), physics.memory + 1)
        with np.errstate(all="ignore"):
            probe["physics_steps"] = physics.step(histories, drives[::_PROBED])
    return probe


def check_same_physics(physics: Physics | None, probe: Arrays) -> None:
    """Refuse `physics` unless it steps as that of the `probe` did, but for rounding."""
    if (saved := probe.get("physics_steps")) is None:
        return
    again = physics_probe(physics, probe["physics_sample"], probe["physics_drive"])
    steps = again.get("physics_steps", saved[:0])
    sizes = np.nan_to_num(np.abs(saved), posinf=0)
    single = (np.frexp(sizes)[0] == np.frexp(sizes)[0].astype(np.float32)).all()
    close = (1e-5 if single else 1e-9) * sizes.max()
    if steps.shape != saved.shape or not np.allclose(steps, saved, 0, close, equal_nan=True):
        raise ChaosbenchError(
            "these are not the equations that the run was fitted with, and its model corrects "
            "only those.\nGive the same ones, with the same parameters, or run it again."
        )
