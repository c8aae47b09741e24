"""The random numbers of an ensemble, and a rollout of its members.

Every start gets the same draws, so that its members depend on its own history alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from zlib import crc32

import numpy as np

from chaosbench.dynamics.rollout import Dynamics, Hidden, State, rollout
from chaosbench.typedefs import Array


@dataclass(frozen=True)
class Draws:
    """For that many `members`, whose doubts a model multiplies by the `gain`."""

    members: int
    gain: float = 1.0
    seed: int = 0

    def stream(self, purpose: str, width: int) -> Iterator[Array]:
        """Standard normal values [members, width], again and again. Each column holds the same
        quantiles in a new order, so that a few members have the right tails. Members come in
        opposite pairs, so that a linear model's stay centred on its forecast."""
        rng, pairs = np.random.default_rng([self.seed, crc32(purpose.encode())]), self.members // 2
        lower = [NormalDist().inv_cdf((at + 0.5) / self.members) for at in range(pairs)]
        quantiles = np.tile(lower, (width, 1))
        while True:
            values = np.zeros((self.members, width))
            signs = np.where(rng.random((pairs, width)) < 0.5, -1, 1)
            values[1 : 2 * pairs : 2] = signs * rng.permuted(quantiles, axis=1).T
            values[: 2 * pairs : 2] = -values[1 : 2 * pairs : 2]
            yield values

    def around(self, analysis: Array) -> Array:
        """With the mean and the covariance of a filter's members [starts, count, ...]:
        [members, starts, ...]."""
        mean, count = analysis.mean(axis=1), analysis.shape[1]
        shares = next(self.stream("start", count)) * self.gain / np.sqrt(count - 1)
        return mean + np.tensordot(shares, analysis - mean[:, None], (1, 1))

    def measured(self, values: Array, noise: Array) -> Array:
        """`values` [starts, members, steps, dim], with that `noise` [dim]."""
        stream = self.stream("noise", len(noise))
        return values + noise * np.stack([next(stream) for _ in range(values.shape[2])], axis=1)

    def rollout(self, dynamics: Dynamics, state: State, drive: Array, error: Array) -> Array:
        """From a `state` whose arrays are [members, starts, ...], along the `drive` of each start.
        A step errs by normal values times `error` [count, size]. Gives
        [starts, members, steps, size]."""
        window, hidden = (None if v is None else v.reshape(-1, *v.shape[2:]) for v in state)
        assert window is not None
        kicks = (self.gain * draws @ error for draws in self.stream("steps", len(error)))
        drives = np.tile(drive, (self.members, 1, 1))
        paths = rollout(_Kicked(dynamics, kicks), State(window, hidden), drives)
        return paths.reshape(self.members, len(drive), *paths.shape[1:]).swapaxes(0, 1)


@dataclass(frozen=True)
class _Kicked:
    dynamics: Dynamics
    kicks: Iterator[Array]

    def advance(self, state: State, drive: Array) -> tuple[Array, Hidden]:
        following, hidden = self.dynamics.advance(state, drive)
        kicks = next(self.kicks)
        return following + kicks.repeat(len(following) // len(kicks), axis=0), hidden
