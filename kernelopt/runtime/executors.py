"""Run a few long, independent pieces of work on threads or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

import joblib

from kernelopt.runtime.cores import count_jobs
from kernelopt.runtime.threads import available_threads, one_blas_thread

Item = TypeVar("Item")
Result = TypeVar("Result")


def configured(n_jobs: int | None, client: Any) -> tuple[int | None, Any]:
    """joblib's active configuration stands in for an `n_jobs` or a `client` of None."""
    backend, configured_jobs = joblib.parallel.get_active_backend()
    return configured_jobs if n_jobs is None else n_jobs, client or getattr(backend, "client", None)


def _on_one_core(function: Callable[[Item], Result], item: Item) -> Result:
    with one_blas_thread():
        return function(item)


def as_finished(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None = None, client: Any = None
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, which does not depend on where it ran."""
    n_jobs, client = configured(n_jobs, client)
    n_threads, work = available_threads() if n_jobs is None else count_jobs(n_jobs), partial(_on_one_core, function)
    if client is None and min(n_threads, len(items)) < 2:
        yield from ((item, work(item)) for item in items)
        return
    with ExitStack() as stack:
        if isinstance(client, str):
            from dask.distributed import Client

            client = stack.enter_context(Client(client, set_as_default=False))
        executor: Executor = ThreadPoolExecutor(n_threads) if client is None else client.get_executor(pure=False)
        futures = {executor.submit(work, item): item for item in items}
        stack.callback(executor.shutdown, wait=client is None)
        stack.callback(lambda: [future.cancel() for future in futures])  # after an error or Ctrl-C
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
