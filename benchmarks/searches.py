"""Whole searches over the same candidates and folds. The loss is the best candidate's cross-validated one."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.data import is_regression, label, load, standardised
from benchmarks.timing import Result, fastest, race, report
from kernelopt import LSSVC, LSSVR, RVC, RVR, SVC, SVR, KernelSearchCV

LEARNERS = {"svm": (SVC, SVR), "lssvm": (LSSVC, LSSVR), "rvm": (RVC, RVR)}
# None of these was used to tune the SVM or LS-SVM solver. One search of the last takes a peer minutes.
CASES = [
    ("breast_cancer", 300), ("yacht", 308), ("vehicle", 846), ("airfoil", 1000), ("spambase", 3000),
]  # fmt: skip
# On more rows or features, one search over classes can take fastrvm over ten minutes.
RVM_CASES = [("energy", 500), ("airfoil", 1000), ("power_plant", 2000), ("banana", 500), ("phoneme", 500)]
LOG_C = {"svm": (-1, 3), "lssvm": (-1, 4)}
LOG_GAMMA = (-2, 1)  # times 1 / n_features


def learner_for(family: str, name: str, **settings: Any) -> Any:
    return LEARNERS[family][is_regression(name)](scale=False, **settings)


def our_search(learner: Any, space: Any, n_jobs: int = peers.CORES) -> KernelSearchCV:
    return KernelSearchCV(learner, space, optimizer="grid", cv=peers.FOLDS, n_jobs=n_jobs, refit=False, random_state=0)


def best_loss(search: Any) -> float:
    return peers.loss_of(search.best_score_)


def grid(family: str, n_features: int) -> list[dict[str, list[float]]]:
    widths = {"kernel__gamma": (np.logspace(*LOG_GAMMA, 10) / n_features).tolist()}
    return [widths if family == "rvm" else widths | {"C": np.logspace(*LOG_C[family], 10).tolist()}]


def scattered(family: str, n_features: int) -> list[dict[str, list[float]]]:
    logs = np.random.default_rng(0).uniform(*zip(LOG_C[family], LOG_GAMMA, strict=True), (100, 2))
    return [{"C": [C], "kernel__gamma": [gamma / n_features]} for C, gamma in (10**logs).tolist()]


def _cases(cases: list[tuple[str, int]], quick: bool) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    return ((name, *standardised(name, n_rows)) for name, n_rows in cases if n_rows <= 850 or not quick)


def _against_grid_search(family: str, candidates: Any, cases: list[tuple[str, int]], quick: bool) -> Iterator[Result]:
    for name, X, y in _cases(cases, quick):
        space, regression = candidates(family, X.shape[1]), is_regression(name)
        theirs = [peers.translated(family, branch) for branch in space]
        # A tenth of the candidates picks the fastest peer, and starts its worker processes.
        few = theirs[::10] if len(theirs) > 1 else {key: values[1::3] for key, values in theirs[0].items()}
        peer_name, peer = fastest(
            peers.of_family(family, regression),
            lambda peer: peers.grid_search(peer, few, regression).fit(X, y),  # noqa: B023
        )
        ours = partial(our_search(learner_for(family, name), space).fit, X, y)
        other = partial(peers.grid_search(peer, theirs, regression).fit, X, y)
        yield race(label(name, X, y), ours, other, peer_name, best_loss, quick)


def svm_grid(quick: bool) -> None:
    report("SVM, 10 × 10 grid", _against_grid_search("svm", grid, CASES, quick))


def svm_scattered(quick: bool) -> None:
    report("SVM, 100 scattered candidates", _against_grid_search("svm", scattered, CASES, quick))


def lssvm_grid(quick: bool) -> None:
    report("LS-SVM, 10 × 10 grid", _against_grid_search("lssvm", grid, CASES, quick))


def lssvm_scattered(quick: bool) -> None:
    report("LS-SVM, 100 scattered candidates", _against_grid_search("lssvm", scattered, CASES, quick))


def rvm_width(quick: bool) -> None:
    for regression, task in ((True, "regression"), (False, "classes")):
        cases = [case for case in RVM_CASES if is_regression(case[0]) == regression][: 1 if quick else None]
        report(f"RVM, 10 widths, {task}", _against_grid_search("rvm", grid, cases, quick))


def himalaya(quick: bool) -> None:
    from himalaya.kernel_ridge import KernelRidgeCV
    from joblib import Parallel, delayed

    def per_width(X: np.ndarray, y: np.ndarray, space: dict[str, list[float]]) -> float:
        def best(gamma: float) -> float:
            model = KernelRidgeCV(
                1 / np.array(space["C"]),
                kernel="rbf",
                kernel_params={"gamma": gamma},
                cv=peers.FOLDS,
                fit_intercept=True,
            )
            return -float(model.fit(X, y).cv_scores_[0])

        return min(Parallel(peers.CORES)(delayed(best)(gamma) for gamma in space["kernel__gamma"]))

    def results() -> Iterator[Result]:
        for name, X, y in _cases([("yacht", 308), ("airfoil", 1000), ("abalone", 3000)], quick):
            (space,) = grid("lssvm", X.shape[1])
            per_width(X[:50], y[:50], space)
            search = our_search(LSSVR(scale=False), space)
            ours, other = lambda: best_loss(search.fit(X, y)), partial(per_width, X, y, space)  # noqa: B023
            yield race(label(name, X, y), ours, other, "himalaya", float, quick)

    report("LS-SVM, 10 × 10 grid, against one KernelRidgeCV for each width", results())


def pipeline(quick: bool) -> None:
    X, y = (np.concatenate(parts) for parts in zip(load("golub_train"), load("golub_test"), strict=True))
    X = scale(X)
    (space,) = grid("svm", 50)
    mine, theirs = (
        {f"svc__{key}": values for key, values in each.items()} for each in (space, peers.translated("svm", space))
    )
    ours = our_search(make_pipeline(SelectKBest(k=50), SVC(scale=False)), mine, n_jobs=1)
    peer = make_pipeline(SelectKBest(k=50), peers.of_family("svm", False)["scikit-learn"])
    peers.grid_search(peer, {"svc__C": [1, 2]}, False).fit(X, y)
    other = partial(peers.grid_search(peer, theirs, False).fit, X, y)
    result = race(label("leukemia", X, y), partial(ours.fit, X, y), other, "scikit-learn", best_loss, quick)
    report("Pipeline(SelectKBest, SVC), 10 × 10 grid", [result])


def two_cores(quick: bool) -> None:
    def results() -> Iterator[Result]:
        for name, n_rows in [("airfoil", 1000)] if quick else [("airfoil", 1000), ("spambase", 1500)]:
            X, y = standardised(name, n_rows)
            for family in LEARNERS:
                space = grid(family, X.shape[1]) if family == "rvm" else scattered(family, X.shape[1])[:30]
                two, one = (partial(our_search(learner_for(family, name), space, n).fit, X, y) for n in (2, 1))
                with threadpool_limits(1):
                    yield race(f"{family}: {label(name, X, y)}", two, one, "n_jobs=1", best_loss, quick)

    report("A search at n_jobs=2", results())
