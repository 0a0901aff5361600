"""Default searches against an RBF tuned by 100 trials of Optuna's TPE."""

import statistics
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import optuna
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import cross_val_score, train_test_split

from benchmarks import peers
from benchmarks.data import is_regression, label, load, standardised
from benchmarks.searches import LEARNERS, learner_for
from benchmarks.timing import Result, fastest, report, timed
from kernelopt import KernelSearchCV
from kernelopt.optimizers import Optuna

DEVELOPED_ON = [
    "airfoil",
    "concrete",
    "energy",
    "yacht",
    "diabetes",
    "winequality-red",
    "sonar",
    "ionosphere",
    "vehicle",
]
UNUSED = [
    "abalone",
    "kin8nm",
    "power_plant",
    "winequality-white",
    "breast_cancer",
    "spambase",
    "satimage",
    "banana",
    "cwru_48k_load1_features",
]
TPE_CASES = {
    "svm": [("breast_cancer", 569), ("spambase", 1000), ("power_plant", 1000)],
    "lssvm": [("breast_cancer", 569), ("spambase", 1000), ("power_plant", 1000)],
    "rvm": [("pima_test", 332), ("power_plant", 1000), ("abalone", 1000)],
}


def _tpe(
    family: str, peer: Any, space: Any, data: tuple[np.ndarray, np.ndarray], regression: bool, seed: int
) -> np.ndarray:
    """The seconds and the score of each of 100 trials, in the same space as ours."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    trials, started = [], time.perf_counter()

    def objective(trial: optuna.Trial) -> float:
        params = {
            axis.name: trial.suggest_float(axis.name, axis.dimension.low, axis.dimension.high, log=True)
            for axis in space.axes
        }
        model = clone(peer).set_params(**peers.translated(family, params))
        score = cross_val_score(
            model, *data, cv=peers.FOLDS, scoring=peers.scoring(regression), n_jobs=peers.CORES
        ).mean()
        trials.append((time.perf_counter() - started, score))
        return score

    optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed)).optimize(objective, 100)
    return np.array(trials).T


def _time_to_reach(goal: float, seconds: np.ndarray, scores: np.ndarray) -> float:
    return float(np.min(seconds[scores >= goal], initial=np.inf))


def _auto_against_tpe(family: str, quick: bool, own_times: list[float]) -> Iterator[Result]:
    for name, n_rows in TPE_CASES[family][: 1 if quick else None]:
        data, regression = standardised(name, n_rows), is_regression(name)
        trial = partial(cross_val_score, X=data[0], y=data[1], n_jobs=peers.CORES)
        peer_name, peer = fastest(peers.of_family(family, regression), trial)
        rounds = []
        for seed in range(1 if quick else 3):
            search = KernelSearchCV(
                learner_for(family, name), cv=peers.FOLDS, max_evals=100, refit=False, random_state=seed
            )
            results = search.fit(*data).cv_results_
            seconds, scores = _tpe(family, peer, search.space_, data, regression, seed)
            goal = np.nanmax(scores) - 0.01 * abs(np.nanmax(scores))
            ours = _time_to_reach(goal, results["elapsed"], results["mean_test_score"])
            losses = peers.loss_of(search.best_score_), peers.loss_of(np.nanmax(scores))
            rounds.append((ours, seconds[-1], *losses, _time_to_reach(goal, seconds, scores)))
        ours, theirs, our_loss, their_loss, their_first = np.median(rounds, axis=0)
        own_times.append(their_first / ours)
        yield Result(label(name, *data), ours, theirs, peer_name, our_loss, their_loss)


def auto_against_tpe(quick: bool) -> None:
    for family in ["svm", "lssvm"] if quick else LEARNERS:
        own_times: list[float] = []
        report(f"Auto within 1% of the best of 100 TPE trials: {family}", _auto_against_tpe(family, quick, own_times))
        print(f"Against TPE's own time to come within 1%: {', '.join(f'{ratio:.1f}×' for ratio in own_times)}.")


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
