"""Distances and dot products between two sets of rows, computed in blocks and kept where memory allows."""

import threading
from collections.abc import Callable

import numpy as np

from kernelopt.kernels.loops import city_block
from kernelopt.runtime.memory import Allowance, blocks

Filler = Callable[[slice, np.ndarray], None]
"""Writes a block of a matrix's rows into a C-ordered array."""
Metric = Callable[[np.ndarray, np.ndarray], Filler]


def dot_products(rows: np.ndarray, basis: np.ndarray) -> Filler:
    def fill(block: slice, out: np.ndarray) -> None:
        # Always in double precision: distances come from these products by cancellation.
        if out.dtype == np.float64:
            np.matmul(rows[block], basis.T, out=out)
        else:
            out[:] = rows[block] @ basis.T

    return fill


def squared_distances(rows: np.ndarray, basis: np.ndarray) -> Filler:
    """|x|² + |z|² − 2x·z as one matrix product. Equal rows get a value just below zero, which profiles clip."""
    centre = basis.mean(axis=0) if len(basis) else 0.0
    n_features = basis.shape[1]
    shrink = 1 - 4 * np.sqrt(n_features + 2) * np.finfo(float).eps

    def extended(points: np.ndarray, norm_column: int) -> np.ndarray:
        result = np.ones((len(points), n_features + 2))
        centred = np.subtract(points, centre, out=result[:, :n_features])
        result[:, norm_column] = shrink * np.einsum("ij,ij->i", centred, centred)
        return result

    right = extended(basis, -1)
    right[:, :n_features] *= -2
    return dot_products(extended(rows, -2), right)


def city_block_distances(rows: np.ndarray, basis: np.ndarray) -> Filler:
    by_feature = np.array(basis.T, order="C")
    return lambda block, out: city_block(np.array(rows[block], order="C"), by_feature, out)


class Pairs:
    """Every row of `rows` against every row of `basis`. With an `allowance`, a metric is computed only once."""

    def __init__(self, rows: np.ndarray, basis: np.ndarray, allowance: Allowance | None = None) -> None:
        self.rows, self.basis = rows, basis
        self.shape = (len(rows), len(basis))
        self._allowance = allowance
        self._kept: dict[tuple, np.ndarray] = {}
        self._lock = threading.Lock()

    def blocks(self) -> list[slice]:
        """Blocks that stay in the processor's cache, but have enough rows to repay a pass over a wide basis."""
        return blocks(*self.shape, max(2**16, min(4 * self.basis.size, 2**22)))

    def select(self, columns: tuple[int, ...] | None) -> tuple[np.ndarray, np.ndarray]:
        return (self.rows, self.basis) if columns is None else (self.rows[:, columns], self.basis[:, columns])

    def measure(self, metric: Metric, columns: tuple[int, ...] | None, dtype: type) -> Filler:
        key = (metric, columns, dtype)
        with self._lock:
            if key not in self._kept:
                fill = metric(*self.select(columns))
                n_bytes = self.shape[0] * self.shape[1] * np.dtype(dtype).itemsize
                if self._allowance is None or not self._allowance.take(n_bytes):
                    return fill
                values: np.ndarray = np.empty(self.shape, dtype)
                for block in self.blocks():  # the same blocks as without the cache, and so the same rounding
                    fill(block, values[block])
                self._kept[key] = values
        kept = self._kept[key]
        return lambda block, out: np.copyto(out, kept[block])
