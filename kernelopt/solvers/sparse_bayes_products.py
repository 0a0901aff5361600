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
        self.basis, self.weights = basis, weights
        self.total_weight = float(weights.sum())
        self.target_mean = float(weights @ targets) / self.total_weight
        centred = targets - self.target_mean
        pull = weights * centred
        self.target_square = float(pull @ centred)
        self.means, self.squares, self.with_target = np.empty((3, len(basis)))
        readable = basis.view()
        readable.flags.writeable = False  # one compiled version serves both kinds of array
        _moments(readable, np.array(weights, dtype=float), pull, self.means, self.squares, self.with_target)
        spreads = np.sqrt(self.squares)
        lengths = np.hypot(spreads, self.means * self.total_weight**0.5)
        if not (lengths < 1e140).all():
            raise ValueError("The kernel's values are too large or not finite. Scale the features, or lower gamma.")
        # Less than this of a basis is rounding error. As a least precision, it keeps every factorisation positive.
        self.floors = _ROUNDING * spreads * lengths + 1e-200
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
        sums = np.zeros(len(missing))
        for block in interruptible_blocks(len(self.weights), products.size, len(missing)):
            rows = self._centred(missing, block, self.weights[block])
            products += rows @ self.basis[:, block].T
            sums += rows.sum(axis=1)
        products -= sums[:, None] * self.means  # the sums are mere rounding, but a wide kernel's means are large
        self._slots[missing] = len(self._rows) + np.arange(len(missing))
        self._rows = np.concatenate([self._rows, products])

    def recall(self, chosen: np.ndarray, others: np.ndarray | slice) -> np.ndarray:
        """A copy of the products of remembered bases with others."""
        slots = self._slots[chosen]
        return self._rows[slots, others] if isinstance(others, slice) else self._rows[slots].take(others, axis=1)

    def among(self, chosen: np.ndarray) -> np.ndarray:
        """The products of the chosen bases with each other."""
        if (self._slots[chosen] >= 0).all():
            return self.recall(chosen, chosen)
        products = np.zeros((len(chosen), len(chosen)))
        for block in interruptible_blocks(len(self.weights), len(chosen) ** 2 // 2, len(chosen)):
            rows = self._centred(chosen, block, np.sqrt(self.weights[block]))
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
        rows = self.basis[chosen, block]
        rows -= self.means[chosen, None]
        rows *= factors
        return rows


@jit
def _moments(
    basis: np.ndarray,
    weights: np.ndarray,
    pull: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    with_target: np.ndarray,
) -> None:
    """One pass over memory: the second loop finds each row in the cache."""
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    for j in range(len(basis)):
        row = basis[j]
        mean = square = product = 0.0
        for i in range(len(row)):
            mean += weights[i] * row[i]
        mean /= total
        for i in range(len(row)):
            centred = row[i] - mean
            square += weights[i] * centred * centred
            product += pull[i] * centred
        means[j], squares[j], with_target[j] = mean, square, product
