"""Gather fold results into outcomes, and judge a race as they come."""

import threading
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from kernelopt.fitness.tasks import FoldResult, Outcome, Scope, Task


class Collector:
    """Takes results from any thread, in any order.

    A race is judged in the order of the folds, and what idle threads did beyond a candidate's end is dropped. So
    the outcomes do not depend on the workers.
    """

    def __init__(self, shape: tuple[int, int], scopes: Mapping[int, Scope]) -> None:
        """`shape` is (n_scorers, n_folds), and `scopes` has each candidate's by its number."""
        self._shape, self._scopes = shape, scopes
        self._results: dict[int, dict[int, FoldResult]] = defaultdict(dict)
        self._decided: set[int] = set()
        self._lock = threading.Lock()

    def trimmed(self, task: Task) -> Task:
        """Without the decided candidates at its end. Earlier ones stay, since the others start from their solutions."""
        stop = max((k for k, number in enumerate(task.numbers, 1) if number not in self._decided), default=0)
        return task._replace(numbers=task.numbers[:stop], candidates=task.candidates[:stop])

    def is_due(self, task: Task) -> bool:
        """Whether the task is sure to count, since one of its candidates has passed every stage before its fold."""
        n_before = max((stop for stop in task.scope.bars if stop <= (task.fold or 0)), default=0)
        undecided = (each for each in task.numbers if each not in self._decided)
        return any(len(self._results.get(each, ())) >= n_before for each in undecided)

    def add(self, result: FoldResult) -> tuple[int, Outcome] | None:
        """The candidate's number and outcome, if this result decided it."""
        with self._lock:
            if result.number in self._decided:
                return None
            by_fold, scope = self._results[result.number], self._scopes[result.number]
            by_fold[result.fold or 0] = result
            if not (results := [result] if result.fold is None else self._decisive(by_fold, scope)):
                return None
            self._decided.add(result.number)
        scores = np.full(self._shape, np.nan)
        for part in results:
            scores.T[slice(None) if part.fold is None else part.fold] = part.found.scores
        return result.number, Outcome(
            scores,
            sum(part.seconds for part in results),
            all(part.found.converged for part in results),
            next((part.error for part in results if part.error), None),
            (result.fold is not None and len(results) < self._shape[1]) or scope.rows is not None,
        )

    def _decisive(self, by_fold: dict[int, FoldResult], scope: Scope) -> list[FoldResult]:
        """The results on which a candidate ends; empty while it needs more."""
        for stop, bar in scope.bars.items():
            if len(by_fold) < stop or not all(fold in by_fold for fold in range(stop)):
                return []
            first = [by_fold[fold] for fold in range(stop)]
            if not sum(part.found.scores[0] for part in first) / stop >= bar - 1e-12 * abs(bar):  # NaN if it failed
                return first
        is_whole = len(by_fold) == len(scope.folds or range(self._shape[1]))
        return [by_fold[fold] for fold in sorted(by_fold)] if is_whole else []
