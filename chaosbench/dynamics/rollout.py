"""The one interface of anything that advances a state, and the closed loop that runs it.

A *drive* [batch, time, 1 + inputs] is what is known of each sample beforehand: its time, and then
its inputs.
"""

from typing import NamedTuple, Protocol

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.runtime.progress import track
from chaosbench.typedefs import Array

Hidden = Array | None


class State(NamedTuple):
    window: Array  # the latest samples [batch, memory, dim]
    hidden: Hidden = None  # [batch, ...], such as a reservoir's units or an LSTM's cells


class Dynamics(Protocol):
    def advance(self, state: State, drive: Array) -> tuple[Array, Hidden]:
        """The next samples [batch, dim] and hidden state. The `drive` is that of the window and of
        the next sample. The same state always gives the same result."""


def rollout(dynamics: Dynamics, state: State, drive: Array) -> Array:
    """Advance from `state` as far as the `drive` [starts, memory + steps, ...] goes, giving
    [starts, steps, dim].

    A forecast that stops being finite is NaN from there on. A window only ever has finite values.
    """
    window, hidden = state
    starts, memory, dim = window.shape
    steps = drive.shape[1] - memory
    path = np.empty((memory + steps, starts, dim)).swapaxes(0, 1)  # each step is contiguous
    path[:, :memory] = window
    lost_at = np.full(starts, steps)
    for now in track(range(steps), "forecasting"):
        end = now + memory
        following, hidden = dynamics.advance(
            State(path[:, now:end], hidden), drive[:, now : end + 1]
        )
        if not now and np.shape(following) != (starts, dim):
            raise ChaosbenchError(
                f"the model's step returned the shape {np.shape(following)}.\n"
                f"It must be [starts, dim], here {(starts, dim)}."
            )
        path[:, end] = following
        if not np.isfinite(following.sum()):
            lost = ~np.isfinite(following).all(axis=1)
            lost_at[lost] = np.minimum(lost_at[lost], now)
            if (lost_at < steps).all():
                break
            path[lost, end] = window[lost, -1]
    forecast = path[:, memory:]
    forecast[np.arange(steps) >= lost_at[:, None]] = np.nan
    return forecast


def no_drive(starts: int, length: int) -> Array:
    """For dynamics that read neither the time nor inputs."""
    return np.broadcast_to(0.0, (starts, length, 1))
