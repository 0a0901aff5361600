import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.datasets import make_friedman1, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler

from kernelopt.runtime.interrupts import Cancelled, Gate, current_gate
from kernelopt.solvers.sparse_bayes import fit_classification, fit_regression


def sinc(n_rows=60):
    x = np.linspace(-10, 10, n_rows)[:, None]
    return rbf_kernel(x, gamma=0.1), 3 + np.sinc(x[:, 0] / np.pi) + np.random.default_rng(0).normal(0, 0.1, n_rows)


def moons():
    X, labels = make_moons(120, noise=0.3, random_state=0)
    return rbf_kernel(X, gamma=1.0), labels


def design(basis, posterior):
    return np.vstack([basis[posterior.active], np.ones(basis.shape[1])])


def covariance_of(posterior):
    """Over the weights and, last, the bias."""
    spread = posterior.spread
    root = np.column_stack([spread.root, -spread.root @ spread.centre])
    return root.T @ root + np.diag([*np.zeros(len(root)), spread.at_centre])


def outputs(basis, posterior):
    return posterior.mean @ basis[posterior.active] + posterior.bias


def test_regression_posterior_and_evidence_match_the_textbook():
    basis, targets = sinc()
    posterior = fit_regression(basis, targets, np.ones(60))
    phi, noise = design(basis, posterior), posterior.noise_variance
    covariance = np.linalg.inv(phi @ phi.T / noise + np.diag([*posterior.precisions, 0]))
    np.testing.assert_allclose(covariance_of(posterior), covariance, rtol=1e-6, atol=1e-12)
    np.testing.assert_allclose([*posterior.mean, posterior.bias], covariance @ phi @ targets / noise, rtol=1e-6)
    broad = 1e5  # a variance that stands in for the bias's flat prior
    prior = phi.T * [*1 / posterior.precisions, broad] @ phi + noise * np.eye(60)
    evidence = multivariate_normal(cov=prior).logpdf(targets) + np.log(2 * np.pi * broad) / 2
    assert posterior.log_marginal_likelihood == pytest.approx(evidence, abs=1e-3)
    assert noise == pytest.approx(np.var(targets - np.sinc(np.linspace(-10, 10, 60) / np.pi)), rel=0.3)
    assert posterior.converged
    assert len(posterior.active) <= 8


def test_classification_takes_covariance_and_evidence_from_the_mode():
    basis, labels = moons()
    weights = np.random.default_rng(0).uniform(0.5, 2, 120)
    posterior = fit_classification(basis, labels, weights)
    phi, widths = design(basis, posterior), posterior.precisions**-0.5
    unit_prior = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(phi[:-1].T * widths, labels, weights)
    p = unit_prior.predict_proba(phi[:-1].T * widths)[:, 1]
    hessian = phi * (weights * p * (1 - p)) @ phi.T + np.diag([*posterior.precisions, 0])
    np.testing.assert_allclose(np.linalg.inv(covariance_of(posterior)), hessian, rtol=1e-2)
    log_prior = -np.log(widths).sum() - np.sum(unit_prior.coef_**2) / 2
    log_volume = (np.log(2 * np.pi) - np.linalg.slogdet(hessian)[1]) / 2
    log_likelihood = weights @ np.log(np.where(labels, p, 1 - p))
    assert posterior.log_marginal_likelihood == pytest.approx(log_likelihood + log_prior + log_volume, abs=0.01)
    assert np.mean((outputs(basis, posterior) > 0) == labels) > 0.88
    assert len(posterior.active) <= 8


def test_moderated_probabilities_of_separable_classes_match_numerical_integration():
    x = np.concatenate([np.linspace(-2, -1, 30), np.linspace(1, 2, 30)])
    posterior = fit_classification(x[None], x > 0, np.ones(60))
    slope, bias = np.meshgrid(np.linspace(-10, 80, 400), np.linspace(-80, 80, 400))
    log_density = -posterior.precisions[0] * slope**2 / 2
    log_density -= sum(np.logaddexp(0, -np.sign(value) * (slope * value + bias)) for value in x)
    points = np.array([[0.0, 1.0, 1.5, 2.0]])
    exact = [np.average(expit(slope * point + bias), weights=np.exp(log_density)) for point in points[0]]
    moderated = expit(outputs(points, posterior) * posterior.spread.moderation(points))
    np.testing.assert_allclose(moderated, exact, atol=0.02)


