"""Run long, independent pieces of work on threads or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple, TypeVar

import joblib

from kernelopt.runtime.cores import count_jobs
from kernelopt.runtime.interrupts import Gate, current_gate
from kernelopt.runtime.memory import fits_in_memory, memory_budget, reusing_buffers
from kernelopt.runtime.progress import progress_bar
from kernelopt.runtime.threads import available_threads, one_blas_thread

Item = TypeVar("Item")
Result = TypeVar("Result")
Buffers = dict[str, Any]


class Crew(NamedTuple):
    """Who does the work, and whether a bar shows its progress. A `client` of False keeps it in this process."""

    n_jobs: int | None = None
    client: Any = None
    verbose: bool = False


_crew: ContextVar[Crew | None] = ContextVar("crew", default=None)
_of_thread = threading.local()


@contextmanager
def working_with(crew: Crew) -> Iterator[None]:
    """For work that starts deep inside, such as a learner's cells."""
    token = _crew.set(crew)
    try:
        yield
    finally:
        _crew.reset(token)


def configured(n_jobs: int | None, client: Any) -> tuple[int | None, Any]:
    """joblib's active configuration stands in for an `n_jobs` or a `client` of None."""
    backend, configured_jobs = joblib.parallel.get_active_backend()
    return configured_jobs if n_jobs is None else n_jobs, client or getattr(backend, "client", None)


def _alone(function: Callable[[Item], Result], item: Item, buffers: Buffers | None = None) -> Result:
    """Without `buffers` it takes those of its thread."""
    with (
        one_blas_thread(),
        working_with(Crew(1, False)),
        reusing_buffers(vars(_of_thread) if buffers is None else buffers),
    ):
        return function(item)


def as_finished(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    title: str,
    worthwhile: bool = True,
    bytes_each: float = 1,
) -> Iterator[tuple[int, Result]]:
    """The position of each item with its result, which does not depend on where it ran."""
    crew = _crew.get() or Crew()
    n_jobs, client = configured(crew.n_jobs, crew.client)
    client = None if crew.client is False else client
    n_threads = count_jobs(n_jobs) if n_jobs else available_threads() if worthwhile else 1
    if not fits_in_memory(n_threads * bytes_each):
        n_threads = int(memory_budget() // bytes_each)
    with ExitStack() as stack:
        show = stack.enter_context(progress_bar(title, patience=1.0)) if crew.verbose else None
        results: Iterator[tuple[int, Result]] = enumerate(map(partial(_alone, function, buffers={}), items))
        if len(items) > 1 and (client or n_threads > 1):
            if isinstance(client, str):
                from dask.distributed import Client

                client = stack.enter_context(Client(client, set_as_default=False))
            gate = Gate()
            threads = partial(ThreadPoolExecutor, n_threads, initializer=current_gate.set, initargs=(gate,))
            executor: Executor = client.get_executor(pure=False) if client else threads()
            futures = {executor.submit(partial(_alone, function, item)): at for at, item in enumerate(items)}
            stack.callback(executor.shutdown, wait=not client)
            stack.callback(gate.cancel)
            stack.callback(lambda: [future.cancel() for future in futures])  # after an error or Ctrl-C
            results = ((futures[future], future.result()) for future in as_completed(futures))
        for n_done, result in enumerate(results):
            yield result
            if show:
                show(n_done + 1, len(items))


def spread(
    function: Callable[[Item], Result], items: Sequence[Item], title: str, bytes_each: float = 1
) -> list[Result]:
    """The results in the order of the items."""
    results = dict(as_finished(function, items, title, bytes_each=bytes_each))
    return [results[position] for position in range(len(items))]
