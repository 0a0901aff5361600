"""The models of kernel="auto", against an RBF tuned by 100 trials of Optuna's TPE."""

import statistics

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import train_test_split

from benchmarks.data import is_regression, label, load
from benchmarks.searches import LEARNERS
from benchmarks.timing import timed
from kernelopt import KernelSearchCV
from kernelopt.optimizers import Optuna

DEVELOPED_ON = [
    "airfoil", "concrete", "energy", "yacht", "diabetes", "winequality-red", "sonar", "ionosphere", "vehicle",
]  # fmt: skip
UNUSED = [
    "abalone", "kin8nm", "power_plant", "winequality-white", "breast_cancer", "spambase", "satimage", "banana",
    "cwru_48k_load1_features",
]  # fmt: skip


def auto_kernel(quick: bool) -> None:
    """Test RMSE or error rate. The RBF is our own LS-SVM too, so that only the kernel and the search differ."""
    print(
        '\n### kernel="auto"\n\n| data | auto | RBF, TPE | difference ± noise | boosting | auto, s | TPE, s |\n'
        + "|---" * 7
        + "|"
    )
    losses = {}
    for name in ["yacht", "sonar", "breast_cancer"] if quick else DEVELOPED_ON + UNUSED:
        X, y = load(name, 1503)
        regression, learner = is_regression(name), LEARNERS["lssvm"][is_regression(name)]
        errors, seconds = [], []
        for seed in range(3):
            X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=seed)
            models = [
                KernelSearchCV(learner(kernel="auto"), random_state=seed),
                KernelSearchCV(learner(), optimizer=Optuna(), max_evals=100, random_state=seed),
                (HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier)(random_state=seed),
            ]
            seconds.append([timed(lambda: model.fit(X_train, y_train))[0] for model in models])  # noqa: B023
            predicted = np.array([model.predict(X_test) for model in models])
            errors.append((predicted - y_test) ** 2 if regression else 1.0 * (predicted != y_test))
        by_split = np.mean(errors, axis=2) ** (0.5 if regression else 1)
        losses[name] = auto, rbf, boosting = by_split.mean(axis=0)
        differences = np.concatenate([split[0] - split[1] for split in errors])
        noise = differences.std() / np.sqrt(len(differences)) / (auto + rbf if regression else 1)  # one standard error
        times = " | ".join(f"{value:.1f}" for value in np.median(seconds, axis=0)[:2])
        print(
            f"| {label(name, X, y)}{' †' * (name in UNUSED)} | {auto:.4g} | {rbf:.4g} | "
            f"{auto - rbf:+.2g} ± {noise:.2g} | {boosting:.4g} | {times} |",
            flush=True,
        )
    for title, names in (
        ("all", list(losses)),
        ("† (not used in development)", [name for name in losses if name in UNUSED]),
    ):
        if ratios := [losses[name][0] / losses[name][1] for name in names if is_regression(name)]:
            print(f"\nRegression, {title}: the RMSE is {1 - statistics.geometric_mean(ratios):.1%} lower.")
        auto, rbf, _ = np.mean([losses[name] for name in names if not is_regression(name)], axis=0)
        print(f"Classes, {title}: the mean error is {auto:.2%} against {rbf:.2%}.")
