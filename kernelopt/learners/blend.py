"""Several learners whose answers are averaged with weights."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from kernelopt.learners.base import KernelMachine
from kernelopt.learners.links import Classes
from kernelopt.runtime.checks import positive_numbers
from kernelopt.runtime.executors import spread


@dataclass(eq=False, repr=False)
class Blend(BaseEstimator):
    """What `tune` fits by default.

    Parameters
    ----------
    members : list of (name, learner)
    weights : list of float, optional
        They are divided by their sum. By default they are equal.

    Attributes
    ----------
    members_ : dict
        The fitted learners by name.
    weights_ : dict
    """

    fitted_fields: ClassVar = ("members_", "weights_")

    members: list[tuple[str, Any]]
    weights: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weights = positive_numbers("weights", 1 if self.weights is None else self.weights, len(self.members))
        learners = [learner.with_params({}) for _, learner in self.members]
        fit = methodcaller("fit", X, y, sample_weight)
        # Cells and landmarks spread their own work, and exact fits on few rows cannot.
        are_exact = not any(learner.cell_size or learner.n_landmarks for learner in learners)
        fitted = spread(fit, learners, "Fitting") if are_exact else map(fit, learners)
        members = {name: learner for (name, _), learner in zip(self.members, fitted, strict=True)}
        if not 0 < len(members) == len(weights):
            raise ValueError("A blend needs at least one member, and each needs a name of its own.")
        self.members_, self.weights_ = members, dict(zip(members, (weights / weights.sum()).tolist(), strict=True))
        return self

    def _average(self, answer: Callable[[Any], Any]) -> np.ndarray:
        check_is_fitted(self)
        return np.tensordot(list(self.weights_.values()), [answer(member) for member in self.members_.values()], 1)

    @property
    def _first(self) -> Any:
        check_is_fitted(self)
        return next(iter(self.members_.values()))

    n_features_in_ = property(lambda self: self._first.n_features_in_)
    feature_names_in_ = property(lambda self: self._first.feature_names_in_)

    @property
    def feature_relevance_(self) -> dict[str, float]:
        """The weighted mean of the members' `feature_relevance_`, largest first."""
        shares: dict[str, float] = {}
        for name, member in self.members_.items():
            for feature, share in member.relevance_by(None).items():
                shares[feature] = shares.get(feature, 0) + self.weights_[name] * share
        total = sum(shares.values()) or 1.0
        return {feature: shares[feature] / total for feature in sorted(shares, key=shares.__getitem__, reverse=True)}


class BlendRegressor(RegressorMixin, Blend):
    """Predictions, standard deviations and the ends of intervals are each the weighted mean of the members'."""

    def predict(self, X: Any, return_std: bool = False) -> Any:
        if return_std:
            return tuple(self._average(lambda member: member.predict(X, return_std=True)))
        return self._average(lambda member: member.predict(X))

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """`(lower, upper)`, between which a new observation falls with probability `level`."""
        _, lower, upper = self.predict_with_interval(X, level)
        return lower, upper

    def predict_with_interval(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, ...]:
        """`(prediction, lower, upper)`, for the price of the interval alone."""
        return tuple(self._average(lambda member: member.predict_with_interval(X, level)))


class BlendClassifier(ClassifierMixin, Blend):
    """Probabilities are the weighted mean of the members', which must all give them."""

    classes_ = property(lambda self: self._first.classes_)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._average(lambda member: member.predict_proba(X))

    def decision_function(self, X: Any) -> np.ndarray:
        return Classes.decisions_for(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def machines_in(learner: KernelMachine | Blend) -> list[Any]:
    """A blend's members, fitted if it is, or else the learner itself."""
    if not isinstance(learner, Blend):
        return [learner]
    return list(vars(learner).get("members_", dict(learner.members)).values())
