"""Two sets of rows, with their distances and dot products kept where memory allows."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelopt.kernels.metrics import Measure, Source, for_both
from kernelopt.kernels.sparse import dense
from kernelopt.runtime.memory import Allowance, blocks

Filler = Callable[[slice, np.ndarray], object]
"""Writes a block of a matrix's rows into a C-ordered array."""
_MOST_PARTS = 64  # of a sum whose parts have columns of their own
# New memory can cost as much as several passes over narrow rows, and most subsets of a search for features come once.
_USES_BEFORE_KEEPING, _NARROW, _SMALL = 3, 16, 2**21  # the last two in features and in bytes


class Pairs:
    """Every row of `rows` against every row of `basis`. With an `allowance`, a metric in steady use is kept."""

    def __init__(self, rows: np.ndarray, basis: np.ndarray, allowance: Allowance | None = None) -> None:
        self.rows, self.basis = rows, basis
        self.shape = (len(rows), len(basis))
        self._allowance = allowance
        self._kept: dict[tuple, np.ndarray] = {}
        self._last_keys: deque[tuple] = deque(maxlen=_MOST_PARTS * _USES_BEFORE_KEEPING)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, np.ndarray]]:
        """A copy on another machine starts without the kept distances."""
        return type(self), (self.rows, self.basis)

    def blocks(self) -> list[slice]:
        """Blocks that stay in the processor's cache, but have enough rows to repay a pass over a wide basis."""
        return blocks(*self.shape, max(2**18, min(4 * self.basis.size, 2**22)))

    def select(self, columns: tuple[int, ...] | None) -> tuple[np.ndarray, np.ndarray]:
        """Dense, also where the rows are sparse."""
        return for_both(dense, *self._chosen(columns))

    def _chosen(self, columns: tuple[int, ...] | None) -> tuple[np.ndarray, np.ndarray]:
        if columns is None:
            return self.rows, self.basis
        chosen = list(columns)

        def of(points: Any) -> np.ndarray:
            return points.take(chosen, axis=1) if isinstance(points, np.ndarray) else points[:, chosen]

        return for_both(of, self.rows, self.basis)

    def measure(self, metric: Measure, columns: tuple[int, ...] | None, dtype: type) -> Source:
        key = (metric, columns, dtype)
        with self._lock:
            if key not in self._kept:
                fill = metric(*self._chosen(columns))
                n_bytes = self.shape[0] * self.shape[1] * np.dtype(dtype).itemsize
                pays_at_once = columns is None and (self.rows.shape[1] >= _NARROW or n_bytes <= _SMALL)
                is_worth_keeping = pays_at_once or self._last_keys.count(key) >= _USES_BEFORE_KEEPING
                self._last_keys.append(key)
                if self._allowance is None or not is_worth_keeping or not self._allowance.take(n_bytes):
                    return fill
                values: np.ndarray = np.empty(self.shape, dtype)
                for block in self.blocks():  # the same blocks as without the cache, and so the same rounding
                    fill(block, values[block])
                self._kept[key] = values
        kept = self._kept[key]
        return lambda block, out: kept[block]
