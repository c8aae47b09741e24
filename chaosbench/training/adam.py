"""Adam on the penalised squared error (Lei et al. 2020, Eq. 11 and 26)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from chaosbench.training.descent import Descent, Optimiser
from chaosbench.typedefs import NonNegative, Share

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

    def optimiser(self, weights: dict[str, torch.Tensor]) -> Optimiser:
        import torch
        from torch.optim.adam import adam
        from torch.optim.adamw import adamw

        values = list(weights.values())
        means, squares = ([torch.zeros_like(value) for value in values] for _ in range(2))
        counts = [value.new_zeros((), dtype=torch.float32) for value in values]
        biases = [at for at, name in enumerate(weights) if "bias" in name]
        matrices = [at for at in range(len(values)) if at not in biases]
        update = partial(
            adamw if self.decoupled else adam,
            beta1=0.9,
            beta2=self.beta2,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
            fused=True,
        )

        def step(gradients: Sequence[torch.Tensor], rate: float) -> None:
            # weight_decay adds decay * w to the gradient, and that of penalty * w² is twice it.
            for group, decay in ((matrices, 2 * self.penalty), (biases, 0.0)):
                lists = values, gradients, means, squares, counts
                w, g, m, v, t = ([tensors[at] for at in group] for tensors in lists)
                update(w, g, m, v, [], t, lr=rate, weight_decay=decay)

        return Optimiser(values, means + squares + counts, step)

    def ridge(self, rows: int, rss: float) -> float:
        # A decoupled penalty is not a term of the loss, so the degrees of freedom are the rank.
        return 0.0 if self.decoupled else rows * self.penalty
