import joblib
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client
from sklearn.model_selection import KFold, cross_val_score

from kernelopt import LSSVC, LSSVR, RVC, RVR, SVC, SVR, KernelSearchCV, load, save, tune
from kernelopt.kernels import RBF

RNG = np.random.default_rng(0)
X = RNG.uniform(-3, 3, (2500, 2))
CLEAN = np.sin(3 * X[:, 0]) * np.cos(2 * X[:, 1])
Y = CLEAN + RNG.normal(0, 0.1, 2500)
LABELS = np.where(X[:, 0] > 2.5, "corner", np.where(Y > 0, "up", "down"))  # most cells lack the first
LEARNERS = [SVR(C=10), LSSVR(C=30), RVR(), SVC(C=30), SVC(C=30, probability=True), LSSVC(C=30, probability=True), RVC()]


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_cells_come_near_an_exact_fit_and_are_saved(learner, tmp_path):
    y = Y if isinstance(learner, SVR | LSSVR | RVR) else LABELS
    cells, exact = (learner.with_params({"kernel": RBF(5), "cell_size": n}).fit(X[:900], y[:900]) for n in (250, None))
    assert len(cells.model_.cells) == 8 and cells.score(X[900:], y[900:]) > exact.score(X[900:], y[900:]) - 0.025
    save(cells, tmp_path / "model.kopt")
    np.testing.assert_array_equal(load(tmp_path / "model.kopt").predict(X[900:]), cells.predict(X[900:]))
    np.testing.assert_allclose(cells.support_vectors_, cells.scaling_(X[cells.support_]))
    if hasattr(cells, "predict_proba"):
        shares = cells.predict_proba(X[900:])
        assert (cells.classes_[shares.argmax(axis=1)] == cells.predict(X[900:])).all()
        assert abs(shares - exact.predict_proba(X[900:])).mean() < 0.04
    if hasattr(cells, "predict_interval"):
        lower, upper = cells.predict_interval(X[900:])
        assert 0.87 < np.mean((lower < Y[900:]) & (Y[900:] < upper)) < 0.96


def test_predictions_do_not_jump_at_borders():
    model = LSSVR("linear", cell_size=100).fit(X, Y)  # whose neighbours disagree widely
    steps = [abs(np.diff(model.predict(np.linspace([-3, -2], [3, 2.5], n)))).max() for n in (20_000, 200_000)]
    assert steps[1] < steps[0] / 5


def test_cells_are_the_same_on_a_cluster_and_score_as_cross_validation_does():
    learner, folds = LSSVR(RBF(5), cell_size=200), KFold(3)
    expected = learner.with_params({}).fit(X[:900], Y[:900]).predict(X[900:])
    with Client(processes=False, n_workers=1, dashboard_address=None) as client, joblib.parallel_config("dask"):
        np.testing.assert_array_equal(learner.with_params({}).fit(X[:900], Y[:900]).predict(X[900:]), expected)
        assert client.cluster.scheduler.n_tasks >= 9
    search = KernelSearchCV(learner, {"C": [1.0, 30.0]}, cv=folds, scoring="r2").fit(X[:900], Y[:900])
    assert search.best_score_ == pytest.approx(
        cross_val_score(search.best_estimator_, X[:900], Y[:900], cv=folds).mean()
    )


def test_a_large_fit_stores_intervals_that_need_no_factorisation(tmp_path, monkeypatch):
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": Y})
    tune(frame[:1600], "y", test=frame[1600:], kernel="rbf", evals=6, search_rows=400).save(tmp_path)
    monkeypatch.setattr("kernelopt.learners.lssvm_error_bars.KeptTargets.system", None)
    model = load(tmp_path / "model.kopt")
    lower, upper = model[-1].predict_interval(model[:-1].transform(frame[1600:]))
    assert frame["y"][1600:].between(lower, upper).mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(("is_rough", "key"), [(True, "cell_size"), (False, "n_landmarks")])
def test_tune_takes_cells_for_a_rough_target_and_landmarks_for_a_smooth_one(is_rough, key, monkeypatch):
    from kernelopt.tuning.families import Family

    monkeypatch.setattr("kernelopt.tuning.effort.BLEND", Family("LSSVR", "LSSVC", 500, 100, 30, 500))
    monkeypatch.setattr("kernelopt.tuning.effort._LANDMARKS_FROM", 1000)
    inputs = X if is_rough else np.random.default_rng(1).uniform(-3, 3, (2500, 10))
    frame = pd.DataFrame(inputs).add_prefix("x").assign(y=Y if is_rough else inputs.sum(axis=1) + 5 * (Y - CLEAN))
    summary = tune(frame, "y", evals=50).summary()
    assert summary[key] and summary["test"]["r2"] > 0.9


def test_crowded_rows_are_all_in_some_cell():
    X = np.random.default_rng(0).lognormal(0, 2, (3000, 5))
    assert len(LSSVR(cell_size=150).fit(X, X[:, 0]).support_) == 3000
