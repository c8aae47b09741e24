"""SGD with AIC_g as the loss (Qiao et al. 2023, Eq. 39 and Section 4.2)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from chaosbench.training.descent import Descent, Optimiser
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

    def optimiser(self, weights: dict[str, torch.Tensor]) -> Optimiser:
        import torch
        from torch.optim.sgd import sgd

        values = list(weights.values())
        velocities = [torch.zeros_like(value) for value in values]

        def step(gradients: Sequence[torch.Tensor], rate: float) -> None:
            sgd(
                values,
                list(gradients),
                list(velocities),
                lr=rate,
                momentum=self.momentum,
                weight_decay=self.weight_decay,
                dampening=0,
                nesterov=False,
                maximize=False,
                fused=True,
            )

        return Optimiser(values, velocities, step)

    def slopes(self, errors: torch.Tensor) -> torch.Tensor | None:
        return errors.clamp(min=1e-30).reciprocal() if self.objective == "aicg" else None

    def ridge(self, rows: int, rss: float) -> float:
        return self.weight_decay / 2 * (rss if self.objective == "aicg" else rows)

    def batches(self, examples: torch.Tensor) -> tuple[torch.Tensor, ...]:
        # Of nearly equal size: the logarithm of a last batch of a few errors has a wild gradient.
        return examples.tensor_split(math.ceil(len(examples) / self.batch))
