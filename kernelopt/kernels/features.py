"""What a kernel may know of the training rows, to choose its defaults and its ranges."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from kernelopt.kernels.metrics import Measure
from kernelopt.kernels.sparse import SparseRows, dense, offsets, shifted, square_norms
from kernelopt.kernels.warps import Knots

_MOST_SUBSETS_KEPT = 32


@dataclass(eq=False)
class Features:
    """Rows as the kernel sees them, with their weights, each column's name, and the scaling that they have had."""

    rows: np.ndarray
    weights: np.ndarray | None = None
    names: Sequence[str] | np.ndarray | None = None
    units: np.ndarray | None = None
    means: np.ndarray | None = None
    _subsets: dict[tuple[int, ...], "Features"] = field(default_factory=dict, init=False, repr=False)

    def indices(self, columns: Any) -> tuple[int, ...] | None:
        """The positions of columns given by position, by name or as a boolean mask."""
        if columns is None:
            return None
        n_features = self.rows.shape[1]
        are_plain = type(columns) is tuple and set(map(type, columns)) == {int} and len(set(columns)) == len(columns)
        if are_plain and min(columns) >= 0 and max(columns) < n_features:  # as in every step of a search for features
            return columns
        names: list[Any] = [] if self.names is None else list(self.names)
        chosen: list[Any] = [columns] if isinstance(columns, str | Integral) else list(columns)
        if chosen and all(isinstance(column, bool | np.bool_) for column in chosen):
            if len(chosen) != n_features:
                raise ValueError(f"The mask has {len(chosen)} values for {n_features} features. Give one for each.")
            chosen = np.flatnonzero(chosen).tolist()
        positions = []
        for column in chosen:
            is_position = isinstance(column, Integral) and not isinstance(column, bool)
            if is_position and -n_features <= int(column) < n_features:
                positions.append(int(column) % n_features)
            elif column in names:
                positions.append(names.index(column))
            else:
                by_name = f"one of {names}" if names else "pass a DataFrame to use names"
                raise ValueError(f"The column {column!r} does not exist. Give 0 to {n_features - 1}, or {by_name}.")
        if not positions:
            raise ValueError("The kernel's columns are empty. Name at least one, or leave them as None for all.")
        if len(set(positions)) < len(positions):
            raise ValueError(f"The columns {chosen} name a feature more than once. For a mask, use True and False.")
        return tuple(positions)

    def select(self, columns: Any) -> "Features":
        indices = self.indices(columns)
        if indices is None:
            return self
        if (subset := self._subsets.get(indices)) is None:
            if len(self._subsets) >= _MOST_SUBSETS_KEPT:  # a search for features makes thousands
                self._subsets.clear()
            chosen = np.array(indices)
            units, means = (None if each is None else each[chosen] for each in (self.units, self.means))
            subset = self._subsets[indices] = Features(self.rows[:, chosen], self.weights, None, units, means)
        return subset

    def average(self, values: np.ndarray) -> Any:
        return values.mean(axis=0) if self.weights is None else self.weights @ values / self.weights.sum()

    @cached_property
    def origin(self) -> np.ndarray:
        """Taken off, it leaves exactly zero in a constant column."""
        return offsets(self.rows) if isinstance(self.rows, SparseRows) else self.rows[0]

    @cached_property
    def variances(self) -> np.ndarray:
        rows = shifted(self.rows, self.origin)
        if isinstance(rows, SparseRows):
            return np.maximum(self.average(rows * rows) - self.average(rows) ** 2, 0)
        return self.average((rows - self.average(rows)) ** 2)

    @cached_property
    def mean_square_norm(self) -> float:
        return float(self.average(square_norms(self.rows)))

    @cached_property
    def knots(self) -> Knots:
        return Knots.of(dense(self.rows), np.ones(len(self.rows)) if self.weights is None else self.weights)

    def neighbour_distance(self, metric: Measure) -> float:
        """The typical distance from a row to the nearest row that differs from it; infinite if all are equal."""
        n_rows = len(self.rows)
        some, others = self.rows[:: -(-n_rows // 64)], self.rows[:: -(-n_rows // 4000)]
        distances = metric(some, others)(slice(None), np.empty((len(some), len(others))))
        distances[distances <= 1e-12 * abs(distances).max()] = np.inf
        return float(np.median(distances.min(axis=1)))
