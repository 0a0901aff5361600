import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from kernelopt.solvers.sparse_bayes import fit_regression
from kernelopt.solvers.sparse_bayes_variance import Augmentation


def test_variance_equals_that_of_a_model_with_one_more_basis():
    rng = np.random.default_rng(0)
    x, points, weights = rng.uniform(-5, 5, (50, 1)), np.array([[0.3], [5.5], [40.0]]), rng.uniform(1, 3, 50)
    basis, on_rows = rbf_kernel(x, gamma=0.5), rbf_kernel(points, x, gamma=0.5)
    posterior = fit_regression(basis, np.sin(x[:, 0]) + rng.normal(0, 0.1, 50), weights)
    augmentation = Augmentation(posterior, basis[posterior.active], weights, prior_std=0.7)
    for variance, own_basis in zip(augmentation.variance(on_rows.T, on_rows, np.ones(3)), on_rows, strict=True):
        phi = np.vstack([basis[posterior.active], own_basis, np.ones(50)])
        precision = phi * weights @ phi.T / posterior.noise_variance + np.diag([*posterior.precisions, 0.7**-2, 0])
        at_point = np.array([*own_basis[posterior.active], 1, 1])
        assert variance == pytest.approx(at_point @ np.linalg.solve(precision, at_point))
