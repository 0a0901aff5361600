"""Large data: time, error and peak memory, exact and on landmarks."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn import svm
from sklearn.datasets import make_friedman1
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline

from benchmarks import peers
from benchmarks.data import is_regression, load
from benchmarks.searches import LEARNERS, best_loss
from benchmarks.timing import race, report, table, timed
from kernelopt import LSSVR, SVC, KernelSearchCV

N_LANDMARKS = 300
GAMMAS, CS = [0.01, 0.03, 0.1, 0.3], [1.0, 10.0, 100.0, 1e3, 1e4]


def _with_peak(work: Callable[[], Any]) -> tuple[float, float]:
    seconds = timed(work)[0]
    with open("/proc/self/status") as status:  # Linux only. getrusage would count the parent's peak too.
        return seconds, next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e9


def alone(work: Callable[[], Any]) -> tuple[float, float]:
    """Seconds and peak gigabytes, in a process of its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, work).result()


def _landmark_search() -> KernelSearchCV:
    learner = LSSVR(scale=False, n_landmarks=N_LANDMARKS)
    return KernelSearchCV(learner, {"kernel__gamma": GAMMAS, "C": CS}, optimizer="grid", cv=peers.FOLDS)


def hundred_thousand_rows(quick: bool) -> None:
    n_rows = 10_000 if quick else 100_000
    X, y = make_friedman1(n_rows + 10_000, 20, noise=1, random_state=0)
    train, (X_test, y_test) = (X[:n_rows], y[:n_rows]), (X[n_rows:], y[n_rows:])
    pipeline = make_pipeline(Nystroem(n_components=N_LANDMARKS, random_state=0), Ridge(copy_X=False))
    grid = {"nystroem__gamma": GAMMAS, "ridge__alpha": [1 / C for C in CS]}
    peer = GridSearchCV(pipeline, grid, cv=peers.FOLDS, scoring=peers.scoring(True), n_jobs=peers.CORES)
    ours = partial(_landmark_search().fit, *train)
    result = race(
        f"Friedman 1, {n_rows:,} × 20",
        ours,
        partial(peer.fit, *train),
        "Nystroem, Ridge",
        lambda search: -search.score(X_test, y_test),
        quick,
    )
    report(f"20 candidates on {N_LANDMARKS} landmarks", [result])
    tenth = partial(_landmark_search().fit, X[: n_rows // 10], y[: n_rows // 10])
    rows = {
        f"{n_rows // 10:,} rows": (timed(tenth)[0], alone(tenth)[1]),
        f"{n_rows:,} rows": (result.ours, alone(ours)[1]),
    }
    table("The same search alone", ["seconds", "peak GB"], rows)


def exact_memory(quick: bool) -> None:
    X, y = load("power_plant", 2000 if quick else None)
    spaces = {"svm": {"C": [1.0, 100.0]}, "lssvm": {"C": [1.0, 1e3, 1e6]}, "rvm": {}}
    rows = {
        family: alone(partial(KernelSearchCV(LEARNERS[family][1](), space | {"kernel__gamma": [3.0]}).fit, X, y))
        for family, space in spaces.items()
    }
    table(f"An exact 5-fold search and refit on {len(X):,} rows of power_plant", ["seconds", "peak GB"], rows)


def words(quick: bool) -> None:
    """Made-up documents: Zipf's law, with a few words that tell the class."""
    rng, n_rows, n_words = np.random.default_rng(0), 500 if quick else 2000, 100_000
    y, used = np.arange(n_rows) % 4, (n_words ** rng.random((n_rows, 200))).astype(int) - 1
    used = np.where(rng.random(used.shape) < 0.02, 100 + 4 * (used % 50) + y[:, None], used)
    counts = csr_array((np.ones(used.size), (np.repeat(np.arange(n_rows), 200), used.ravel())), (n_rows, n_words))
    X, space = csr_matrix(TfidfTransformer().fit_transform(counts)), {"C": [1.0, 10.0], "kernel__gamma": [0.1, 1.0]}
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # which LIBSVM needs
    ours = partial(KernelSearchCV(SVC(), space, optimizer="grid", cv=peers.FOLDS, refit=False).fit, X, y)
    peer = peers.grid_search(svm.SVC(cache_size=2000), peers.translated("svm", space), False)
    result = race(f"{n_rows:,} × {n_words:,}", ours, partial(peer.fit, X, y), "scikit-learn", best_loss, quick)
    report("SVC on tf-idf, four candidates", [result])
    table("The default search alone", ["seconds", "peak GB"], {"": alone(partial(KernelSearchCV(SVC()).fit, X, y))})


def landmarks(quick: bool) -> None:
    for name, params in (("kin8nm", {"kernel__gamma": 0.1, "C": 30.0}), ("letter", {"kernel__gamma": 0.15, "C": 30.0})):
        X, X_test, y, y_test = train_test_split(*load(name, 2000 if quick else None), test_size=0.2, random_state=0)
        rows = {}
        LSSVR(n_landmarks=10).fit(X[:100], y[:100])  # loads compiled code
        for n_landmarks in [100, 300] if quick else [100, 300, 1000, 3000, None]:
            model = LEARNERS["lssvm"][is_regression(name)](n_landmarks=n_landmarks).set_params(**params)
            seconds, predicted = timed(partial(model.fit, X, y))[0], model.predict(X_test)
            loss = np.sqrt(np.mean((predicted - y_test) ** 2)) if is_regression(name) else np.mean(predicted != y_test)
            rows[f"{n_landmarks or 'exact'}"] = loss, seconds
        table(f"LS-SVM on {len(X):,} rows of {name}, {params}", ["test RMSE or error rate", "seconds to fit"], rows)
