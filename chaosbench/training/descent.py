"""Mini-batch gradient descent with a rate that decays each epoch."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from chaosbench.errors import ChaosbenchError
from chaosbench.progress import track
from chaosbench.typedefs import Count, Factor, NonNegative, Positive

if TYPE_CHECKING:
    import torch

# A loss this many times the untrained network's has diverged, though it may be finite.
_DIVERGED = 100


class Objective(Protocol):
    """A network with its training examples."""

    @property
    def network(self) -> torch.nn.Module: ...

    def draw(self, rng: np.random.Generator) -> torch.Tensor:
        """The indices of one epoch's examples, shuffled."""

    def error(self, examples: torch.Tensor) -> torch.Tensor:
        """The mean over `examples` of the squared norm of the residual."""


@dataclass(frozen=True, kw_only=True)
class Descent(ABC):
    """After each epoch the rate is multiplied by `gamma`. Where that is None, it is the factor
    that leaves the share `final_lr` of the rate after all the epochs."""

    epochs: Count
    batch: Count
    lr: Positive
    gamma: Factor | None
    final_lr: Factor
    penalty: NonNegative

    @abstractmethod
    def optimiser(self, network: torch.nn.Module) -> torch.optim.Optimizer: ...

    def train(self, objective: Objective, rng: np.random.Generator) -> list[dict[str, float]]:
        """Train the objective's network in place, and return a row per epoch."""
        gamma = self.gamma or self.final_lr ** (1 / self.epochs)
        optimiser = self.optimiser(objective.network)
        untrained = objective.error(objective.draw(rng)[:256]).item()
        rows = []
        for epoch in track(range(self.epochs), "training"):
            rate = self.lr * gamma**epoch
            for group in optimiser.param_groups:
                group["lr"] = rate
            examples = objective.draw(rng)
            loss = float(self._epoch(objective, optimiser, examples))
            if not loss <= _DIVERGED * max(untrained, 1.0):
                raise ChaosbenchError(
                    f"training diverged in epoch {epoch + 1}: the loss went from {untrained:.3g} "
                    f"to {loss:.3g}.\nLower trainer.lr, which is {self.lr:g}."
                )
            rows.append({"epoch": epoch + 1, "loss": loss, "lr": rate})
        return rows

    def _epoch(
        self, objective: Objective, optimiser: torch.optim.Optimizer, examples: torch.Tensor
    ) -> torch.Tensor:
        total = examples.new_zeros(()).float()
        for batch in examples.split(self.batch):
            optimiser.zero_grad()
            error = objective.error(batch)
            error.backward()
            optimiser.step()
            total = total + error.detach() * len(batch)
        return total / len(examples)
