"""A fitted function: kernel values times coefficients, plus an intercept."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from kernelopt.runtime.compiling import jit


@dataclass(frozen=True, eq=False)
class Expansion:
    """`coefficients` has shape (n_basis, n_outputs).

    With `class_ends`, the outputs are the pairs of classes. The basis is then sorted by class, and each row holds only
    its n_classes − 1 coefficients against the other classes, which makes prediction n_classes / 2 times cheaper.
    """

    coefficients: np.ndarray
    intercepts: np.ndarray
    class_ends: np.ndarray | None = None

    def without_intercepts(self, values: np.ndarray) -> np.ndarray:
        if self.class_ends is None:
            return values @ self.coefficients
        by_class = np.array([values[:, a:b] @ self.coefficients[a:b] for a, b in pairwise(self.class_ends)])
        return _by_pairs(by_class, np.empty((values.shape[0], math.comb(len(by_class), 2))))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.without_intercepts(values) + self.intercepts

    def is_finite(self) -> bool:
        return math.isfinite(np.add.reduce(self.coefficients, None) + sum(self.intercepts.tolist()))

    def on(self, kept: np.ndarray) -> "Expansion":
        """The expansion over the basis rows at the ascending positions `kept`."""
        ends = None if self.class_ends is None else np.searchsorted(kept, self.class_ends)
        return Expansion(self.coefficients[kept], self.intercepts, ends)


@jit
def _by_pairs(by_class: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Add what the two classes of each pair contribute. `by_class` has shape (n_classes, n_rows, n_classes − 1)."""
    for row in range(len(out)):
        pair = 0
        for first in range(len(by_class)):
            for second in range(first + 1, len(by_class)):
                out[row, pair] = by_class[first, row, second - 1] + by_class[second, row, first]
                pair += 1
    return out


@jit
def votes(margins: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Add to `out` the pairs that each class wins, with ties broken by its margins."""
    confidence = np.empty(out.shape[1])
    for row in range(len(out)):
        pair, won = 0, out[row]
        for each in range(len(won)):
            confidence[each] = 0
        for first in range(len(won)):
            for second in range(first + 1, len(won)):
                margin = margins[row, pair]
                won[first], won[second] = won[first] + (margin <= 0), won[second] + (margin > 0)
                confidence[first], confidence[second] = confidence[first] - margin, confidence[second] + margin
                pair += 1
            won[first] += confidence[first] / (3 * (abs(confidence[first]) + 1))
    return out


@cache
def class_pairs(n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The first and the second class of every pair. A pair's margin is positive where it favours the second."""
    first, second = np.triu_indices(n_classes, 1)
    return first, second
