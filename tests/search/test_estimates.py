"""Candidates that are tried on fewer rows or folds."""

import threading
import time

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import load_wine, make_friedman1
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score

from kernelopt import LSSVR, SVC, SVR, KernelSearchCV
from kernelopt.fitness.routes import Route
from kernelopt.fitness.splits import Rows
from kernelopt.fitness.tasks import Scope
from kernelopt.runtime.interrupts import checkpoint

X, Y = make_friedman1(2000, 5, noise=1, random_state=0)
FOLDS = KFold(5, shuffle=True, random_state=0)


def real_scores(learner, params, X, y):
    scoring = "accuracy" if isinstance(learner, SVC) else "neg_mean_squared_error"
    return cross_val_score(learner.with_params(params), X, y, cv=FOLDS, scoring=scoring)


@pytest.mark.parametrize("learner", [LSSVR(), SVC()], ids=str)
def test_a_default_search_gives_all_rows_to_few_and_their_scores_are_real(learner):
    y = (
        np.where(np.arange(2000) < 6, 2, Y > 14) if isinstance(learner, SVC) else Y
    )  # with a class that a sample would lack
    search, full = (KernelSearchCV(learner, cv=FOLDS, random_state=0, max_evals=n).fit(X, y) for n in (None, 25))
    results, is_real = search.cv_results_, ~search.cv_results_["is_estimate"]
    assert 0 < is_real.sum() <= 9 < len(is_real) and is_real[search.best_index_] and not any(results["error"])
    assert np.isnan(results["mean_test_score"][~is_real]).all()
    assert ((results["n_rows"] < 900) | np.isnan(results["split1_test_score"]))[~is_real].all()
    assert results["rank_test_score"][is_real].max() == is_real.sum() and results["evaluations"][-1] == len(is_real)
    assert search.best_score_ == pytest.approx(real_scores(learner, search.best_params_, X, y).mean(), rel=1e-3)
    assert search.best_score_ > full.best_score_ - 0.02 * abs(full.best_score_)


@pytest.mark.parametrize("optimizer", ["ga", "qpso", "qga"])
def test_a_race_fits_fewer_folds_and_each_is_real(optimizer):
    settings = {"optimizer": optimizer, "cv": FOLDS, "max_evals": 60, "random_state": 0}
    raced, plain = (KernelSearchCV(LSSVR(), race=race, **settings).fit(X[:150], Y[:150]) for race in (True, False))
    scores = np.array([raced.cv_results_[f"split{k}_test_score"] for k in range(5)]).T
    assert np.isfinite(scores).mean() < 0.65 and np.isfinite(scores[raced.best_index_]).all()
    np.testing.assert_array_equal(np.isnan(scores).any(axis=1), raced.cv_results_["is_estimate"])
    assert raced.best_score_ > 1.15 * plain.best_score_
    for params, own in list(zip(raced.cv_results_["params"], scores, strict=True))[::6]:
        np.testing.assert_allclose(
            own[np.isfinite(own)], real_scores(LSSVR(), params, X[:150], Y[:150])[np.isfinite(own)], 1e-5
        )


@pytest.mark.parametrize(("n_rows", "options"), [(150, {"race": True, "optimizer": "ga", "max_evals": 40}), (2000, {})])
def test_both_repeat_on_any_threads_and_resume_exactly(n_rows, options, tmp_path, monkeypatch):
    from kernelopt.search.journal import Journal

    def run(**more):
        results = (
            KernelSearchCV(SVR(), random_state=0, refit=False, **options, **more)
            .fit(X[:n_rows], Y[:n_rows])
            .cv_results_
        )
        return {name: each for name, each in results.items() if name not in ("seconds", "elapsed")}

    expected, write, written = run(n_jobs=1), Journal.write, []

    def write_or_die(journal, trial, scope):
        written.append(trial)
        return write(journal, trial, scope) if len(written) != 18 else 1 / 0

    monkeypatch.setattr(Journal, "write", write_or_die)
    with pytest.raises(ZeroDivisionError):
        run(n_jobs=2, journal=tmp_path / "search.db")
    np.testing.assert_equal(run(n_jobs=2, journal=tmp_path / "search.db"), expected)
    assert len(written) == len(expected["params"]) + 1


@pytest.mark.parametrize("trend", [0, 0.3])
def test_detail_that_few_rows_cannot_show_is_still_found(trend):
    X = np.random.default_rng(0).uniform(-3, 3, (2000, 2))
    y = trend * X[:, 0] + np.sin(12 * X[:, 0]) * np.cos(12 * X[:, 1])
    search = KernelSearchCV(LSSVR(), scoring="neg_mean_squared_error", random_state=0, refit=False).fit(X, y)
    assert -search.best_score_ < 0.1  # the waves have a variance of 0.25


def test_a_perfect_first_fold_does_not_end_a_race():
    X, y = load_wine(return_X_y=True)
    raced, plain = (
        KernelSearchCV(SVC(), optimizer="random", max_evals=60, race=race, random_state=4).fit(X, y)
        for race in (True, False)
    )
    assert raced.best_score_ > plain.best_score_ - 0.012


def test_a_fold_that_ran_ahead_is_abandoned_when_its_candidate_is_stopped():
    has_begun, was_cancelled = threading.Event(), threading.Event()

    class Scripted(RegressorMixin, BaseEstimator):
        def __init__(self, level=0):
            self.level = level

        def fit(self, X, y):
            if self.level == 9 and X[0, 0] == 2:  # the first fold, which waits until the other thread has run ahead
                has_begun.wait(20)
            elif self.level == 9:
                has_begun.set()
                try:
                    while True:
                        checkpoint()
                        time.sleep(0.001)
                finally:
                    was_cancelled.set()
            return self

        def predict(self, X):
            return np.full(len(X), self.level)

    space = [{"level": [level]} for level in (0, 1, 9)]
    search = KernelSearchCV(Scripted(), space, optimizer="grid", cv=KFold(5), race=True, n_jobs=2)
    results = search.fit(np.arange(10.0)[:, None], np.zeros(10)).cv_results_
    assert results["is_estimate"].tolist() == [False, False, True] and was_cancelled.wait(20)


def test_a_race_does_not_solve_a_stopped_C_on_later_folds():
    solved = []

    def nearness(learner, X, y):
        solved.append(learner.C)
        return -learner.C

    space = {"C": [1.0, 2.0, 1e3], "kernel__gamma": [0.1, 0.2, 0.3, 0.4, 0.5]}
    search = KernelSearchCV(LSSVR(), space, optimizer="grid", scoring=nearness, race=True, n_jobs=1)
    results = search.fit(X[:60], Y[:60]).cv_results_
    assert len(solved) == sum(np.isfinite(results[f"split{k}_test_score"]).sum() for k in range(5)) < 75


def test_thinned_validation_rows_keep_every_row_of_a_rare_class():
    y = 1 * (np.arange(20_000) % 700 == 3)
    splits = list(StratifiedKFold(10).split(y, y))
    route = Route(SVC(), Rows(np.zeros((len(y), 1)), y, None), splits, [])
    for fold, (_, test) in enumerate(splits):
        thinned = route.split(fold, Scope(rows=np.arange(0, 20_000, 40)))[1].y
        assert thinned.sum() == y[test].sum() > 0 and 600 <= len(thinned) < 610
