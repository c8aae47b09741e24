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

from chaosbench.runtime import sealed
from chaosbench.runtime.progress import setting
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
        self, tensors: list[torch.Tensor], rng: np.random.Generator, identity: bytes
    ) -> None:
        folder, name = _folder.get(), hashlib.sha256(identity).hexdigest()[:16]
        self.path = folder and folder / f".checkpoint-{name}"
        self.tensors, self.rng, self.saved_at = tensors, rng, time.monotonic()

    def restore(self, errors: Array) -> int:
        """Take up the saved tensors, random state and `errors`; return the epochs done."""
        import torch

        if not (self.path and (saved := sealed.load(self.path))):
            return 0
        for index, tensor in enumerate(self.tensors):
            tensor.detach().copy_(torch.tensor(saved[str(index)], device="cpu"))
        self.rng.bit_generator.state = json.loads(saved["rng"].tobytes())
        errors[: len(saved["errors"])] = saved["errors"]
        return len(saved["errors"])

    def save_if_due(self, errors: Array) -> None:
        """`errors` has a row for each epoch that is done."""
        if not self.path or time.monotonic() - self.saved_at < INTERVAL:
            return
        state = json.dumps(self.rng.bit_generator.state).encode()
        arrays = {"errors": errors, "rng": np.frombuffer(state, np.uint8)}
        arrays |= {str(at): tensor.detach().cpu().numpy() for at, tensor in enumerate(self.tensors)}
        sealed.save(self.path, arrays)
        self.saved_at = time.monotonic()
