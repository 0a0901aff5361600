from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.gaussian_process import kernels as gp
from sklearn.metrics import pairwise

from kernelopt import LSSVR, KernelSearchCV
from kernelopt.kernels import (
    RBF,
    Features,
    Kernel,
    Laplacian,
    Linear,
    Matern,
    Periodic,
    Polynomial,
    Product,
    Sigmoid,
    Stationary,
    WeightedSum,
    kernel_from_name,
)
from kernelopt.kernels.pairs import Pairs
from kernelopt.runtime.memory import Allowance
from kernelopt.space import LogUniform

X, Z = np.split(np.random.default_rng(0).normal(size=(50, 3)), [20])
GAMMAS = np.array([0.1, 1.0, 3.0])
FORMULAS = [
    (RBF(0.7), lambda: pairwise.rbf_kernel(X, Z, 0.7)),
    (RBF(1), lambda: pairwise.rbf_kernel(X, Z, 1)),
    (RBF(GAMMAS), lambda: gp.RBF((2 * GAMMAS) ** -0.5)(X, Z)),
    (RBF(0.7, columns=[2, 0]), lambda: pairwise.rbf_kernel(X[:, ::2], Z[:, ::2], 0.7)),
    (Laplacian(0.7), lambda: pairwise.laplacian_kernel(X, Z, 0.7)),
    (Laplacian(GAMMAS), lambda: pairwise.laplacian_kernel(X * GAMMAS, Z * GAMMAS, 1)),
    *[(Matern(GAMMAS, nu), lambda nu=nu: gp.Matern((2 * GAMMAS) ** -0.5, nu=nu)(X, Z)) for nu in (0.5, 1.5, 2.5)],
    (Linear(), lambda: X @ Z.T),
    (Polynomial(3, 0.5, 2), lambda: pairwise.polynomial_kernel(X, Z, 3, 0.5, 2)),
    (Sigmoid(0.5, -1), lambda: pairwise.sigmoid_kernel(X, Z, 0.5, -1)),
    (Periodic(2 / 0.8**2, 1.3, columns=[1]), lambda: gp.ExpSineSquared(0.8, 1.3)(X[:, 1:2], Z[:, 1:2])),
    (RBF(0.7) * Linear(), lambda: pairwise.rbf_kernel(X, Z, 0.7) * (X @ Z.T)),
    (
        WeightedSum([RBF(0.7), Linear()], weights=(1, 3)),
        lambda: 0.25 * pairwise.rbf_kernel(X, Z, 0.7) + 0.75 * X @ Z.T / (Z**2).sum(axis=1).mean(),
    ),
]


@pytest.mark.parametrize(("kernel", "expected"), FORMULAS, ids=[repr(kernel) for kernel, _ in FORMULAS])
def test_formula_in_both_precisions_with_and_without_kept_distances(kernel, expected):
    np.testing.assert_allclose(kernel(X, Z), expected(), atol=1e-12)
    fitted = clone(kernel).fitted(Features(Z))
    np.testing.assert_allclose(fitted.diagonal(Z), kernel(Z).diagonal(), atol=1e-12)
    pairs = Pairs(X, Z, Allowance(10**6))
    plain, *_, kept = (fitted.matrix(pairs, np.empty((20, 30), np.float32)) for _ in range(6))
    np.testing.assert_allclose(plain, expected(), rtol=1e-5, atol=1e-5)
    np.testing.assert_array_equal(plain, kept)


@given(st.floats(-8, 8), st.floats(-1e9, 1e9), st.integers(1, 40))
def test_rbf_is_accurate_at_any_width_and_offset(log_gamma, offset, n_features):
    rows = np.random.default_rng(0).normal(size=(9, n_features)) + offset
    exact = np.exp(-(10**log_gamma) * ((rows[:, None] - rows) ** 2).sum(axis=2))
    np.testing.assert_allclose(RBF(10**log_gamma)(rows), exact, atol=1e-11)


def test_width_is_sigma():
    assert RBF(1 / (2 * 3.0**2)).width == pytest.approx(3)


