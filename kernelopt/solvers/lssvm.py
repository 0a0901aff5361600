"""The LS-SVM system: (K + diag(1 / (C·w))) α + b = y with Σα = 0, for several targets and several C."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from kernelopt.runtime.interrupts import checkpoint
from kernelopt.runtime.memory import scratch
from kernelopt.solvers import lapack
from kernelopt.solvers.lanczos import TOLERANCE, Lanczos, symmetric_product

# Routes depend on the problem alone, never on timing, so that a score repeats to its last digit.
_ITERATE_FROM = 200  # rows
_SINGLE_PRECISION_FROM = 500  # rows for each target
_SINGLE_PRECISION_RIDGE = 5e-5  # the least ridge, relative to the diagonal, that rounding to float32 does not swamp

Dual = tuple[np.ndarray, np.ndarray]
"""α of shape (n_targets, n_samples), and b of shape (n_targets,)."""


def solve_path(
    gram: np.ndarray, targets: np.ndarray, weights: np.ndarray, Cs: Sequence[float], definite: bool
) -> Iterator[Dual]:
    """The solution for each of the ascending `Cs`. `targets` has shape (n_targets, n_samples)."""
    n_samples, shares = len(gram), weights / weights.sum()
    means = targets @ shares
    centred = targets - means[:, None]
    shifts = 1 / np.array(Cs, dtype=float)
    steps_per_shift = (25 + n_samples / 40) / len(targets)  # what a factorisation costs
    n_solved = 0
    if definite and n_samples >= _ITERATE_FROM and steps_per_shift * len(Cs) > 20:
        bases = [Lanczos(gram, target, weights) for target in centred]
        mean_row = _product(gram, shares[None])[0]
        while n_solved < len(Cs):
            solved = (basis.solve(shifts[n_solved:], steps_per_shift) for basis in bases)
            alpha = np.array(list(takewhile(lambda row: row is not None, solved)))
            if len(alpha) < len(targets):
                break
            yield alpha, means - alpha @ mean_row
            n_solved += 1
    for shift in shifts[n_solved:]:
        alpha, intercepts = solve(gram, centred, shift / weights)
        yield alpha, intercepts + means


def solve(gram: np.ndarray, targets: np.ndarray, ridge: np.ndarray) -> Dual:
    """Solve by the cheapest factorisation that works: Cholesky in single precision, in double, or pivoted LU."""
    checkpoint()
    is_large = len(gram) >= _SINGLE_PRECISION_FROM * len(targets) ** 0.5
    size = abs(gram.diagonal()).max()
    if is_large and 1e-10 < size < 1e10 and ridge.min() >= _SINGLE_PRECISION_RIDGE * size:
        dual = _refine(gram, targets, ridge)
        if dual is not None:
            return dual
    factor = factorise(gram, ridge, scratch("factor", gram.shape, np.float64))
    if factor is None:
        return _solve_indefinite(gram, targets, ridge)
    solved = np.ascontiguousarray(np.vstack([np.ones(len(gram)), targets]))
    lapack.cholesky_solve(factor, solved)
    intercepts = solved[1:].sum(axis=1) / solved[0].sum()
    return solved[1:] - intercepts[:, None] * solved[0], intercepts


def factorise(gram: np.ndarray, ridge: np.ndarray, out: np.ndarray) -> np.ndarray | None:
    """The Cholesky factor of K + diag(ridge) in the lower triangle of `out`, or None if there is none."""
    for start in range(0, len(gram), 256):
        out[start : start + 256, : start + 256] = gram[start : start + 256, : start + 256]
    out.reshape(-1)[:: len(gram) + 1] += ridge
    return out if lapack.cholesky(out) else None


def _product(gram: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    if len(vectors) > 6:
        return vectors @ gram
    out = np.empty(vectors.shape)
    symmetric_product(gram, np.ascontiguousarray(vectors), out)
    return out


def _refine(gram: np.ndarray, targets: np.ndarray, ridge: np.ndarray) -> Dual | None:
    """Factorise in single precision, at twice the speed, and correct the solution to double."""
    factor = factorise(gram, ridge, scratch("factor", gram.shape, np.float32))
    if factor is None:
        return None

    def roughly_solve(rows: np.ndarray) -> np.ndarray:
        sizes = abs(rows).max(axis=1, keepdims=True) + 1e-300
        single = (rows / sizes).astype(np.float32, order="C")
        lapack.cholesky_solve(factor, single)
        return single * sizes

    eta = roughly_solve(np.ones((1, len(gram))))[0]
    alpha, intercepts, residuals = np.zeros(targets.shape), np.zeros(len(targets)), targets
    goal = TOLERANCE * np.linalg.norm(targets, axis=1)
    for _ in range(8):
        alpha += roughly_solve(residuals)
        correction = alpha.sum(axis=1) / eta.sum()
        alpha -= correction[:, None] * eta
        intercepts += correction
        residuals = targets - intercepts[:, None] - alpha * ridge - _product(gram, alpha)
        if (np.linalg.norm(residuals, axis=1) <= goal).all():
            return alpha, intercepts
    return None


def _solve_indefinite(gram: np.ndarray, targets: np.ndarray, ridge: np.ndarray) -> Dual:
    n = len(gram)
    size = abs(gram).max() or 1.0
    system = np.full((n + 1, n + 1), size)
    system[:n, :n], system[n, n] = gram, 0
    # A ridge below the rounding of K would leave duplicate rows singular.
    system.reshape(-1)[: -1 : n + 2] += np.maximum(ridge, 1e-14 * n * size)
    right = np.vstack([targets.T, np.zeros(len(targets))])
    try:
        solved = np.linalg.solve(system, right)
    except np.linalg.LinAlgError:  # an eigenvalue of K is exactly −1/C
        solved = np.linalg.lstsq(system, right)[0]
    return solved[:n].T, solved[n] * size
