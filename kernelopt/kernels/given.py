"""Kernels that the user supplies: as a function, or as a matrix of values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kernelopt.kernels.base import Kernel
from kernelopt.kernels.pairs import Filler, Pairs


@dataclass(eq=False, repr=False)
class Function(Kernel):
    """`function(X, Z)`, which returns an array of shape (len(X), len(Z))."""

    function: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def evaluate(self, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        return self.function(X, Z)


class Precomputed(Kernel):
    """Each row of X holds its kernel values against the training rows. A basis row holds only its own number."""

    def filler(self, pairs: Pairs, dtype: type) -> Filler:
        numbers = pairs.basis[:, 0].astype(int)
        return lambda block, out: np.copyto(out, pairs.rows[block, numbers])

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        raise ValueError(
            "A predictive variance needs k(x, x) of the new rows, which a precomputed kernel does not give. "
            "Pass the features, and the kernel as a function."
        )
