"""One `fit`, and one `predict`: on real data, and on made-up data of every shape. Losses are on held-out rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import scale

from benchmarks import peers
from benchmarks.data import Rows, held_out_loss, label, split
from benchmarks.searches import CASES, LEARNERS, RVM_CASES
from benchmarks.timing import Result, fastest, race, report

SHAPES = [(50, 1), (50, 7000), (500, 20), (500, 7000), (2000, 500), (10_000, 10)]
KERNELS = {"linear": {}, "poly": {"degree": 3, "coef0": 1.0}, "sigmoid": {"coef0": -1.0}}


def _models(family: str, train: Rows, kernel: str = "rbf", **params: Any) -> tuple[Any, dict[str, Any]]:
    """Our learner and its peers, with the same kernel and parameters."""
    regression = train[1].dtype == float
    of_kernel = KERNELS.get(kernel, {}) | ({} if kernel == "linear" else {"gamma": 1 / train[0].shape[1]})
    params |= {f"kernel__{name}": value for name, value in of_kernel.items()}
    params |= {} if family == "rvm" else {"C": 10.0 if kernel == "rbf" else 1.0}
    ours = LEARNERS[family][regression](kernel, scale=False).set_params(**params)
    theirs = peers.translated(family, params) | ({} if kernel == "rbf" else {"kernel": kernel})
    return ours, {name: peer.set_params(**theirs) for name, peer in peers.of_family(family, regression).items()}


def _fit(case: str, models: tuple[Any, dict[str, Any]], train: Rows, test: Rows, quick: bool) -> Result:
    def fit(model: Any) -> Any:
        return clone(model).fit(*train)

    peer_name, peer = fastest(models[1], fit)
    contenders = partial(fit, models[0]), partial(fit, peer)
    return race(case, *contenders, peer_name, lambda model: held_out_loss(model.predict(test[0]), test[1]), quick)


def _predict(case: str, models: tuple[Any, dict[str, Any]], train: Rows, test: Rows, quick: bool) -> Result:
    fitted = {name: peer.fit(*train) for name, peer in models[1].items()}
    peer_name, peer = fastest(fitted, lambda peer: peer.predict(test[0][:5000]))
    contenders = (partial(model.predict, test[0]) for model in (models[0].fit(*train), peer))
    return race(case, *contenders, peer_name, partial(held_out_loss, true=test[1]), quick)


def _real_cases(family: str, quick: bool) -> Iterator[tuple[str, Any, Rows, Rows]]:
    cases = [*RVM_CASES, ("spambase", 1000), ("vehicle", 500)] if family == "rvm" else [*CASES, ("abalone", 3000)]
    for name, n_rows in cases:
        if n_rows <= 500 or not quick:
            train, test = split(name, n_rows)
            yield label(name, *train), _models(family, train), train, test


def fit(quick: bool) -> None:
    for family in LEARNERS:
        report(f"One fit: {family}", (_fit(*case, quick) for case in _real_cases(family, quick)))


def predict(quick: bool) -> None:
    def results(family: str) -> Iterator[Result]:
        for *case, test in _real_cases(family, quick):
            rows = np.arange(100_000) % len(test[1])
            yield _predict(*case, (test[0][rows], test[1][rows]), quick)

    for family in LEARNERS:
        report(f"One predict of 100,000 rows: {family}", results(family))


def _made_up(n_rows: int, n_features: int, regression: bool) -> tuple[Rows, Rows]:
    """A noisy, curved function of up to six factors, of which many features are noisy mixtures. 2,000 test rows."""
    rng = np.random.default_rng(0)
    X = factors = rng.normal(size=(n_rows + 2000, min(n_features, 6)))
    if n_features > 6:
        X = scale(factors @ rng.normal(size=(6, n_features)) + rng.normal(size=(len(factors), n_features)))
    y = scale(np.sin(2 * factors[:, 0]) + factors[:, -1] * (1 + factors.mean(axis=1)) + rng.normal(0, 0.3, len(X)))
    y = y if regression else (y > np.median(y)).astype(int)
    return (X[:n_rows], y[:n_rows]), (X[n_rows:], y[n_rows:])


def _made_up_cases(family: str, quick: bool) -> Iterator[tuple[str, Any, Rows, Rows]]:
    cases: list[tuple[int, int, bool, dict[str, Any]]] = [(*shape, True, {}) for shape in SHAPES]
    cases += [(*shape, True, {"kernel": name}) for name in KERNELS for shape in [(200, 2000), (1000, 10)]]
    cases += [(*shape, False, {}) for shape in SHAPES[:3]]
    cases += [(n_rows, 10, False, {"probability": True}) for n_rows in (100, 2000) if family == "svm"]
    for n_rows, n_features, regression, params in cases:
        if n_rows <= (200 if quick else 2000 if family == "rvm" else 10_000):  # fastrvm takes minutes beyond
            train, test = _made_up(n_rows, n_features, regression)
            words = [
                f"{n_rows:,} × {n_features:,}",
                *["classes"] * (not regression),
                *(params.get("kernel", name) for name in params),
            ]
            yield ", ".join(words), _models(family, train, **params), train, test


def shapes(quick: bool) -> None:
    for family in LEARNERS:
        for title, contest in (("One fit", _fit), ("One predict of 2,000 rows", _predict)):
            results = (contest(*case, quick) for case in _made_up_cases(family, quick))
            report(f"{title}, made-up data: {family}", results)
