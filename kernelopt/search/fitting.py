"""One run of `KernelSearchCV.fit`: check the input, lay out the space, start the workers and drive the loop."""

import warnings
from contextlib import ExitStack, closing, suppress
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import check_array, get_tags, indexable
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import type_of_target

from kernelopt.fitness.cross_validation import CrossValidation, Workers, choose_route
from kernelopt.fitness.pipelines import final_step
from kernelopt.fitness.routes import CloneAndFit, ClosedFormLeaveOneOut, ReuseFolds
from kernelopt.fitness.scoring import Scoring
from kernelopt.fitness.splits import Rows, draw_splits
from kernelopt.fitness.threads import Threads
from kernelopt.learners.classifier import plain_labels
from kernelopt.learners.training import TrainingSet, checked_weights
from kernelopt.optimizers import default_budget, optimizer_from
from kernelopt.runtime.memory import keep_freed_memory, memory_budget
from kernelopt.runtime.threads import available_threads, one_blas_thread
from kernelopt.search.auto_kernel import auto_branches
from kernelopt.search.budget import Budget, seed_from
from kernelopt.search.callbacks import progress_bar
from kernelopt.search.journal import Journal
from kernelopt.search.loop import Loop
from kernelopt.search.spaces import add_hints, derived_branch, given_space, names_in, space_of
from kernelopt.space import Hints, Space

_THREADS_FROM = 400  # rows; below this a solve is so short that threads only queue for the GIL
_MOST_TASKS_UNDER_WAY = 64
_PAUSED_BYTES = 2**29
_MOST_PATIENCE = 2.0  # seconds before a solve counts as slow


