"""The other libraries' learners, each with its best settings."""

import logging
import os
import warnings
from typing import Any

import numpy as np
from sklearn import svm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, KFold

CORES = os.cpu_count() or 1
FOLDS = KFold(5, shuffle=True, random_state=0)


class KernelRidgeClassifier(ClassifierMixin, BaseEstimator):
    """`KernelRidge` on targets of ±1, one against the rest: how an LS-SVM classifier is made from scikit-learn."""

    def __init__(self, alpha: float = 1.0, gamma: float | None = None) -> None:
        self.alpha, self.gamma = alpha, gamma

    def fit(self, X: np.ndarray, y: np.ndarray) -> "KernelRidgeClassifier":
        self.classes_ = np.unique(y)
        self.ridge_ = KernelRidge(alpha=self.alpha, kernel="rbf", gamma=self.gamma).fit(X, plus_minus(y))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        outputs = self.ridge_.predict(X)
        return self.classes_[(outputs[:, 0] > 0) * 1 if outputs.shape[1] == 1 else outputs.argmax(axis=1)]


def plus_minus(y: np.ndarray) -> np.ndarray:
    classes = np.unique(y)
    return 2.0 * (y[:, None] == classes[int(len(classes) == 2) :]) - 1


def of_family(family: str, regression: bool) -> dict[str, Any]:
    """The peers of "svm", "lssvm" or "rvm", by name."""
    if family == "lssvm":
        return {"KernelRidge": KernelRidge(kernel="rbf") if regression else KernelRidgeClassifier()}
    if family == "rvm":
        import fastrvm

        # It often cycles to its limit of 10,000 steps, for no better model.
        return {
            "fastrvm": (fastrvm.RVR if regression else fastrvm.RVC)(kernel="rbf", fit_intercept=True, max_iter=1000)
        }
    name = "SVR" if regression else "SVC"
    peers = {"scikit-learn": getattr(svm, name)(cache_size=2000)}
    try:
        from sklearnex import svm as intel
    except ImportError:
        warnings.warn("scikit-learn-intelex is not installed, so the SVM ratios may be too high.", stacklevel=1)
        return peers
    logging.getLogger("sklearnex").setLevel(logging.ERROR)
    return peers | {"intelex": getattr(intel, name)(cache_size=2000)}


def translated(family: str, params: dict[str, Any]) -> dict[str, Any]:
    """Our parameters, or lists of them, under the peer's names."""
    theirs = {name.removeprefix("kernel__"): value for name, value in params.items()}
    if family == "lssvm":
        theirs["alpha"] = (1 / np.array(theirs.pop("C"))).tolist()
    return theirs


def scoring(regression: bool) -> str:
    return "neg_mean_squared_error" if regression else "accuracy"


def loss_of(score: float) -> float:
    """A mean squared error or an error rate, from a score."""
    return -score if score <= 0 else 1 - score


def grid_search(peer: Any, grid: Any, regression: bool, n_jobs: int = CORES) -> GridSearchCV:
    return GridSearchCV(peer, grid, scoring=scoring(regression), cv=FOLDS, n_jobs=n_jobs, refit=False)
