"""Ask an optimizer for points, have the ledger evaluate the new ones, and tell it their scores."""

import math
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, cast

import numpy as np
from numpy.random import Generator

from kernelopt.fitness.tasks import WHOLE, Params, Scope, identity
from kernelopt.optimizers import Optimizer
from kernelopt.optimizers.base import GeneratorRun, takes_all_scores
from kernelopt.search.climbing import climb
from kernelopt.search.ledger import Ledger, Stop
from kernelopt.search.racing import race_through, told
from kernelopt.search.trials import Trial
from kernelopt.space import Space

_WIDEN_AFTER = 0.75  # of the budget
_WIDEN_AFTER_CLIMBING = 3  # evaluations
_EVALS_ON_ALL_ROWS = 50  # where few rows showed nothing
_STALE_BATCHES = 100  # in a row with nothing new, after which a run has converged
_STALE_DRAWS = 30  # for each candidate of a finite space


class Loop:
    """One search. Everything but the clock is deterministic, so a resumed one asks for the same candidates."""

    def __init__(self, ledger: Ledger, race: bool = False) -> None:
        self._races = race
        self._ledger, self._budget, self.trials = ledger, ledger.budget, ledger.trials
        self.stop_reason = "exhausted"
        self.widened: dict[str, str] = {}
        self.on_bounds: dict[str, str] = {}

    def run(
        self,
        optimizer: Optimizer,
        space: Space,
        rng: Generator,
        widenable: Collection[str] = (),
        rungs: Sequence[Scope] = (),
    ) -> Trial:
        """The best trial. If it comes to lie on a bound in `widenable`, the end of the budget goes beyond that.

        With `rungs`, the search climbs through those samples of the rows, and the optimizer serves only to widen,
        or if they show nothing.
        """
        self._space = space
        try:
            if rungs:
                self._climb(optimizer, rng, widenable, rungs)
            else:
                self._spend(optimizer, rng, widenable)
            self.stop_reason = "exhausted" if self._budget.left else "budget"
        except Stop as stop:
            self.stop_reason = str(stop)
        except KeyboardInterrupt:
            self.stop_reason = "interrupt"
        if self.stop_reason != "callback":  # what ran ahead of a callback depends on the number of workers
            self._ledger.accept_finished()
        best = self._winner()
        self.on_bounds = self._bounds_that_bind(best)
        return best

    def _spend(self, optimizer: Optimizer, rng: Generator, widenable: Collection[str]) -> None:
        budget, space = self._budget, self._space
        reserve_from = budget.used + math.ceil(_WIDEN_AFTER * budget.left) if widenable else budget.max_evals
        with ExitStack() as runs:
            for _ in self._search(optimizer, space, rng, reserve_from, runs):
                if budget.used >= reserve_from and budget.left > 1 and self._widen(optimizer, rng, widenable, runs):
                    return

    def _climb(self, optimizer: Optimizer, rng: Generator, widenable: Collection[str], rungs: Sequence[Scope]) -> None:
        if not climb(self._space, list(rungs), self._trials_of, rng):
            self._budget.max_evals = self._budget.used + _EVALS_ON_ALL_ROWS
            self._spend(optimizer, rng, widenable)
            return
        self._budget.max_evals = self._budget.used + _WIDEN_AFTER_CLIMBING
        with ExitStack() as runs:
            self._widen(optimizer, rng, widenable, runs)
        self._budget.max_evals = self._budget.used

    def _trials_of(self, points: Mapping[Scope, np.ndarray]) -> list[Trial]:
        """A finished trial for each point. Those that are new are evaluated as one batch."""
        fresh: dict[Scope, list[Trial]] = {}
        keys = []
        for scope, some in points.items():
            trials = [self._trial(self._space, self._space.decode(point), point) for point in some]
            distinct = {identity(trial.params): trial for trial in trials[::-1]}
            fresh[scope] = [trial for key, trial in distinct.items() if not self._ledger.find(key, scope)]
            keys += [(identity(trial.params), scope) for trial in trials]
        self._ledger.evaluate(fresh)
        return [cast(Trial, self._ledger.find(*key)) for key in keys]

    def _evaluate(self, batch: list[Trial]) -> None:
        if self._races:
            race_through(self._ledger, batch)
        else:
            self._ledger.evaluate({WHOLE: batch})

    def _widen(self, optimizer: Optimizer, rng: Generator, widenable: Collection[str], runs: ExitStack) -> bool:
        """If the best candidate lies on a bound, spend the rest of the budget beyond it."""
        if best := self._ledger.best:
            self.widened = {name: side for name, side in self._space.on_bounds(best.point).items() if name in widenable}
        if best and self.widened:
            self._wider, self._before_wider = self._space.around(best.point, self.widened), best
            self._n_before_wider = len(self.trials)
            list(self._search(optimizer, self._wider, rng, self._budget.max_evals, runs))  # runs it to its end
        return bool(self.widened)

    def _bounds_that_bind(self, best: Trial) -> dict[str, str]:
        """The ends of ranges on which `best` lies, and beyond which the search has not looked."""
        if self.widened and best.number >= self._n_before_wider:
            return dict(end for end in self._wider.on_bounds(best.point).items() if end in self.widened.items())
        return dict(end for end in self._space.on_bounds(best.point).items() if end not in self.widened.items())

    def _winner(self) -> Trial:
        if self._ledger.best is not None:
            return self._ledger.best
        if self.stop_reason == "interrupt":
            raise KeyboardInterrupt
        if self.trials:
            errors = [trial.outcome.error for trial in self.trials if trial.outcome.error]
            raise ValueError(f"All {len(errors)} candidates failed. {' | '.join(list(dict.fromkeys(errors))[:3])}")
        if self.stop_reason == "max_time":
            raise TimeoutError(
                f"No candidate finished within max_time={self._budget.max_time:g} seconds. "
                "Allow more time, or use fewer folds or n_landmarks."
            )
        raise ValueError("The optimizer proposed no candidate.")

    def _search(
        self, optimizer: Optimizer, space: Space, rng: Generator, pause_at: int, runs: ExitStack
    ) -> Iterator[None]:
        """Drive one run. It yields after each batch, and at `pause_at` evaluations, so that a range can be widened."""
        run = optimizer.start(space, self._budget.left, rng)
        if isinstance(run, GeneratorRun):
            runs.callback(run.close)
        seen: set[tuple[float, ...]] = set()
        n_stale_batches, n_stale_points, takes_all = 0, 0, takes_all_scores(optimizer)
        # Stumbling on the last few candidates of a small space takes many draws.
        patience = _STALE_DRAWS * min(space.size or 0, self._budget.max_evals)
        while self._budget.left and len(seen) != space.size:
            if n_stale_batches >= _STALE_BATCHES and n_stale_points >= patience:
                raise Stop("converged")
            points = _checked(run.ask(), space)
            if not len(points):
                return
            candidates = [space.decode(point) for point in points]
            keys = [identity(params) for params in candidates]
            first_rows: dict[Hashable, int] = {}
            for row, key in enumerate(keys):
                first_rows.setdefault(key, row)
            fresh = [row for key, row in first_rows.items() if not self._ledger.find(key)][: self._budget.left]
            n_stale_batches, n_stale_points = (0, 0) if fresh else (n_stale_batches + 1, n_stale_points + len(points))
            if space.size:
                seen.update(map(space.key, points))
            n_first = pause_at - self._budget.used if self._budget.used < pause_at else len(fresh)
            for rows in filter(None, (fresh[:n_first], fresh[n_first:])):
                self._evaluate([self._trial(space, candidates[row], points[row]) for row in rows])
                yield
            if self._budget.left:
                trials = [cast(Trial, self._ledger.find(key)) for key in keys]
                run.tell(np.array([trial.means if takes_all else told(trial, self._ledger.best) for trial in trials]))

    def _trial(self, space: Space, params: Params, point: np.ndarray) -> Trial:
        # A widened range lies outside the first space, so its candidates lose every tie.
        distance = round(space.distance_from_centre(point), 12) if space is self._space else math.inf
        n_chosen = space.n_chosen(point) if space is self._space else self._before_wider.tie_break[0]
        return Trial(params, point, (n_chosen, distance, *space.key(point)))


def _checked(points: Any, space: Space) -> np.ndarray:
    points = np.array(points, dtype=float)
    if len(points) and (points.shape[1:] != (space.n_dims,) or not np.isfinite(points).all()):
        raise ValueError(f"The optimizer must ask for finite points of shape (n, {space.n_dims}), not {points!r}.")
    return np.clip(points, 0, 1)
