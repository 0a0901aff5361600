"""Fit kernel widths by following the gradient of an LS-SVM's leave-one-out error, which stands in for any learner's."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from kernelopt.kernels import Features
from kernelopt.kernels.metrics import squared_distances
from kernelopt.kernels.pairs import Pairs
from kernelopt.learners.lssvm import LSSVR
from kernelopt.learners.training import TrainingSet
from kernelopt.solvers.leave_one_out import error_and_gradient
from kernelopt.solvers.lssvm import solve

MOST_ROWS = 1200  # a step costs the cube of the rows, and the ratios of the widths settle long before all are used
_STRIDE = 10  # L-BFGS-B's first step is the gradient itself, and that of a log error is small
_C_LIMITS = (1e-2, 1e7)
_GAMMA_REACH = (1e-6, 1e4)  # times the usual gamma


@dataclass
class Widths:
    gamma: Any
    C: float
    n_steps: int = 0


class _Enough(Exception):
    pass


@dataclass
class WidthProblem:
    """Rows, targets of shape (n_outputs, n_samples) and weights, with where each row stood in X."""

    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    indices: np.ndarray

    @classmethod
    def of(cls, training: TrainingSet, columns: Any = None) -> "WidthProblem":
        rows, targets = training.features.select(columns).rows, training.real_targets
        spreads = 1.0 if "classes_" in training.fitted else targets.std(axis=1, keepdims=True) + 1e-300
        return cls(
            rows - rows.mean(axis=0),
            (targets - targets.mean(axis=1, keepdims=True)) / spreads,
            training.weights,
            training.indices,
        )

    def take(self, positions: np.ndarray) -> "WidthProblem":
        return WidthProblem(
            self.rows[positions], self.targets[:, positions], self.weights[positions], self.indices[positions]
        )

    def among(self, indices: np.ndarray) -> "WidthProblem":
        """The part that stood at these rows of X."""
        return self.take(np.flatnonzero(np.isin(self.indices, indices)))

    def sample(self, seed: int, n_rows: int = MOST_ROWS) -> "WidthProblem":
        return (
            self
            if len(self.rows) <= n_rows
            else self.take(np.random.default_rng(seed).permutation(len(self.rows))[:n_rows])
        )

    def without_outliers(self, robust: str) -> "WidthProblem":
        """The rows that a smooth robust fit keeps. A squared error would fit the widths to the others."""
        model = LSSVR(C=10 / self.weights.mean(), robust=robust, scale=False).fit(
            self.rows, self.targets.T, self.weights
        )
        return self.take(np.flatnonzero(model.robust_weights_.min(axis=1) > 0.1))

    def squared_errors(self, kernel: Any, widths: Widths, others: "WidthProblem") -> np.ndarray:
        """The weighted error on each row of `others`, of an LS-SVM fitted to these rows."""
        kernel = kernel.with_params({"gamma": widths.gamma})
        alpha, intercepts = solve(kernel(self.rows), self.targets, 1 / (widths.C * self.weights))
        return others.weights * (
            (alpha @ kernel(others.rows, self.rows).T + intercepts[:, None] - others.targets) ** 2
        ).sum(axis=0)

    def descend(
        self, kernel: Any, C: float | None, n_steps: int, is_late: Callable[[], bool], shrink: bool = False
    ) -> Widths:
        """The best of at most `n_steps` points of L-BFGS on logarithms, from `C` and the kernel's gamma or gammas.

        `shrink` draws the widths towards their common size, by a heavy-tailed prior that fades as the rows grow.
        """
        features, unit = Features(self.rows), 1 / float(self.weights.mean())
        kernel = kernel.with_params({"columns": None}).fitted(features)
        usual = kernel.usual_gammas(features) if kernel.per_feature else np.array([kernel.usual_gamma(features)])
        bounds = np.log(np.vstack([np.outer(usual, _GAMMA_REACH), unit * np.array(_C_LIMITS)]))
        start = np.clip(np.log(np.maximum(np.r_[kernel.gamma, C or 10 * unit], 1e-300)), *bounds.T)
        buffers = np.empty((2, len(self.rows), len(self.rows)))
        seen: list[tuple[float, np.ndarray]] = []

        def step(logs: np.ndarray) -> tuple[float, np.ndarray]:
            if len(seen) >= n_steps or is_late():
                raise _Enough
            error, gradient = self._error_and_gradient(kernel, np.exp(logs[:-1]), float(np.exp(logs[-1])), *buffers)
            loss, gradient = np.log(error), gradient / error
            if shrink:
                offsets = logs[:-1] - np.log(usual)
                offsets -= offsets.mean()
                strength, sizes = 2 / len(self.rows), np.hypot(1, offsets)
                loss += strength * sizes.sum()
                gradient[:-1] += strength * (offsets / sizes - (offsets / sizes).mean())
            seen.append((loss, logs.copy()))
            return loss * _STRIDE, gradient * _STRIDE

        with suppress(_Enough, np.linalg.LinAlgError):
            minimize(
                step,
                start,
                jac=True,
                method="L-BFGS-B",
                bounds=bounds,
                options={"ftol": 0, "gtol": 1e-3 * _STRIDE},
            )
        _, logs = min(seen, key=lambda point: point[0], default=(np.inf, start))
        gamma = np.exp(logs[:-1]).tolist()
        return Widths(gamma if kernel.per_feature else gamma[0], float(np.exp(logs[-1])), len(seen))

    def _error_and_gradient(
        self, kernel: Any, gamma: np.ndarray, C: float, gram: np.ndarray, slopes: np.ndarray
    ) -> tuple[float, np.ndarray]:
        stretched = self.rows * np.sqrt(gamma)
        distances = squared_distances(stretched, stretched)
        for block in Pairs(stretched, stretched).blocks():
            kernel.slope(distances(block, gram[block]), slopes[block])
            kernel.profile(gram[block], gram[block], 1.0)
        error, by_entry, by_log_C = error_and_gradient(gram, self.targets, self.weights, C)
        by_entry *= slopes
        # Σ_ab W_ab (x_a − x_b)² for each feature, without forming the differences.
        by_log_gamma = -2 * (
            by_entry.sum(axis=1) @ stretched**2 - np.einsum("ij,ij->j", stretched, by_entry @ stretched)
        )
        return error + 1e-300, np.r_[by_log_gamma if len(gamma) > 1 else by_log_gamma.sum(), by_log_C]