def test_operators_flatten_and_name_their_parts():
    kernel = RBF() + Linear() + RBF()
    assert kernel.named_weights == pytest.approx({"rbf": 1 / 3, "linear": 1 / 3, "rbf2": 1 / 3})
    assert kernel.with_params({"rbf2__gamma": 5}).get_params()["rbf2__gamma"] == 5
    assert kernel.get_params()["rbf2__gamma"] is None
    assert kernel_from_name("linear+rbf*periodic").named_parts["rbf_periodic"] == Product([RBF(), Periodic()])


def test_columns_by_name_and_a_period_in_the_datas_units():
    hours = np.arange(0.0, 96)
    frame = pd.DataFrame({"noise": np.random.default_rng(0).normal(size=96), "hour": hours})
    model = LSSVR(Periodic(period=24, columns=["hour"]), C=1e4).fit(frame, np.sin(2 * np.pi * hours / 24))
    assert model.predict(pd.DataFrame({"noise": [0.0], "hour": [24 * 50 + 6]})) == pytest.approx(1, abs=0.01)


def test_a_new_kernel_needs_only_a_formula_and_its_ranges():
    @dataclass(eq=False, repr=False)
    class Cauchy(Kernel):
        gamma: float = 1.0

        def evaluate(self, X, Z):
            return 1 / (1 + self.gamma * pairwise.euclidean_distances(X, Z, squared=True))

        def ranges(self, features):
            return {"gamma": LogUniform(0.01, 10)}

    search = KernelSearchCV(LSSVR(Cauchy()), max_evals=15, random_state=0).fit(Z, Z[:, 0] ** 2)
    assert set(search.best_params_) == {"C", "kernel__gamma"}
    assert search.best_score_ > -np.var(Z[:, 0] ** 2) / 2


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (RBF(-1), "gamma must be above 0"),
        (RBF([1, 2]), "2 values for 3 features"),
        (RBF(columns=["a"]), "column 'a' does not exist"),
        (Matern(nu=2), "0.5, 1.5, 2.5"),
        (Polynomial(2.5), "whole number"),
        (WeightedSum([RBF(), Linear()], weights=(1, -1)), "none negative"),
        (WeightedSum([("a", RBF()), ("a", RBF())]), "name of its own"),
    ],
)
def test_bad_settings_are_named(kernel, message):
    with pytest.raises(ValueError, match=message):
        kernel(X)


@pytest.mark.parametrize("offset", [0, 1e5])
@pytest.mark.parametrize("n_rows", [7, 300])
def test_many_features_give_the_distances_of_plain_differences(n_rows, offset):
    rng = np.random.default_rng(0)
    rows, gammas = rng.normal(size=(n_rows, 150)) + offset, rng.uniform(0, 0.01, 150)
    rows[1] = rows[0]
    for basis in (rows, rows[:5].copy()):
        rough = np.exp(-np.sqrt(2 * 0.01) * cdist(rows, basis))
        np.testing.assert_allclose(Matern(0.01, 0.5)(rows, basis), rough, atol=1e-12)
        np.testing.assert_allclose(RBF(gammas)(rows, basis), np.exp(-cdist(rows, basis, "sqeuclidean", w=gammas)), 1e-9)
        single = Linear().matrix(Pairs(rows, basis), np.empty((n_rows, len(basis)), np.float32))
        np.testing.assert_allclose(single, np.einsum("ik,jk->ij", rows, basis), rtol=1e-6)


def test_a_profile_of_ones_own_never_sees_a_negative_distance():
    class Exponential(Stationary):
        def profile(self, distances, out, gamma):
            out[:] = np.exp(-np.sqrt(gamma * distances))

    np.testing.assert_allclose(Exponential(1.0)(X), np.exp(-cdist(X, X)), atol=1e-12)


def test_a_kernel_in_the_package_has_a_name():
    class Cauchy(Stationary):
        __module__ = "kernelopt.kernels.cauchy"

    assert kernel_from_name("cauchy+rbf").named_parts == {"cauchy": Cauchy(), "rbf": RBF()}
