"""What the inverse of the LS-SVM system tells: leave-one-out residuals and their gradient, variance and evidence.

With H = K + diag(ridge), η = H⁻¹1 and B = H⁻¹ − ηηᵀ / Ση, the coefficients are α = By, and the residual of row i
under a fit to the other rows is αᵢ / Bᵢᵢ. Targets have shape (n_targets, n_samples).
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from kernelopt.runtime.interrupts import checkpoint
from kernelopt.solvers import lapack
from kernelopt.solvers.lssvm import factorise

Loss = tuple[float, np.ndarray, float]
"""A value, its derivative by each entry of K, and by ln C."""


class Factor:
    """L⁻¹, where H = L Lᵀ. Raises `LinAlgError` unless H is positive definite."""

    def __init__(self, gram: np.ndarray, ridge: np.ndarray, out: np.ndarray | None = None) -> None:
        factor = factorise(gram, ridge, np.empty(gram.shape) if out is None else out)
        if factor is None:
            raise np.linalg.LinAlgError("The kernel matrix is not positive definite.")
        self.log_determinant = 2 * float(np.log(factor.diagonal()).sum())
        checkpoint()
        self.inverse = lapack.invert_triangle(factor)
        self.ones = self.inverse.sum(axis=1)  # L⁻¹1
        self.total = float(self.ones @ self.ones)  # Ση
        self.eta = self.ones @ self.inverse

    def coefficients(self, targets: np.ndarray) -> np.ndarray:
        whitened = (targets - targets.mean(axis=1, keepdims=True)).astype(self.inverse.dtype) @ self.inverse.T
        return (whitened - np.outer(whitened @ self.ones / self.total, self.ones)) @ self.inverse

    def diagonal(self, members: csr_array | None = None) -> np.ndarray:
        """Bᵢᵢ or, for each set of rows that a column of `members` marks, the sum of its block of B."""
        inverse, eta = self.inverse, self.eta
        if members is not None:
            inverse, eta = (members.T.astype(inverse.dtype) @ inverse.T).T, eta @ members
        whole = np.einsum("ij,ij->j", inverse, inverse)
        return np.maximum(whole - eta**2 / self.total, 1e-15 * whole)

    def variance(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        """k(x, x) − kᵀH⁻¹k + (1 − kᵀη)² / Ση: the Bayesian variance of f(x), up to a factor."""
        whitened = lapack.times_triangle(values, self.inverse)
        explained = np.einsum("ij,ij->i", whitened, whitened)
        return np.maximum(own - explained, 0) + (1 - whitened @ self.ones) ** 2 / self.total


def residual_path(
    gram: np.ndarray, targets: np.ndarray, weights: np.ndarray, Cs: Sequence[float]
) -> Iterator[np.ndarray]:
    """The leave-one-out residuals for each of `Cs`."""
    n_done = 0
    while len(Cs) <= 6 and n_done < len(Cs):  # beyond that, one eigendecomposition is cheaper
        try:
            factor = Factor(gram, 1 / (Cs[n_done] * weights))
        except np.linalg.LinAlgError:
            break
        yield factor.coefficients(targets) / factor.diagonal()
        n_done += 1
    if n_done == len(Cs):
        return
    roots = np.sqrt(weights)
    eigenvalues, vectors = np.linalg.eigh(gram * np.outer(roots, roots))
    vectors *= roots[:, None]
    squares, ones = vectors**2, vectors.sum(axis=0)
    projected = (targets - targets.mean(axis=1, keepdims=True)) @ vectors
    for C in Cs[n_done:]:
        checkpoint()
        gains = 1 / (eigenvalues + 1 / C)
        eta, solved = vectors @ (gains * ones), (projected * gains) @ vectors.T
        alpha = solved - np.outer(solved.sum(axis=1) / eta.sum(), eta)
        yield alpha / (squares @ gains - eta**2 / eta.sum())


def _bordered_inverse(gram: np.ndarray, ridge: np.ndarray) -> float:
    """Overwrite `gram` with B, and return ln|H| + ln Ση."""
    if factorise(gram, ridge, gram) is None:
        raise np.linalg.LinAlgError("The kernel matrix is not positive definite.")
    log_determinant = 2 * np.log(gram.diagonal()).sum()
    checkpoint()
    lapack.cholesky_invert(gram)
    eta = gram.sum(axis=1)
    lapack.subtract_outer(gram, eta[None] / eta.sum(), eta[None])
    return float(log_determinant + np.log(abs(eta.sum())))


def evidence_loss(gram: np.ndarray, targets: np.ndarray, weights: np.ndarray, C: float) -> Loss:
    """−2/n times the log evidence of one target, at the most likely noise level. `gram` is overwritten."""
    ridge, n = 1 / (C * weights), len(weights)
    volume, bordered = _bordered_inverse(gram, ridge), gram
    alpha = targets.astype(gram.dtype) @ bordered
    cost = max(float(np.vdot(alpha, targets)), 1e-30)
    lapack.subtract_outer(bordered, alpha * ((n - 1) / cost), alpha)
    by_entry = np.multiply(bordered, 1 / n, out=bordered)
    return (volume + (n - 1) * float(np.log(cost))) / n, by_entry, -float(by_entry.diagonal() @ ridge)


def left_out_loss(gram: np.ndarray, targets: np.ndarray, weights: np.ndarray, C: float) -> Loss:
    """The logarithm of the weighted mean squared leave-one-out residual. `gram` is overwritten.

    With r the residuals and c = diag B, the mean's derivative is B·diag(2wr²/c)·B − B(2wr/c)αᵀ.
    """
    ridge, bordered = 1 / (C * weights), gram
    _bordered_inverse(gram, ridge)
    alpha, diagonal = targets.astype(gram.dtype) @ bordered, np.maximum(bordered.diagonal(), 1e-12)
    residuals = alpha / diagonal
    squares = (residuals**2).sum(axis=0)
    total = float(weights @ squares) + 1e-30
    shares = (weights / total).astype(gram.dtype)
    pulls = (2 * shares * residuals / diagonal) @ bordered
    checkpoint()
    bordered *= np.sqrt(2 * shares * squares / diagonal)
    by_entry = bordered @ bordered.T
    lapack.subtract_outer(by_entry, np.vstack([pulls, alpha]) / 2, np.vstack([alpha, pulls]))
    return float(np.log(total / weights.sum())), by_entry, -float(by_entry.diagonal() @ ridge)
