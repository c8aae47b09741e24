"""Where torch computes, and with what settings."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from chaosbench.errors import ChaosbenchError
from chaosbench.machine import work_runs_here


def check_device(name: str) -> None:
    """Refuse a device that this machine lacks. Imports torch only to look for a GPU."""
    if name in ("auto", "cpu"):
        return
    match = re.fullmatch(r"cuda(?::(\d+))?", name)
    if not match:
        raise ChaosbenchError(f"device={name} is not known.\nChoose auto, cpu, cuda or cuda:N.")
    if not work_runs_here():
        return
    import torch

    if int(match[1] or 0) >= torch.cuda.device_count():
        raise ChaosbenchError(
            f"device={name} was asked for, but torch {torch.__version__} finds no such GPU.\n"
            "Use device=cpu or device=auto, or install a CUDA build of torch."
        )


def choose_device(name: str) -> str:
    import torch

    if name != "auto":
        return name
    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def torch_settings(threads: int = 1) -> Iterator[int]:
    """Use `threads` threads, and repeatable cuDNN kernels without TF32, which keeps three digits.
    Yields how many threads torch had before.

    Subnormal numbers, which weight decay breeds and a CPU is slow on, become zero.
    """
    import torch

    threads_before, flushing = torch.get_num_threads(), not torch.tensor(1e-30).mul(1e-10).item()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    try:
        with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            yield threads_before
    finally:
        torch.set_num_threads(threads_before)
        torch.set_flush_denormal(flushing)
