"""Newton's step on the SVM's free variables.

At large C the dual is a long, flat valley, down which SMO zigzags for hundreds of steps a row. With the variables at
their bounds held fixed, the rest is an LS-SVM system, which one factorisation solves.
"""

import numpy as np

from kernelopt.runtime.compiling import jit
from kernelopt.solvers import lapack
from kernelopt.solvers.smo_loops import LOWER, RIDGE, UPPER, F, U

_DAMPING = 3e-7  # times √size: outweighs the rounding of a single-precision Gram matrix


@jit
def _slide(inverse: np.ndarray, gains: np.ndarray, u: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    """Move `u` to the minimum. A variable that meets its bound on the way stays there, and the rest go on.

    Each constraint, first Σu = 0 and then each bound, takes a rank-one term from the inverse.
    """
    size = len(u)
    terms, direction, fixed = np.empty((size, size)), np.empty(size), -1
    for i in range(size):
        direction[i] = terms[0, i] = 0
        for j in range(size):
            direction[i] += inverse[i, j] * gains[j]
            terms[0, i] += inverse[i, j]
    for n_terms in range(size - 1):
        term, pivot, excess = terms[n_terms], 0.0, 0.0
        if n_terms == 0:
            for i in range(size):
                pivot, excess = pivot + term[i], excess + direction[i]
        else:
            for i in range(size):
                term[i] = inverse[fixed, i]
            for earlier in range(n_terms):
                factor = terms[earlier, fixed]
                for i in range(size):
                    term[i] -= factor * terms[earlier, i]
            pivot, excess = term[fixed], direction[fixed]
            lower[fixed] = upper[fixed] = u[fixed]
        if not pivot > 0:
            return
        drift, n_moving = 0.0, 0
        for i in range(size):
            direction[i] = direction[i] - term[i] * (excess / pivot) if lower[i] < upper[i] else 0.0
            term[i] /= np.sqrt(pivot)
            drift, n_moving = drift + direction[i], n_moving + (lower[i] < upper[i])
        length, fixed = 1.0, -1
        for i in range(size):
            direction[i] -= drift / n_moving * (lower[i] < upper[i])  # rounding must not move Σu
            room = (upper[i] if direction[i] > 0 else lower[i]) - u[i]
            if length * abs(direction[i]) > abs(room):
                length, fixed = room / direction[i], i
        for i in range(size):
            u[i] = min(max(u[i] + length * direction[i], lower[i]), upper[i])
            direction[i] *= 1 - length
        if fixed < 0:
            return
        u[fixed] = upper[fixed] if u[fixed] - lower[fixed] > upper[fixed] - u[fixed] else lower[fixed]


def free_variables(state: np.ndarray) -> np.ndarray:
    return np.flatnonzero((state[U] != 0) & (state[LOWER] < state[U]) & (state[U] < state[UPPER]))


def newton_step(gram: np.ndarray, state: np.ndarray, rows: np.ndarray, free: np.ndarray, epsilon: float) -> None:
    """Update u, but not F, for one problem's `state` and `rows`. Does nothing unless the kernel is definite."""
    u, residuals, lower, upper, ridge = (state[row, free] for row in (U, F, LOWER, UPPER, RIDGE))
    system = gram.take(rows[free, None] * len(gram) + rows[free]).astype(float)
    system.reshape(-1)[:: len(free) + 1] += ridge + _DAMPING * len(free) ** 0.5 * system.diagonal()
    if lapack.cholesky(system):
        lapack.cholesky_invert(system)
        gains = residuals - ridge * u - epsilon * np.sign(u)
        _slide(system, gains - gains.mean(), u, np.where(u > 0, 0, lower), np.where(u < 0, 0, upper))
        state[U, free] = u
