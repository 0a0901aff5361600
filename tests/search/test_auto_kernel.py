import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kernelopt import LSSVC, LSSVR, RVC, RVR, SVC, SVR, KernelSearchCV
from kernelopt.kernels import RBF

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(700, 6)), columns=list("abcdef"))
TARGET = np.sin(3 * ROWS["c"]) + 0.3 * ROWS["e"] + 0.1 * np.random.default_rng(1).normal(size=700)


@pytest.mark.parametrize("learner", [SVC, LSSVC, RVC, SVR, LSSVR, RVR])
def test_widths_find_the_relevant_feature_and_beat_a_tuned_rbf(learner):
    y = TARGET > 0 if learner in (SVC, LSSVC, RVC) else TARGET
    auto, rbf = (
        KernelSearchCV(learner(kernel), max_evals=60, random_state=0).fit(ROWS[:200], y[:200])
        for kernel in ("auto", None)
    )
    assert next(iter(auto.feature_relevance_)) == "c"
    assert auto.score(ROWS[200:], y[200:]) > rbf.score(ROWS[200:], y[200:]) + 0.1
    assert len(auto.cv_results_["params"]) < auto.cv_results_["evaluations"][-1] == 60  # the rest were gradient steps


def test_small_data_with_equally_useful_features_keeps_one_width():
    n_many = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(80, 15))
        y = np.tanh(X.sum(axis=1) / 4) + 0.5 * rng.normal(size=80)
        n_many += np.ndim(
            KernelSearchCV(LSSVR("auto"), max_evals=60, random_state=0).fit(X, y).best_params_["kernel__gamma"]
        )
    assert n_many <= 1


def test_features_that_differ_between_folds_get_one_width():
    pipeline = make_pipeline(SelectKBest(f_regression, k=4), LSSVR("auto"))
    search = KernelSearchCV(pipeline, max_evals=60, random_state=0).fit(ROWS[:200], TARGET[:200])
    assert np.ndim(search.best_params_["lssvr__kernel__gamma"]) == 0


def test_auto_follows_the_gradient_over_many_given_widths():
    X, y = datasets.make_friedman1(200, 10, noise=0.5, random_state=0)
    auto, swarm = (
        KernelSearchCV(LSSVR(RBF(np.full(10, 0.1))), optimizer=name, max_evals=50, random_state=0).fit(X, y)
        for name in ("auto", "qpso")
    )
    assert auto.best_score_ > 0.8 * swarm.best_score_
    assert set(list(auto.feature_relevance_)[:3]) == {"x0", "x1", "x2"}


def test_relevance_follows_the_columns_through_a_pipeline():
    reorder = make_column_transformer((StandardScaler(), ["f", "c"]), remainder="passthrough")
    search = KernelSearchCV(make_pipeline(reorder, LSSVR("auto")), max_evals=60, random_state=0)
    assert next(iter(search.fit(ROWS[:200], TARGET[:200]).feature_relevance_)) == "standardscaler__c"
