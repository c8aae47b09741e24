"""Mini-batch gradient descent with a rate that decays each epoch."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Protocol, Self

import numpy as np
from annotated_types import Interval

from chaosbench.errors import ChaosbenchError
from chaosbench.runtime.machine import require_memory
from chaosbench.runtime.progress import track
from chaosbench.training.checkpoint import Checkpoint
from chaosbench.training.shards import sharded
from chaosbench.typedefs import Array, Count, Epochs, Factor, Flags, Positive

if TYPE_CHECKING:
    import torch

    from chaosbench.training.shards import Summed

# An error this many times the untrained network's has diverged, though it may be finite.
_DIVERGED = 100
_TRIAL_UPDATES = 3000
_ROW_BYTES = 300  # of one member in one epoch, as History.rows gives it


class Objective(Protocol):
    """A network with its training examples; or a pool of independent members, which are then the
    first axis of every weight."""

    @property
    def network(self) -> torch.nn.Module: ...

    @property
    def work(self) -> int:
        """About how many multiplications one example takes."""

    def draw(self, rng: np.random.Generator) -> torch.Tensor:
        """The indices of one epoch's examples, shuffled."""

    def residuals(self, examples: torch.Tensor) -> torch.Tensor:
        """Output less label: [members, rows, outputs]."""


@dataclass(frozen=True, eq=False)
class Optimiser:
    """`step(gradients, rate)` changes the `weights` and the optimiser's own `state` in place.

    Trainers make it from torch's functions. Its optimiser classes do the same arithmetic, but take
    a second to import, and a fifth of a small network's step.
    """

    weights: list[torch.Tensor]
    state: list[torch.Tensor]
    step: Callable[[Sequence[torch.Tensor], float], None]


@dataclass(frozen=True, eq=False)
class History:
    """`errors` is [epochs, members], `rates` [epochs] and `diverged` [members]."""

    errors: Array
    rates: Array
    diverged: Flags

    def rows(self, member: int) -> list[dict[str, float]]:
        pairs = zip(self.errors[:, member].tolist(), self.rates.tolist(), strict=True)
        return [{"epoch": at + 1, "loss": loss, "lr": lr} for at, (loss, lr) in enumerate(pairs)]


@dataclass(frozen=True, kw_only=True)
class Descent(ABC):
    """Where `epochs` is None, there are as many as make `updates` steps of the optimiser, or
    as one of the `fewer_updates` if that forecasts better on validation data.

    After each epoch the rate is multiplied by `gamma`. Where that is None, it is the factor that
    leaves the share `final_lr` of the rate after all the epochs.
    """

    epochs: Epochs | None
    updates: Annotated[int, Interval(ge=1, le=100_000_000)]
    fewer_updates: list[Count]
    batch: Count
    lr: Positive
    gamma: Factor | None
    final_lr: Factor

    @abstractmethod
    def optimiser(self, weights: dict[str, torch.Tensor]) -> Optimiser: ...

    @abstractmethod
    def ridge(self, rows: int, rss: float) -> float:
        """The λ for which training minimises RSS + λ |w|², at the end of training."""

    def shortened(self) -> Self:
        """For trials, whose results are only compared with each other."""
        return replace(self, updates=min(self.updates, _TRIAL_UPDATES))

    def slopes(self, errors: torch.Tensor) -> torch.Tensor | None:
        """The loss's derivative by each member's mean squared error. None if it is that error."""
        return None

    def train(self, objective: Objective, rng: np.random.Generator, threads: int = 1) -> History:
        """Train the objective's network in place."""
        import torch

        optimiser = self.optimiser(trained_weights(objective))

        def summed(examples: torch.Tensor, share: float) -> list[torch.Tensor]:
            """Of a batch's errors and their gradients, the `share` that these examples make."""
            errors = _error(objective, examples) * share
            return [errors.detach(), *torch.autograd.grad(errors.sum(), optimiser.weights)]

        threads = threads if optimiser.weights[0].is_cpu else 1
        with sharded(summed, self.batch, self.batch * objective.work, threads) as measure:
            return self._epochs(objective, optimiser, measure, rng)

    def _epochs(
        self, objective: Objective, optimiser: Optimiser, measure: Summed, rng: np.random.Generator
    ) -> History:
        examples = objective.draw(rng)
        epochs = self.epochs or math.ceil(self.updates / math.ceil(len(examples) / self.batch))
        untrained = _error(objective, examples[:256]).detach().cpu().numpy()
        require_memory(
            _ROW_BYTES * epochs * len(untrained),
            f"the record of {epochs:,} epochs",
            "Lower trainer.epochs or trainer.updates.",
        )
        rates = self.lr * (self.gamma or self.final_lr ** (1 / epochs)) ** np.arange(epochs)
        errors = np.zeros((epochs, len(untrained)))
        limit = _DIVERGED * np.maximum(untrained, 1)
        identity = untrained.tobytes() + f"{self} {len(examples)}".encode()
        checkpoint = Checkpoint(optimiser.weights + optimiser.state, rng, identity)
        for epoch in track(range(checkpoint.restore(errors), epochs), "training"):
            errors[epoch] = self._epoch(optimiser, measure, objective.draw(rng), rates[epoch])
            if not (errors[epoch] <= limit).any():
                raise ChaosbenchError(
                    f"training diverged in epoch {epoch + 1}: the loss went from "
                    f"{untrained[0]:.3g} to {errors[epoch, 0]:.3g}.\n"
                    f"Lower trainer.lr, which is {self.lr:g}."
                )
            checkpoint.save_if_due(errors[: epoch + 1])
        weights_finite = _error(objective, examples[:1]).isfinite().cpu().numpy()
        return History(errors, rates, ~((errors[-1] <= limit) & weights_finite))

    def _epoch(
        self, optimiser: Optimiser, measure: Summed, examples: torch.Tensor, rate: float
    ) -> Array:
        import torch

        total = examples.new_zeros(1).float()
        for batch in self.batches(examples):
            errors, *gradients = measure(batch, 1.0)
            with torch.no_grad():
                if (slopes := self.slopes(errors)) is not None:
                    gradients = [g * slopes.view(-1, *[1] * (g.ndim - 1)) for g in gradients]
                # The fused kernels take a gradient to be laid out like its weight.
                optimiser.step([gradient.contiguous() for gradient in gradients], float(rate))
                total = total + errors * len(batch)
        return (total / len(examples)).cpu().numpy()

    def batches(self, examples: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return examples.split(self.batch)


def trained_weights(objective: Objective) -> dict[str, torch.Tensor]:
    return {name: w for name, w in objective.network.named_parameters() if w.requires_grad}


def _error(objective: Objective, examples: torch.Tensor) -> torch.Tensor:
    """Each member's mean squared norm of the residual (Lei et al. 2020, Eq. 10)."""
    residuals = objective.residuals(examples)
    return residuals.square().sum(dim=(1, 2)) / residuals.shape[1]
