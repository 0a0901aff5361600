import numpy as np
import pytest
from sklearn import datasets
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_score

from kernelopt import LSSVC, LSSVR, SVR, KernelSearchCV

X, Y = datasets.make_friedman1(24, 5, noise=0.5, random_state=0)
GROUPS = np.arange(24) // 4
pytestmark = pytest.mark.filterwarnings("ignore:Leave-one-out refits")


def test_a_failure_on_one_row_spares_the_other_candidates_of_its_path():
    def scorer(model, X, y):
        if model.C == 2 and y[0] == Y[7]:
            raise RuntimeError("not this one")
        return -abs(model.predict(X) - y).sum()

    results = KernelSearchCV(LSSVR(), {"C": [1, 2, 10]}, scoring=scorer, cv="loo").fit(X, Y).cv_results_
    assert results["error"] == [None, "RuntimeError: not this one", None]
    expected = [cross_val_score(LSSVR(C=C), X, Y, scoring=scorer, cv=LeaveOneOut()).mean() for C in (1, 10)]
    np.testing.assert_allclose(results["mean_test_score"][::2], expected)


def test_groups_are_left_out_whole_unless_the_splitter_ignores_them():
    search = KernelSearchCV(LSSVR(), {"C": [3]}, scoring="r2", cv="loo").fit(X, Y, GROUPS)
    assert search.best_score_ == pytest.approx(
        cross_val_score(LSSVR(C=3), X, Y, groups=GROUPS, cv=LeaveOneGroupOut()).mean()
    )
    with pytest.warns(UserWarning, match="ignores groups"):
        assert KernelSearchCV(SVR(), {"C": [3]}, cv=LeaveOneOut()).fit(X, Y, GROUPS).n_splits_ == 24


def test_a_metric_that_loses_its_meaning_on_one_row_is_never_the_default_and_warns_if_asked_for():
    assert KernelSearchCV(LSSVR(robust="hampel"), {"C": [3]}, cv="loo").fit(X, Y).scoring_ == "neg_mean_absolute_error"
    with pytest.warns(UserWarning, match="becomes the plain accuracy"):
        KernelSearchCV(LSSVC(scale=False), {"C": [3]}, scoring="balanced_accuracy", cv="loo").fit(X, Y > 12)
