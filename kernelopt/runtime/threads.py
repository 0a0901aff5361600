"""Hold BLAS to one thread, and spread independent blocks of work over the threads that it would have used."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_lock = threading.Lock()
_holders = 0
_limit: Any = None


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def available_threads() -> int:
    """The threads that BLAS may use now: the cores, unless the user, an outer pool or a running search set fewer."""
    return min((library.num_threads for library in _blas().lib_controllers), default=1)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Make results independent of the number of cores. The limit is process-wide, so the last holder lifts it."""
    global _holders, _limit
    with _lock:
        if _holders == 0:
            _limit = _blas().limit(limits=1)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.restore_original_limits()


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item], worthwhile: bool = True) -> list[Result]:
    """Map over `items` in order. Inside a search, whose tasks already fill the cores, this is a plain loop."""
    n_threads = min(available_threads(), len(items)) if worthwhile and not _holders else 1
    if n_threads < 2:
        return [function(item) for item in items]
    context, queue, results = copy_context(), iter(enumerate(items)), {}

    def work() -> None:
        for index, item in queue:
            results[index] = function(item)

    with one_blas_thread(), ThreadPoolExecutor(n_threads - 1) as pool:
        helpers = [pool.submit(context.copy().run, work) for _ in range(n_threads - 1)]
        try:
            work()
        finally:
            deque(queue, maxlen=0)  # after an error or Ctrl-C, leave the helpers nothing more to do
        for helper in helpers:
            helper.result()
    return [results[index] for index in range(len(items))]
