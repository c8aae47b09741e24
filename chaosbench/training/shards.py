"""Shares a batch between threads.

torch's own threads meet after every small operation, and spin while they wait: beside another busy
process, training then took 60 times as long. These meet once a step, and sleep.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from chaosbench.training.device import torch_settings

if TYPE_CHECKING:
    import torch

    Summed = Callable[[torch.Tensor, float], list[torch.Tensor]]

_MOST = 4  # more would only wait for Python's lock
_FEWEST_EXAMPLES = 10
_LEAST_WORK = 5e7  # multiplications that are worth a thread
_HUGE = 2e9  # multiplications, from which torch's own threads seldom have to meet


@contextmanager
def sharded(summed: Summed, batch: int, work: float, threads: int) -> Iterator[Summed]:
    """A quicker `summed`, which gives what some examples add to the means over a batch, of which
    they are the given share. A whole `batch` takes `work`."""
    import torch

    count = int(min(threads, _MOST, batch // _FEWEST_EXAMPLES, work // _LEAST_WORK))
    if count < 2 or work > _HUGE:
        with torch_settings(threads if work > _HUGE else 1):
            yield summed
        return

    def set_up_worker() -> None:
        """Each thread has these settings for itself."""
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)

    def shared(examples: torch.Tensor, share: float) -> list[torch.Tensor]:
        own, *others = ((part, share * len(part) / len(examples)) for part in examples.chunk(count))
        futures = [workers.submit(summed, *shard) for shard in others]
        totals = summed(*own)
        for future in futures:
            totals = list(torch._foreach_add(totals, future.result()))
        return totals

    with torch_settings(1), ThreadPoolExecutor(count - 1, initializer=set_up_worker) as workers:
        yield shared
