"""A batch of candidates in, outcomes out: which are solved together, and in what order."""

import math
from collections.abc import Iterator
from itertools import pairwise
from numbers import Real
from typing import Any, Protocol

import numpy as np

from kernelopt.fitness.routes import Route
from kernelopt.fitness.tasks import WHOLE, Collector, Outcome, Params, Scope, Task, identity

_STAGES = (0, 0.2, 0.4, 0.6, 1)  # the shares of the folds after which a race is judged


class Workers(Protocol):
    def outcomes(self, tasks: list[Task], collector: Collector) -> Iterator[tuple[int, Outcome] | None]:
        """Outcomes as they finish, and None several times a second in between."""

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

    def evaluate(self, chains: list[dict[int, Params]], scope: Scope = WHOLE) -> Iterator[tuple[int, Outcome] | None]:
        if scope.rivals is not None:
            return self._race(chains, scope.rivals)
        route, folds = self._route, self._route.folds_of(scope)
        tasks = [Task(tuple(chain), tuple(chain.values()), fold, scope) for chain in chains for fold in folds]
        return self._workers.outcomes(tasks, Collector((len(route.scorings), len(route.splits)), scope))

    def _race(self, chains: list[dict[int, Params]], rivals: np.ndarray) -> Iterator[tuple[int, Outcome] | None]:
        n_folds, so_far = rivals.shape[1], dict[int, Outcome]()
        for start, stop in pairwise(sorted({math.ceil(share * n_folds) for share in _STAGES})):
            bar, going_on = rivals[:, :stop].mean(axis=1).min(), set()
            for finished in self.evaluate(chains, Scope(tuple(range(start, stop)))):
                if finished:
                    number, outcome = finished
                    outcome = so_far[number] = so_far[number].joined(outcome) if start else outcome
                    if stop < n_folds and outcome.scores[:stop].mean() >= bar - 1e-12 * abs(bar):
                        going_on.add(number)
                        continue
                yield finished and (number, outcome)
            chains = [rest for chain in chains if (rest := {key: chain[key] for key in chain if key in going_on})]
