"""Distances and dot products between two sets of rows, computed in blocks and kept where memory allows."""

import math
import sys
import threading
from collections.abc import Callable

import numpy as np

from kernelopt.kernels.loops import centred_with_norms, city_block
from kernelopt.runtime.memory import Allowance, blocks

Filler = Callable[[slice, np.ndarray], object]
"""Writes a block of a matrix's rows into a C-ordered array."""
Source = Callable[[slice, np.ndarray], np.ndarray]
"""Returns a block of a matrix's rows: as a view if it is kept, and otherwise written into the array."""
Metric = Callable[[np.ndarray, np.ndarray], Source]


def _products(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Always in double precision, since distances come from these products by cancellation."""
    if out.dtype == np.float64:
        return np.matmul(left, right.T, out=out)
    out[:] = left @ right.T
    return out


def dot_products(rows: np.ndarray, basis: np.ndarray) -> Source:
    return lambda block, out: _products(rows[block], basis, out)


def squared_distances(rows: np.ndarray, basis: np.ndarray) -> Source:
    """|x|² + |z|² − 2x·z as one matrix product. Equal rows get a value just below zero, which profiles clip."""
    centre, n_features = basis.mean(axis=0), basis.shape[1]
    shrink = 1 - 4 * math.sqrt(n_features + 2) * sys.float_info.epsilon

    def extended(points: np.ndarray) -> np.ndarray:
        points = np.require(points, float, ["C", "W"])  # any other layout would be compiled again
        return centred_with_norms(points, centre, shrink, np.empty((len(points), n_features + 2)))

    right = extended(basis)
    right[:, :n_features] *= -2
    right[:, -1], right[:, -2] = right[:, -2], 1
    return lambda block, out: _products(extended(rows[block]), right, out)


def city_block_distances(rows: np.ndarray, basis: np.ndarray) -> Source:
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
        return blocks(*self.shape, max(2**18, min(4 * self.basis.size, 2**22)))

    def select(self, columns: tuple[int, ...] | None) -> tuple[np.ndarray, np.ndarray]:
        return (self.rows, self.basis) if columns is None else (self.rows[:, columns], self.basis[:, columns])

    def measure(self, metric: Metric, columns: tuple[int, ...] | None, dtype: type) -> Source:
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
        return lambda block, out: kept[block]
