"""The first step of scoring: what a model says of a fold's rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from kernelopt.fitness.pipelines import final_step, wrapped
from kernelopt.learners.cell_model import AnyModel
from kernelopt.learners.links import Quantities
from kernelopt.learners.training import Query

_METHODS = ("predict", "predict_proba", "decision_function")
Methods = dict[str, Callable[[], np.ndarray]]


def neg_n_vectors(estimator: Any, X: Any = None, y: Any = None, sample_weight: Any = None) -> float:
    """Minus the number of training rows that a model keeps. It is the scorer of that name, for any `support_`."""
    return -float(len(final_step(estimator).support_))


def _answer(method: str) -> Callable[..., np.ndarray]:
    def answer(predictions: "Predictions", X: None = None) -> np.ndarray:
        return predictions[method]

    answer.__name__ = method
    return available_if(lambda predictions: method in predictions.methods)(answer)


class Predictions(BaseEstimator):
    """Each kind of answer is made once, when first asked for. scikit-learn's scorers take this for the estimator."""

    predict, predict_proba, decision_function = map(_answer, _METHODS)

    def __init__(self, kind: str | None, classes: Any, methods: Methods) -> None:
        self.kind, self.classes, self.methods = kind, classes, methods
        self.classes_ = classes
        self._made: dict[str, np.ndarray] = {}

    @classmethod
    def of_estimator(cls, estimator: Any, X: Any) -> "Predictions":
        """For any library's fitted estimator."""
        methods: Methods = {name: partial(getattr(estimator, name), X) for name in _METHODS if hasattr(estimator, name)}
        methods["n_vectors"] = lambda: np.array(-neg_n_vectors(estimator))
        return cls(get_tags(estimator).estimator_type, getattr(estimator, "classes_", None), methods)

    @classmethod
    def of_model(cls, model: AnyModel, query: Query, target_transformers: list[BaseEstimator]) -> "Predictions":
        size: Methods = {"n_vectors": lambda: np.array(len(model.pruned().support))}
        methods: Methods = {"predict": partial(model.predict, query), **size}
        if isinstance(model.link, Quantities):
            own = cls("regressor", None, methods)
            if not target_transformers:
                return own
            return cls("regressor", None, {"predict": partial(wrapped(own, target_transformers).predict, None), **size})
        more: Methods = {
            "predict_proba": partial(model.probabilities, query),
            "decision_function": partial(model.decide, query),
        }
        return cls("classifier", model.link.labels, methods | more)

    def __getitem__(self, method: str) -> np.ndarray:
        if method not in self._made:
            if method not in self.methods:
                raise ValueError(f"The scoring needs {method}, which this estimator lacks. Choose another.")
            self._made[method] = self.methods[method]()
        return self._made[method]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = self.kind
        return tags
