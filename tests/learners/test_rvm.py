import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris, make_blobs, make_friedman1, make_moons
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_limits

from kernelopt import RVC, RVR
from kernelopt.kernels import RBF, Linear, Polynomial, Sigmoid


def friedman(n_rows, seed=0):
    return make_friedman1(n_rows, n_features=5, noise=1, random_state=seed)


def assert_sound_probabilities(model, X):
    probabilities = model.predict_proba(X)
    assert probabilities.shape == (len(X), len(model.classes_))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(X))
    return probabilities


@pytest.mark.parametrize(("kernel", "n_features", "n_rows", "copies"), [(RBF(1e-6), 3, 30, 2), (Linear(), 2, 200, 1)])
def test_redundant_bases_are_skipped(kernel, n_features, n_rows, copies):
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(n_rows, n_features)), (copies, 1))
    y = X.sum(axis=1) + 0.1 * rng.normal(size=len(X))
    for model, target in (RVR(kernel), y), (RVC(kernel), y > 0):
        assert model.fit(X, target).score(X, target) > 0.9
        assert len(model.support_) <= 2 * n_features
        assert len(np.unique(X[model.support_], axis=0)) == len(model.support_)


@pytest.mark.parametrize(
    ("kernel", "n_rows", "spread"), [(Linear(), 2, 1.0), (RBF(), 40, 0.0), (RBF(), 200, 1.0)], ids=str
)
def test_two_rows_a_constant_and_pure_noise_give_a_finite_mean_and_std(kernel, n_rows, spread):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n_rows, 2)), 7 + spread * rng.normal(size=n_rows)
    mean, std = RVR(kernel).fit(X, y).predict(X, return_std=True)
    assert np.sqrt(np.mean((mean - 7) ** 2)) <= np.sqrt(np.mean((y - 7) ** 2)) + 1e-6
    assert ((std >= 0) & (std <= 2 * spread + 1e-3)).all()


def test_a_model_of_the_bias_alone_predicts():
    X = np.zeros((20, 2))
    regressor, classifier = RVR().fit(X, np.arange(20.0)), RVC().fit(X, np.arange(20) < 5)
    assert len(regressor.support_) == len(classifier.support_) == 0
    np.testing.assert_allclose(regressor.predict(X), 9.5)
    np.testing.assert_allclose(classifier.predict_proba(X)[:, 1], 0.25, atol=1e-3)
    for n_classes in 2, 4:
        assert_sound_probabilities(RVC().fit(X, np.arange(20) % n_classes), X)


def test_iris_probabilities_follow_the_classes():
    X, codes = load_iris(return_X_y=True)
    y = np.array(["c", "a", "b"])[codes]
    model = RVC().fit(X, y)
    probabilities = assert_sound_probabilities(model, X)
    assert log_loss(y, probabilities) < 0.12
    assert len(model.support_) <= 15


def test_two_points_are_the_right_way_round():
    probabilities = assert_sound_probabilities(RVC().fit([[0.0], [1.0]], ["a", "b"]), [[0.0], [1.0]])
    assert probabilities[0, 0] > 0.5 > probabilities[1, 0]


def test_separable_classes_are_sure_near_the_rows_and_less_so_between_them():
    X, y = make_blobs(300, centers=[[-5, 0], [5, 0], [0, 9]], cluster_std=0.7, random_state=0)
    model = RVC().fit(X, y)
    assert log_loss(y, model.predict_proba(X)) < 0.02
    assert model.predict_proba([[0, 3]]).max() < 0.8


def test_rare_classes_keep_sensible_probabilities():
    X, y = make_blobs([150, 150, 3, 1], centers=[[-2, 0], [2, 0], [0, 5], [0, -5]], cluster_std=0.8, random_state=0)
    probabilities = assert_sound_probabilities(RVC().fit(X, y), X)
    assert probabilities[y < 2, 2:].mean() < 0.01
    assert (probabilities[y == 2, 2] > 0.5).all()


@pytest.mark.parametrize("labels", [("anger", "joy"), (False, True), (3, 7), (1, 2)])
def test_the_same_labels_come_back(labels):
    X, codes = make_moons(80, noise=0.1, random_state=0)
    y = np.array(labels)[codes]
    predicted = RVC(RBF(1)).fit(X, y).predict(X)
    assert predicted.dtype == y.dtype
    assert np.mean(predicted == y) > 0.95


def test_linear_coefficients_reproduce_predictions():
    X = np.random.default_rng(0).normal(5, [1, 10, 0.1], size=(80, 3))
    y = X @ [2, -0.3, 5] + 10 + np.random.default_rng(1).normal(0, 0.01, 80)
    model = RVR(Linear()).fit(X, y)
    np.testing.assert_allclose(X @ model.coef_ + model.intercept_, model.predict(X))
    np.testing.assert_allclose(model.coef_, [2, -0.3, 5], rtol=0.02)


@pytest.mark.parametrize("n_targets", [1, 2])
def test_several_targets_equal_separate_fits(n_targets):
    X, y = friedman(40)
    Y = np.column_stack([y, 100 * np.sin(3 * X[:, 0]) + y])[:, :n_targets]
    model, separate = RVR().fit(X, Y), [RVR().fit(X, column) for column in Y.T]
    mean, std = model.predict(X, return_std=True)
    expected = np.array([each.predict(X, return_std=True) for each in separate]).T
    np.testing.assert_allclose(np.stack([mean, std], axis=1), expected, rtol=1e-5)
    np.testing.assert_allclose(model.noise_std_, [each.noise_std_ for each in separate], rtol=1e-6)
    assert model.log_marginal_likelihood_ == pytest.approx(sum(each.log_marginal_likelihood_ for each in separate))


