"""Candidates that are tried on fewer rows or folds."""

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_friedman1
from sklearn.model_selection import KFold, cross_val_score

from kernelopt import LSSVR, SVC, SVR, KernelSearchCV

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
