"""Variables that are equal modulo 2π. Inside the package they run on without jumps."""

import numpy as np

from chaosbench.data.gaps import held
from chaosbench.typedefs import Array, Flags

TURN = 2 * np.pi


def wrapped(values: Array, angles: Flags, low: Array | float = -np.pi) -> Array:
    """`values` [..., dim], with the `angles` [dim] moved by whole turns to within one of `low`."""
    if not angles.any():
        return values
    return values - TURN * np.where(angles, np.floor((values - low) / TURN), 0)


def unwrapped(values: Array, angles: Flags) -> Array:
    """`values` [..., time, dim], with each of the `angles` within half a turn of its last value."""
    if not angles.any():
        return values
    jumps = np.nan_to_num(np.diff(held(values), axis=-2, prepend=np.nan))
    return values - TURN * np.where(angles, np.rint(jumps / TURN).cumsum(axis=-2), 0)


def branch(values: Array, angles: Flags) -> Array:
    """Where the turn begins in which each angle of `values` [time, dim] is written: 0 or -π. It is
    NaN for one that keeps to neither, and for any other variable."""
    low, high, slack = np.fmin.reduce(values), np.fmax.reduce(values), 1e-3  # for rounding
    signed = np.where((low >= -np.pi - slack) & (high <= np.pi + slack), -np.pi, np.nan)
    return np.where(
        angles, np.where((low >= 0) & (high > np.pi) & (high <= TURN + slack), 0, signed), np.nan
    )


def circular_mean(values: Array) -> Array:
    """Of each column of `values` [time, dim], without its gaps."""
    return np.arctan2(np.nansum(np.sin(values), axis=0), np.nansum(np.cos(values), axis=0))
