"""How the engine's kernels are compiled and spread over the cores."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, cast

import numba
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before threadpoolctl looks)
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from .sources import source_digest

Array = NDArray[Any]

# No "nnan" or "ninf": missing points are NaN.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}

CORES: int = numba.config.NUMBA_DEFAULT_NUM_THREADS  # ours, which on a shared machine is not all

_threads = CORES
_pool = ThreadPoolExecutor(CORES, thread_name_prefix="facealign")
_blas_lock = threading.Lock()
_blas_users = 0
_blas_limit = ExitStack()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile to machine code that is cached on disk and runs without the GIL.

    Plain threads spread the work: numba's own parallel loops abort when two threads enter them.
    """
    # numba names the cache files after this. Left to itself, it notices changes only to the
    # kernel's own file, and a process killed while saving can leave old code under a new index.
    function.__qualname__ += f"_{source_digest(function.__code__.co_filename)}"
    options = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    return cast(Function, numba.njit(**options)(function))


def set_threads(count: int) -> None:
    """Use at most `count` threads for each call in this process. Results do not depend on it."""
    global _threads
    _threads = max(1, count)


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """`map` on every core. The caller works too, so calls may nest."""
    jobs = list(items)
    results: list[Any] = [None] * len(jobs)
    waiting = iter(range(len(jobs)))

    def work() -> None:
        for index in waiting:
            results[index] = function(jobs[index])

    helpers = [_pool.submit(work) for _ in range(min(_threads, len(jobs)) - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def spread(function: Callable[[int, int], object], count: int) -> None:
    """Call `function(start, stop)` on slices that cover `range(count)`, on every core."""
    parts = min(count, 1 if _threads == 1 else 2 * _threads)
    parallel_map(lambda i: function(i * count // parts, (i + 1) * count // parts), range(parts))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: on matrices this small its threads cost more than they save."""
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


@cache
def _controller() -> Any:
    return ThreadpoolController()
