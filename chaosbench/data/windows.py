"""Stretches of a series, and delay vectors."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chaosbench.typedefs import Array


def windows(values: Array, length: int) -> Array:
    """A view of every stretch of `length`: [..., time, dim] -> [..., window, length, dim]."""
    return sliding_window_view(values, length, axis=-2).swapaxes(-1, -2)


def at_least(histories: Array, length: int) -> Array:
    """`histories` [starts, time, dim], with the first sample repeated to make up that `length`."""
    return np.pad(histories, [(0, 0), (max(0, length - histories.shape[1]), 0), (0, 0)], "edge")


def embedding_span(dimension: int, delay: int) -> int:
    """The number of samples that a delay vector covers."""
    return (dimension - 1) * delay + 1


def delay_vector(history: Array, dimension: int, delay: int) -> Array:
    """The latest delay vector, oldest sample first: [..., time, dim] -> [..., dimension * dim]."""
    samples = history[..., -embedding_span(dimension, delay) :: delay, :]
    return samples.reshape(*samples.shape[:-2], dimension * samples.shape[-1])
