"""Angles that wrap round, whose jumps would pass for sensitive dependence."""

import numpy as np

from chaosbench.typedefs import Array

_TURNS = (2 * np.pi, 360.0)
_SLACK = 0.04  # of a turn, for noise and for ends that no sample reaches
_SMOOTH = 0.1  # the most by which a step across the wrap may differ from those beside it, in turns
_FEWEST_JUMPS = 2
_PASSING, _AT_ENDS = 0.15, 0.02  # shares of the samples in the middle of a turn, and at each end
_LARGEST = 1e15  # beyond which a float holds no fraction of a turn


def wrapping_period(x: Array) -> float | None:
    """The turn after which `x` [time] wraps round, or None where it does not.

    It wraps if it jumps by its whole range, and carries on at the same speed once a turn is taken
    from each jump. An angle that moves too fast for that is known by filling a turn of 2π or 360
    that starts at 0 or is centred on it.
    """
    if np.abs(x).max() > _LARGEST:
        return None
    steps, span = np.diff(x), float(np.ptp(x))
    jumps = 1 + np.flatnonzero(np.abs(steps[1:-1]) > span / 2)
    if len(jumps) < _FEWEST_JUMPS:
        return None
    tenths = np.histogram((x - x.min()) / span, 10)[0] / len(x)
    # A square wave and a spike also jump by their range, but seldom lie between its ends.
    passing = tenths[2:-2].sum() > _PASSING
    gaps = np.abs(steps[jumps] - (steps[jumps - 1] + steps[jumps + 1]) / 2)
    measured = float(np.median(gaps))
    turn = next((turn for turn in _TURNS if abs(measured / turn - 1) < _SLACK), measured)
    if abs(span - turn) < 3 * _SLACK * turn and (passing or turn in _TURNS):
        speeds = np.diff(np.unwrap(x, period=turn))
        bend = np.quantile(np.abs(speeds[jumps] - speeds[jumps - 1]), 0.9)
        if speeds.any() and max(bend, np.median(np.abs(speeds[jumps]))) < _SMOOTH * turn:
            return turn
    for turn in _TURNS if passing and min(tenths[0], tenths[-1]) > _AT_ENDS else ():
        ends = np.array([x.min(), x.max()]) / turn
        if any(np.abs(ends - (start, start + 1)).max() < _SLACK / 2 for start in (0, -0.5)):
            return turn
    return None


def unwrapped_angle(x: Array, turn: float) -> list[Array]:
    """The angle `x` [time] without its jumps, where it then stays within a turn, and otherwise its
    sine and cosine."""
    unwrapped, radians = np.unwrap(x, period=turn), x * (2 * np.pi / turn)
    return [unwrapped] if np.ptp(unwrapped) < turn else [np.sin(radians), np.cos(radians)]
