"""A batch of candidates in, outcomes out: which are solved together, in what order, and what a failure means."""

import math
from collections.abc import Collection, Iterator, Sequence
from numbers import Real
from typing import Any, Protocol

import numpy as np

from kernelopt.fitness.pipelines import final_prefix, final_step
from kernelopt.fitness.routes import CloneAndFit, ClosedFormLeaveOneOut, ReuseFolds
from kernelopt.fitness.scoring import Scoring
from kernelopt.fitness.splits import LeaveOneOutSplits, Rows, Split
from kernelopt.fitness.tasks import Collector, FoldResult, Outcome, Params, Task, cause_of, identity
from kernelopt.runtime.compiling import clock


class Workers(Protocol):
    def outcomes(self, tasks: list[Task], collector: Collector) -> Iterator[tuple[int, Outcome] | None]:
        """Outcomes as they finish, and None several times a second in between."""

    def close(self) -> None:
        """Abandon whatever is still running."""


def choose_route(
    estimator: Any, rows: Rows, splits: Sequence[Split], scoring: Scoring, names: Collection[str]
) -> CloneAndFit:
    """The quickest route that is exact for a search over the parameters `names`."""
    learner = final_step(estimator)
    replaces_learner = any(final_prefix(estimator).startswith(f"{name}__") or name == "steps" for name in names)
    if replaces_learner or not hasattr(learner, "fit_path"):
        return CloneAndFit(estimator, rows, splits, scoring)
    if isinstance(splits, LeaveOneOutSplits) and hasattr(learner, "leave_one_out"):
        return ClosedFormLeaveOneOut(estimator, rows, splits, scoring)
    return ReuseFolds(estimator, rows, splits, scoring)


def run_task(route: CloneAndFit, task: Task) -> Iterator[FoldResult]:
    """A result for each of the task's candidates. After a failure, the rest of the path starts afresh."""
    scores = route.scores(task)
    for done, number in enumerate(task.numbers, 1):
        started = clock()
        try:
            score, converged = next(scores)
            if not math.isfinite(score if isinstance(score, float) else score.sum()):
                raise ValueError(
                    f"The score on fold {task.fold} is {np.mean(score)}. If it lacks a class, use fewer folds."
                )
            yield FoldResult(number, task.fold, score, clock() - started, converged)
        except Exception as error:
            yield FoldResult(number, task.fold, math.nan, clock() - started, error=cause_of(error))
            scores = route.scores(task._replace(candidates=task.candidates[done:]))


class CrossValidation:
    """The objective of a search. Its tasks do not depend on the workers, so neither do its results."""

    def __init__(self, route: CloneAndFit, workers: Workers) -> None:
        self._route, self._workers = route, workers

    def chains(self, candidates: list[Params]) -> list[list[int]]:
        """The positions of candidates that are solved together, each chain in ascending order along the path."""
        path = self._route.path or ""
        chains: dict[Any, list[int]] = {}
        for position, params in enumerate(candidates):
            value = params.get(path)
            is_on_path = isinstance(value, Real) and 0 < float(value) < math.inf
            chains.setdefault(identity({**params, path: None}) if is_on_path else position, []).append(position)
        return [sorted(chain, key=lambda position: candidates[position].get(path, 0)) for chain in chains.values()]

    def evaluate(self, chains: list[dict[int, Params]]) -> Iterator[tuple[int, Outcome] | None]:
        route = self._route
        folds = [None] if route.all_folds_at_once else range(len(route.splits))
        tasks = []
        for chain in chains:
            candidates = tuple(chain.values())
            preparation = route.preparation_of(candidates[0])
            tasks += [Task(tuple(chain), candidates, fold, preparation) for fold in folds]
        return self._workers.outcomes(tasks, Collector(len(route.splits)))
