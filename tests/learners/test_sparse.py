import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from kernelopt import LSSVC, LSSVR, RVC, RVR, SVC, SVR, KernelSearchCV, load, save
from kernelopt.kernels import RBF, Linear


def documents(n_rows, n_words):
    rng = np.random.default_rng(0)
    y, words = np.arange(n_rows) % 3, np.minimum(rng.zipf(1.15, (n_rows, 40)), 10**9)
    words = np.where(rng.random(words.shape) < 0.15, 20 + 3 * (words % 9) + y[:, None], words) % n_words
    counts = sparse.csr_array(
        (np.ones(words.size), (np.repeat(np.arange(n_rows), 40), words.ravel())), (n_rows, n_words)
    )
    return TfidfTransformer().fit_transform(counts), y


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly+matern", "laplacian", RBF(columns=range(900)) + Linear()])
@pytest.mark.parametrize("learner", [SVC, LSSVC, RVC, SVR, LSSVR, RVR])
def test_sparse_rows_give_the_model_of_their_dense_copy(learner, kernel, tmp_path):
    X, y = documents(70, 1500)
    X = sparse.hstack([X, 50 + 20 * y[:, None] + np.arange(70)[:, None]], format="csr")  # a column to standardise
    model, twin = learner(kernel).fit(X[:60], y[:60]), learner(kernel).fit(X[:60].toarray(), y[:60])
    save(model, tmp_path / "model.kopt")
    for each, rows in ((model, X[60:]), (model, X[60:].toarray()), (load(tmp_path / "model.kopt"), X[60:])):
        np.testing.assert_allclose(each.predict(rows), twin.predict(X[60:].toarray()), atol=5e-3)
    assert sparse.issparse(model.support_vectors_)
    if kernel == "linear":
        np.testing.assert_allclose(model.coef_, twin.coef_, atol=5e-3)
    if learner in (LSSVR, RVR):
        np.testing.assert_allclose(*(each.predict(X[60:], return_std=True)[1] for each in (model, twin)), rtol=0.3)


@pytest.mark.parametrize("learner", [SVC(), LSSVC("linear", n_landmarks=100)], ids=str)
def test_a_search_never_expands_the_words(learner):
    X, y = documents(400, 200_000)  # 640 MB if dense
    tracemalloc.start()
    search = KernelSearchCV(learner, max_evals=6, random_state=0).fit(X[:300], y[:300])
    accuracy, peak = search.score(X[300:], y[300:]), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.8 and peak < 100e6


@pytest.mark.parametrize("scale", [False, True])
def test_a_timestamp_beside_sparse_columns_gives_what_dense_rows_give(scale):
    seconds = np.random.default_rng(0).uniform(0, 300, 120)
    X = np.c_[1.7e9 + seconds, np.random.default_rng(1).random((120, 1500)) < 0.02]
    learner, y = LSSVR(RBF(1e-4), C=100, scale=scale), np.sin(seconds / 50)
    np.testing.assert_allclose(
        learner.fit(sparse.csr_array(X), y).predict(sparse.csr_array(X)), learner.fit(X, y).predict(X), atol=1e-6
    )
