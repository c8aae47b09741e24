"""Adam on the penalised squared error (Lei et al. 2020, Eq. 11 and 26)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from chaosbench.training.descent import Descent
from chaosbench.typedefs import Config, NonNegative, Share

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True, kw_only=True)
class Adam(Descent):
    """Minimises the error plus `penalty` times the squared entries of the weight matrices.

    A `decoupled` penalty shrinks the weights directly and not through the gradient (AdamW).
    """

    penalty: NonNegative
    beta2: Share
    decoupled: bool

    def optimiser(self, network: torch.nn.Module) -> torch.optim.Optimizer:
        import torch

        trained = [(name, p) for name, p in network.named_parameters() if p.requires_grad]
        matrices = [p for name, p in trained if "bias" not in name]
        biases = [p for name, p in trained if "bias" in name]
        # Adam's weight_decay adds decay * w to the gradient, and that of penalty * w² is twice it.
        groups: list[Config] = [
            {"params": matrices, "weight_decay": 2 * self.penalty},
            {"params": biases},
        ]
        kind = torch.optim.AdamW if self.decoupled else torch.optim.Adam
        return kind(groups, lr=self.lr, betas=(0.9, self.beta2), weight_decay=0, fused=True)

    def ridge(self, rows: int, rss: float) -> float:
        # A decoupled penalty is not a term of the loss, so the degrees of freedom are the rank.
        return 0.0 if self.decoupled else rows * self.penalty
