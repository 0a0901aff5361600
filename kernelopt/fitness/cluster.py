"""Run tasks on a Dask cluster."""

import time
import warnings
from collections.abc import Iterator
from typing import Any
from uuid import uuid4

import cloudpickle
import sklearn
from dask.distributed import Client, as_completed

from kernelopt.fitness.collector import Collector
from kernelopt.fitness.routes import Route, run_task
from kernelopt.fitness.tasks import FoldResult, Outcome, Task
from kernelopt.runtime.interrupts import Cancelled, Gate, current_gate
from kernelopt.runtime.memory import reusing_buffers
from kernelopt.runtime.threads import one_blas_thread

_POLL = 0.005  # seconds
_gates: dict[str, Gate] = {}  # on a worker, one for each search


def _run(search: str, route: Route, task: Task, config: dict[str, Any]) -> list[FoldResult]:
    token = current_gate.set(_gates.setdefault(search, Gate()))
    try:
        with sklearn.config_context(**config), one_blas_thread(), reusing_buffers({}):
            return list(run_task(route, task))
    except Cancelled:
        return []
    finally:
        current_gate.reset(token)


def _cancel(search: str) -> None:
    _gates.pop(search, Gate()).cancel()


class Cluster:
    """The route, with the data, travels to each worker once and stays there with its caches."""

    def __init__(self, route: Route, client: Any) -> None:
        self._owns_client = isinstance(client, str)
        self._client = Client(client, set_as_default=False) if self._owns_client else client
        self._name = f"kernelopt-{uuid4().hex}"
        self._futures: list[Any] = []
        # A task, unlike scattered data, is computed again if the workers that hold it die.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._route = self._client.submit(cloudpickle.loads, cloudpickle.dumps(route), key=self._name)

    def outcomes(self, tasks: list[Task], collector: Collector) -> Iterator[tuple[int, Outcome] | None]:
        """A race submits only the tasks that are due, since Dask cannot stop one that has begun."""
        completed, self._futures = as_completed(with_results=True, loop=self._client.loop), []
        waiting = self._submit_due(tasks, collector, completed)
        while not completed.is_empty():
            if not completed.has_ready():
                time.sleep(_POLL)
            if batch := completed.next_batch(block=False):
                yield from filter(None, (collector.add(result) for _, results in batch for result in results))
                waiting = self._submit_due(waiting, collector, completed)
            yield None

    def _submit_due(self, tasks: list[Task], collector: Collector, completed: as_completed) -> list[Task]:
        """Returns those that may become due."""
        waiting, config = [], sklearn.get_config()
        for task in map(collector.trimmed, tasks):
            if collector.is_due(task):
                options = {"pure": False, "priority": -len(self._futures)}
                self._futures.append(self._client.submit(_run, self._name, self._route, task, config, **options))
                completed.add(self._futures[-1])
            elif task.numbers:
                waiting.append(task)
        return waiting

    def close(self) -> None:
        self._client.cancel([*self._futures, self._route])
        self._client.run(_cancel, self._name, on_error="ignore")
        if self._owns_client:
            self._client.close()