@pytest.mark.parametrize(("fit", "problem"), [(fit_regression, sinc), (fit_classification, moons)])
def test_weights_count_as_repetitions(fit, problem):
    basis, targets = problem()
    basis = basis[::5].copy()
    counts = np.random.default_rng(1).integers(1, 4, len(targets))
    weighted = fit(basis, targets, counts.astype(float))
    repeated = fit(basis.repeat(counts, axis=1), targets.repeat(counts), np.ones(counts.sum()))
    np.testing.assert_allclose(outputs(basis, weighted), outputs(basis, repeated), atol=1e-6)
    assert weighted.log_marginal_likelihood == pytest.approx(repeated.log_marginal_likelihood)


@pytest.mark.parametrize("gamma", [0.005, 0.02, 0.05])
def test_wide_kernels_do_not_stop_at_a_linear_model(gamma):
    X, y = make_friedman1(2500, noise=1, random_state=0)
    X = StandardScaler().fit(X[:500]).transform(X)
    basis = rbf_kernel(X[:500], X, gamma=gamma)
    posterior = fit_regression(basis[:, :500].copy(), y[:500], np.ones(500))
    assert r2_score(y[500:], outputs(basis[:, 500:], posterior)) >= 0.87


def test_a_narrow_kernel_does_not_take_in_every_row():
    targets = np.random.default_rng(0).normal(size=1000)
    assert len(fit_regression(np.eye(1000), targets, np.ones(1000)).active) < 400


def test_few_bases_on_many_rows_find_the_true_ones():
    rng = np.random.default_rng(0)
    basis = rng.normal(size=(60, 30_000))
    scores = 2 * basis[3] - basis[40] + 0.5
    for posterior in (
        fit_regression(basis, scores + rng.normal(size=30_000), np.ones(30_000)),
        fit_classification(basis, rng.random(30_000) < expit(scores), np.ones(30_000)),
    ):
        assert np.std(outputs(basis, posterior) - scores) < 0.15
        assert {3, 40} <= set(posterior.active)


@pytest.mark.parametrize("basis", [np.zeros((5, 5)), np.full((5, 5), 0.1), np.empty((0, 5))])
def test_useless_bases_leave_the_bias_alone(basis):
    regression = fit_regression(basis, np.arange(5.0), np.ones(5))
    assert (len(regression.active), regression.bias, regression.noise_variance) == pytest.approx((0, 2, 2.5))
    classes = fit_classification(basis, np.arange(5) < 1, np.ones(5))
    assert expit(classes.bias * classes.spread.moderation(np.empty((0, 1)))) == pytest.approx(1 / 5, abs=1e-3)


def test_a_constant_target_needs_no_basis():
    posterior = fit_regression(sinc()[0], np.full(60, 0.1), np.ones(60))
    assert (len(posterior.active), posterior.bias) == (0, 0.1)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_values_beyond_arithmetic_are_refused(value):
    with pytest.raises(ValueError, match="Scale the features"):
        fit_regression(np.array([[value, 0.0], [0.0, 1.0]]), np.arange(2.0), np.ones(2))


def test_a_cancelled_fit_stops():
    gate = Gate()
    gate.cancel()
    token = current_gate.set(gate)
    try:
        with pytest.raises(Cancelled):
            fit_regression(*sinc(), np.ones(60))
    finally:
        current_gate.reset(token)


@given(
    seed=st.integers(0, 10_000),
    n_rows=st.integers(2, 90),
    n_features=st.integers(1, 5),
    log_gamma=st.floats(-9, 4),
    log_scale=st.floats(-60, 60),
    kind=st.sampled_from(["rbf", "linear", "polynomial", "sigmoid"]),
    noise=st.sampled_from([0, 0.1, 100]),
)
def test_any_problem_gives_a_finite_converged_fit(seed, n_rows, n_features, log_gamma, log_scale, kind, noise):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))[rng.integers(n_rows, size=n_rows)]
    gamma, dots = 10**log_gamma, X @ X.T
    kernels = {"linear": dots, "polynomial": (gamma * dots + 1) ** 7, "sigmoid": np.tanh(gamma * dots - 1)}
    basis = 10**log_scale * kernels.get(kind, rbf_kernel(X, gamma=gamma))
    basis.flags.writeable = False
    targets, weights = X[:, 0] + noise * rng.normal(size=n_rows), 10 ** rng.uniform(-2, 2, n_rows)
    regression = fit_regression(basis, targets, weights)
    for posterior in (regression, fit_classification(basis, targets > 0, weights)):
        assert posterior.converged
        assert np.isfinite([*outputs(basis, posterior), posterior.log_marginal_likelihood]).all()
        assert np.isfinite(posterior.spread.variance(basis[posterior.active])).all()
    baseline = weights @ (targets - np.average(targets, weights=weights)) ** 2
    assert weights @ (targets - outputs(basis, regression)) ** 2 <= baseline * (1 + 1e-6) + 1e-20
