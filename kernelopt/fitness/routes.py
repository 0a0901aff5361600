"""The three ways to score a task: by cloning and fitting, by reusing a fold's work, and by a closed form."""

import math
import threading
from collections.abc import Collection, Hashable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from kernelopt.fitness import pipelines
from kernelopt.fitness.metrics import BY_ROW
from kernelopt.fitness.pipelines import Steps, final_prefix, final_step, leading_steps, target_transformers, wrappers
from kernelopt.fitness.predictions import Predictions
from kernelopt.fitness.preprocessing import fit_preprocessing
from kernelopt.fitness.scoring import Scoring
from kernelopt.fitness.splits import LeaveOneOutSplits, Rows, Splits, stratified_sample
from kernelopt.fitness.tasks import WHOLE, FoldResult, FoldScores, Params, Scope, Task, cause_of, identity
from kernelopt.fitness.weights import fit_arguments
from kernelopt.kernels.pairs import Pairs
from kernelopt.learners import KernelMachine
from kernelopt.learners.lssvm import LeastSquares
from kernelopt.learners.training import Query, TrainingSet
from kernelopt.runtime.compiling import clock
from kernelopt.runtime.interrupts import without_pausing
from kernelopt.runtime.memory import Allowance, memory_budget

_DISTANCE_BYTES = 320 * 2**20  # five folds of 3,000 rows; beyond that, the solve dwarfs the distances
_LEAST_VALIDATION_ROWS = 600  # in each fold of an estimate, where there are as many


def configured(estimator: Any, params: Params) -> Any:
    return clone(estimator).set_params(**clone(params, safe=False))


def fit(estimator: Any, rows: Rows) -> Any:
    return estimator.fit(rows.X, rows.y, **fit_arguments(estimator, rows.weights))


class Route:
    """The base route, which clones and fits any estimator. The search follows the first of the `scorings`."""

    learner: KernelMachine | None = None
    """The last step, if a subclass knows how to share its work."""
    path: str | None = None
    """The parameter along which a task holds several candidates."""

    def __init__(self, estimator: Any, rows: Rows, splits: Splits, scorings: Sequence[Scoring]) -> None:
        self.estimator, self.rows, self.splits, self.scorings = estimator, rows, splits, scorings
        self.prefix = final_prefix(estimator)
        is_chained = any(len(layer) > 1 for layer in wrappers(estimator) if isinstance(layer, Pipeline))
        self._transforms_target = bool(target_transformers(estimator))
        self.has_preprocessing = is_chained or self._transforms_target
        self._pairwise = get_tags(final_step(estimator)).input_tags.pairwise and not leading_steps(estimator)
        self._needs_estimator = not all(scoring.name for scoring in scorings)

    def check_names(self, params: Params) -> None:
        configured(self.estimator, params)

    def folds_of(self, scope: Scope) -> Sequence[int | None]:
        """Those that each get a task."""
        return scope.folds or range(len(self.splits))

    def split(self, fold: Any, scope: Scope) -> tuple[Rows, Rows]:
        train, test = self.splits[fold]
        if scope.rows is not None:
            train = train[np.isin(train, scope.rows)]
            test = self._thinned(test, max(len(train), _LEAST_VALIDATION_ROWS))
        columns = train if self._pairwise else None
        return self.rows.take(train, columns), self.rows.take(test, columns)

    def _thinned(self, test: np.ndarray, n_rows: int) -> np.ndarray:
        """Scoring a sample's model on all of many validation rows would cost more than its fit."""
        if len(test) < 2 * n_rows:
            return test
        classes = np.asarray(self.rows.y)[test] if is_classifier(self.estimator) else None
        lots = np.random.default_rng(0).permutation(len(test))
        return test[np.sort(stratified_sample(lots, classes, n_rows / len(test)))]

    def scores(self, task: Task) -> Iterator[FoldScores]:
        train, test = self.split(task.fold, task.scope)
        for params in task.candidates:
            estimator = fit(configured(self.estimator, params), train)
            yield self._scored(Predictions.of_estimator(estimator, test.X), estimator, test)

    def _scored(self, predictions: Predictions, estimator: Any, test: Rows) -> FoldScores:
        scores = [each(predictions if each.name else estimator, test.X, test.y, test.weights) for each in self.scorings]
        return FoldScores(tuple(scores))


@dataclass
class Fold:
    estimator: BaseEstimator  # fitted, but for its last step
    training: TrainingSet
    validation: Pairs
    test: Rows


