"""Solve the LS-SVM system for every C from one Krylov basis, where that is cheaper than factorising.

With S = diag(√w) and P the projection away from √w, the system is (P S K S P + I/C) z = P S y, and α = S z.
The Lanczos basis of that matrix does not depend on C. It needs about as many steps as K has eigenvalues above 1/C,
which is few for a wide kernel or a small C.
"""

import numpy as np
from scipy.linalg.lapack import dgtsv

from kernelopt.runtime.compiling import jit
from kernelopt.runtime.interrupts import checkpoint

TOLERANCE = 1e-8  # on the residual, relative to the centred targets
_FIRST_STEPS = 8
_OPTIMISM = 1.5  # the residual falls faster than the estimate in `_is_worth_going_on`


@jit
def symmetric_product(matrix: np.ndarray, vectors: np.ndarray, out: np.ndarray) -> None:
    """out = vectors @ matrix, from the lower triangle alone, since memory traffic is the whole cost."""
    n = len(matrix)
    for k in range(len(vectors)):
        for j in range(n):
            out[k, j] = 0
    for i in range(0, n, 4):
        last = min(i + 4, n)
        done = i if last == i + 4 else 0
        for k in range(len(vectors)):
            x, y = vectors[k], out[k]
            if done:
                row_0, row_1, row_2, row_3 = matrix[i], matrix[i + 1], matrix[i + 2], matrix[i + 3]
                x_0, x_1, x_2, x_3 = x[i], x[i + 1], x[i + 2], x[i + 3]
                y_0 = y_1 = y_2 = y_3 = 0.0
                for j in range(done):
                    y_0 += row_0[j] * x[j]
                    y_1 += row_1[j] * x[j]
                    y_2 += row_2[j] * x[j]
                    y_3 += row_3[j] * x[j]
                    y[j] += row_0[j] * x_0 + row_1[j] * x_1 + row_2[j] * x_2 + row_3[j] * x_3
                y[i], y[i + 1], y[i + 2], y[i + 3] = y_0, y_1, y_2, y_3
            for row in range(i, last):
                for j in range(done, row):
                    y[row] += matrix[row, j] * x[j]
                    y[j] += matrix[row, j] * x[row]
                y[row] += matrix[row, row] * x[row]


def product(gram: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """vectors @ gram."""
    if len(vectors) > 6:
        return vectors @ gram
    out = np.empty(vectors.shape)
    symmetric_product(gram, np.ascontiguousarray(vectors), out)
    return out


@jit
def _extend(
    gram: np.ndarray, roots: np.ndarray, basis: np.ndarray, bands: np.ndarray, step: int, stop: int, shift: float
) -> tuple[int, float]:
    """Take steps until `stop`, or until `shift` is solved. Returns the steps so far and the relative residual."""
    n = len(gram)
    scaled, residual, pivot, k = np.empty((1, n)), 1.0, 1.0, 0
    while residual > TOLERANCE and k < max(step, stop):
        if k >= step:
            new = basis[k + 2]
            for j in range(n):
                scaled[0, j] = roots[j] * basis[k + 1, j]
            symmetric_product(gram, scaled, basis[k + 2 : k + 3])
            for j in range(n):
                new[j] *= roots[j]
            bands[0, k] = 0
            for turn in range(k + 5):  # the three large components first, then all that rounding let back in
                earlier = basis[(0, k, k + 1)[turn] if turn < 3 else turn - 3]
                overlap = 0.0
                for j in range(n):
                    overlap += new[j] * earlier[j]
                for j in range(n):
                    new[j] -= overlap * earlier[j]
                if turn == 2:
                    bands[0, k] = overlap
            norm = 0.0
            for j in range(n):
                norm += new[j] * new[j]
            bands[1, k] = np.sqrt(norm) + 1e-150
            for j in range(n):
                new[j] /= bands[1, k]
        pivot = bands[0, k] + shift - (bands[1, k - 1] ** 2 / pivot if k else 0.0)
        residual *= bands[1, k] / abs(pivot)
        k += 1
    return k, residual


class Lanczos:
    """The Krylov basis for one target, which must be centred on its weighted mean."""

    def __init__(self, gram: np.ndarray, target: np.ndarray, weights: np.ndarray) -> None:
        self._gram, self._roots = gram, np.sqrt(weights)
        self._limit = len(gram) // 3
        self._basis = np.empty((self._limit + 2, len(gram)))
        self._bands = np.empty((2, self._limit))  # the diagonal and the off-diagonal of the projected matrix
        self._norm = float(np.linalg.norm(self._roots * target))
        self._basis[0] = self._roots / np.linalg.norm(self._roots)
        self._basis[1] = self._roots * target / (self._norm or 1.0)
        self._n_steps = 0

    def solve(self, shifts: np.ndarray, steps_per_shift: float) -> np.ndarray | None:
        """α for the first of the descending `shifts` (1/C), or None if `steps_per_shift` would not be enough."""
        stop = max(self._n_steps, _FIRST_STEPS)
        while True:
            checkpoint()
            size, residual = self._run(stop, shifts[0])
            if residual <= TOLERANCE:
                break
            if self._n_steps == self._limit or not self._is_worth_going_on(shifts, steps_per_shift):
                return None
            stop = min(self._limit, self._n_steps + min(max(8, self._n_steps // 2), 10**9 // self._gram.size + 1))
        first = np.zeros(size)
        first[0] = self._norm
        diagonal, off_diagonal = self._bands[0, :size] + shifts[0], self._bands[1, : size - 1]
        coordinates = dgtsv(off_diagonal, diagonal, off_diagonal, first)[3] if size > 1 else first / diagonal
        return self._roots * (coordinates @ self._basis[1 : size + 1])

    def _run(self, stop: int, shift: float) -> tuple[int, float]:
        size, residual = _extend(self._gram, self._roots, self._basis, self._bands, self._n_steps, stop, shift)
        self._n_steps = max(self._n_steps, size)
        return size, residual

    def _is_worth_going_on(self, shifts: np.ndarray, steps_per_shift: float) -> bool:
        """Whether some of the shifts will be solved for less than their factorisations would cost.

        A step divides the residual by about exp(acosh(1 + shift / 2b)), and the off-diagonal b decays as a power law.
        """
        k = self._n_steps
        logs = np.log(self._bands[1, :k])
        late = logs[k - k // 4 :].sum() / (k // 4)
        power = max(0.0, logs[k // 4 : k // 2].sum() / (k // 2 - k // 4) - late) / np.log(7 / 3)
        for count, shift in enumerate(shifts, 1):
            future = np.arange(k, min(self._limit, k + count * steps_per_shift))
            ratios = shift / 2 * np.exp(np.minimum(power * np.log(future / (7 * k / 8)) - late, 200))
            if np.arccosh(1 + ratios).sum() * _OPTIMISM > np.log(self._run(k, shift)[1] / TOLERANCE):
                return True
        return False
