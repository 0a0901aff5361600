"""Predictions for rows that a model did not see, and what they show."""

import warnings
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline

from kernelopt.learners.blend import machines_in
from kernelopt.learners.regressor import RegressorWithIntervals
from kernelopt.preparation.problem import Problem
from kernelopt.report.accuracy import LEAST_PROBABILITY, Score, score_predictions
from kernelopt.runtime.threads import one_blas_thread

_LEVEL = 0.9
_LINEAR_ROWS = 5000


def has_intervals(learner: Any) -> bool:
    machines = machines_in(learner)
    return all(isinstance(each, RegressorWithIntervals) and each.kernel_.definite is not False for each in machines)


def losses_of(actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Each row's squared error or log loss."""
    if predicted.ndim == 1:
        return (actual - predicted) ** 2
    return -np.log(np.clip(predicted[np.arange(len(actual)), actual], LEAST_PROBABILITY, 1))


@dataclass(frozen=True, eq=False)
class Exam:
    """A model, the positions `train` of the problem's rows that it saw, and other `rows`, with their X and y.

    `classes` lists those of all rows, measured or not.
    """

    problem: Problem
    model: Pipeline
    train: np.ndarray
    rows: np.ndarray
    X: pd.DataFrame
    y: np.ndarray
    classes: pd.Index | None
    with_intervals: bool = True

    def answers(self, features: np.ndarray) -> np.ndarray:
        """Predictions or probabilities for the output of the model's first step."""
        return self._answers(self.model[1:], pd.DataFrame(features, columns=self.model[0].get_feature_names_out()))

    def _answers(self, model: Any, X: Any) -> np.ndarray:
        if self.classes is None:
            return model.predict(X)
        shares = np.zeros((len(X), len(self.classes)))
        shares[:, self.classes.get_indexer(model.classes_)] = model.predict_proba(X)
        return shares

    @cached_property
    def _features(self) -> pd.DataFrame:
        return self.model[:-1].transform(self.X)

    @cached_property
    def held_out(self) -> "HeldOut":
        learner, y_train, classes = self.model[-1], self.problem.y[self.train], self.classes
        predicted, ends = self._answers(learner, self._features), np.full((len(self.y), 2), np.nan)
        if classes is not None:
            usual = np.bincount(classes.get_indexer(y_train), minlength=len(classes)) / len(y_train)
            return HeldOut(
                self.rows, classes.get_indexer(self.y), predicted, np.broadcast_to(usual, predicted.shape), ends
            )
        if self.with_intervals and has_intervals(learner):
            ends = np.transpose(learner.predict_interval(self._features, _LEVEL))
        return HeldOut(self.rows, self.y, predicted, np.full(len(self.y), y_train.mean()), ends)

    def by_a_linear_model(self) -> "HeldOut":
        """Ridge or logistic regression on the same features."""
        train = np.random.default_rng(0).permutation(self.train)[:_LINEAR_ROWS]
        X, y = self.model[:-1].transform(self.problem.X.iloc[train]).to_numpy(), self.problem.y[train]
        model = RidgeCV(np.logspace(-3, 4, 8)) if self.classes is None else LogisticRegression(tol=1e-3)
        if self.classes is not None and len(set(y)) < 2:
            return replace(self.held_out, predicted=self.held_out.baseline)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), one_blas_thread():
            return replace(self.held_out, predicted=self._answers(model.fit(X, y), self._features.to_numpy()))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each array has an entry for each of `rows`, which are positions among the problem's or the test file's.

    For classes, `actual` has their numbers, and `predicted` and `baseline` their probabilities. `ends` has those of
    each row's 90% interval, or NaN.
    """

    rows: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray
    baseline: np.ndarray
    ends: np.ndarray

    @classmethod
    def joined(cls, parts: list["HeldOut"]) -> "HeldOut":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def in_own_terms(self, classes: pd.Index | None) -> tuple[np.ndarray, np.ndarray]:
        """The actual and the predicted values or labels."""
        if classes is None:
            return self.actual, self.predicted
        return classes.to_numpy()[self.actual], classes.to_numpy()[self.predicted.argmax(axis=1)]

    @property
    def errors(self) -> np.ndarray:
        """Shape (n_rows, n_outputs)."""
        if self.predicted.ndim == 1:
            return (self.actual - self.predicted)[:, None]
        return (self.actual[:, None] == np.arange(self.predicted.shape[1])) - self.predicted

    @property
    def losses(self) -> np.ndarray:
        return losses_of(self.actual, self.predicted)

    @property
    def coverage(self) -> float | None:
        lower, upper = self.ends.T
        return None if np.isnan(lower).any() else float(np.mean((lower <= self.actual) & (self.actual <= upper)))

    @property
    def interval_scale(self) -> float:
        """By how much the intervals must grow to hold their share of these rows."""
        lower, upper = self.ends.T
        sides = np.maximum(
            np.where(self.actual > self.predicted, upper - self.predicted, self.predicted - lower), (upper - lower) / 10
        )
        reach = np.divide(abs(self.actual - self.predicted), sides, np.zeros(len(sides)), where=upper > lower)
        return max(float(np.quantile(reach, _LEVEL, method="higher")), 1.0)

    def scores(self, units: np.ndarray, in_time: bool) -> dict[str, Score]:
        """`units` has an entry for each of the rows that `rows` counts among."""
        if self.predicted.ndim == 1:
            return score_predictions(
                self.actual, self.predicted, self.baseline, units[self.rows], "regression", in_time
            )
        # The folds' frequencies differ a little, and must not rank the rows.
        baseline = np.broadcast_to(self.baseline.mean(axis=0), self.baseline.shape)
        return score_predictions(self.actual, self.predicted, baseline, units[self.rows], "classification", in_time)
