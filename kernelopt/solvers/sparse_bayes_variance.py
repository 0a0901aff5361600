"""The variance that an RVM lacks away from its rows (Rasmussen and Quiñonero-Candela 2005).

Local bases vanish far from the data, and the plain variance with them. So each new point is given one more basis,
centred on itself, and whatever the training rows cannot tell of that basis's weight counts as uncertainty.
"""

import numpy as np

from kernelopt.solvers.sparse_bayes import Posterior
from kernelopt.solvers.sparse_bayes_products import Products
from kernelopt.solvers.sparse_bayes_weights import GaussianFit


class Augmentation:
    """`active_basis`, of shape (n_active, n_rows), holds the active bases on some or all of the training rows.

    `prior_std` is that of the new basis's weight.
    """

    def __init__(self, posterior: Posterior, active_basis: np.ndarray, weights: np.ndarray, prior_std: float) -> None:
        self._posterior, self._weights, self._prior_std = posterior, weights, prior_std
        products = Products(active_basis, np.zeros(len(weights)), weights)
        precisions = posterior.precisions * posterior.noise_variance
        self._spread = GaussianFit(products, np.arange(len(active_basis)), precisions).spread
        self._white_rows = self._spread.whitened(active_basis) * weights

    def variance(self, values: np.ndarray, on_rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The function's variance at points where the bases have `values`, shape (n_bases, n_points).

        The points' own bases are `on_rows`, shape (n_points, n_rows), and `own` at the points themselves.
        """
        values = values[self._posterior.active]
        means = on_rows @ self._weights / self._weights.sum()
        centred = (on_rows - means[:, None]) * self._prior_std
        white = self._white_rows @ centred.T
        sparsity = centred**2 @ self._weights - np.einsum("ij,ij->j", white, white)
        unexplained = (own - means) * self._prior_std - np.einsum("ij,ij->j", self._spread.whitened(values), white)
        extra = unexplained**2 / (1 + np.maximum(sparsity, 0) / self._posterior.noise_variance)
        return self._posterior.spread.variance(values) + extra
