"""The posterior over the weights once the precisions are chosen: exact for regression, at the mode for classes."""

import math

import numpy as np
from scipy.special import expit

from kernelopt.solvers.sparse_bayes_products import Products
from kernelopt.solvers.sparse_bayes_rounds import Model
from kernelopt.solvers.sparse_bayes_steps import factorise, whiten

_MAX_NEWTON_STEPS, _MAX_HALVINGS = 50, 30


class GaussianFit:
    """The posterior for given precisions, at a noise variance of one."""

    def __init__(self, products: Products, active: np.ndarray, precisions: np.ndarray) -> None:
        self.precisions = np.maximum(precisions, products.floors[active])
        factor = factorise(products.among(active), self.precisions)
        self._root = whiten(factor, np.eye(len(active)))
        self._means, self._total_weight = products.means[active], products.total_weight
        white_target = whiten(factor, products.with_target[active])
        self.mean = white_target @ self._root
        self.bias = products.bias(active, self.mean)
        self.misfit = products.target_square - float(white_target @ white_target)
        log_bias_width = math.log(2 * math.pi / products.total_weight) / 2
        self.log_occam_factor = log_bias_width + float(np.log(np.sqrt(self.precisions) / factor.diagonal()).sum())

    def covariance(self) -> np.ndarray:
        root = np.column_stack([self._root, -self._root @ self._means])
        covariance = root.T @ root
        covariance[-1, -1] += 1 / self._total_weight
        return covariance


def linearised(basis: np.ndarray, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Products:
    """The least-squares problem that has the log likelihood's slope and curvature at `scores`."""
    probabilities = expit(scores)
    curvature = np.maximum(probabilities * (1 - probabilities), 1e-10)
    return Products(basis, scores + (labels - probabilities) / curvature, weights * curvature)


class Mode:
    """The most probable weights for a model's precisions, by Newton's method from the model's own."""

    def __init__(
        self,
        basis: np.ndarray,
        model: Model,
        bias: float,
        labels: np.ndarray,
        weights: np.ndarray,
        tolerance: float = 1e-2,
    ) -> None:
        rows, (active, precisions, mean) = basis[model.active], model

        def loss(mean: np.ndarray, scores: np.ndarray) -> float:
            return float(weights @ np.logaddexp(0.0, (1 - 2 * labels) * scores) + (precisions * mean) @ mean / 2)

        scores = mean @ rows + bias
        for _ in range(_MAX_NEWTON_STEPS):
            products = linearised(rows, scores, labels, weights)
            self.fit = GaussianFit(products, np.arange(len(rows)), precisions)
            precisions = self.fit.precisions
            current = loss(mean, scores)
            self.model, self.bias, self.scores = Model(active, precisions, mean), bias, scores
            self.evidence = self.fit.log_occam_factor - current
            step, bias_step = self.fit.mean - mean, self.fit.bias - bias
            change = step @ rows + bias_step
            if products.weights @ change**2 + (precisions * step) @ step < 2 * tolerance:
                return
            lengths = (0.5**halvings for halvings in range(_MAX_HALVINGS))
            length = next((t for t in lengths if loss(mean + t * step, scores + t * change) < current), None)
            if length is None:
                return
            mean, bias, scores = mean + length * step, bias + length * bias_step, scores + length * change
