"""Sparse Bayesian learning (Tipping 2001): each weight has a Gaussian prior, whose precision the evidence chooses.

`basis` has shape (n_bases, n_rows), one candidate basis function a row; it need not come from a Mercer kernel.
`weights` count as repetitions of the rows. The bias has a flat prior of unit density.
"""

import math
from dataclasses import dataclass

import numpy as np

from kernelopt.solvers.sparse_bayes_products import Products
from kernelopt.solvers.sparse_bayes_rounds import Model, next_round, opening_round, opening_size
from kernelopt.solvers.sparse_bayes_steps import Rules
from kernelopt.solvers.sparse_bayes_weights import GaussianFit, Mode, linearised

_MAX_ROUNDS = 100
_LEAST_NOISE = 1e-8  # of the target's variance


@dataclass(frozen=True)
class Posterior:
    """A Gaussian over the weights of the `active` bases and, last in `covariance`, the bias."""

    active: np.ndarray
    mean: np.ndarray
    bias: float
    covariance: np.ndarray
    precisions: np.ndarray  # of the weights' priors
    noise_variance: float  # zero for classes
    log_marginal_likelihood: float
    converged: bool


def fit_regression(basis: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Posterior:
    """Fit targets = mean @ basis[active] + bias + Gaussian noise."""
    shifted = targets - targets[0]  # a constant target becomes exactly zero
    unit = math.sqrt(np.average((shifted - np.average(shifted, weights=weights)) ** 2, weights=weights)) or 1.0
    products = Products(basis, shifted / unit, weights)
    if len(basis) <= max(opening_size(len(targets)), len(targets) // 10):
        products.remember_all()
    freedom = products.total_weight - 1  # the bias takes one
    rules = Rules(max(freedom, 1.0), _LEAST_NOISE, 2.0, free_bases=100 + 0.15 * freedom)
    model = opening_round(products, rules)
    for _ in range(_MAX_ROUNDS):
        model, gain = next_round(products, model, rules)
        if converged := _is_negligible(gain, model):
            break

    fit = GaussianFit(products, model.active, model.precisions)
    variance = rules.noise(fit.misfit)
    noise_variance = variance * unit**2
    return Posterior(
        active=model.active,
        mean=fit.mean * unit,
        bias=float(targets[0]) + fit.bias * unit,
        covariance=fit.covariance() * noise_variance,
        precisions=fit.precisions / noise_variance,
        noise_variance=noise_variance,
        log_marginal_likelihood=fit.log_occam_factor
        - (fit.misfit / variance + freedom * math.log(2 * math.pi * noise_variance) + math.log(2 * math.pi)) / 2,
        converged=converged,
    )


def fit_classification(basis: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Posterior:
    """Fit P(label = 1) = σ(mean @ basis[active] + bias), by Laplace's approximation.

    A whole round of steps is taken on the Gaussian approximation at one mode. Its gains are then only estimates, so
    a round is kept only if the evidence at the new mode is higher. That rules out cycles.
    """
    labels = np.asarray(labels, dtype=float)
    n_observations = max(float(weights.sum()), 1.0)
    rules = Rules(n_observations, 1.0, 1.0, free_bases=50 + 0.01 * n_observations)
    log_odds = math.log((weights @ labels + 1e-12) / (weights @ (1 - labels) + 1e-12))
    products = linearised(basis, np.full(len(labels), log_odds), labels, weights)
    model = opening_round(products, rules)
    best = Mode(basis, model, products.bias(model.active, model.mean), labels, weights)
    for _ in range(_MAX_ROUNDS):
        products = linearised(basis, best.scores, labels, weights)
        model, _ = next_round(products, best.model, rules)
        mode = Mode(basis, model, products.bias(model.active, model.mean), labels, weights)
        gain = mode.evidence - best.evidence
        if gain > 0:
            best = mode
        if converged := _is_negligible(gain, model):
            break

    best = Mode(basis, best.model, best.bias, labels, weights, tolerance=1e-8)
    active, precisions, mean = best.model
    return Posterior(active, mean, best.bias, best.fit.covariance(), precisions, 0.0, best.evidence, converged)


def _is_negligible(gain: float, model: Model) -> bool:
    return gain < 0.1 + 0.02 * len(model.active)
