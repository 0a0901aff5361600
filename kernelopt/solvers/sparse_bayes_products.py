"""The cross products of bases and target, which are all that a sparse Bayesian fit needs to know of the data."""

from collections.abc import Iterator

import numpy as np

from kernelopt.runtime.compiling import jit
from kernelopt.runtime.interrupts import checkpoint
from kernelopt.runtime.memory import blocks

_ROUNDING = 1e-12
_BLOCK_WORK = 2**31  # multiplications between checkpoints
_WORK_PER_VALUE = 2**11  # so that a block holds at most 2²⁰ values


def interruptible_blocks(length: int, work_each: int, values_each: int) -> Iterator[slice]:
    """Cut a range into pieces that end in a fraction of a second and need little memory."""
    for block in blocks(length, max(work_each, values_each * _WORK_PER_VALUE), _BLOCK_WORK):
        checkpoint()
        yield block


class Products:
    """A weighted least-squares problem, centred. Centring integrates out a bias that has a flat prior."""

    def __init__(self, basis: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
        self.basis, self.weights = basis.view(), np.array(weights, dtype=float)
        self.basis.flags.writeable = False  # one compiled version serves both kinds of array
        self.means, self.squares, self.with_target, self.floors = moments = np.empty((4, len(basis)))
        self.total_weight, self.target_mean, self.target_square, is_sound = _moments(
            self.basis, np.array(targets, dtype=float), self.weights, moments
        )
        if not is_sound:
            raise ValueError("The kernel's values are too large or not finite. Scale the features, or lower gamma.")
        self._rows = np.empty((0, len(basis)))
        self._slots = np.full(len(basis), -1)

    def bias(self, active: np.ndarray, mean: np.ndarray) -> float:
        """The best bias for these weights."""
        return self.target_mean - float(mean @ self.means[active])

    def remember_all(self) -> None:
        """Compute every product at once, which by symmetry costs half as much as row by row."""
        everything = np.arange(len(self.basis))
        self._rows, self._slots = self.among(everything), everything

    def remember(self, chosen: np.ndarray) -> None:
        """Compute the products of the chosen bases with all others, unless they are known."""
        missing = chosen[self._slots[chosen] < 0]
        if not len(missing):
            return
        products = np.zeros((len(missing), len(self.basis)))
        for block in interruptible_blocks(len(self.weights), products.size, len(missing)):
            rows = self._centred(missing, block, self.weights)
            products += rows @ self.basis[:, block].T
            products -= rows.sum(axis=1)[:, None] * self.means  # as if the other side were centred too
        self._slots[missing] = len(self._rows) + np.arange(len(missing))
        self._rows = np.concatenate([self._rows, products]) if len(self._rows) else products

    def recall(self, chosen: np.ndarray, others: np.ndarray | slice) -> np.ndarray:
        """A copy of the products of remembered bases with others."""
        slots = self._slots[chosen]
        return self._rows[slots, others] if isinstance(others, slice) else self._rows[slots].take(others, axis=1)

    def among(self, chosen: np.ndarray) -> np.ndarray:
        """The products of the chosen bases with each other."""
        if len(self._rows) and (self._slots[chosen] >= 0).all():
            return self.recall(chosen, chosen)
        products = np.zeros((len(chosen), len(chosen)))
        for block in interruptible_blocks(len(self.weights), len(chosen) ** 2 // 2, len(chosen)):
            rows = self._centred(chosen, block, np.sqrt(self.weights))
            products += rows @ rows.T
        return products

    def bordered(self, active: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The products among remembered bases, others and the target, in that order."""
        m, pool = len(active), np.concatenate([active, others])
        products = np.empty((len(pool) + 1, len(pool) + 1))
        products[:m, :-1] = self.recall(active, pool)
        products[m:-1, :m] = products[:m, m:-1].T
        products[m:-1, m:-1] = self.among(others)
        products[-1, :-1] = products[:-1, -1] = self.with_target[pool]
        products[-1, -1] = self.target_square
        return products

    def _centred(self, chosen: np.ndarray, block: slice, factors: np.ndarray) -> np.ndarray:
        rows = np.empty((len(chosen), block.stop - block.start))
        _centre(self.basis, chosen, block.start, self.means, factors[block], rows)
        return rows


@jit
def _centre(
    basis: np.ndarray, chosen: np.ndarray, start: int, means: np.ndarray, factors: np.ndarray, out: np.ndarray
) -> None:
    for k in range(len(chosen)):
        values, mean, row = basis[chosen[k]][start:], means[chosen[k]], out[k]
        for i in range(len(row)):
            row[i] = (values[i] - mean) * factors[i]


@jit
def _moments(
    basis: np.ndarray, targets: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> tuple[float, float, float, bool]:
    """Write each basis's mean, square, product with the target and floor, in one pass over memory.

    Returns the total weight, the target's mean and square, and whether all is finite. `targets` is overwritten.
    """
    total = target_mean = target_square = 0.0
    for i in range(len(weights)):
        total += weights[i]
        target_mean += weights[i] * targets[i]
    target_mean /= total
    for i in range(len(weights)):
        target_square += weights[i] * (targets[i] - target_mean) ** 2
        targets[i] = weights[i] * (targets[i] - target_mean)
    is_sound = True
    for j in range(len(basis)):
        row = basis[j]
        mean = square = product = 0.0
        for i in range(len(row)):
            mean += weights[i] * row[i]
        mean /= total
        for i in range(len(row)):
            centred = row[i] - mean
            square += weights[i] * centred * centred
            product += targets[i] * centred
        length = np.sqrt(square + total * mean * mean)
        is_sound &= length < 1e140
        # Less than this of a basis is rounding error. As a least precision, it keeps every factorisation positive.
        floor = _ROUNDING * np.sqrt(square) * length + 1e-200
        out[0, j], out[1, j], out[2, j], out[3, j] = mean, square, product, floor
    return total, target_mean, target_square, is_sound
