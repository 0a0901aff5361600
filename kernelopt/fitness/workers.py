"""Choose who runs a search's tasks: a Dask cluster, or as many threads as the cores and the memory allow."""

import math
from typing import Any

import numpy as np

from kernelopt.fitness.cross_validation import Workers
from kernelopt.fitness.routes import Route
from kernelopt.fitness.threads import Threads
from kernelopt.runtime.cores import count_jobs
from kernelopt.runtime.executors import configured
from kernelopt.runtime.memory import memory_budget

_THREADS_FROM = 400  # rows; below this a solve is so short that threads only queue for the GIL
_MOST_TASKS_UNDER_WAY = 64
_PAUSED_BYTES = 2**29
_MOST_PATIENCE = 2.0  # seconds before a solve counts as slow


def count_threads(route: Route, n_jobs: int | None, n_cores: int) -> int:
    if (n_jobs := configured(n_jobs, None)[0]) is not None:
        return count_jobs(n_jobs)
    return n_cores if route.learner is not None and len(route.splits[0][0]) >= _THREADS_FROM else 1


def start_workers(route: Route, client: Any, n_threads: int, max_time: float, lockstep: bool) -> Workers:
    if (client := configured(None, client)[1]) is not None:
        from kernelopt.fitness.cluster import Cluster

        return Cluster(route, client)
    n_rows = len(route.splits[0][0])
    capacity = n_spare = _MOST_TASKS_UNDER_WAY
    if route.learner is not None:
        # A quarter of the budget is for the caches, and the validation rows add a quarter to a fit.
        task_bytes = 1.25 * route.learner.memory_needed(route.learner.rows_at_once(n_rows))
        capacity = int(0.75 * memory_budget() / task_bytes)
        if max_time == math.inf:  # then pausing only serves a Ctrl-C, which is not worth gigabytes
            n_spare = min(n_spare, int(_PAUSED_BYTES / task_bytes))
    patience = min(max_time / (5 * len(route.splits)), _MOST_PATIENCE)
    return Threads(route, n_threads, int(np.clip(capacity, 1, n_threads + n_spare)), patience, lockstep)
