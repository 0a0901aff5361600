"""The trials of one search: each candidate is evaluated once, recorded in order, and ranked."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from kernelopt.fitness.tasks import WHOLE, Chain, Outcome, Params, Scope, identity
from kernelopt.search.budget import Budget
from kernelopt.search.journal import Journal
from kernelopt.search.trials import Trial

Callback = Callable[[Sequence[Trial]], Any]
"""Called with the trials so far, after each. A true result stops the search."""


class Objective(Protocol):
    def chains(self, candidates: list[Params]) -> list[list[int]]:
        """The positions of the candidates, grouped and ordered as they are best evaluated."""

    def evaluate(self, chains: list[Chain]) -> Iterator[tuple[int, Outcome] | None]:
        """Each numbered candidate's outcome, in any order. None only lets the caller look at the clock."""


class Stop(Exception):
    """Carries the reason for which the search ends."""


class Ledger:
    """Charges the budget, and takes an outcome from the journal where it can and from the objective otherwise."""

    def __init__(
        self, objective: Objective, budget: Budget, callbacks: Sequence[Callback] = (), journal: Journal | None = None
    ) -> None:
        self._objective, self.budget, self._callbacks, self._journal = objective, budget, callbacks, journal
        self._known: dict[Hashable, Trial] = {}
        self._pending: dict[int, Trial] = {}
        self.trials: list[Trial] = []
        self.best: Trial | None = None

    def find(self, key: Hashable, scope: Scope = WHOLE) -> Trial | None:
        """The trial of the parameters with this `identity`."""
        return self._known.get((key, scope.key))

    def evaluate(self, batch: Mapping[Scope, list[Trial]]) -> None:
        """Number these new trials and give them their outcomes. Raises `Stop` for the clock or a callback."""
        chains = [chain for scope, trials in batch.items() for chain in self._enter(trials, scope)]
        scopes = {number: chain.scope for chain in chains for number in chain.candidates}
        self._release()
        if chains:
            self._check_clock()
        for finished in self._objective.evaluate(chains):
            if finished and finished[0] in self._pending and not (trial := self._pending[finished[0]]).outcome:
                trial.record(finished[1], self.budget.elapsed_at(finished[1]))
                if self._journal:
                    self._journal.write(trial, scopes[trial.number])
                self._release()
            if self._pending and not finished:  # everything that has finished is recorded first
                self._check_clock()

    def _enter(self, batch: list[Trial], scope: Scope) -> Iterator[Chain]:
        """Number and charge the trials, and yield the chains that the journal cannot answer."""
        for positions in self._objective.chains([trial.params for trial in batch]):
            trials = [batch[position] for position in positions]
            for trial in trials:
                self.budget.used += 1
                trial.n_rows = None if scope.rows is None else len(scope.rows)
                trial.number, trial.evaluations = len(self._known), self.budget.used
                self._known[identity(trial.params), scope.key] = self._pending[trial.number] = trial
            if self._journal:
                self._restore(self._journal, trials, scope)
            if not all(trial.outcome for trial in trials):  # warm starts need the whole chain again
                yield _chain(trials, scope)

    def accept_finished(self) -> None:
        """After an early end, keep the trials that were waiting for an earlier one."""
        for trial in self._pending.values():
            if trial.outcome and trial not in self.trials[-1:]:
                self._accept(trial)

    def _restore(self, journal: Journal, trials: list[Trial], scope: Scope) -> None:
        stored = {trial.number: found for trial in trials if (found := journal.find(trial.params, scope))}
        if journal.is_in_doubt and any(not outcome.error for outcome, _ in stored.values()):
            anew = dict(filter(None, self._objective.evaluate([_chain(trials, scope)])))
            if not journal.still_holds([(outcome, anew[number]) for number, (outcome, _) in stored.items()]):
                return
        for number, (outcome, elapsed) in stored.items():
            self._pending[number].record(outcome, elapsed)
            self.budget.resume_at(elapsed)

    def _check_clock(self) -> None:
        if self.budget.seconds_left <= 0:
            raise Stop("max_time")

    def _release(self) -> None:
        """Pass finished trials on in their own order, whichever worker was first."""
        while (trial := self._pending.get(len(self.trials))) and trial.outcome:
            self._accept(trial)
            del self._pending[trial.number]
            if any([callback(self.trials) for callback in self._callbacks]):  # noqa: C419 (all of them must see it)
                raise Stop("callback")

    def _accept(self, trial: Trial) -> None:
        self.trials.append(trial)
        if trial.outcome.status == "complete" and (self.best is None or trial.merit < self.best.merit):
            self.best = trial


def _chain(trials: list[Trial], scope: Scope) -> Chain:
    return Chain({trial.number: trial.params for trial in trials}, scope)
