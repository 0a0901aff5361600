"""The default search against 100 trials of Optuna's TPE on the peers, in the same ranges and on the same folds."""

import time
from functools import partial
from typing import Any

import numpy as np
import optuna
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from benchmarks import peers
from benchmarks.data import held_out_loss, is_regression, label, split
from benchmarks.searches import LEARNERS, learner_for
from benchmarks.timing import Result, fastest, report, timed
from kernelopt import KernelSearchCV

CASES = {
    "svm": [("breast_cancer", 569), ("spambase", 1000), ("power_plant", 1000)],
    "lssvm": [("breast_cancer", 569), ("spambase", 1000), ("power_plant", 1000)],
    "rvm": [("pima_test", 332), ("power_plant", 1000), ("abalone", 1000)],
}


def _tpe(family: str, peer: Any, space: Any, data: Any, regression: bool, seed: int) -> tuple[np.ndarray, Any]:
    """The seconds and the score of each trial, and the best model, unfitted."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    trials, started = [], time.perf_counter()
    score = partial(cross_val_score, cv=peers.FOLDS, scoring=peers.scoring(regression), n_jobs=peers.CORES)

    def model(params: dict[str, float]) -> Any:
        return clone(peer).set_params(**peers.translated(family, params))

    def objective(trial: optuna.Trial) -> float:
        ranges = {axis.name: (axis.dimension.low, axis.dimension.high) for axis in space.axes}
        params = {name: trial.suggest_float(name, *ends, log=True) for name, ends in ranges.items()}
        mean = score(model(params), *data).mean()
        trials.append((time.perf_counter() - started, mean))
        return mean

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, 100)
    return np.array(trials).T, model(study.best_params)


def _time_to_reach(goal: float, seconds: np.ndarray, scores: np.ndarray) -> float:
    return float(np.min(seconds[scores >= goal], initial=np.inf))


def _contest(family: str, name: str, n_rows: int, quick: bool) -> list[Result]:
    """Medians over seeds: our time to come within 1% against all trials, against TPE's own, and the whole job."""
    (train, test), regression = split(name, n_rows), is_regression(name)
    trial = partial(cross_val_score, X=train[0], y=train[1], n_jobs=peers.CORES)
    peer_name, peer = fastest(peers.of_family(family, regression), trial)
    rounds = []
    for seed in range(1 if quick else 3):
        settings = {"cv": peers.FOLDS, "random_state": seed}
        search = KernelSearchCV(learner_for(family, name), max_evals=100, refit=False, **settings)
        timed(partial(search.fit, *train))
        whole, default = timed(partial(KernelSearchCV(LEARNERS[family][regression](), **settings).fit, *train))
        _, ((seconds, scores), best) = timed(partial(_tpe, family, peer, search.space_, train, regression, seed))
        goal = np.nanmax(scores) - 0.01 * abs(np.nanmax(scores))
        ours = _time_to_reach(goal, search.cv_results_["elapsed"], search.cv_results_["mean_test_score"])
        losses = peers.loss_of(search.best_score_), peers.loss_of(np.nanmax(scores))
        test_losses = (held_out_loss(model.predict(test[0]), test[1]) for model in (default, best.fit(*train)))
        rounds.append(
            [
                (ours, seconds[-1], *losses),
                (ours, _time_to_reach(goal, seconds, scores), *losses),
                (whole, seconds[-1], *test_losses),
            ]
        )
    return [Result(label(name, *train), *row[:2], peer_name, *row[2:]) for row in np.median(rounds, axis=0)]


def auto_against_tpe(quick: bool) -> None:
    titles = (
        "Auto within 1% of TPE's best, against all 100 trials",
        "Auto within 1% of TPE's best, against TPE's own arrival there",
        "The whole default search with scaling and refit, against all 100 trials; test losses",
    )
    for family in ["svm", "lssvm"] if quick else LEARNERS:
        contests = [_contest(family, *case, quick) for case in CASES[family][: 1 if quick else None]]
        for title, results in zip(titles, zip(*contests, strict=True), strict=True):
            report(f"{title}: {family}", results)
