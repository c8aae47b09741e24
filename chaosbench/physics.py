"""The interface of an imperfect model."""

from typing import Protocol

from chaosbench.typedefs import Array


class Physics(Protocol):
    """A black box that advances a batch of states by one sample, in physical units."""

    @property
    def memory(self) -> int:
        """How many past samples one step needs: 1 for a flow."""

    def step(self, history: Array) -> Array:
        """[batch, memory, dim] -> [batch, dim]."""
