"""What must hold for every learner."""

import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from kernelopt import LSSVC, LSSVR, RVC, RVR, SVC, SVR, KernelSearchCV
from kernelopt.kernels import RBF, Laplacian, Linear, Matern, Polynomial, Sigmoid

CLASSIFIERS, REGRESSORS = [SVC, LSSVC, RVC], [SVR, LSSVR, RVR]
every_learner = pytest.mark.parametrize("learner", CLASSIFIERS + REGRESSORS)
every_classifier = pytest.mark.parametrize("learner", CLASSIFIERS)
every_regressor = pytest.mark.parametrize("learner", REGRESSORS)
IRIS, SPECIES = datasets.load_iris(return_X_y=True)
FOLDS = KFold(3, shuffle=True, random_state=0)


def data_for(learner, n_samples=90, n_features=2):
    X = np.random.default_rng(0).normal(size=(n_samples, n_features))
    y = X[:, 0] + 0.3 * np.sin(2 * X[:, -1]) + 0.1 * np.random.default_rng(1).normal(size=n_samples)
    return X, np.digitize(y, [-0.5, 0.5]) if learner in CLASSIFIERS else y


def with_probabilities(learner, **params):
    return learner(**params) if learner is RVC else learner(probability=True, **params)


def outputs(model, X):
    return model.decision_function(X) if is_classifier(model) else model.predict(X)


def _equivalence(reason):
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


SMO_TOLERANCE = _equivalence("SMO stops at a tolerance of 1e-3, and the check asks for 1e-7")
OTHER_FOLDS = _equivalence("repeating rows changes the folds")


@pytest.mark.parametrize(
    ("estimator", "expected_failures"),
    [
        *[(learner(), SMO_TOLERANCE) for learner in (SVC, SVR)],
        *[(learner(), {}) for learner in (LSSVC, LSSVR, RVC, RVR)],
        *[(KernelSearchCV(learner(), cv=2, max_evals=3, random_state=0), OTHER_FOLDS) for learner in (LSSVC, LSSVR)],
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_estimator_checks(estimator, expected_failures):
    results = check_estimator(estimator, expected_failed_checks=expected_failures, on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}


@every_learner
def test_redundant_bases(learner):
    X, y = data_for(learner, 30)
    assert np.isfinite(outputs(learner(RBF(1e-6)).fit(np.vstack([X, X]), np.tile(y, 2)), X)).all()
    X, y = data_for(learner, 200)
    assert learner(Linear()).fit(X, y).score(X, y) > 0.6


@every_regressor
@pytest.mark.parametrize("case", ["two rows", "constant", "noise"])
def test_a_model_of_the_bias_alone(learner, case):
    X = data_for(learner)[0][: 2 if case == "two rows" else None]
    y = np.full(len(X), 7.0) if case == "constant" else 7 + np.random.default_rng(2).normal(size=len(X))
    model = learner(Linear()).fit(X, y)
    assert model.predict(X).mean() == pytest.approx(y.mean(), abs=0.3)
    if learner is not SVR:
        assert np.isfinite([*model.predict(X, return_std=True), *model.predict_interval(X)]).all()


@every_classifier
@pytest.mark.parametrize("n_landmarks", [None, 40])
def test_probabilities_on_iris(learner, n_landmarks):
    names = np.array(["c", "a", "b"])[SPECIES]
    model = with_probabilities(learner, n_landmarks=n_landmarks).fit(IRIS, names)
    new = np.vstack([IRIS, np.random.default_rng(0).uniform(0, 8, (500, 4))])
    probabilities = model.predict_proba(new)
    assert probabilities.shape == (650, 3)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(new))
    assert log_loss(names, probabilities[:150], labels=model.classes_) < 0.2


@every_classifier
def test_probabilities_of_two_points_and_of_rare_classes(learner):
    probabilities = with_probabilities(learner).fit([[0], [1]], ["a", "b"]).predict_proba([[0], [1]])
    assert probabilities[0, 0] > 0.5 and probabilities[1, 1] > 0.5
    X, y = data_for(learner)
    y[:3] = 3, 4, 4
    shares = with_probabilities(learner).fit(X, y).predict_proba(X).mean(axis=0)
    assert shares[3:].min() > 0 and shares[3:].max() < 0.08


@pytest.mark.parametrize("model", [LSSVR(RBF(3), C=10), LSSVR(RBF(3), C=10, n_landmarks=40), RVR(RBF(3))], ids=repr)
def test_std_and_intervals_on_noisy_sinc(model):
    X = np.random.default_rng(0).uniform(-10, 10, (2600, 1))
    y = np.sinc(X[:, 0] / np.pi) + 0.1 * np.random.default_rng(1).normal(size=2600)
    model.fit(X[:600], y[:600])
    _, std = model.predict([[0], [3], [100]], return_std=True)
    assert std[:2] == pytest.approx(0.1, abs=0.02) and std[2] > 2 * std[0]
    assert model.predict([[3]], return_std=True)[1] == pytest.approx(std[1], rel=1e-9)
    lower, upper = model.predict_interval(X[600:], 0.9)
    assert 0.85 < np.mean((lower < y[600:]) & (y[600:] < upper)) < 0.95


@every_learner
def test_linear_coefficients_reproduce_the_outputs(learner):
    X, y = data_for(learner)
    X, y = X * [3, 0.1] + 5, y > 0 if learner in CLASSIFIERS else y + 10
    model = learner(Linear()).fit(X, y)
    linear = (X @ model.coef_.T + model.intercept_).ravel()
    if learner is RVC:  # its decision is moderated by the variance
        np.testing.assert_array_equal(linear > 0, model.predict(X))
    else:
        np.testing.assert_allclose(linear, outputs(model, X), atol=1e-8)


@every_regressor
@pytest.mark.parametrize("n_targets", [1, 2])
def test_columns_of_targets_equal_separate_fits(learner, n_targets):
    X, y = data_for(learner, 40)
    Y = np.column_stack([y, 100 * y**2])[:, :n_targets]
    expected = np.column_stack([learner().fit(X, column).predict(X) for column in Y.T])
    assert learner().fit(X, Y).predict(X).shape == Y.shape
    np.testing.assert_allclose(learner().fit(X, Y).predict(X), expected, atol=1e-7)


@every_classifier
@pytest.mark.parametrize("labels", [("anger", "joy"), (False, True), (3, 7), (1, 2)])
def test_any_labels(learner, labels):
    X, codes = IRIS[50:], SPECIES[50:] - 1
    y = np.array(labels)[codes]
    np.testing.assert_array_equal(learner().fit(X, y).predict(X), np.array(labels)[learner().fit(X, codes).predict(X)])
    assert KernelSearchCV(learner(), {}, cv=FOLDS).fit(X, y).best_score_ == pytest.approx(
        cross_val_score(learner(), X, codes, cv=FOLDS).mean()
    )


def test_pickles_predict_the_same_in_a_new_process():
    models = [learner().fit(*data_for(learner)) for learner in CLASSIFIERS + REGRESSORS]
    models.append(KernelSearchCV(LSSVR("auto"), max_evals=30).fit(*data_for(LSSVR)))
    code = """if True:
        import pickle, sys
        models, X = pickle.load(sys.stdin.buffer)
        pickle.dump(([model.predict(X) for model in models], models[-1].cv_results_), sys.stdout.buffer)
    """
    X = data_for(SVR)[0]
    child = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps((models, X)), capture_output=True, check=True
    )
    predictions, results = pickle.loads(child.stdout)
    np.testing.assert_array_equal(predictions, [model.predict(X) for model in models])
    assert results["params"] == models[-1].cv_results_["params"]


