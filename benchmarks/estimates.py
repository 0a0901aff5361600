"""What trying candidates on few rows or few folds saves, and how far a default search could use a large machine."""

import heapq
import time
from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.data import held_out_loss, is_regression, label, split
from benchmarks.searches import LEARNERS
from benchmarks.timing import Result, report, table, timed
from kernelopt import KernelSearchCV
from kernelopt.fitness import threads
from kernelopt.runtime.threads import one_blas_thread

LARGE = [("phoneme", 3000), ("satimage", 3000), ("kin8nm", 3000), ("abalone", 3000), ("power_plant", 6000)]
SMALL = [("vehicle", 600), ("spambase", 1000), ("concrete", 800), ("power_plant", 1000)]
RACED = [*SMALL, ("spambase", 2500), ("power_plant", 2500)]


def _contest(case: str, searches: list[list[KernelSearchCV]], peer: str, train: Any, test: Any) -> Result:
    """Our searches and the peer's, one for each seed: the total seconds and the mean test losses."""
    searches[0][0].estimator.with_params({}).fit(train[0][:600], train[1][:600])  # loads compiled code
    seconds = np.sum([[timed(partial(each.fit, *train))[0] for each in pair] for pair in searches], axis=0)
    losses = np.mean([[held_out_loss(each.predict(test[0]), test[1]) for each in pair] for pair in searches], axis=0)
    return Result(case, *seconds, peer, *losses)


def few_rows_first(quick: bool) -> None:
    def results(family: str) -> Iterator[Result]:
        for name, n_rows in LARGE[: 1 if quick else 4 if family == "rvm" else None]:
            (train, test), learner = split(name, n_rows), LEARNERS[family][is_regression(name)]()
            n_evals = 25 if family == "rvm" else 60 if learner.get_params().get("epsilon") else 40  # Auto's default
            pair = [KernelSearchCV(learner, max_evals=each, random_state=0) for each in (None, n_evals)]
            yield _contest(label(name, *train), [pair], "on all rows", train, test)

    for family in LEARNERS:
        report(f"The default search: {family}", results(family))


def racing(quick: bool) -> None:
    def results(optimizer: str) -> Iterator[Result]:
        for name, n_rows in RACED[: 1 if quick else None]:
            train, test = split(name, n_rows)
            for family in ("svm", "lssvm"):
                search = partial(KernelSearchCV, LEARNERS[family][is_regression(name)](), optimizer=optimizer)
                pairs = [[search(race=race, random_state=seed) for race in (True, False)] for seed in range(3)]
                yield _contest(f"{family}: {label(name, *train)}", pairs, "race=False", train, test)

    for optimizer in ("ga", "qpso", "qga"):
        report(f"race=True: {optimizer}", results(optimizer))


def _simulated_speedup(search: KernelSearchCV, X: np.ndarray, y: np.ndarray, n_workers: int) -> tuple[float, float]:
    """Each batch's tasks go, in order, to the first free worker. All else takes as long as before.

    Gives the speed-up with the refit, which counts as one task, and without it.
    """
    batches: list[list[float]] = []
    run_task, outcomes = threads.run_task, threads.Threads.outcomes

    def timed_task(*arguments: Any) -> Iterator[Any]:
        started = time.perf_counter()
        results = list(run_task(*arguments))
        batches[-1].append(time.perf_counter() - started)
        return iter(results)

    def new_batch(*arguments: Any) -> Any:
        batches.append([])
        return outcomes(*arguments)

    with patch.object(threads, "run_task", timed_task), patch.object(threads.Threads, "outcomes", new_batch):
        alone = timed(partial(search.fit, X, y))[0]
    refit = timed(partial(search.estimator.with_params(search.best_params_).fit, X, y))[0]
    simulated = alone - sum(map(sum, batches))
    for batch in batches:
        free = [0.0] * n_workers
        for seconds in batch:
            heapq.heapreplace(free, free[0] + seconds)
        simulated += max(free)
    return (alone + refit) / (simulated + refit), alone / simulated


def sixteen_workers(quick: bool) -> None:
    rows = {}
    for name, n_rows in LARGE[: 1 if quick else 4]:
        (X, y), _ = split(name, n_rows)
        learners = [kinds[is_regression(name)]() for kinds in LEARNERS.values()]
        with one_blas_thread():
            for learner in learners:
                learner.with_params({}).fit(X[:600], y[:600])
            searches = [KernelSearchCV(learner, n_jobs=1, refit=False, random_state=0) for learner in learners]
            runs = [[_simulated_speedup(search, X, y, 16) for search in searches] for _ in range(1 if quick else 3)]
            rows[label(name, X, y)] = np.median(runs, axis=0).T.ravel()
    columns = [*LEARNERS, *(f"{family}, no refit" for family in LEARNERS)]
    table("A default search with 16 workers against one, simulated", columns, rows)
