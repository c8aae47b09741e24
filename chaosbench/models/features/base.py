"""The interface of features, and the plainest ones."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Self

from chaosbench.dynamics.rollout import Hidden
from chaosbench.models.encoding import Encoded
from chaosbench.models.examples import Examples
from chaosbench.training.ridge import Blocks
from chaosbench.typedefs import Array, Arrays


class Features(ABC):
    """A fitted map from encoded windows to what a regressor reads."""

    needs: tuple[str, ...] = ()  # of the drive, beyond what the encoding reads

    @property
    def warmup(self) -> int:
        """How many inputs they must have seen before the first that they are read for."""
        return 0

    def start(self, earlier: Array) -> Hidden:
        """Their state after the `warmup` inputs `earlier` [starts, time, features]."""
        return None

    @abstractmethod
    def read(self, encoded: Encoded, hidden: Hidden) -> tuple[Array, Hidden]:
        """The features [batch, width], and their next state."""

    def blocks(self, examples: Examples, stride: int = 1) -> Blocks:
        """Those of the training examples, with their labels. Every `stride`th is enough."""
        return (
            (self.read(encoded, None)[0], labels) for encoded, labels in examples.blocks(stride)
        )

    def for_members(self) -> Self:
        """With any further ones that only the variants of the regressor read."""
        return self

    def running(self) -> AbstractContextManager[object]:
        """Whatever must hold while they are read."""
        return nullcontext()

    def state(self) -> Arrays:
        return {}


class Inputs(Features):
    """The encoded inputs as they are."""

    def read(self, encoded: Encoded, hidden: Hidden) -> tuple[Array, Hidden]:
        return encoded.inputs, None
