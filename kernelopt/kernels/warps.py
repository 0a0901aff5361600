"""Monotone maps of single columns, which are straight between a few knots."""

from dataclasses import dataclass

import numpy as np

from kernelopt.runtime.compiling import jit

# The quantiles at which knots lie. They are closer in the tails, where thresholds often are.
LEVELS = np.array([0, 0.015, 0.05, 0.11, 0.19, 0.29, 0.4, 0.5, 0.6, 0.71, 0.81, 0.89, 0.95, 0.985, 1])
N_STEPS = len(LEVELS) - 1  # the jumps in `_locate` are made for this number
_MOST_ROWS = 4000  # from which quantiles are taken


@dataclass(frozen=True, eq=False)
class Knots:
    """Each column's knots, and the steps between them by which it would become standardised values or ranks.

    Attributes
    ----------
    places : ndarray of shape (n_columns, N_STEPS + 1)
        Ascending. A column with fewer distinct values repeats its last.
    by_value, by_rank : ndarray of shape (n_columns, N_STEPS)
        A column of two values, such as a category's, has one step of 1 in both.
    levels : ndarray of shape (n_columns, N_STEPS)
        The share of the rows that lie below the middle of each step.
    origins : ndarray of shape (n_columns,)
        The knot of the median, which is mapped to 0. A category's column thus stays mostly 0, which saves time.
    """

    places: np.ndarray
    by_value: np.ndarray
    by_rank: np.ndarray
    levels: np.ndarray
    origins: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, weights: np.ndarray) -> "Knots":
        some = np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS]
        columns, weights = rows[some].T.copy(), weights[some] / min(1, weights.min())
        order = columns.argsort(axis=1)
        ordered, counts = np.take_along_axis(columns, order, 1), weights[order]
        ordered[:, 0], ordered[:, -1] = rows.min(axis=0), rows.max(axis=0)
        deviations = ordered - np.average(ordered, 1, counts, keepdims=True)
        places, below, up_to = _knots(ordered, counts.cumsum(axis=1), LEVELS)
        ranks, shares = (below + up_to) / 2, np.diff(np.c_[below, up_to[:, -1]])
        rank_variances = (shares * (ranks - (shares * ranks).sum(axis=1, keepdims=True)) ** 2).sum(axis=1)
        by_value, by_rank = np.diff(places), np.diff(ranks)
        is_flag = np.count_nonzero(by_value, axis=1) < 2
        by_value /= np.where(is_flag, by_value[:, 0], np.sqrt(np.average(deviations**2, 1, counts)))[:, None] + 1e-300
        by_rank /= np.where(is_flag, by_rank[:, 0], np.sqrt(rank_variances))[:, None] + 1e-300
        return cls(places, by_value, by_rank, (up_to[:, :-1] + below[:, 1:]) / 2, (up_to < 0.5).sum(axis=1))

    def heights(self, steps: np.ndarray) -> np.ndarray:
        """What each knot is mapped to."""
        heights = np.zeros(self.places.shape)
        np.cumsum(steps, axis=1, out=heights[:, 1:])
        return heights - heights[np.arange(len(steps)), self.origins, None]

    def apply(self, rows: np.ndarray, heights: np.ndarray, extend: bool) -> np.ndarray:
        """Beyond the outer knots a map goes on straight if `extend`, and otherwise stays level."""
        return _mapped(np.array(rows, float, order="C"), self.places, heights, extend)

    def straight(self, rows: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """The same, but quicker, for heights that lie on a line."""
        spans = self.places[:, -1] - self.places[:, 0]
        origins = self.places[np.arange(len(spans)), self.origins]
        return (rows - origins) * ((heights[:, -1] - heights[:, 0]) / np.where(spans > 0, spans, 1))

    def by_step(self, rows: np.ndarray, by_mapped: np.ndarray) -> np.ndarray:
        """A loss's derivative by each step, given the one by each mapped value of some training rows."""
        by_height = _pulls(np.array(rows, float, order="C"), self.places, np.array(by_mapped, float, order="C"))
        above = np.cumsum(by_height[:, ::-1], axis=1)[:, ::-1]
        return above[:, 1:] - (np.arange(N_STEPS) < self.origins[:, None]) * above[:, :1]


@jit
def _knots(ordered: np.ndarray, counted: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With the shares of each column's values that are below a knot, and up to it. `counted` sums their weights."""
    n_columns, n_rows = ordered.shape
    shape = (n_columns, len(levels))
    places, below, up_to = np.empty(shape), np.empty(shape), np.empty(shape)
    for j in range(n_columns):
        values, n_distinct = ordered[j], 1
        for i in range(1, n_rows):
            n_distinct += values[i] != values[i - 1]
        count, level, lower, total = 0, 0, 0.0, counted[j, -1]
        for i in range(n_rows):
            if i + 1 == n_rows or values[i + 1] != values[i]:
                is_knot = n_distinct <= len(levels)
                while level < len(levels) and (levels[level] * (total - 1) < counted[j, i] - 0.5 or i + 1 == n_rows):
                    is_knot, level = True, level + 1
                if is_knot:
                    for k in range(count, len(levels)):
                        places[j, k], below[j, k], up_to[j, k] = values[i], lower / total, counted[j, i] / total
                    count += 1
                lower = counted[j, i]
    return places, below, up_to


@jit
def _locate(value: float, places: np.ndarray) -> tuple[int, float]:
    """The step that a value is in or beyond, and how far along."""
    step, last = 0, places[N_STEPS]
    for jump in (7, 3, 2, 1):  # a bisection of the 14 steps, without branches
        place = places[step + jump]
        step += jump * ((place <= value) & (place < last))
    length = places[step + 1] - places[step]
    return step, (value - places[step]) / length if length > 0 else 0.0


@jit
def _mapped(rows: np.ndarray, places: np.ndarray, heights: np.ndarray, extend: bool) -> np.ndarray:
    for i in range(len(rows)):
        for j in range(len(places)):
            if rows[i, j] == places[j, 0]:  # as in most cells of a category's columns
                rows[i, j] = heights[j, 0]
            else:
                step, along = _locate(rows[i, j], places[j])
                along = along if extend else min(max(along, 0.0), 1.0)
                rows[i, j] = (1 - along) * heights[j, step] + along * heights[j, step + 1]
    return rows


@jit
def _pulls(rows: np.ndarray, places: np.ndarray, by_mapped: np.ndarray) -> np.ndarray:
    by_height = np.zeros(places.shape)
    for i in range(len(rows)):
        for j in range(len(places)):
            step, along = _locate(rows[i, j], places[j])
            by_height[j, step] += (1 - along) * by_mapped[i, j]
            by_height[j, step + 1] += along * by_mapped[i, j]
    return by_height