def test_noise_and_evidence_are_in_the_targets_units():
    X, y = friedman(200)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    scaled, plain = RVR(RBF(0.2)).fit(X, 1000 * y), RVR(RBF(0.2), scale=False).fit(X, 1000 * y)
    assert scaled.log_marginal_likelihood_ == pytest.approx(plain.log_marginal_likelihood_)
    assert scaled.noise_std_ == pytest.approx(1000, rel=0.3)
    assert scaled.log_marginal_likelihood_ > RVR(RBF(10)).fit(X, 1000 * y).log_marginal_likelihood_


def test_a_huge_polynomial_on_unscaled_rows_still_fits():
    X, y = load_iris(return_X_y=True)
    assert RVC(Polynomial(degree=7, gamma=4000), scale=False).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("gamma", [0.3, 0.5, 0.7, 1])
def test_pima_does_not_cycle(dataset, gamma):
    X, y = dataset("pima_train")
    model = RVC(RBF(gamma)).fit(X[:160], y[:160])
    assert model.converged_
    assert model.score(X[160:], y[160:]) > 0.55


@pytest.mark.parametrize("n_landmarks", [None, 30])
def test_precomputed_and_written_kernels_equal_the_built_in(n_landmarks):
    X, y = friedman(120)
    options = {"scale": False, "n_landmarks": n_landmarks}
    expected = RVR(RBF(2), **options).fit(X[:80], y[:80]).predict(X[80:])
    gram = rbf_kernel(X, X[:80], gamma=2)
    np.testing.assert_allclose(RVR("precomputed", **options).fit(gram[:80], y[:80]).predict(gram[80:]), expected)
    written = RVR(lambda A, B: rbf_kernel(A, B, gamma=2), **options)
    np.testing.assert_allclose(written.fit(X[:80], y[:80]).predict(X[80:]), expected)


def test_a_basis_need_not_be_symmetric_or_definite():
    X = np.linspace(-3, 3, 100)[:, None]
    assert RVR(lambda A, B: np.maximum(A - B.T, 0)).fit(X, np.sin(X[:, 0])).score(X, np.sin(X[:, 0])) > 0.99
    assert RVC(Sigmoid(2, -1)).fit(X, abs(X[:, 0]) < 1).score(X, abs(X[:, 0]) < 1) > 0.95


def test_landmarks_serve_many_rows():
    X, y = friedman(21_000)
    for model, target in (RVR(n_landmarks=100), y), (RVC(n_landmarks=100), y > 14):
        assert model.fit(X[:20_000], target[:20_000]).score(X[20_000:], target[20_000:]) > 0.9
        assert len(model.support_) <= 100
        np.testing.assert_allclose(model.support_vectors_, model.scaling_(X[model.support_]))


def test_weights_leave_rows_out_and_small_ones_count_by_their_ratios():
    X, y = friedman(100)
    weights = (np.arange(100) >= 20).astype(float)
    spoiled = np.where(weights, y, 1000)
    expected = RVR().fit(X[20:], y[20:]).predict(X)
    np.testing.assert_allclose(RVR().fit(X, spoiled, weights).predict(X), expected)
    np.testing.assert_allclose(RVR().fit(X, spoiled, weights / weights.sum()).predict(X), expected, rtol=1e-6)


def test_balanced_class_weights_find_more_of_a_rare_class():
    X, y = make_blobs([300, 20], centers=[[0, 0], [1.5, 0]], random_state=0)
    recalls = [RVC(class_weight=weight).fit(X, y).predict(X[y == 1]).mean() for weight in (None, "balanced")]
    assert recalls[1] > recalls[0] + 0.3


def test_the_fit_does_not_depend_on_the_number_of_threads():
    X, y = friedman(600)
    predictions = []
    for n_threads in 1, 2:
        with threadpool_limits(n_threads):
            predictions.append(RVR(RBF(0.02)).fit(X, y).predict(X))
    np.testing.assert_allclose(*predictions, rtol=1e-7)


def test_a_pickled_model_with_named_columns_predicts_the_same():
    X, y = friedman(60)
    X = pd.DataFrame(X, columns=list("abcde"))
    model = RVR(RBF(columns=["a", "b"]) + Linear(columns=["d", "e"])).fit(X, y)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_interval(X), model.predict_interval(X))


@given(
    seed=st.integers(0, 10_000),
    n_rows=st.integers(3, 40),
    log_gamma=st.floats(-8, 5),
    log_unit=st.floats(-8, 8),
    kernel=st.sampled_from([RBF, Sigmoid, Polynomial]),
    scale=st.booleans(),
    n_landmarks=st.sampled_from([None, 1, 5]),
)
def test_odd_data_gives_finite_answers(seed, n_rows, log_gamma, log_unit, kernel, scale, n_landmarks):
    rng = np.random.default_rng(seed)
    X = (10**log_unit * rng.normal(size=(n_rows, 3)) * [1, 1, 0])[rng.integers(n_rows, size=n_rows)]
    options = {"kernel": kernel(gamma=10**log_gamma), "scale": scale, "n_landmarks": n_landmarks}
    y = X[:, 0] + rng.choice([0, 1]) * rng.normal(size=n_rows)
    assert np.isfinite(RVR(**options).fit(X, y).predict_interval(2 * X)).all()
    assert_sound_probabilities(RVC(**options).fit(X, np.arange(n_rows) % 3), 2 * X)
