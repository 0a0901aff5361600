"""Predictions for rows that a model did not see, and what they show."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from kernelopt.learners.blend import machines_in
from kernelopt.learners.regressor import RegressorWithIntervals
from kernelopt.report.accuracy import LEAST_PROBABILITY, Score, score_predictions

_LEVEL = 0.9


def has_intervals(learner: Any) -> bool:
    machines = machines_in(learner)
    return all(isinstance(each, RegressorWithIntervals) and each.kernel_.definite is not False for each in machines)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each array has an entry for each of `rows`, which are positions among the problem's or the test file's.

    For classes, `actual` has their numbers, and `predicted` and `baseline` their probabilities. `reach` is the error
    over the width of the 90% interval on its side, or 0 where no interval was made.
    """

    rows: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray
    baseline: np.ndarray
    reach: np.ndarray

    @classmethod
    def of(
        cls,
        model: Pipeline,
        y_train: np.ndarray,
        X: pd.DataFrame,
        y: np.ndarray,
        rows: np.ndarray,
        classes: pd.Index | None,
        with_intervals: bool = False,
    ) -> "HeldOut":
        """Predict `rows` of X. `classes` lists those of all rows, measured or not."""
        learner, features, actual = model[-1], model[:-1].transform(X.iloc[rows]), y[rows]
        reach = np.zeros(len(rows))
        if classes is not None:
            shares = np.zeros((len(rows), len(classes)))
            shares[:, classes.get_indexer(learner.classes_)] = learner.predict_proba(features)
            usual = np.bincount(classes.get_indexer(y_train), minlength=len(classes)) / len(y_train)
            return cls(rows, classes.get_indexer(actual), shares, np.broadcast_to(usual, shares.shape), reach)
        predicted = learner.predict(features)
        if with_intervals and has_intervals(learner):
            lower, upper = learner.predict_interval(features, _LEVEL)
            sides = np.where(actual > predicted, upper - predicted, predicted - lower)
            np.divide(abs(actual - predicted), np.maximum(sides, (upper - lower) / 10), reach, where=upper > lower)
        return cls(rows, actual, predicted, np.full(len(rows), y_train.mean()), reach)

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
        if self.predicted.ndim == 1:
            return (self.actual - self.predicted) ** 2
        return -np.log(np.clip(self.predicted[np.arange(len(self.actual)), self.actual], LEAST_PROBABILITY, 1))

    @property
    def interval_scale(self) -> float:
        """By how much the intervals must grow to hold their share of these rows."""
        return max(float(np.quantile(self.reach, _LEVEL, method="higher")), 1.0)

    def scores(self, units: np.ndarray, in_time: bool) -> dict[str, Score]:
        """`units` has an entry for each of the rows that `rows` counts among."""
        if self.predicted.ndim == 1:
            return score_predictions(
                self.actual, self.predicted, self.baseline, units[self.rows], "regression", in_time
            )
        # The folds' frequencies differ a little, and must not rank the rows.
        baseline = np.broadcast_to(self.baseline.mean(axis=0), self.baseline.shape)
        return score_predictions(self.actual, self.predicted, baseline, units[self.rows], "classification", in_time)
