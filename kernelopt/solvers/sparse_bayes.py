"""Sparse Bayesian learning (Tipping 2001): each weight has a Gaussian prior, whose precision the evidence chooses.

`basis` has shape (n_bases, n_rows), one candidate basis function a row; it need not come from a Mercer kernel.
`weights` count as repetitions of the rows. The bias has a flat prior of unit density.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from kernelopt.solvers.sparse_bayes_products import Products
from kernelopt.solvers.sparse_bayes_rounds import Model, next_round, opening_round, opening_size
from kernelopt.solvers.sparse_bayes_steps import Rules
from kernelopt.solvers.sparse_bayes_weights import GaussianFit, Likelihood, Mode, Spread

_MAX_ROUNDS = 100
_LEAST_NOISE = 1e-8  # of the target's variance
_ROUGH, _FINE = 1e-2, 1e-6  # how far a mode's log density may be from the peak


@dataclass(frozen=True)
class Posterior:
    """A Gaussian over the weights of the `active` bases and the bias."""

    active: np.ndarray
    mean: np.ndarray
    bias: float
    spread: Spread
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
    root, centre, at_centre = fit.spread.root, fit.spread.centre, fit.spread.at_centre
    return Posterior(
        active=model.active,
        mean=fit.mean * unit,
        bias=float(targets[0]) + fit.bias * unit,
        spread=Spread(root * math.sqrt(noise_variance), centre, at_centre * noise_variance),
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
    likelihood = Likelihood(np.array(labels, dtype=float), np.array(weights, dtype=float), np.ones(len(labels)))
    n_observations = max(float(weights.sum()), 1.0)
    rules = Rules(n_observations, 1.0, 1.0, free_bases=50 + 0.01 * n_observations)
    log_odds = math.log((weights @ likelihood.labels + 1e-12) / (weights @ (1 - likelihood.labels) + 1e-12))
    products = Products(basis, *likelihood.near(np.full(len(labels), log_odds))[1])
    model = opening_round(products, rules)
    best = Mode(basis, likelihood, model, products.bias(model.active, model.mean), _ROUGH)
    for _ in range(_MAX_ROUNDS):
        products = Products(basis, *best.problem)
        model, _ = next_round(products, best.model, rules)
        mode = Mode(basis, likelihood, model, products.bias(model.active, model.mean), _ROUGH)
        gain = mode.evidence - best.evidence
        if gain > 0:
            best = mode
        if converged := _is_negligible(gain, model):
            break

    best = Mode(basis, likelihood, best.model, best.bias, _FINE)
    # Where classes are well apart the posterior is skewed, and moderating about its mode would doubt even the
    # clearest rows. The true mean balances the prior against the *moderated* residuals, so solve for that.
    moderated = replace(likelihood, moderation=best.fit.spread.moderation(basis[best.model.active]))
    centred = Mode(basis, moderated, best.model, best.bias, _FINE)
    active, precisions, mean = centred.model
    return Posterior(active, mean, centred.bias, best.fit.spread, precisions, 0.0, best.evidence, converged)


def _is_negligible(gain: float, model: Model) -> bool:
    return gain < 0.2 + 0.06 * len(model.active)
