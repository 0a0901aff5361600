"""Tipping and Faul's (2003) steps on a pool of candidate bases: add, re-estimate or delete, whichever gains most.

All that the steps need is one symmetric table over the pool and the target t. With H the pool's cross products,
A the active bases, I the others and Σ = (H_AA + diag α)⁻¹, its blocks are

    T_AA = −Σ      T_AI = Σ H_AI      T_II = H_II − H_IA Σ H_AI

The target counts as one more inactive basis, so its row holds the weights μ, the qualities Q and tᵀC⁻¹t. Every action
is then the same rank-one update. Precisions α are in units of the noise precision, so the noise can be re-estimated
after each step without touching the table. An inactive basis has α = ∞.
"""

import math
from typing import NamedTuple

import numpy as np

from kernelopt.runtime.compiling import jit
from kernelopt.runtime.interrupts import checkpoint
from kernelopt.solvers import lapack

# Updates are put off for this many steps and then applied as one matrix product.
BATCH = 32
# A step must gain this much log marginal likelihood for each active basis, up to a cap.
_GAIN_PER_BASIS = 2e-4
_MOST_GAIN_ASKED = 0.02
_CROWDING = 10.0


class Rules(NamedTuple):
    """The noise variance is tᵀC⁻¹t over the degrees of freedom, within bounds. Equal bounds fix it.

    A narrow kernel would go on to give each row a basis of its own, for ever smaller gains at a cubic cost. So beyond
    `free_bases`, a newcomer must gain more: 0.1 for each further percent of the rows, and steeply more from five.
    """

    freedom: float
    least_noise: float
    most_noise: float
    free_bases: float

    def noise(self, misfit: float) -> float:
        return min(max(misfit / self.freedom, self.least_noise), self.most_noise)


def factorise(products: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Lᵀ, where L Lᵀ = products + diag(precisions). The lower triangle is not cleared."""
    factor = np.array(products, order="C")
    factor.flat[:: len(factor) + 1] += precisions
    if len(factor) and not lapack.cholesky(factor):
        raise np.linalg.LinAlgError("The relevance vectors are linearly dependent. Scale the features.")
    return factor


def whiten(factor: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Overwrite `columns`, C-ordered and of shape (m,) or (m, k), with L⁻¹ times them."""
    if columns.size:
        m, k = len(factor), columns.size // len(factor)
        lapack.call("blas", "trsm", factor, b"R", b"L", b"T", b"N", k, m, 1.0, factor, m, columns, k)
    return columns


def build_table(products: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Overwrite the pool's cross products with its table. The active bases, which have `precisions`, come first."""
    m = len(precisions)
    factor = factorise(products[:m, :m], precisions)
    products[:m, :m] = -np.eye(m)
    white = whiten(factor, products[:m].copy())
    products[:m] = products[:, :m] = 0.0
    products -= white.T @ white
    return products


def climb(table: np.ndarray, precisions: np.ndarray, floors: np.ndarray, rules: Rules, max_steps: int) -> float:
    """Take steps until none is worth it, keeping `table` and `precisions` up to date. Returns the total gain."""
    columns, scaled = np.empty((2, BATCH, len(table)))
    diagonal, target = table.diagonal().copy(), table[-1].copy()
    total = 0.0
    for taken in range(0, max_steps, BATCH):
        checkpoint()
        batch = columns[: max_steps - taken]
        n_steps, gain = _take_steps(table, diagonal, target, precisions, floors, batch, scaled, *rules)
        lapack.subtract_outer(table, columns[:n_steps], scaled[:n_steps])
        total += gain
        if n_steps < BATCH:
            break
    return total


@jit
def _best_step(
    diagonal: np.ndarray,
    target: np.ndarray,
    precisions: np.ndarray,
    floors: np.ndarray,
    noise: float,
    least_gain: float,
    entry_gain: float,
) -> tuple[int, float, float]:
    """The basis to change (−1 for none), its new precision, and the gain."""
    best, best_precision, best_gain, best_merit = -1, 0.0, 0.0, 0.0
    for j in range(len(precisions)):
        old = precisions[j]
        # s and q are the sparsity and quality of basis j in the model without it.
        if old == np.inf:
            s, q, asked = diagonal[j], target[j], entry_gain
            if s <= floors[j] or q * q <= s * noise:
                continue
        else:
            s, q, asked = -1.0 / diagonal[j] - old, -target[j] / diagonal[j], least_gain
        if s > 0.0 and q * q > s * noise:
            new = max(s / (q * q / (s * noise) - 1.0), floors[j])
        else:
            new, asked = np.inf, -1.0  # a deletion is never too small to make
        fit = q * q / noise * (1.0 / (new + s) - 1.0 / (old + s))
        growth = (1.0 + s / new) / (1.0 + s / old)
        if 0.5 * (fit - 1.0 + 1.0 / growth) - asked > best_merit:  # ln x ≥ 1 − 1/x spares most logarithms
            gain = 0.5 * (fit - math.log(growth))
            if gain - asked > best_merit:
                best, best_precision, best_gain, best_merit = j, new, gain, gain - asked
    return best, best_precision, best_gain


@jit
def _take_steps(
    table: np.ndarray,
    diagonal: np.ndarray,
    target: np.ndarray,
    precisions: np.ndarray,
    floors: np.ndarray,
    columns: np.ndarray,
    scaled: np.ndarray,
    freedom: float,
    least_noise: float,
    most_noise: float,
    free_bases: float,
) -> tuple[int, float]:
    """One batch of steps. The true table is `table` − `columns`ᵀ `scaled`; its diagonal and last row are kept."""
    size = len(table)
    n_active = 0
    for j in range(size - 1):
        n_active += precisions[j] < np.inf
    total = 0.0
    for step in range(len(columns)):
        noise = min(max(target[size - 1] / freedom, least_noise), most_noise)
        least_gain = min(_GAIN_PER_BASIS * (n_active + 1), _MOST_GAIN_ASKED)
        crowding = _CROWDING * max(n_active - free_bases, 0.0) / freedom
        # Asking twice as much of a newcomer keeps out the duplicate of an active basis, which gains just the same.
        entry_gain = 2 * least_gain + crowding + 4 * crowding**4
        j, new, gain = _best_step(diagonal, target, precisions, floors, noise, least_gain, entry_gain)
        if j < 0:
            return step, total
        total += gain
        column = columns[step]
        for i in range(size):
            column[i] = table[j, i]
        for earlier in range(step):
            share = scaled[earlier, j]
            for i in range(size):
                column[i] -= share * columns[earlier, i]
            columns[earlier, j] = scaled[earlier, j] = 0.0  # row j is about to be written out in full

        # Take basis j out of the model, and put it back with its new precision.
        old = precisions[j]
        old_variance = -diagonal[j] if old < np.inf else 0.0
        to_outside = 1.0 / old_variance if old < np.inf else 1.0
        s = to_outside - old if old < np.inf else diagonal[j]
        variance = 1.0 / (new + s)
        to_inside = variance if new < np.inf else 1.0
        column[j] = 0.0
        for i in range(size):
            column[i] *= to_outside
            scaled[step, i] = (variance - old_variance) * column[i]
        for i in range(size):
            diagonal[i] -= scaled[step, i] * column[i]
            target[i] -= scaled[step, size - 1] * column[i]
            table[j, i] = table[i, j] = to_inside * column[i]
        diagonal[j] = table[j, j] = -variance if new < np.inf else s
        target[j] = table[j, size - 1]
        precisions[j] = new
        n_active += int(new < np.inf) - int(old < np.inf)
    return len(columns), total
