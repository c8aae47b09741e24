"""Where torch computes, and with what settings."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from operator import attrgetter

from chaosbench.errors import ChaosbenchError
from chaosbench.runtime.machine import work_runs_here

_PRECISION_LEVELS = (
    *("backends", "backends.cudnn", "backends.cuda.matmul", "backends.cudnn.rnn"),
    *("backends.mkldnn.matmul", "backends.mkldnn.rnn"),
)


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
def torch_settings(threads: int = 1, training: bool = True) -> Iterator[int]:
    """Use `threads` threads, repeatable kernels and all the digits of float32, and for `training`
    record gradients, whatever the caller has set. Yields how many threads torch had before.

    Subnormal numbers, which weight decay breeds and a CPU is slow on, become zero. The default
    type and device are left to the caller's code: ours names both for each tensor.
    """
    import torch

    backends, threads_before = torch.backends, torch.get_num_threads()
    flushing = not torch.tensor(1e-30, dtype=torch.float32, device="cpu").mul(1e-10).item()
    with ExitStack() as undo:

        def change(owner: object, name: str, value: object) -> None:
            if (before := getattr(owner, name)) != value:
                undo.callback(setattr, owner, name, before)
                setattr(owner, name, value)

        undo.callback(torch.set_num_threads, threads_before)
        undo.callback(torch.set_flush_denormal, flushing)
        torch.set_num_threads(threads)
        torch.set_flush_denormal(True)
        change(backends.mkldnn, "enabled", True)
        for name, value in (("enabled", True), ("deterministic", True), ("benchmark", False)):
            change(backends.cudnn, name, value)
        if hasattr(backends, "fp32_precision"):
            # From the general to the particular, so that a level that inherits goes on doing so.
            for level in _PRECISION_LEVELS:
                change(attrgetter(level)(torch), "fp32_precision", "ieee")
        else:  # before torch 2.9
            change(backends.cudnn, "allow_tf32", False)
            undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            torch.set_float32_matmul_precision("highest")
        for device in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
            undo.enter_context(torch.autocast(device, enabled=False))
        if training:
            undo.enter_context(torch.inference_mode(False))
            undo.enter_context(torch.enable_grad())
            undo.enter_context(torch.autograd.set_detect_anomaly(False))  # a member may diverge
        yield threads_before
