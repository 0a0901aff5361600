"""Solve the LS-SVM system in double precision from a factor that is only near: rounded, or of another ridge."""

import numpy as np

from kernelopt.runtime.interrupts import checkpoint
from kernelopt.solvers import lapack
from kernelopt.solvers.lanczos import TOLERANCE, product

_MOST_STEPS = 10

Dual = tuple[np.ndarray, np.ndarray]
"""α of shape (n_targets, n_samples), and b of shape (n_targets,)."""


class RoughFactor:
    """The Cholesky factor of M ≈ K + diag(ridge), as the preconditioner of conjugate gradients within Σα = 0."""

    def __init__(self, factor: np.ndarray) -> None:
        self._factor = factor
        eta = self._divide(np.ones((1, len(factor))))[0]
        self._shares = eta / eta.sum()

    def _divide(self, rows: np.ndarray) -> np.ndarray:
        """M⁻¹ times each row."""
        sizes = abs(rows).max(axis=1, keepdims=True) + 1e-300
        scaled = (rows / sizes).astype(self._factor.dtype, order="C")
        lapack.cholesky_solve(self._factor, scaled)
        return scaled * sizes

    def solve(
        self, gram: np.ndarray, targets: np.ndarray, ridge: np.ndarray, start: np.ndarray | None = None
    ) -> Dual | None:
        """The solution, by steps from α = `start`; None if a few steps do not reach it."""
        alpha = np.zeros(targets.shape) if start is None else start.copy()
        residuals = targets.copy() if start is None else targets - product(gram, alpha) - alpha * ridge
        intercepts, goal = np.zeros(len(targets)), TOLERANCE**2 * np.vecdot(targets, targets)
        direction = pull = np.zeros(targets.shape)
        for _ in range(_MOST_STEPS):
            checkpoint()
            offsets = residuals @ self._shares
            residuals -= offsets[:, None]
            intercepts += offsets
            if (np.vecdot(residuals, residuals) <= goal).all():
                return alpha, intercepts
            step = self._divide(residuals)
            step -= step.sum(axis=1, keepdims=True) * self._shares
            direction = step - _ratios(step, direction, pull) * direction
            pull = product(gram, direction) + direction * ridge
            lengths = _ratios(residuals, pull, direction)
            alpha += lengths * direction
            residuals -= lengths * pull
        return None


def _ratios(above: np.ndarray, below: np.ndarray, along: np.ndarray) -> np.ndarray:
    return (np.vecdot(above, along) / (np.vecdot(below, along) + 1e-300))[:, None]