def test_a_hopeless_polynomial_ends_and_says_so():
    model = SVC(Polynomial(7, 4000, 0), C=0.7, scale=False)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        search = KernelSearchCV(model, {}, cv=[(range(150), range(150))]).fit(IRIS, SPECIES)
    assert not search.cv_results_["converged"][0] and "did not converge" in search.notes_[0]


@every_learner
def test_names(learner):
    assert learner().set_params(kernel__gamma=1).fit(*data_for(learner)).kernel_.gamma == 1
    with pytest.raises(ValueError, match=r"'gama'.*'gamma'"):
        learner().set_params(kernel__gama=1)
    with pytest.raises(ValueError, match=r"'scal'.*'scale'"):
        learner().set_params(scal=1)
    with pytest.raises(ValueError, match=r"'rfb'.*rbf, laplacian"):
        learner("rfb").fit(*data_for(learner))


@every_learner
def test_precomputed_and_user_written_kernels_equal_the_built_in_one(learner):
    X, y = data_for(learner)
    gram, tolerance = rbf_kernel(X, gamma=0.5), 0.01
    y = y if learner in CLASSIFIERS else (y - y[:60].mean()) / y[:60].std()
    expected = outputs(learner(RBF(0.5), scale=False).fit(X[:60], y[:60]), X[60:])
    np.testing.assert_allclose(
        outputs(learner("precomputed").fit(gram[:60, :60], y[:60]), gram[60:, :60]), expected, atol=tolerance
    )
    written = learner(lambda X, Z: rbf_kernel(X, Z, gamma=0.5), scale=False)
    np.testing.assert_allclose(outputs(written.fit(X[:60], y[:60]), X[60:]), expected, atol=tolerance)
    space = {} if learner in (RVC, RVR) else {"C": [0.1, 10]}
    nested = [
        cross_val_score(KernelSearchCV(learner(kernel, scale=False), space, cv=FOLDS), data, y, cv=FOLDS)
        for kernel, data in (("precomputed", gram), (RBF(0.5), X))
    ]
    np.testing.assert_allclose(*nested, atol=1e-3)


