"""The posterior over the weights once the precisions are chosen: exact for regression, at the mode for classes."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from kernelopt.solvers.sparse_bayes_products import Products, interruptible_blocks
from kernelopt.solvers.sparse_bayes_rounds import Model
from kernelopt.solvers.sparse_bayes_steps import factorise, whiten

_MAX_NEWTON_STEPS, _MAX_HALVINGS = 50, 30


@dataclass(frozen=True)
class Spread:
    """The posterior's covariance, as the output's variance: |root (φ − centre)|² + `at_centre`.

    A wide kernel's weights are huge and cancel, so φᵀΣφ with the matrix written out would be mere rounding error.
    """

    root: np.ndarray
    centre: np.ndarray
    at_centre: float

    def whitened(self, values: np.ndarray) -> np.ndarray:
        return self.root @ (values - self.centre[:, None])

    def variance(self, values: np.ndarray) -> np.ndarray:
        """The output's variance where the active bases have `values`, shape (n_active, n_points)."""
        variance = np.empty(values.shape[1])
        for block in interruptible_blocks(len(variance), self.root.size, len(self.root)):
            white = self.whitened(values[:, block])
            variance[block] = np.einsum("ij,ij->j", white, white) + self.at_centre
        return variance

    def moderation(self, values: np.ndarray) -> np.ndarray:
        """MacKay's κ: the mean of σ(f) over the posterior is close to σ(κ times the mean of f)."""
        return 1 / np.sqrt(1 + np.pi / 8 * self.variance(values))


class GaussianFit:
    """The posterior for given precisions, at a noise variance of one."""

    def __init__(self, products: Products, active: np.ndarray, precisions: np.ndarray) -> None:
        self.precisions = np.maximum(precisions, products.floors[active])
        factor = factorise(products.among(active), self.precisions)
        self.spread = Spread(whiten(factor, np.eye(len(active))), products.means[active], 1 / products.total_weight)
        white_target = whiten(factor, products.with_target[active])
        self.mean = white_target @ self.spread.root
        self.bias = products.bias(active, self.mean)
        self.misfit = products.target_square - float(white_target @ white_target)
        log_bias_width = math.log(2 * math.pi / products.total_weight) / 2
        self.log_occam_factor = log_bias_width + float(np.log(np.sqrt(self.precisions) / factor.diagonal()).sum())


@dataclass(frozen=True)
class Likelihood:
    """Labels of 0 and 1, where a 1 has probability σ(moderation × score)."""

    labels: np.ndarray
    weights: np.ndarray
    moderation: np.ndarray | float = 1.0

    def loss(self, scores: np.ndarray) -> float:
        """The log loss, scaled row by row so that its slope is the weight times (probability − label)."""
        margins = (2 * self.labels - 1) * self.moderation * scores
        return float(self.weights / self.moderation @ np.logaddexp(0.0, -margins))

    def linearised(self, basis: np.ndarray, scores: np.ndarray) -> Products:
        """The least-squares problem that has the loss's slope and curvature at `scores`."""
        probabilities = expit(self.moderation * scores)
        curvature = self.moderation * np.maximum(probabilities * (1 - probabilities), 1e-10)
        return Products(basis, scores + (self.labels - probabilities) / curvature, self.weights * curvature)


class Mode:
    """The most probable weights for a model's precisions, by Newton's method from the model's own."""

    def __init__(self, basis: np.ndarray, likelihood: Likelihood, model: Model, bias: float, tolerance: float) -> None:
        rows, (active, precisions, mean) = basis[model.active], model

        def loss(mean: np.ndarray, scores: np.ndarray) -> float:
            return likelihood.loss(scores) + float((precisions * mean) @ mean) / 2

        scores = mean @ rows + bias
        for _ in range(_MAX_NEWTON_STEPS):
            products = likelihood.linearised(rows, scores)
            fit = GaussianFit(products, np.arange(len(rows)), precisions)
            precisions = fit.precisions
            current = loss(mean, scores)
            self.model, self.bias, self.scores = Model(active, precisions, mean), bias, scores
            self.spread, self.evidence = fit.spread, fit.log_occam_factor - current
            step, bias_step = fit.mean - mean, fit.bias - bias
            change = step @ rows + bias_step
            if products.weights @ change**2 + (precisions * step) @ step < 2 * tolerance:
                return
            lengths = (0.5**halvings for halvings in range(_MAX_HALVINGS))
            length = next((t for t in lengths if loss(mean + t * step, scores + t * change) < current), None)
            if length is None:
                return
            mean, bias, scores = mean + length * step, bias + length * bias_step, scores + length * change
