"""One run of `KernelSearchCV.fit`: lay out the space, start the workers and drive the loop."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier

from kernelopt.fitness.cross_validation import CrossValidation
from kernelopt.fitness.routes import ClosedFormLeaveOneOut, ReuseFolds
from kernelopt.fitness.scoring import named_scorers
from kernelopt.fitness.splits import LeaveOneOutSplits
from kernelopt.fitness.tasks import Scope
from kernelopt.fitness.workers import count_threads, start_workers
from kernelopt.optimizers import Auto, default_budget, optimizer_from
from kernelopt.optimizers.auto import MANY_COORDINATES
from kernelopt.optimizers.base import takes_all_scores
from kernelopt.optimizers.cube import n_active_coordinates
from kernelopt.runtime.checks import check_choice
from kernelopt.runtime.executors import Crew, working_with
from kernelopt.runtime.memory import keep_freed_memory
from kernelopt.runtime.progress import progress_bar
from kernelopt.runtime.threads import available_threads, one_blas_thread
from kernelopt.search.budget import Budget, seed_from
from kernelopt.search.callbacks import showing
from kernelopt.search.climbing import CLIMB_FROM, rungs
from kernelopt.search.inputs import route_for
from kernelopt.search.journal import Journal
from kernelopt.search.layout import Layout
from kernelopt.search.ledger import Ledger
from kernelopt.search.loop import Loop
from kernelopt.search.trials import results_table
from kernelopt.space import Hints, Space

_ON_ONE_ROW = {
    "balanced_accuracy": "the plain accuracy",
    "neg_root_mean_squared_error": "the mean absolute error",
    "neg_trimmed_mean_squared_error": "the untrimmed error",
}


class SearchRun:
    """The search that `settings`, a `KernelSearchCV`, describes. After `run`, its attributes are the results."""

    def __init__(self, settings: Any) -> None:
        self._settings, self._optimizer = settings, optimizer_from(settings.optimizer)
        self._journal: Journal | None = None
        self.budget, self.seed = Budget(settings.max_evals, settings.max_time), seed_from(settings.random_state)
        self.notes: list[str] = []
        self.range_notes: list[str] = []  # on the search's own ranges and choices

    def run(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> Self:
        settings, budget, n_cores = self._settings, self.budget, available_threads()
        callbacks = [settings.callbacks] if callable(settings.callbacks) else list(settings.callbacks or ())
        keep_freed_memory()
        with one_blas_thread(), ExitStack() as stack:
            if settings.journal is not None:
                self._journal = stack.enter_context(closing(Journal(settings.journal)))
                if settings.random_state is None:
                    self.seed = self._journal.remember("seed", lambda: self.seed)
            self.route = route_for(settings, X, y, groups, sample_weight, self.seed)
            names = list(named_scorers(settings.scoring, settings.refit))
            by_name = {name: each.given for name, each in zip(names, self.route.scorings, strict=True)}
            self.scoring = by_name["score"] if names == ["score"] else by_name
            layout = Layout(self.route, settings.space, settings.extra_space, settings.select_features)
            if self._journal:
                self._journal.enter(self._identity(groups))
            if settings.verbose:
                callbacks.append(showing(stack.enter_context(progress_bar("Searching")), self.budget))
            n_threads = count_threads(self.route, settings.n_jobs, n_cores)
            with working_with(Crew(n_threads, client=False)):  # gradient steps watch this process's clock
                self._layout, self.space = layout, self._space_for(layout)
            budget.max_evals = budget.max_evals or budget.used + default_budget(self._optimizer, self.space)
            self._warn_of_leave_one_out()
            lockstep = bool(self._journal or settings.callbacks)
            workers = start_workers(self.route, settings.client, n_threads, budget.max_time, lockstep)
            stack.enter_context(closing(workers))
            self.loop = Loop(
                Ledger(CrossValidation(self.route, workers), self.budget, callbacks, self._journal), self._races()
            )
            # Widening serves the best candidate alone, and not a front.
            widenable = layout.widenable(self.space) if settings.widen and not takes_all_scores(self._optimizer) else []
            rng = np.random.default_rng(self.seed)
            best = self.loop.run(self._optimizer, self.space, rng, widenable, self._rungs(rng))
        self.space.hints = Hints()  # they hold the data
        self.results = results_table(self.loop.trials, names)
        self.best_index = self._chosen_by(settings.refit) if callable(settings.refit) else self.loop.trials.index(best)
        self.best = self.loop.trials[self.best_index]
        self._note_what_happened()
        return self

    def _races(self) -> bool:
        check_choice("race", self._settings.race, (True, False))
        if self._settings.race and takes_all_scores(self._optimizer):
            raise ValueError("race=True follows one score, and a front needs all of them. Leave it out.")
        return self._settings.race and not isinstance(self.route, ClosedFormLeaveOneOut)  # which has all folds at once

    def _rungs(self, rng: np.random.Generator) -> list[Scope]:
        """Only a default search climbs. Any limit might end it before a candidate had its real score."""
        settings, route = self._settings, self.route
        given = settings.space, settings.extra_space, settings.max_evals, settings.max_time, settings.callbacks or None
        is_default = isinstance(self._optimizer, Auto) and all(each is None for each in given)
        if not is_default or settings.select_features or callable(settings.refit) or len(route.scorings) > 1:
            return []
        if type(route) is not ReuseFolds or route.learner.n_landmarks or len(route.rows.y) < CLIMB_FROM:
            return []
        if self.space.size or n_active_coordinates(self.space) >= MANY_COORDINATES:
            return []
        return rungs(len(route.rows.y), np.asarray(route.rows.y) if is_classifier(route.learner) else None, rng)

    def _chosen_by(self, refit: Callable[[dict[str, Any]], int]) -> int:
        index, n_trials = refit(self.results), len(self.loop.trials)
        if not isinstance(index, Integral):
            raise TypeError(f"refit must return an integer, the best_index_ in cv_results_, not {index!r}.")
        if not 0 <= index < n_trials:
            raise IndexError(f"refit returned an index out of range, {index}. cv_results_ has {n_trials} rows.")
        if self.loop.trials[index].outcome.status == "estimate":
            raise ValueError(f"refit chose candidate {index}, which the race stopped. Skip NaN, as np.nanargmax does.")
        if error := self.loop.trials[index].outcome.error:
            raise ValueError(
                f"refit chose candidate {index}, which failed with {error} A failure's mean_test_score is NaN: "
                "skip those, as np.nanargmax does."
            )
        return index

    def _space_for(self, layout: Layout) -> Space:
        fit_ratios = isinstance(self._optimizer, Auto)  # any other optimizer was named in order to tune them
        space = layout.space(self.budget, self.seed, self._journal, fit_ratios, bool(self._settings.refit))
        self.notes += layout.notes
        self.range_notes += layout.range_notes
        return space

    def selected_features(self) -> np.ndarray | None:
        return self._layout.selected_features(self.best.params)

    def _identity(self, groups: Any) -> dict[str, Any]:
        route, settings = self.route, self._settings
        additions = [settings.extra_space, settings.select_features]
        space = [settings.space, *additions] if any(additions) else settings.space
        return {
            "data (X)": route.rows.X, "data (y)": route.rows.y, "groups": groups, "sample_weight": route.rows.weights,
            "random_state": self.seed, "cv": route.splits, "estimator": route.estimator, "space": space,
            "optimizer": self._optimizer, "scoring": self.scoring,
            "max_evals": settings.max_evals, "widen": settings.widen,
        }  # fmt: skip

    def _warn_of_leave_one_out(self) -> None:
        route, problems = self.route, []
        if isinstance(route.splits, LeaveOneOutSplits) and route.scorings[0].name in _ON_ONE_ROW:
            problems.append(
                f"Leave-one-out scores each row alone, so {route.scorings[0].name} becomes "
                f"{_ON_ONE_ROW[route.scorings[0].name]}. Use a number of folds to keep its meaning."
            )
        if isinstance(route, ClosedFormLeaveOneOut):
            with suppress(ValueError):  # a bad candidate is the search's to record
                params = self.space.decode(np.full(self.space.n_dims, 0.5))
                if obstacle := route.obstacle(params, route.prepare_all(params)[1]):
                    problems.append(
                        f"Leave-one-out refits for every row, because {obstacle}. The closed form is far faster: "
                        "scale the features before the search, and give it a plain LS-SVM with scale=False."
                    )
        for problem in problems:
            self.notes.append(problem)
            warnings.warn(problem, stacklevel=4)

    def _note_what_happened(self) -> None:
        loop, remark = self.loop, self.range_notes.append
        for name, side in loop.widened.items():
            if name not in loop.on_bounds:
                remark(f"The best {name} lay on the {side} bound of its range, so the range was widened.")
        for name, side in loop.on_bounds.items():
            its_range = "its widened range" if name in loop.widened else "its range"
            remark(f"The best {name} lies on the {side} bound of {its_range}; a better value may lie beyond.")
        if failures := [trial.outcome.error for trial in loop.trials if trial.outcome.error]:
            self.notes.append(f"{len(failures)} of {len(loop.trials)} candidates failed; the first with {failures[0]}")
        if not self.best.outcome.converged:
            self.notes.append("The solver did not converge for the best candidate.")
        if loop.stop_reason in ("max_time", "interrupt"):
            cause = "max_time ran out" if loop.stop_reason == "max_time" else "it was interrupted"
            self.notes.append(f"The search ended after {len(loop.trials)} candidates, because {cause}.")