class SearchRun:
    """Runs the search that `settings`, a `KernelSearchCV`, describes. Its attributes are the results."""

    def __init__(self, settings: Any, X: Any, y: Any, groups: Any, sample_weight: Any) -> None:
        self._settings = settings
        self.notes: list[str] = []
        self.budget = Budget(settings.max_evals, settings.max_time)
        optimizer, n_cores = optimizer_from(settings.optimizer), available_threads()
        callbacks = [settings.callbacks] if callable(settings.callbacks) else list(settings.callbacks or ())
        keep_freed_memory()
        with ExitStack() as stack:
            stack.enter_context(one_blas_thread())
            self._journal = (
                None if settings.journal is None else stack.enter_context(closing(Journal(settings.journal)))
            )
            self.seed = seed_from(settings.random_state)
            if self._journal and settings.random_state is None:
                self.seed = self._journal.remember("seed", lambda: self.seed)
            self.route = self._route(X, y, groups, sample_weight)
            training = self._whole_training_set()
            space = None if settings.space is None else given_space(settings.space, self.route)
            if self._journal:
                self._journal.check(self._identity(groups, optimizer))
            if settings.verbose:
                callbacks.append(stack.enter_context(progress_bar(self.budget)))
            self.space = space or self._derived_space(training)
            if isinstance(self.route, ReuseFolds):
                add_hints(self.space, self.route, training, self.budget, self.seed, self._journal)
            self.budget.max_evals = self.budget.max_evals or self.budget.used + default_budget(optimizer, self.space)
            self._warn_of_slow_leave_one_out()
            workers = stack.enter_context(closing(self._workers(n_cores)))
            self.loop = Loop(CrossValidation(self.route, workers), self.budget, callbacks, self._journal)
            widenable = (
                [axis.name for axis in self.space.axes if hasattr(axis.dimension, "beyond")]
                if settings.widen and not space
                else []
            )
            self.best = self.loop.run(optimizer, self.space, np.random.default_rng(self.seed), widenable)
        self.space.hints = Hints()  # they hold the data
        self._note_what_happened()

    def _route(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> CloneAndFit:
        settings = self._settings
        estimator = clone(settings.estimator)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, self.seed))
        if y is None and get_tags(estimator).target_tags.required:
            raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
        X, y, groups = indexable(
            *(
                part if part is None or hasattr(part, "shape") or isinstance(part, list) else np.asarray(part)
                for part in (X, y, groups)
            )
        )
        classes = None
        if y is not None:
            y = plain_labels(y) if is_classifier(estimator) else y
            checked = check_array(y, dtype=None, ensure_2d=False, input_name="y")
            if is_classifier(estimator) and type_of_target(checked, "y") in ("binary", "multiclass"):
                classes = np.unique(checked)
                if len(classes) < 2:
                    raise ValueError(f"y holds only one class, {classes.tolist()}. At least two are needed.")
        scoring = Scoring(settings.scoring, estimator, classes)
        rows = Rows(X, y, None if sample_weight is None else checked_weights(sample_weight, len(y)))
        if rows.weights is not None:
            scoring.check_takes_weights()
        learner = final_step(estimator)
        if getattr(learner, "probability", None) is False and scoring.needs_probabilities(X, y):
            learner.set_params(probability=True)
        if classes is not None and isinstance(getattr(learner, "class_weight", None), dict):
            # Naming every class keeps the weights valid in a fold that lacks one.
            weights = compute_class_weight(learner.class_weight, classes=classes, y=checked.ravel())
            learner.set_params(class_weight=dict(zip(classes.tolist(), weights.tolist(), strict=True)))
        splits = draw_splits(settings.cv, X, y, groups, classes is not None, self.seed)
        self._names = set() if settings.space is None else names_in(settings.space)
        return choose_route(estimator, rows, splits, scoring, self._names)

    def _whole_training_set(self) -> TrainingSet | None:
        """All rows as the learner sees them. Preparing them also refuses bad data before any search."""
        route = self.route
        if not isinstance(route, ReuseFolds) or any(map(route.is_preparation, self._names)):
            return None
        train = route.splits[0][0]
        if route.has_preprocessing and self._settings.space is not None:
            # With no ranges to derive, a fold serves as well, and its preprocessing is needed anyway.
            training = route.fold(0, {}, route.preparation_of({})).training
        else:
            training = route.prepare_all({})[1]
        route.learner.check_memory(len(route.rows.y) if self._settings.refit else len(train))
        return training

    def _identity(self, groups: Any, optimizer: Any) -> dict[str, Any]:
        route, settings = self.route, self._settings
        return {
            "data (X)": route.rows.X, "data (y)": route.rows.y, "groups": groups, "sample_weight": route.rows.weights,
            "random_state": self.seed, "cv": route.splits, "estimator": route.estimator, "space": settings.space,
            "optimizer": optimizer, "scoring": route.scoring.given,
            "max_evals": settings.max_evals, "widen": settings.widen,
        }  # fmt: skip

    def _derived_space(self, training: TrainingSet | None) -> Space:
        route = self.route
        if training is None or not isinstance(route, ReuseFolds):
            name = type(final_step(route.estimator)).__name__
            raise ValueError(f"{name} is not one of kernelopt's learners, so no ranges can be derived. Give a space.")
        if isinstance(route.learner.kernel, str) and route.learner.kernel == "auto":
            return space_of(
                auto_branches(route, training, self.budget, self.seed, self._journal, self.notes), route.prefix
            )
        return space_of([derived_branch(route.learner, training)], route.prefix)

    def _warn_of_slow_leave_one_out(self) -> None:
        if isinstance(self.route, ClosedFormLeaveOneOut):
            with suppress(ValueError):  # a bad candidate is the search's to record
                if obstacle := self.route.obstacle(self.space.decode(np.full(self.space.n_dims, 0.5))):
                    self.notes.append(
                        f"Leave-one-out refits for every row, because {obstacle}. The closed form is far faster: "
                        "scale the features before the search, and give it a plain LS-SVM with scale=False."
                    )
                    warnings.warn(self.notes[-1], stacklevel=4)

    def _workers(self, n_cores: int) -> Workers:
        settings, route = self._settings, self.route
        backend, n_jobs = joblib.parallel.get_active_backend()
        client = settings.client or getattr(backend, "client", None)
        if client is not None:
            from kernelopt.fitness.cluster import Cluster

            return Cluster(route, client)
        n_rows, n_jobs = len(route.splits[0][0]), settings.n_jobs if settings.n_jobs is not None else n_jobs
        capacity = n_spare = _MOST_TASKS_UNDER_WAY
        if isinstance(route, ReuseFolds):
            # A quarter of the budget is for the caches, and the validation rows add a quarter to a fit.
            task_bytes = 1.25 * route.learner.memory_needed(n_rows)
            capacity = int(0.75 * memory_budget() / task_bytes)
            if settings.max_time is None:  # then pausing only serves a Ctrl-C, which is not worth gigabytes
                n_spare = min(n_spare, int(_PAUSED_BYTES / task_bytes))
        if n_jobs is None:
            n_threads = n_cores if isinstance(route, ReuseFolds) and n_rows >= _THREADS_FROM else 1
        else:
            n_threads = joblib.effective_n_jobs(n_jobs)
        patience = min(self.budget.max_time / (5 * len(route.splits)), _MOST_PATIENCE)
        return Threads(
            route,
            n_threads,
            int(np.clip(capacity, 1, n_threads + n_spare)),
            patience,
            lockstep=bool(self._journal or settings.callbacks),
        )

    def _note_what_happened(self) -> None:
        loop = self.loop
        for name, side in loop.widened.items():
            self.notes.append(f"The best {name} lay on the {side} bound of its range, so the range was widened.")
        for name, side in loop.on_bounds.items():
            self.notes.append(f"The best {name} lies on the {side} bound of its range; a better value may lie beyond.")
        if failures := [trial.outcome.error for trial in loop.trials if trial.outcome.error]:
            self.notes.append(f"{len(failures)} of {len(loop.trials)} candidates failed; the first with {failures[0]}")
        if not self.best.outcome.converged:
            self.notes.append("The solver did not converge for the best candidate.")
        if loop.stop_reason in ("max_time", "interrupt"):
            cause = "max_time ran out" if loop.stop_reason == "max_time" else "it was interrupted"
            self.notes.append(f"The search ended after {len(loop.trials)} candidates, because {cause}.")
