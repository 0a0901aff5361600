"""The models from which a blend is made, and what each predicts for rows that it did not see."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from kernelopt.fitness.metrics import OF_PREDICTIONS, OF_PROBABILITIES
from kernelopt.fitness.splits import Splits
from kernelopt.learners.gradient_fit import optimism
from kernelopt.learners.lssvm import LeastSquares
from kernelopt.learners.sample import Sample
from kernelopt.learners.training import Query
from kernelopt.runtime.compiling import clock
from kernelopt.search.sums import FULL, SMOOTH, SMOOTH_AND_ROUGH, Fitted, Sum


class Member(NamedTuple):
    kernel: Sum
    target_transform: str | None = None


# A small budget takes them from the top.
MEMBERS = {
    "full sum": Member(FULL),
    "smooth and rough": Member(SMOOTH_AND_ROUGH),
    "bent columns": Member(Sum({"smooth": 0.3, "rough": 0.3, "linear": 0.3}, bends=True)),
    "log target": Member(Sum({"smooth": 0.5, "rough": 0.5, "linear": 0.5, "additive": 0.5}), "log"),
    "root target": Member(Sum({"smooth": 0, "rough": 0.5, "linear": 0}), "sqrt"),
    "smooth": Member(SMOOTH),
    "no interactions": Member(Sum({"linear": 0, "additive": 0.5})),
    "one width": Member(Sum({})),
}
_LOWER_CS = (0.01, 0.1, 1)  # times the fitted C, which suits new rows of known groups and times
_TRANSFORM_ROWS, _TRANSFORM_STEPS = 800, 20


@dataclass(frozen=True, eq=False)
class Tried:
    """A member's learner, with its `predictions` (for classes, probabilities) of the held-out rows."""

    learner: LeastSquares
    fitted: Fitted
    predictions: np.ndarray
    seconds: float


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """Fits members to X, and predicts the test rows of `splits`, or without those each row from all other settings."""

    learner: LeastSquares
    X: pd.DataFrame
    y: np.ndarray
    classes: np.ndarray | None
    splits: Splits | None
    seed: int
    scoring: str = "neg_mean_squared_error"

    @cached_property
    def actual(self) -> np.ndarray:
        """Shaped like the predictions."""
        y = self.y if self.splits is None else self.y[np.concatenate([test for _, test in self.splits])]
        return y if self.classes is None else 1.0 * (y[:, None] == self.classes)

    def losses(self, predictions: np.ndarray) -> np.ndarray:
        """Each row's squared error or log loss."""
        if self.classes is None:
            return (predictions - self.actual) ** 2
        return -np.log(np.maximum((predictions * self.actual).sum(axis=1), 1e-6))

    def score(self, predictions: np.ndarray) -> float:
        if self.classes is None:
            return OF_PREDICTIONS[self.scoring](self.actual, predictions, None)
        if self.scoring in OF_PROBABILITIES:
            return OF_PROBABILITIES[self.scoring](self.actual > 0, predictions, None)
        labels = self.actual.argmax(axis=1), predictions.argmax(axis=1)
        return (
            f1_score(*labels, average="macro")
            if self.scoring == "f1_macro"
            else OF_PREDICTIONS[self.scoring](*labels, None)
        )

    def run(self, member: Member, fitted: Fitted | None, n_steps: int, deadline: float) -> Tried:
        """Takes the steps unless they are `fitted` already. The deadline is by the calendar, which a cluster shares."""
        started, transform = clock(), member.target_transform
        learner = self.learner.with_params({"target_transform": transform} if transform else {})
        training = learner.prepare(self.X, self.y)
        sample = Sample.of(training)
        fitted = fitted or member.kernel.fit(sample, n_steps, self.seed, lambda: time.time() > deadline)
        learner.set_params(kernel=member.kernel.kernel(sample.features, fitted), C=fitted["C"])
        if self.splits is None:
            predictions = learner.left_out_predictions(training)
        else:
            Cs = [factor * learner.C for factor in _LOWER_CS]
            by_C = np.concatenate([self._on_fold(learner, Cs, *split) for split in self.splits], axis=1)
            best = np.argmin([self.losses(each).mean() for each in by_C])
            predictions, learner.C = by_C[best], Cs[best]
        if self.classes is None:  # a classifier's calibration has allowed for it
            factor = optimism(learner.kernel, sample.n_units)
            predictions = self.actual + (predictions - self.actual) * factor
        return Tried(learner, fitted, predictions, clock() - started)

    def _on_fold(self, learner: LeastSquares, Cs: list[float], train: np.ndarray, test: np.ndarray) -> np.ndarray:
        if self.classes is not None and len(set(self.y[train])) < 2:
            return np.tile(self.y[train[0]] == self.classes, (len(Cs), len(test), 1)) * 1.0
        training = learner.prepare(self.X.iloc[train], self.y[train])
        pairs = learner.validation_pairs(training, self.X.iloc[test])
        query, models = Query(pairs.rows, pairs), learner.fit_path(training, Cs)
        if self.classes is None:
            return np.array([model.predict(query) for model in models])
        known = np.asarray(training.coded.classes)[:, None] == self.classes  # a fold may lack one
        return np.array([model.probabilities(query) @ known for model in models])


def best_transform(learner: LeastSquares, X: pd.DataFrame, y: np.ndarray, seed: int) -> str | None:
    """The transform that gives a quick model the least error in the target's own units, if that is clear."""
    rows = np.random.default_rng(seed).permutation(len(y))[:_TRANSFORM_ROWS]
    rehearsal = Rehearsal(learner, X.iloc[rows], y[rows], None, None, seed)
    losses = {}
    for name in (None, "sqrt", "log"):
        tried = rehearsal.run(Member(SMOOTH, name), None, _TRANSFORM_STEPS, np.inf)
        losses[name] = rehearsal.losses(tried.predictions)
    best = min(losses, key=lambda name: losses[name].sum())
    gains = np.sqrt(losses[None]) - np.sqrt(losses[best])  # of squares, one row would decide
    return best if gains.mean() > gains.std() / np.sqrt(len(gains)) else None
