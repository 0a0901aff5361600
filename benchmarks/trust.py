"""Whether robust fits, intervals and probabilities do what they say, on held-out rows after tuning."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss, mean_absolute_error
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.data import load
from benchmarks.timing import table
from kernelopt import LSSVC, LSSVR, RVC, RVR, SVC, KernelSearchCV

REGRESSION = ["concrete", "airfoil", "energy", "abalone", "power_plant"]
CLASSES = ["ionosphere", "german_credit", "phoneme", "vehicle", "satimage"]


def _splits(name: str, n_rows: int, n_splits: int) -> Iterator[Any]:
    return (train_test_split(*load(name, n_rows), test_size=0.4, random_state=seed) for seed in range(n_splits))


def _tuned(learner: Any, X: np.ndarray, y: np.ndarray, **settings: Any) -> KernelSearchCV:
    return KernelSearchCV(learner, random_state=0, **settings).fit(X, y)


def robust(quick: bool) -> None:
    functions = [None, "hampel"]
    ratios = {}
    for name in REGRESSION:
        ((X, X_test, y, y_test),) = _splits(name, 400 if quick else 1000, 1)
        spoilt = y * np.where(np.random.default_rng(0).permutation(len(y)) < len(y) // 10, 10, 1)
        clean = mean_absolute_error(y_test, _tuned(LSSVR(), X, y).predict(X_test))
        ratios[name] = [
            mean_absolute_error(y_test, _tuned(LSSVR(robust=each), X, spoilt).predict(X_test)) / clean
            for each in functions
        ]
    ratios["median"] = np.median(list(ratios.values()), axis=0)
    table(
        "Test MAE with a tenth of the targets multiplied by 10, over a plain LSSVR's on clean data", functions, ratios
    )


def intervals(quick: bool) -> None:
    def coverage(learner: Any, X: np.ndarray, X_test: np.ndarray, y: np.ndarray, y_test: np.ndarray) -> float:
        lower, upper = _tuned(learner, X, y).predict_interval(X_test, 0.9)
        return np.mean((lower <= y_test) & (y_test <= upper))

    rows = {
        name: np.mean(
            [
                [coverage(learner, *split) for learner in (LSSVR(), RVR())]
                for split in _splits(name, 400 if quick else 1000, 1 if quick else 3)
            ],
            axis=0,
        )
        for name in REGRESSION
    }
    table("Share of held-out rows inside the 90% interval", ["LSSVR", "RVR"], rows)


def probabilities(quick: bool) -> None:
    def losses(X: np.ndarray, X_test: np.ndarray, y: np.ndarray, y_test: np.ndarray) -> list[float]:
        peer = make_pipeline(StandardScaler(), CalibratedClassifierCV(svm.SVC()))
        models = [model.fit(X, y) for model in (peer, SVC(probability=True), LSSVC(probability=True), RVC())]
        models.append(_tuned(RVC(), X, y, scoring="neg_log_loss", max_evals=10))
        return [log_loss(y_test, model.predict_proba(X_test)) for model in models]

    rows = {
        name: np.mean([losses(*split) for split in _splits(name, 400 if quick else 1000, 1 if quick else 3)], axis=0)
        for name in CLASSES
    }
    table(
        "Test log loss, with default settings",
        ["CalibratedClassifierCV(SVC())", "SVC", "LSSVC", "RVC", "RVC, tuned"],
        rows,
    )
