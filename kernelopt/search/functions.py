"""Minimise any function with the same optimizers, spaces and loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelopt.fitness.tasks import Chain, Outcome, Params, cause_of
from kernelopt.optimizers import default_budget, optimizer_from
from kernelopt.runtime.compiling import clock
from kernelopt.search.budget import Budget, seed_from
from kernelopt.search.ledger import Callback, Ledger
from kernelopt.search.loop import Loop
from kernelopt.search.trials import results_table
from kernelopt.space import Space


@dataclass
class Minimum:
    """The result of `minimize`.

    Attributes
    ----------
    best_params : dict
    best_value : float
    results : dict
        The columns `params`, `value`, `error`, `elapsed` and `evaluations`, in the order of evaluation.
    stop_reason : str
        As `KernelSearchCV.stop_reason_`.
    """

    best_params: Params
    best_value: float
    results: dict[str, Any]
    stop_reason: str


@dataclass
class _Negated:
    function: Callable[[Params], float]

    def chains(self, candidates: list[Params]) -> list[list[int]]:
        return [[position] for position in range(len(candidates))]

    def evaluate(self, chains: list[Chain]) -> Iterator[tuple[int, Outcome] | None]:
        for number, params in (item for chain in chains for item in chain.candidates.items()):
            started = clock()
            try:
                value = float(self.function(dict(params)))
                error = None if math.isfinite(value) else f"The function returned {value}."
            except Exception as raised:
                error = cause_of(raised)
            yield number, Outcome(np.array([[math.nan if error else -value]]), clock() - started, error=error)
            yield None


def minimize(
    function: Callable[[Params], float],
    space: Any,
    *,
    optimizer: Any = "auto",
    max_evals: int | None,
    max_time: float | None = None,
    random_state: Any = None,
    callbacks: Sequence[Callback] = (),
) -> Minimum:
    """Find the parameters at which `function` is least.

    Parameters
    ----------
    function : callable
        Takes a dict of parameters and returns a number. An error, NaN or infinity is recorded and ranks last.
    space, optimizer, max_evals, max_time, random_state, callbacks
        As for `KernelSearchCV`. Callbacks see the negated value as a trial's score. Ctrl-C raises
        `KeyboardInterrupt`: to have the trials so far, keep them from a callback.
    """
    if not callable(function):
        raise ValueError(f"function must be callable with a dict of parameters, not {function!r}.")
    space = space if isinstance(space, Space) else Space(space)
    optimizer, budget = optimizer_from(optimizer), Budget(max_evals, max_time)
    budget.max_evals = budget.max_evals or default_budget(optimizer, space)
    loop = Loop(Ledger(_Negated(function), budget, callbacks))
    best = loop.run(optimizer, space, np.random.default_rng(seed_from(random_state)))
    if loop.stop_reason == "interrupt":
        raise KeyboardInterrupt
    table = results_table(loop.trials)
    shared = {name: table[name] for name in ("params", "error", "elapsed", "evaluations")}
    results = {"value": -table["mean_test_score"], **shared}
    return Minimum(best.params, -best.score, results, loop.stop_reason)
