import numpy as np
import pytest

from kernelopt.solvers.sparse_bayes_steps import Rules, build_table, climb

N_ROWS, N_BASES, VARIANCE = 40, 25, 0.01
FIXED = Rules(float(N_ROWS), VARIANCE, VARIANCE, free_bases=np.inf)
FLOORS = np.full(N_BASES, 1e-12)


@pytest.fixture(params=range(3))
def problem(request):
    rng = np.random.default_rng(request.param)
    x = rng.uniform(-5, 5, N_ROWS)
    basis = np.exp(-((x[:N_BASES, None] - x) ** 2))
    return basis, np.sin(x) + 0.1 * rng.normal(size=N_ROWS)


def products_of(basis, targets):
    rows = np.vstack([basis, targets])
    return rows @ rows.T


def brute_force_evidence(basis, targets, precisions):
    covariance = VARIANCE * (np.eye(N_ROWS) + basis.T / precisions @ basis)
    return -(np.linalg.slogdet(covariance)[1] + targets @ np.linalg.solve(covariance, targets)) / 2


def test_every_kind_of_step_gains_what_it_claims(problem):
    precisions = np.where(np.arange(N_BASES) < 10, 1.0, np.inf)
    table = build_table(products_of(*problem), precisions[:10])
    changes_in_size = set()
    for _ in range(200):
        before = precisions.copy()
        gain = climb(table, precisions, FLOORS, FIXED, max_steps=1)
        true_gain = brute_force_evidence(*problem, precisions) - brute_force_evidence(*problem, before)
        assert gain == pytest.approx(true_gain, abs=1e-8)
        assert gain >= 0
        if gain:
            changes_in_size.add(np.isfinite(precisions).sum() - np.isfinite(before).sum())
    assert changes_in_size == {-1, 0, 1}


def test_batched_steps_leave_the_table_that_a_fresh_start_builds(problem):
    basis, targets = problem
    table, precisions = products_of(basis, targets), np.full(N_BASES, np.inf)
    climb(table, precisions, FLOORS, FIXED, max_steps=500)
    order = np.argsort(precisions)
    active = order[: np.isfinite(precisions).sum()]
    fresh = build_table(products_of(basis[order], targets), precisions[active])
    np.testing.assert_allclose(table[np.ix_([*order, -1], [*order, -1])], fresh, atol=1e-8)
    ridge = np.linalg.solve(basis[active] @ basis[active].T + np.diag(precisions[active]), basis[active] @ targets)
    np.testing.assert_allclose(table[-1, active], ridge, atol=1e-8)


def test_no_single_precision_can_be_bettered_at_the_end(problem):
    precisions = np.full(N_BASES, np.inf)
    climb(products_of(*problem), precisions, FLOORS, FIXED, max_steps=5000)
    reached = brute_force_evidence(*problem, precisions)
    for j in range(N_BASES):
        for value in [*np.logspace(-4, 4, 17), np.inf]:
            other = np.where(np.arange(N_BASES) == j, value, precisions)
            assert brute_force_evidence(*problem, other) < reached + 0.005
