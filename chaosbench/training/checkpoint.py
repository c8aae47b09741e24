"""Saves gradient descent now and then, so that an interrupted run goes on as it would have."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy

from chaosbench.progress import setting
from chaosbench.typedefs import Array

if TYPE_CHECKING:
    import torch

INTERVAL = 15.0  # seconds

_folder: ContextVar[Path | None] = ContextVar("checkpoints", default=None)


@contextmanager
def saving_to(folder: Path) -> Iterator[None]:
    """Keep checkpoints in `folder`, until the block has ended without an error."""
    with setting(_folder, folder):
        yield
    for path in folder.glob(".checkpoint-*"):
        path.unlink()


class Checkpoint:
    """Of one training. A run may hold several, which `identity` tells apart."""

    def __init__(
        self, optimiser: torch.optim.Optimizer, rng: np.random.Generator, identity: bytes
    ) -> None:
        folder, name = _folder.get(), hashlib.sha256(identity).hexdigest()[:16]
        self.path = folder and folder / f".checkpoint-{name}"
        self.optimiser, self.rng, self.saved_at = optimiser, rng, time.monotonic()
        self.weights = [weight for group in optimiser.param_groups for weight in group["params"]]

    def restore(self, errors: Array) -> int:
        """Take up the saved weights, moments, random state and `errors`; return the epochs done."""
        import torch

        if not (self.path and self.path.exists()):
            return 0
        saved = safetensors.numpy.load(self.path.read_bytes())
        whole = self.optimiser.state_dict()
        for key, value in saved.items():
            index, _, name = key.partition(".")
            if name == "weight":
                self.weights[int(index)].data.copy_(torch.tensor(value))
            elif name:
                whole["state"].setdefault(int(index), {})[name] = torch.tensor(value)
        self.optimiser.load_state_dict(whole)
        self.rng.bit_generator.state = json.loads(saved["rng"].tobytes())
        errors[: len(saved["errors"])] = saved["errors"]
        return len(saved["errors"])

    def save_if_due(self, errors: Array) -> None:
        """`errors` has a row for each epoch that is done."""
        if not self.path or time.monotonic() - self.saved_at < INTERVAL:
            return
        state = json.dumps(self.rng.bit_generator.state).encode()
        arrays = {"errors": errors, "rng": np.frombuffer(state, np.uint8)}
        for index, weight in enumerate(self.weights):
            for name, value in {"weight": weight, **self.optimiser.state[weight]}.items():
                arrays[f"{index}.{name}"] = value.detach().cpu().numpy()
        partial = self.path.with_suffix(".partial")
        partial.write_bytes(safetensors.numpy.save(arrays))
        partial.replace(self.path)
        self.saved_at = time.monotonic()
