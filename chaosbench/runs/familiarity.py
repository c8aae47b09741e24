"""Whether a history [time, dim] is like those that a run was trained and tested on."""

import numpy as np

from chaosbench.data.gaps import interpolated
from chaosbench.data.series import Series
from chaosbench.runs.lagging import ROUNDING
from chaosbench.runs.run import Run
from chaosbench.typedefs import Array, Flags

_RECENT = (4, 16)  # the fewest and the most samples that say where a series is
_FAR = 0.25  # of the training range


def unfamiliar(run: Run, history: Array) -> tuple[Flags, Flags]:
    """Which variables are unlike the training part, and for which no held-out error can speak.

    A variable that drifts is expected to leave its range, though not by more than that range.
    """
    guard, seen = run.guard, run.samples["extent"]
    drift, recent = guard.drift, interpolated(history)[-np.clip(run.model.context, *_RECENT) :]

    def outside(extent: Array, margin: float) -> Flags:
        (low, high), values = drift.lift(extent), drift.lift(recent)
        room = margin * (high - low) + ROUNDING * np.maximum(-low, high)
        return np.asarray(((values < low - room) | (values > high + room)).any(axis=0))

    far = np.where(drift.drifts, outside(seen, 1.0), outside(guard.extent, _FAR))
    untested = outside(seen, _FAR) & ~drift.drifts
    untested |= (untested & (np.ptp(guard.extent, axis=0) > 0)).any()
    return far | (guard.moved(history[None])[0][0] > 0), untested


def described(run: Run, history: Series, strange: Flags) -> str:
    at, others = int(strange.argmax()), int(strange.sum()) - 1
    (low, high), recent = run.guard.extent[:, at], history.values[-_RECENT[1] :, at]
    how = (
        f"lies from {recent.min():.4g} to {recent.max():.4g}, where the training range was "
        f"{low:.4g} to {high:.4g}"
    )
    if run.guard.drift.drifts[at] and run.guard.moved(history.values[None])[0][0, at]:
        how = "has jumped, or changed its slope"
    elif low <= recent.min() and recent.max() <= high:
        how = f"stays near {np.median(recent):.4g} for longer than it ever did"
    return (
        f"No skill is claimed, since the history is outside what the model was trained on: "
        f"{history.names[at]} {how}{f'. So it is for {others} more' * (others > 0)}."
    )


def unfamiliar_input(run: Run, inputs: Array) -> tuple[int, str] | None:
    """The first step at which `inputs` [1 + steps, count], which begin with the history's last, lie
    well outside their training range, and a sentence on it."""
    low, high = run.guard.input_extent[:, : inputs.shape[1]]
    room = _FAR * (high - low) + ROUNDING * np.maximum(-low, high)
    for step, at in np.argwhere((inputs < low - room) | (inputs > high + room))[:1]:
        return max(0, step - 1), (
            f"No skill or band is claimed from step {max(1, step)}, since the input "
            f"{run.tail.roles.inputs[at]} is {inputs[step, at]:.4g}, where the training range was "
            f"{low[at]:.4g} to {high[at]:.4g}."
        )
    return None