@every_learner
def test_an_indefinite_kernel_learns(learner):
    X, y = data_for(learner)
    assert np.linalg.eigvalsh(Sigmoid(0.1, -1)(X))[0] < -0.1
    for n_landmarks in (None, 30):
        assert learner(Sigmoid(0.1, -1), n_landmarks=n_landmarks).fit(X, y).score(X, y) > 0.6
    if learner is LSSVR:
        with pytest.raises(ValueError, match="indefinite"):
            learner(Sigmoid()).fit(X, y).predict(X, return_std=True)


@pytest.mark.parametrize("learner", [SVC, SVR, LSSVC, LSSVR])
def test_enough_landmarks_give_the_exact_model(learner):
    X, y = data_for(learner, 200)
    weights = np.random.default_rng(0).uniform(0.5, 2, 200)
    exact, approximate = (learner(RBF(0.05), C=3, n_landmarks=n).fit(X, y, weights) for n in (None, 80))
    assert len(approximate.support_) == 80
    np.testing.assert_allclose(outputs(approximate, X), outputs(exact, X), atol=0.01)


@every_learner
def test_a_weight_counts_as_repetition_and_support_names_the_given_rows(learner):
    X, y = data_for(learner)
    counts = np.arange(90) % 3
    frame = pd.DataFrame(X, columns=["a", "b"])
    weighted, repeated = learner().fit(frame, y, counts), learner().fit(X.repeat(counts, axis=0), y.repeat(counts))
    if learner is RVC:  # repeated rows are also repeated bases, which can lead its greedy steps elsewhere
        assert np.mean(weighted.predict(frame) == repeated.predict(X)) > 0.9
    else:
        np.testing.assert_allclose(outputs(weighted, frame), outputs(repeated, X), atol=0.02)
    np.testing.assert_allclose(weighted.scaling_(X[weighted.support_]), weighted.support_vectors_)
    with pytest.raises(ValueError, match="feature names"):
        weighted.predict(frame[["b", "a"]])


@pytest.mark.parametrize("learner", [LSSVR, RVR])
@pytest.mark.skipif(sys.platform != "linux", reason="sets a limit on address space")
def test_an_exact_fit_beyond_the_memory_limit_is_refused(learner):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (64 * 2**30, limits[1]))
    try:
        for model in (learner(), KernelSearchCV(learner())):
            with pytest.raises(MemoryError, match=r"200,000 rows needs [\d,.]+ GB.*n_landmarks"):
                model.fit(*data_for(learner, 200_000))
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


@every_learner
@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**31),
    shape=st.tuples(st.integers(2, 40), st.integers(1, 12)),
    logs=st.tuples(st.integers(-12, 12), st.integers(-12, 12), st.integers(-9, 6), st.integers(-8, 10)),
    kind=st.sampled_from([RBF, Matern, Laplacian, Polynomial, Sigmoid, Linear]),
    flags=st.tuples(*[st.booleans()] * 5),
)
def test_any_input_gives_finite_values(learner, seed, shape, logs, kind, flags):
    rng = np.random.default_rng(seed)
    x_unit, y_unit, gamma, C = 10.0 ** np.array(logs)
    scale, has_duplicates, has_constant, has_landmarks, is_special = flags
    X = rng.normal(size=shape) * x_unit
    X = X[rng.integers(max(1, len(X) // 3), size=len(X))] if has_duplicates else X
    X[:, : int(has_constant)] = 3 * x_unit
    y = np.arange(len(X)) % rng.integers(2, 5) if learner in CLASSIFIERS else y_unit * rng.normal(size=len(X))
    model = learner(
        kind() if kind is Linear else kind(gamma=gamma), scale=scale, n_landmarks=5 if has_landmarks else None
    )
    special = {"probability": True, "robust": "hampel"} if is_special else {}
    model.set_params(**{name: value for name, value in (special | {"C": C}).items() if name in model.get_params()})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(X, y)
    new = np.vstack([X, rng.normal(size=shape) * x_unit])
    assert np.isfinite(outputs(model, new)).all()
    if hasattr(model, "predict_proba"):
        np.testing.assert_allclose(model.predict_proba(new).sum(axis=1), 1)
    if hasattr(model, "predict_interval") and kind is not Sigmoid:
        assert np.isfinite(model.predict_interval(new)).all()
