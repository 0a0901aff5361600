"""A batch of candidates in, outcomes out: which are solved together, and in what order."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import Any, Protocol

from kernelopt.fitness.collector import Collector
from kernelopt.fitness.routes import Route
from kernelopt.fitness.tasks import Chain, Outcome, Params, Task, identity


class Workers(Protocol):
    def outcomes(self, tasks: list[Task], collector: Collector) -> Iterator[tuple[int, Outcome] | None]:
        """Outcomes as they finish, and None several times a second in between. Unwanted tasks are dropped."""

    def close(self) -> None:
        """Abandon whatever is still running."""


class CrossValidation:
    """The objective of a search. Its tasks do not depend on the workers, so neither do its results."""

    def __init__(self, route: Route, workers: Workers) -> None:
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

    def evaluate(self, chains: list[Chain]) -> Iterator[tuple[int, Outcome] | None]:
        route, scopes = self._route, {number: scope for candidates, scope in chains for number in candidates}
        tasks = [
            Task(tuple(candidates), tuple(candidates.values()), fold, scope)
            for candidates, scope in chains
            for fold in route.folds_of(scope)
        ]
        if any(chain.scope.bars for chain in chains):  # most are stopped before the turn of their later folds
            tasks.sort(key=lambda task: task.fold or 0)
        return self._workers.outcomes(tasks, Collector((len(route.scorings), len(route.splits)), scopes))
