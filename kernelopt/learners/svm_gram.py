"""The SVM's Gram matrix: held in single precision, computed on demand when too large, or made of landmarks."""

from functools import partial

import numpy as np

from kernelopt.kernels import Kernel
from kernelopt.kernels.pairs import Pairs
from kernelopt.learners.expansion import Expansion
from kernelopt.learners.training import TrainingSet
from kernelopt.runtime.memory import fits_in_memory
from kernelopt.solvers.nystroem import FeatureGram
from kernelopt.solvers.smo import Duals, ImplicitGram

MOST_ROWS_IN_MEMORY = 20_000
_BYTES_PER_ENTRY = 8  # the matrix, and the rows that the solver gathers from it


def _is_held(n_samples: int) -> bool:
    return n_samples <= MOST_ROWS_IN_MEMORY and fits_in_memory(_BYTES_PER_ENTRY * n_samples**2)


def memory_needed(n_samples: int, n_landmarks: int | None) -> float:
    if n_landmarks is not None and n_landmarks < n_samples:
        return 4 * n_samples * n_landmarks + 32 * n_landmarks**2
    return _BYTES_PER_ENTRY * n_samples**2 if _is_held(n_samples) else 2**25


class SVMGram:
    """`matrix` is the Gram matrix divided by `unit`, which is 1 unless its values would leave single precision."""

    def __init__(self, training: TrainingSet, kernel: Kernel) -> None:
        self.kernel, self._pairs = kernel, training.pairs
        self.matrix: np.ndarray | ImplicitGram
        size = float(abs(training.diagonal(kernel)).max())
        self.unit = 1.0 if size == 0 or 1e-4 < size < 1e8 else size
        if training.landmarks is not None:
            rows = partial(training.kernel_rows, kernel)
            self.matrix = FeatureGram(
                lambda block: rows(block) / self.unit, len(self._pairs.rows), rows(training.landmarks) / self.unit
            )
        elif not _is_held(len(self._pairs.rows)):
            self.matrix = self
        elif self.unit == 1:
            self.matrix = training.gram(kernel, np.float32)
        else:
            self.matrix = self.block(np.arange(len(self._pairs.rows)))

    def block(self, rows: np.ndarray) -> np.ndarray:
        values = self.kernel.matrix(Pairs(self._pairs.rows[rows], self._pairs.basis[rows]))
        return np.divide(values, self.unit, out=np.empty(values.shape, np.float32), casting="same_kind")

    def times(self, rows: np.ndarray, columns: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        pairs = Pairs(self._pairs.rows[rows], self._pairs.basis[columns])
        return self.kernel.reduce_rows(pairs, lambda values, _: values @ coefficients) / self.unit

    def expansion(self, duals: Duals) -> Expansion:
        """An output for each of the problems, all of which cover every row unless there are landmarks."""
        if not isinstance(self.matrix, FeatureGram):
            return Expansion(duals.coefficients[:, None] / self.unit, duals.intercepts)
        parts = (slice(start, stop) for start, _, stop in duals.layouts)
        solved = [self.matrix.on_landmarks(duals.rows[part], duals.coefficients[part]) for part in parts]
        coefficients, offsets = zip(*solved, strict=True)
        return Expansion(np.column_stack(coefficients) / self.unit, duals.intercepts + offsets)
