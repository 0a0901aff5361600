"""The posterior over the weights once the precisions are chosen: exact for regression, at the mode for classes."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelopt.runtime.compiling import jit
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
        self._total_weight, self._centre = products.total_weight, products.means[active]
        self.precisions = np.maximum(precisions, products.floors[active])
        self._factor = factorise(products.among(active), self.precisions)
        self.mean = products.with_target[active]
        self.misfit = products.target_square - _substitute(self._factor, self.mean)
        self.bias = products.bias(active, self.mean)

    @cached_property
    def spread(self) -> Spread:
        return Spread(whiten(self._factor, np.eye(len(self.mean))), self._centre, 1 / self._total_weight)

    @property
    def log_occam_factor(self) -> float:
        log_bias_width = math.log(2 * math.pi / self._total_weight) / 2
        return log_bias_width + float(np.log(np.sqrt(self.precisions) / self._factor.diagonal()).sum())


@jit
def _substitute(factor: np.ndarray, right: np.ndarray) -> float:
    """Overwrite `right` with (L Lᵀ)⁻¹ times it, and return |L⁻¹ right|². Calling LAPACK would cost more than this."""
    square = 0.0
    for i in range(len(right)):
        right[i] = white = right[i] / factor[i, i]
        square += white * white
        row, rest = factor[i][i + 1 :], right[i + 1 :]
        for j in range(len(rest)):
            rest[j] -= row[j] * white
    for i in range(len(right) - 1, -1, -1):
        row, rest, known = factor[i][i + 1 :], right[i + 1 :], 0.0
        for j in range(len(rest)):
            known += row[j] * rest[j]
        right[i] = (right[i] - known) / factor[i, i]
    return square


@jit
def _expand(
    labels: np.ndarray, weights: np.ndarray, moderation: np.ndarray, scores: np.ndarray, out: np.ndarray
) -> float:
    """The log loss. Writes the targets and weights of the least squares that has its slope and curvature."""
    loss = 0.0
    for i in range(len(scores)):
        sign = 2 * labels[i] - 1
        margin = sign * moderation[i] * scores[i]
        odds = math.exp(-abs(margin))
        loss += weights[i] / moderation[i] * (math.log(1 + odds) + max(-margin, 0.0))
        wrong = (odds if margin > 0 else 1.0) / (1 + odds)
        curvature = moderation[i] * max(odds / (1 + odds) ** 2, 1e-10)
        out[0, i], out[1, i] = scores[i] + sign * wrong / curvature, weights[i] * curvature
    return loss


@dataclass(frozen=True)
class Likelihood:
    """Labels of 0 and 1, where a 1 has probability σ(moderation × score)."""

    labels: np.ndarray
    weights: np.ndarray
    moderation: np.ndarray

    def near(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """The log loss, and the targets and weights of the least-squares problem that resembles it at `scores`.

        The loss is scaled row by row, so that its slope is the weight times (probability − label).
        """
        problem = np.empty((2, len(scores)))
        return _expand(self.labels, self.weights, self.moderation, scores, problem), problem


class Mode:
    """The most probable weights for a model's precisions, by Newton's method from the model's own."""

    def __init__(self, basis: np.ndarray, likelihood: Likelihood, model: Model, bias: float, tolerance: float) -> None:
        rows, (active, precisions, mean) = basis[model.active], model
        scores, everything = mean @ rows + bias, np.arange(len(rows))
        loss, problem = likelihood.near(scores)
        for _ in range(_MAX_NEWTON_STEPS):
            self.fit = fit = GaussianFit(Products(rows, *problem), everything, precisions)
            precisions = fit.precisions
            self.model, self.bias, self.problem = Model(active, precisions, mean), bias, problem
            self._cost = loss + (precisions * mean) @ mean / 2
            step, bias_step = fit.mean - mean, fit.bias - bias
            change = step @ rows + bias_step
            if problem[1] @ change**2 + (precisions * step) @ step < 2 * tolerance:
                return
            for _ in range(_MAX_HALVINGS):
                moved = mean + step
                loss, problem = likelihood.near(scores + change)
                if loss + (precisions * moved) @ moved / 2 < self._cost:
                    break
                step, bias_step, change = step / 2, bias_step / 2, change / 2
            else:
                return
            mean, bias, scores = moved, bias + bias_step, scores + change

    @cached_property
    def evidence(self) -> float:
        return self.fit.log_occam_factor - float(self._cost)
