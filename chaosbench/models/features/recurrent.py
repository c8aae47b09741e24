"""The top state of a trained LSTM, as features."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from chaosbench.dynamics.rollout import Hidden
from chaosbench.models.encoding import Encoded
from chaosbench.models.examples import Examples
from chaosbench.models.features.base import Features
from chaosbench.training.device import torch_settings
from chaosbench.training.ridge import BLOCK, Blocks
from chaosbench.typedefs import Array, Arrays, prefixed

if TYPE_CHECKING:
    from chaosbench.models.features.lstm_network import StackedLSTM


@dataclass(frozen=True, eq=False)
class Recurrent(Features):
    """The inputs u, the top state of the `network` that has read their `projection`, and 1.

    It has read `steps` inputs before. If it is `sliding`, it reads just those for each sample, from
    a zero state (Lei et al. 2020, Fig. 4). Otherwise it carries its cells on.
    """

    network: StackedLSTM
    projection: Array
    steps: int
    sliding: bool

    @property
    def warmup(self) -> int:
        return self.steps

    def start(self, earlier: Array) -> Array:
        projected = earlier @ self.projection
        return projected if self.sliding else self.network.follow(projected)[1]

    def read(self, encoded: Encoded, hidden: Hidden) -> tuple[Array, Hidden]:
        assert hidden is not None
        latest = (encoded.inputs @ self.projection)[:, None]
        if self.sliding:
            window = np.concatenate([hidden, latest], axis=1)
            return _features(encoded.inputs, self.network.follow(window)[0]), window[:, 1:]
        top, cells = self.network.follow(latest, hidden)
        return _features(encoded.inputs, top), cells

    def blocks(self, examples: Examples, stride: int = 1) -> Blocks:
        encoded, labels = examples[:]
        rows = _features(encoded.inputs, self.network.states(encoded.inputs @ self.projection))
        firsts = range(self.steps, len(rows), BLOCK)
        return [(rows[at : at + BLOCK : stride], labels[at : at + BLOCK : stride]) for at in firsts]

    def running(self) -> AbstractContextManager[object]:
        return torch_settings(training=False)

    def state(self) -> Arrays:
        return {"projection": self.projection} | prefixed("network.", self.network.weights())


def _features(inputs: Array, top: Array) -> Array:
    return np.hstack([inputs, top, np.ones((len(inputs), 1))])
