"""The LS-SVM system: (K + diag(1 / (C·w))) α + b = y with Σα = 0, for several targets and several C."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from kernelopt.runtime.interrupts import checkpoint
from kernelopt.runtime.memory import scratch
from kernelopt.solvers import lapack
from kernelopt.solvers.lanczos import Lanczos, product
from kernelopt.solvers.refinement import Dual, RoughFactor

# Routes depend on the problem alone, never on timing, so that a score repeats to its last digit.
_ITERATE_FROM = 200  # rows
_SINGLE_PRECISION_FROM = 500  # rows for each target
_SINGLE_PRECISION_RIDGE = 5e-5  # the least ridge, relative to the diagonal, that rounding to float32 does not swamp
_DRIFT, _MOST_DRIFTED = 0.25, 3  # an old factor serves while the log of so few rows' ridge has moved so far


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
        mean_row = product(gram, shares[None])[0]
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
    if len(gram) >= _SINGLE_PRECISION_FROM * len(targets) ** 0.5 and _suits_single_precision(gram, ridge):
        factor = factorise(gram, ridge, scratch("factor", gram.shape, np.float32))
        if factor is not None and (dual := RoughFactor(factor).solve(gram, targets, ridge)):
            return dual
    factor = factorise(gram, ridge, scratch("factor", gram.shape, np.float64))
    if factor is None:
        return _solve_indefinite(gram, targets, ridge)
    solved = np.ascontiguousarray(np.vstack([np.ones(len(gram)), targets]))
    lapack.cholesky_solve(factor, solved)
    intercepts = solved[1:].sum(axis=1) / solved[0].sum()
    return solved[1:] - intercepts[:, None] * solved[0], intercepts


def _suits_single_precision(gram: np.ndarray, ridge: np.ndarray) -> bool:
    size = abs(gram.diagonal()).max()
    return 1e-10 < size < 1e10 and ridge.min() >= _SINGLE_PRECISION_RIDGE * size


class Refits:
    """Solves for one target under ridges that change less and less, so that a factorisation serves many of them."""

    def __init__(self, gram: np.ndarray, target: np.ndarray, definite: bool) -> None:
        self._gram, self._mean = gram, target.mean()
        self._iterates = definite and len(gram) >= _ITERATE_FROM
        self._centred = target[None] - self._mean
        self._factor: RoughFactor | None = None
        self._ridge = np.ones(len(gram))  # of the factor
        self._alpha: np.ndarray | None = None

    def solve(self, ridge: np.ndarray) -> tuple[Dual, np.ndarray]:
        """The solution and its residuals."""
        gram, centred = self._gram, self._centred
        alpha, intercept = (self._iterates and self._iterate(ridge)) or solve(gram, centred, ridge)
        self._alpha = alpha
        return (alpha, intercept + self._mean), (centred - product(gram, alpha) - intercept)[0]

    def _iterate(self, ridge: np.ndarray) -> Dual | None:
        gram = self._gram
        is_near = np.count_nonzero(abs(np.log(ridge / self._ridge)) > _DRIFT) <= _MOST_DRIFTED
        if self._factor and is_near and (dual := self._factor.solve(gram, self._centred, ridge, self._alpha)):
            return dual
        real = np.float32 if _suits_single_precision(gram, ridge) else np.float64
        factor = factorise(gram, ridge, scratch("factor", gram.shape, real))
        if factor is not None:
            self._factor, self._ridge = RoughFactor(factor), ridge
            if dual := self._factor.solve(gram, self._centred, ridge, self._alpha):
                return dual
        self._factor = None  # its buffer goes to the next factorisation
        return None


def factorise(gram: np.ndarray, ridge: np.ndarray, out: np.ndarray) -> np.ndarray | None:
    """The Cholesky factor of K + diag(ridge) in the upper triangle of `out`, or None if there is none."""
    for start in range(0, 0 if out is gram else len(gram), 128):
        out[start : start + 128, start:] = gram[start : start + 128, start:]
    out.reshape(-1)[:: len(gram) + 1] += ridge
    return out if lapack.cholesky(out) else None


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
