"""Labels, class weights, decisions and probabilities, for every classifier."""

from itertools import combinations, pairwise, starmap
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from kernelopt.learners.base import KernelMachine
from kernelopt.learners.expansion import class_pairs
from kernelopt.learners.training import TrainingSet, validated
from kernelopt.solvers.probabilities import couple, fit_sigmoid

MAX_CLASSES = 200  # the pairs of classes, and their coupling, grow with the square and the cube


def plain_labels(y: Any) -> Any:
    """Labels in a NumPy type of their own, where pandas holds them as objects or in a type that allows gaps."""
    if not hasattr(y, "dtype") or (isinstance(y.dtype, np.dtype) and y.dtype != object):
        return y
    labels = np.asarray(y, dtype=object)
    kinds = set(map(type, labels.flat))
    if all(issubclass(kind, str) for kind in kinds):
        return labels
    if all(issubclass(kind, Real | np.bool_) for kind in kinds):
        return np.array(labels.tolist())
    raise ValueError("y has missing labels, or mixes text with numbers. Leave those rows out, or give them a label.")


def _has_probabilities(classifier: "Classifier") -> bool:
    if not classifier.probability:
        raise AttributeError("predict_proba needs probability=True.")
    return True


class Classifier(ClassifierMixin, KernelMachine):
    """By default the expansion's outputs are the margins of the pairs of classes, which vote."""

    class_weight: Any = None
    probability: bool = False
    classes_: np.ndarray
    calibration_: np.ndarray

    def _validate(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        X, y = validated(self, X, plain_labels(y))
        if y.dtype.kind not in "biuU":  # these are always labels, and the check is a tenth of a small fit
            check_classification_targets(y)
        return X, y

    def _code_targets(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | float]:
        factors = np.ones(len(y))
        if self.class_weight is not None and self.class_weight != "balanced":
            labels, codes = np.unique(y, return_inverse=True)
            factors = compute_class_weight(self.class_weight, classes=labels, y=y)[codes]
            if not (np.isfinite(factors) & (factors >= 0)).all():
                raise ValueError(f"Each class_weight must be finite and not negative: {self.class_weight!r}.")
        rows = np.flatnonzero(weights * factors)
        self.classes_, codes = np.unique(y[rows], return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(
                f"The training rows hold only one class, {self.classes_.tolist()}. At least two are needed."
            )
        if len(self.classes_) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(self.classes_):,} classes, and the limit is {MAX_CLASSES}. "
                "If it is a quantity, use a regressor; otherwise merge classes."
            )
        if self.class_weight == "balanced":
            totals = np.bincount(codes, weights[rows])
            factors[rows] = (totals.mean() / totals)[codes]
        order = np.argsort(codes, kind="stable")
        return rows[order], codes[order], factors[rows[order]]

    def _margins(self, outputs: np.ndarray) -> np.ndarray:
        """A margin for each pair of classes, from the expansion's outputs."""
        return outputs

    def _scores(self, outputs: np.ndarray) -> np.ndarray:
        """A score for each of three or more classes: its votes, with ties broken by its margins."""
        first, second = (np.eye(len(self.classes_))[side] for side in class_pairs(len(self.classes_)))
        confidence = outputs @ (second - first)
        return (outputs > 0) @ (second - first) + first.sum(axis=0) + confidence / (3 * (abs(confidence) + 1))

    def _log_odds(self, outputs: np.ndarray) -> np.ndarray:
        """The log odds of the second class of each pair."""
        slopes, offsets = self.calibration_
        return self._margins(outputs) * slopes + offsets

    def _decide(self, outputs: np.ndarray) -> np.ndarray:
        is_binary = len(self.classes_) == 2
        if self.probability:
            log_odds = self._log_odds(outputs)
            return log_odds[:, 0] if is_binary else np.log(couple(log_odds, len(self.classes_)))
        return outputs[:, 0] if is_binary else self._scores(outputs)

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes, shape (n_samples,) and positive for `classes_[1]`; for more, (n_samples, n_classes).

        A model with probabilities gives log odds or log probabilities, so that all its methods agree.
        """
        return self._map_outputs(X, self._decide)

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row; with probabilities, always the most probable one."""
        decisions = self.decision_function(X)
        return self.classes_[(decisions > 0).astype(int) if decisions.ndim == 1 else decisions.argmax(axis=1)]

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities of shape (n_samples, n_classes), in the order of `classes_`."""
        return self._map_outputs(X, lambda outputs: couple(self._log_odds(outputs), len(self.classes_)))


def pair_runs(training: TrainingSet) -> list[tuple[range, range]]:
    """The rows of the first and of the second class of each pair."""
    return list(combinations(starmap(range, pairwise(training.class_ends.tolist())), 2))


def calibrate(training: TrainingSet, held_out_margins: list[np.ndarray]) -> np.ndarray:
    """Slopes and offsets, shape (2, n_pairs), from each pair's margins on its own rows when they were held out."""
    sigmoids = []
    for (first, second), margins in zip(pair_runs(training), held_out_margins, strict=True):
        rows = np.r_[first.start : first.stop, second.start : second.stop]
        sigmoids.append(fit_sigmoid(margins, rows >= second.start, training.weights[rows]))
    return np.array(sigmoids).T
