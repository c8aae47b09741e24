"""SGD with AIC_g as the loss (Qiao et al. 2023, Eq. 39 and Section 4.2)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from chaosbench.training.descent import Descent
from chaosbench.typedefs import NonNegative, Share

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True, kw_only=True)
class SGDAICg(Descent):
    """The gradient of AIC_g is that of ln(RSS/N); n_g enters when networks are compared.

    The `objective` mse gives the networks that the paper compares its own with.
    """

    momentum: Share
    weight_decay: NonNegative
    objective: Literal["aicg", "mse"]

    def optimiser(self, network: torch.nn.Module) -> torch.optim.Optimizer:
        import torch

        trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        return torch.optim.SGD(
            trained, self.lr, self.momentum, weight_decay=self.weight_decay, fused=True
        )

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        return errors.clamp(min=1e-30).log() if self.objective == "aicg" else errors

    def ridge(self, rows: int, rss: float) -> float:
        return self.weight_decay / 2 * (rss if self.objective == "aicg" else rows)

    def batches(self, examples: torch.Tensor) -> tuple[torch.Tensor, ...]:
        # Of nearly equal size: the logarithm of a last batch of a few errors has a wild gradient.
        return examples.tensor_split(math.ceil(len(examples) / self.batch))