class ReuseFolds(Route):
    """One of our learners, alone or as the last step. Each fold is preprocessed and measured once."""

    learner: KernelMachine

    def __init__(self, estimator: Any, rows: Rows, splits: Splits, scorings: Sequence[Scoring]) -> None:
        super().__init__(estimator, rows, splits, scorings)
        self.learner = final_step(estimator)
        self.path = self.learner.path_parameter and self.prefix + self.learner.path_parameter
        budget = memory_budget()
        is_large = self.learner.n_landmarks is None and 8 * len(self.splits[0][0]) ** 2 > _DISTANCE_BYTES
        self._for_distances = Allowance(0 if is_large else min(_DISTANCE_BYTES, budget // 8))
        self._for_folds = Allowance(budget // 8)
        self._folds: dict[Hashable, Fold] = {}
        self._locks: dict[int, threading.Lock] = {}

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A copy on another machine starts with empty caches."""
        return type(self), (self.estimator, self.rows, self.splits, self.scorings)

    def learner_with(self, params: Params) -> KernelMachine:
        own = {name.removeprefix(self.prefix): value for name, value in params.items() if name.startswith(self.prefix)}
        return self.learner.with_params(own)

    def check_names(self, params: Params) -> None:
        self.learner_with(params)
        if earlier := {name: value for name, value in params.items() if not name.startswith(self.prefix)}:
            super().check_names(earlier)

    def is_preparation(self, name: str) -> bool:
        return not name.startswith(self.prefix) or name.removeprefix(self.prefix) in self.learner.preparation_parameters

    def prepare(self, params: Params, rows: Rows, allowance: Allowance | None = None) -> tuple[Any, TrainingSet]:
        """The estimator with its preprocessing fitted on `rows`, and what the learner makes of the output."""
        if self.has_preprocessing:
            earlier = {name: value for name, value in params.items() if not name.startswith(self.prefix)}
            estimator, rows = fit_preprocessing(configured(self.estimator, earlier), rows)
            weights = rows.weights
        else:
            estimator, weights = self.estimator, fit_arguments(self.learner, rows.weights).get("sample_weight")
        return estimator, self.learner_with(params).prepare(rows.X, rows.y, weights, allowance)

    def prepare_all(self, params: Params) -> tuple[Steps, TrainingSet]:
        """The fitted steps and the training set of all rows, not resampled, so that the splits still number them."""
        rows = deepcopy(self.rows) if self.has_preprocessing else self.rows  # a step may work in place
        estimator, training = self.prepare(params | pipelines.samplers_off(self.estimator), rows)
        return leading_steps(estimator), training

    def fold(self, number: Any, params: Params, scope: Scope = WHOLE) -> Fold:
        key = number, scope.rows_key, identity({name: params[name] for name in filter(self.is_preparation, params)})
        if key in self._folds:
            return self._folds[key]
        with without_pausing(), self._locks.setdefault(number, threading.Lock()):
            if (fold := self._folds.get(key)) is None:
                train, test = self.split(number, scope)
                estimator, training = self.prepare(params, train, self._for_distances)
                X = deepcopy(test.X) if self._needs_estimator else test.X  # a step may work in place
                X = pipelines.transform(leading_steps(estimator), X)
                validation = self.learner_with(params).validation_pairs(training, X, self._for_distances)
                # A named scorer never looks at X, so only a user's function makes us keep it.
                test = test if self._needs_estimator else Rows(None, np.asarray(test.y), test.weights)
                fold = Fold(estimator, training, validation, test)
                if self._for_folds.take(2 * (training.pairs.rows.nbytes + validation.rows.nbytes)):
                    self._folds[key] = fold
            return fold

    def has_stable_columns(self) -> bool:
        """A selector or an encoder may give each fold other columns, which no one subset or set of widths suits."""

        def columns_of(steps: Steps, training: TrainingSet) -> list[Any]:
            return [len(training.scaling.unit), *(pipelines.feature_names([step]) for step in steps)]

        if not self.has_preprocessing:
            return True
        folds, whole = (self.fold(fold, {}) for fold in range(len(self.splits))), columns_of(*self.prepare_all({}))
        return all(columns_of(leading_steps(fold.estimator), fold.training) == whole for fold in folds)

    def _path_values(self, task: Task) -> list[float] | None:
        return [params[self.path] for params in task.candidates] if self.path in task.candidates[0] else None

    def scores(self, task: Task) -> Iterator[FoldScores]:
        fold, learner = self.fold(task.fold, task.candidates[0], task.scope), self.learner_with(task.candidates[0])
        query, test, last, estimator = Query(fold.validation.rows, fold.validation), fold.test, None, None
        # The query has been through the other steps.
        layers = target_transformers(fold.estimator) if self._transforms_target else []
        models = learner.fit_path(fold.training, self._path_values(task))
        for params, model in zip(task.candidates, models, strict=True):
            if self._needs_estimator:
                held = self.learner_with(params).hold(model, fold.training)
                estimator = pipelines.wrapped(held, wrappers(fold.estimator))
                test = replace(test, X=deepcopy(fold.test.X)) if self.has_preprocessing else test
            # Once a larger C changes nothing, a learner yields the same model again.
            if model is not last or self._needs_estimator:
                predictions = Predictions.of_model(model, query, layers)
                found, last = self._scored(predictions, estimator, test), model
            yield found if model.converged else found._replace(converged=False)


class ClosedFormLeaveOneOut(ReuseFolds):
    """An LS-SVM, which gives every row's leave-one-out prediction from one fit. Candidates where it cannot, refit."""

    def folds_of(self, scope: Scope) -> Sequence[int | None]:
        return super().folds_of(scope) if scope.key else [None]

    def obstacle(self, params: Params, training: TrainingSet) -> str | None:
        """Why the closed form does not hold for a candidate whose rows are `training`; None if it does."""
        if self.has_preprocessing:
            return "the preprocessing is fitted anew without each row"
        if any(scoring.name not in BY_ROW for scoring in self.scorings):
            return f"the scoring is none of {', '.join(BY_ROW)}"
        if self.rows.weights is not None and not self.rows.weights.all():
            return "some rows have no weight"
        return cast(LeastSquares, self.learner_with(params)).leave_one_out_obstacle(training)

    def _refitted_scores(self, task: Task) -> Iterator[FoldScores]:
        """A failure on any fold ends the path there, but spares the candidates before it."""
        scores, failure = np.empty((len(task.candidates), len(self.splits), len(self.scorings))), None
        for fold in range(len(self.splits)):
            n_done = 0
            try:
                for found in super().scores(task._replace(fold=fold, candidates=task.candidates[: len(scores)])):
                    scores[n_done, fold] = found.scores
                    n_done += 1
            except Exception as error:
                scores, failure = scores[:n_done], error
                if not n_done:
                    break
        yield from map(FoldScores, scores)
        if failure:
            raise failure

    def scores(self, task: Task) -> Iterator[FoldScores]:
        first = task.candidates[0]
        if task.fold is not None:
            yield from super().scores(task)
        elif self.obstacle(first, training := self.prepare_all(first)[1]):
            yield from self._refitted_scores(task)
        else:
            true, order = np.asarray(self.rows.y)[training.indices], np.argsort(training.indices)
            learner = cast(LeastSquares, self.learner_with(first))
            for predicted in learner.leave_one_out(training, self._path_values(task)):
                by_scorer = [BY_ROW[str(each.name)](true, predicted) for each in self.scorings]
                yield FoldScores(np.transpose(by_scorer)[order])


def choose_route(estimator: Any, rows: Rows, splits: Splits, scorings: list[Scoring], names: Collection[str]) -> Route:
    """The quickest route that is exact for a search over the parameters `names`."""
    learner = final_step(estimator)
    replaces_learner = any(final_prefix(estimator).startswith(f"{name}__") or name == "steps" for name in names)
    if replaces_learner or not isinstance(learner, KernelMachine):
        return Route(estimator, rows, splits, scorings)
    has_closed_form = isinstance(splits, LeaveOneOutSplits) and isinstance(learner, LeastSquares)
    return (ClosedFormLeaveOneOut if has_closed_form else ReuseFolds)(estimator, rows, splits, scorings)


def run_task(route: Route, task: Task) -> Iterator[FoldResult]:
    """A result for each of the task's candidates. After a failure, the rest of the path starts afresh."""
    scores = route.scores(task)
    for done, number in enumerate(task.numbers, 1):
        started = clock()
        try:
            found = next(scores)
            if not math.isfinite(total := np.sum(found.scores) if task.fold is None else sum(found.scores)):
                raise ValueError(f"The score on fold {task.fold} is {total}. If it lacks a class, use fewer folds.")
            yield FoldResult(number, task.fold, found, clock() - started)
        except Exception as error:
            yield FoldResult(number, task.fold, FoldScores((math.nan,)), clock() - started, cause_of(error))
            scores = route.scores(task._replace(candidates=task.candidates[done:]))
