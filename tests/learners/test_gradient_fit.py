import numpy as np
import pytest

from kernelopt import LSSVC, LSSVR
from kernelopt.kernels import RBF, Additive, Laplacian, Linear, Matern, Periodic, Polynomial, Stationary, Warped
from kernelopt.kernels.pairs import Pairs
from kernelopt.learners.gradient_fit import fit_kernel
from kernelopt.learners.sample import Sample
from kernelopt.solvers.leave_one_out import evidence_loss, left_out_loss


class Cauchy(Stationary):
    def profile(self, distances, out, gamma):
        out[:] = 1 / (1 + gamma * distances)


WIDTHS = [0.4, 1, 0.1]
KERNELS = [
    RBF(WIDTHS), Matern(WIDTHS, nu=0.5), Matern(0.3), Matern(WIDTHS, nu=2.5), Laplacian(WIDTHS), Cauchy(WIDTHS),
    Polynomial(), Periodic(period=3), RBF([1, 2], columns=[2, 0]) + Linear() + Polynomial(),
    (Laplacian() + Linear(columns=[1])) * RBF(WIDTHS) + Matern(), Additive(weights=WIDTHS),
    Warped(Matern(nu=2.5), [2, 0.3], [0, 1, 1]), Warped(Laplacian(), ranks=0.5, bends=np.linspace(0.5, 2, 42)),
    Warped(Linear(), WIDTHS, bends=True) + Warped(Additive(), ranks=1, columns=[0, 2]),
]  # fmt: skip


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("loss", [left_out_loss, evidence_loss])
def test_a_kernels_gradient_matches_differences_of_the_loss(kernel, loss):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(30, 2)), rng.random(30) < 0.2]
    sample = Sample.of(LSSVC().prepare(X, np.arange(30) % 3, rng.uniform(0.5, 2, 30)))
    features = sample.features
    kernel = kernel.fitted(features)

    def at(changes, C=3.0):
        gram = kernel.with_params(changes).fitted(features).matrix(Pairs(features.rows, features.rows))
        return loss(gram, sample.targets, sample.weights, C)

    _, by_entry, by_log_C = at({})
    assert by_log_C == pytest.approx((at({}, 3 * np.exp(1e-5))[0] - at({}, 3 * np.exp(-1e-5))[0]) / 2e-5, rel=1e-4)
    gram, gradient = kernel.differentiated(features, np.float64)
    np.testing.assert_allclose(gram, kernel.gram(features.rows), atol=1e-6)
    assert kernel.usual_values(features)
    for name in kernel.usual_values(features):
        slopes = gradient(by_entry)[name]
        value = np.array(kernel.get_params()[name])
        steps = 1e-5 * np.eye(value.size).reshape(-1, *value.shape)
        up, down = ([at({name: (value * np.exp(sign * step)).tolist()})[0] for step in steps] for sign in (1, -1))
        np.testing.assert_allclose(slopes, np.subtract(up, down) / 2e-5, rtol=1e-3, atol=1e-7)


def test_the_weights_of_a_sum_go_to_the_part_that_matters():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 40))
    sample = Sample.of(LSSVR().prepare(X, np.sin(2 * X[:, 1]) + rng.normal(0, 0.1, 200)))
    fit = fit_kernel(sample, Linear(columns=range(2, 40)) + RBF(columns=[1]), None, 25)
    assert fit.kernel.named_weights["rbf"] > 0.9 and fit.n_steps <= 25


def test_a_warped_kernel_takes_a_weight_as_repeating_the_row():
    X = np.random.default_rng(0).lognormal(size=(80, 2))
    y, counts, learner = np.log(X).sum(axis=1), np.where(X[:, 0] > 1.5, 5, 1), LSSVR(Warped(RBF(), ranks=0.5))
    weighted = learner.fit(X, y, counts).predict(X)
    np.testing.assert_allclose(weighted, learner.fit(X.repeat(counts, 0), y.repeat(counts)).predict(X), atol=1e-8)
