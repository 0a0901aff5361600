"""One `fit`, and one `predict` of 100,000 rows. The loss is taken on held-out rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from benchmarks import peers
from benchmarks.data import is_regression, label, standardised
from benchmarks.searches import CASES, LEARNERS, RVM_CASES, learner_for
from benchmarks.timing import Result, fastest, race, report


def _contest(family: str, name: str, n_rows: int, predict: bool, quick: bool) -> Result:
    X, y = standardised(name, n_rows + n_rows // 4)
    n_train = len(X) * 4 // 5
    train, (X_test, y_test) = (X[:n_train], y[:n_train]), (X[n_train:], y[n_train:])
    params = {"kernel__gamma": 1 / X.shape[1]} | ({} if family == "rvm" else {"C": 10.0})
    ours = learner_for(family, name).set_params(**params)
    others = {
        key: peer.set_params(**peers.translated(family, params))
        for key, peer in peers.of_family(family, is_regression(name)).items()
    }

    def loss(predicted: np.ndarray) -> float:
        predicted = predicted[: len(y_test)]
        return float(np.mean((predicted - y_test) ** 2 if is_regression(name) else predicted != y_test))

    def fit(model: Any) -> Any:
        return clone(model).fit(*train)

    if not predict:
        peer_name, peer = fastest(others, fit)
        return race(
            label(name, *train),
            partial(fit, ours),
            partial(fit, peer),
            peer_name,
            lambda model: loss(model.predict(X_test)),
            quick,
        )
    many = np.resize(X_test, (100_000, X.shape[1]))
    peer_name, peer = fastest({key: fit(peer) for key, peer in others.items()}, lambda peer: peer.predict(many[:5000]))
    return race(
        label(name, *train), partial(fit(ours).predict, many), partial(peer.predict, many), peer_name, loss, quick
    )


def _contests(family: str, predict: bool, quick: bool) -> Iterator[Result]:
    for name, n_rows in [*RVM_CASES, ("vehicle", 400)] if family == "rvm" else [*CASES, ("abalone", 3000)]:
        if n_rows <= 500 or not quick:
            yield _contest(family, name, n_rows, predict, quick)


def fit(quick: bool) -> None:
    for family in LEARNERS:
        report(f"One fit: {family}", _contests(family, False, quick))


def predict(quick: bool) -> None:
    for family in LEARNERS:
        report(f"One predict of 100,000 rows: {family}", _contests(family, True, quick))
