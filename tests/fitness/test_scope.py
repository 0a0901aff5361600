"""Evaluation on chosen folds and rows, with several scores and the predictions."""

from contextlib import closing

import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import max_error, r2_score
from sklearn.model_selection import KFold

from kernelopt import LSSVR
from kernelopt.fitness.cross_validation import CrossValidation
from kernelopt.fitness.routes import ClosedFormLeaveOneOut, ReuseFolds, Route, choose_route
from kernelopt.fitness.scoring import Scoring
from kernelopt.fitness.splits import LeaveOneOutSplits, Rows
from kernelopt.fitness.tasks import Chain, Scope
from kernelopt.fitness.threads import Threads
from kernelopt.search.budget import Budget
from kernelopt.search.journal import Journal
from kernelopt.search.ledger import Ledger
from kernelopt.search.trials import Trial

X, Y = make_friedman1(40, 5, noise=0.5, random_state=0)
FOLDS = list(KFold(4).split(X))


def objective(estimator, scorers, splits=FOLDS):
    route = choose_route(estimator, Rows(X, Y, None), splits, [Scoring(each, estimator) for each in scorers], ())
    return route, closing(Threads(route, 1, 2, 10.0, False))


@pytest.mark.parametrize(("estimator", "kind"), [(LSSVR(), ReuseFolds), (KernelRidge(), Route)])
def test_chosen_folds_and_rows_give_the_scores_of_plain_fits(estimator, kind):
    route, workers = objective(estimator, ["r2", "neg_max_error", lambda model, X, y: model.predict(X).sum()])
    scope = Scope(folds=(1, 3), rows=np.arange(0, 40, 2))
    with workers as threads:
        ((_, outcome),) = filter(None, CrossValidation(route, threads).evaluate([Chain({0: {}}, scope)]))
    assert (type(route), outcome.status, outcome.folds_done.tolist()) == (kind, "estimate", [1, 3])
    for fold in (1, 3):
        train, test = FOLDS[fold][0][FOLDS[fold][0] % 2 == 0], FOLDS[fold][1]
        predicted = estimator.fit(X[train], Y[train]).predict(X[test])
        expected = [r2_score(Y[test], predicted), -max_error(Y[test], predicted), predicted.sum()]
        np.testing.assert_allclose(outcome.by_scorer[:, fold], expected)


def test_the_closed_form_gives_several_scores_and_agrees_with_chosen_rows():
    scorers = ["neg_mean_squared_error", "neg_mean_absolute_error"]
    route, workers = objective(LSSVR("linear", scale=False), scorers, LeaveOneOutSplits(40))
    with workers as threads:
        evaluate = CrossValidation(route, threads).evaluate
        (_, whole), (_, some) = (
            next(filter(None, evaluate([Chain({0: {}}, scope)]))) for scope in (Scope(), Scope((2, 7)))
        )
    assert (type(route), whole.status) == (ClosedFormLeaveOneOut, "complete")
    np.testing.assert_allclose(whole.by_scorer[:, [2, 7]], some.by_scorer[:, [2, 7]])


def test_an_estimate_never_wins_and_a_journal_keeps_it_apart(tmp_path):
    def run():
        route, workers = objective(LSSVR(), ["r2"])
        with workers as threads, closing(Journal(tmp_path / "search.db")) as journal:
            journal.enter(dict.fromkeys(["random_state", "space", "optimizer", "max_evals", "widen"]))
            ledger = Ledger(CrossValidation(route, threads), Budget(9), journal=journal)
            for C, scope in [(30.0, Scope((0,))), (0.01, Scope((0,))), (0.01, Scope())]:
                ledger.evaluate({scope: [Trial({"C": C}, np.zeros(1), ())]})
        return ledger

    first, again = run(), run()
    assert first.trials[0].score > first.best.score and first.best is first.trials[2]
    assert [(t.score, t.outcome.seconds) for t in again.trials] == [(t.score, t.outcome.seconds) for t in first.trials]
