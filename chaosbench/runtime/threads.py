"""Shares the cores between independent pieces of NumPy work."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController, threadpool_limits

from chaosbench.runtime.progress import track

Result = TypeVar("Result")

_MOST = 8


@cache
def blas() -> ThreadpoolController:
    """Of NumPy's BLAS and of SciPy's, which are separate libraries."""
    import scipy.linalg  # noqa: F401  (loads its BLAS)

    return ThreadpoolController().select(user_api="blas")


def thread_limit(count: int | None) -> AbstractContextManager[object]:
    """A limit reaches only the libraries that are loaded, so SciPy's is loaded first."""
    if count:
        blas()
    return threadpool_limits(count)


def repeatable_rounding() -> AbstractContextManager[object]:
    """For simulations: the BLAS rounds by its number of threads, and chaos magnifies that."""
    return threadpool_limits(1)


def allowed_threads() -> int:
    """As many as the caller, or the run's `threads`, leaves to the BLAS."""
    return min((pool["num_threads"] for pool in blas().info()), default=1)


def side_by_side(jobs: Sequence[Callable[[], Result]], label: str) -> list[Result]:
    """Each job has one thread, so no result depends on how many there are."""
    workers = ThreadPoolExecutor(min(allowed_threads(), _MOST))
    with blas().limit(limits=1):
        try:
            futures = [workers.submit(job) for job in jobs]
            return [future.result() for future in track(futures, label)]
        finally:
            workers.shutdown(cancel_futures=True)
