"""Divide the rows into overlapping cells, and say how much each cell counts at a new row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kernelopt.kernels import Kernel
from kernelopt.kernels.metrics import squared_distances
from kernelopt.learners.training import TrainingSet
from kernelopt.runtime.memory import blocks
from kernelopt.runtime.threads import map_in_threads, one_blas_thread

_OVERLAP = 2  # how many cells a row is in, on average
_MOST_CELLS_OF_A_ROW, _MOST_BLENDED = 8, 3
_ROWS_PER_CENTRE, _LLOYD_ROUNDS, _MOST_SPLITS = 200, 4, 20
_ROWS_OF_EACH_CLASS = 3  # in every cell, so that all cells know the same classes
LARGEST = 1.5  # times `cell_size`


def halves(rows: np.ndarray, n_parts: int, part: np.ndarray | None = None) -> list[np.ndarray]:
    """The positions of the rows in parts of one size, by cutting again and again across the widest column."""
    part = np.arange(len(rows)) if part is None else part
    if n_parts <= 1:
        return [part]
    part, half = part[np.argsort(rows[part, rows[part].std(axis=0).argmax()], kind="stable")], n_parts // 2
    cut = len(part) * half // n_parts
    return halves(rows, half, part[:cut]) + halves(rows, n_parts - half, part[cut:])


def _nearest(points: np.ndarray, centres: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of each point's nearest centres, nearest first, and how much further each is than the first."""
    squares, count = squared_distances(points, centres), min(count, len(centres))

    def of_block(block: slice) -> tuple[np.ndarray, np.ndarray]:
        values = squares(block, np.empty((block.stop - block.start, len(centres))))
        numbers = values.argpartition(count - 1, axis=1)[:, :count]
        distances = np.sqrt(np.maximum(np.take_along_axis(values, numbers, 1), 0))
        order = distances.argsort(axis=1, kind="stable")
        distances = np.take_along_axis(distances, order, 1)
        return np.take_along_axis(numbers, order, 1).astype(np.int32), distances - distances[:, :1]

    numbers, gaps = zip(*map_in_threads(of_block, blocks(len(points), len(centres), 2**18)), strict=True)
    return np.vstack(numbers), np.vstack(gaps)


def _by_cell(numbers: np.ndarray, n_cells: int) -> list[np.ndarray]:
    """For each cell, the flat positions at which `numbers` names it."""
    order = np.argsort(numbers, axis=None, kind="stable")
    return np.split(order, np.cumsum(np.bincount(numbers.ravel(), minlength=n_cells))[:-1])


def _without_crowds(points: np.ndarray, centres: np.ndarray, most: float) -> np.ndarray:
    """Splits each centre that is the nearest of more than `most` points, since its cell could not hold them."""
    for _ in range(_MOST_SPLITS):
        parts = _by_cell(_nearest(points, centres, 1)[0], len(centres))
        is_crowded = np.array([len(part) > most and np.ptp(points[part], axis=0).any() for part in parts])
        if not is_crowded.any():
            break
        pieces = [piece for k in np.flatnonzero(is_crowded) for piece in halves(points, 2, parts[k])]
        centres = np.unique([*centres[~is_crowded], *(points[piece].mean(axis=0) for piece in pieces)], axis=0)
    return centres[np.unique(_nearest(points, centres, 1)[0])]


@dataclass(frozen=True, eq=False)
class Partition:
    """`centres` of rows whose columns were multiplied by `stretch`.

    A row's gap to a cell is its distance to that centre, less that to the nearest. A cell has rows up to its `reach`.
    """

    stretch: np.ndarray
    centres: np.ndarray
    reaches: np.ndarray

    @classmethod
    def of(cls, training: TrainingSet, kernel: Kernel, size: int) -> tuple["Partition", list[np.ndarray]]:
        """With the ascending positions of each cell's rows."""
        rows, rng = training.features.rows, np.random.default_rng(0)
        n_cells = -(-_OVERLAP * len(rows) // size)
        some = rows[rng.permutation(len(rows))[: _ROWS_PER_CENTRE * n_cells]]
        if (shares := kernel.relevance(some)) is None:
            stretch = np.bincount(kernel.columns or range(rows.shape[1]), minlength=rows.shape[1]) * 1.0
        else:
            stretch = np.sqrt(shares / np.where(np.ptp(some, axis=0) > 0, some.var(axis=0), np.inf))
        some, points = some * stretch, rows * stretch
        centres = np.unique([some[part].mean(axis=0) for part in halves(some, min(n_cells, len(some)))], axis=0)
        for _ in range(_LLOYD_ROUNDS):
            parts = _by_cell(_nearest(some, centres, 1)[0], len(centres))
            centres = np.array([some[part].mean(axis=0) for part in parts if len(part)])
        centres = _without_crowds(some, centres, 1.2 * size * len(some) / len(rows))
        numbers, gaps = _nearest(points, centres, _MOST_CELLS_OF_A_ROW)
        cells, reaches = [], []
        for centre, entries in zip(centres, _by_cell(numbers, len(centres)), strict=True):
            entries = rng.permutation(entries)  # the file's order must not decide among equal gaps
            own = gaps.flat[entries]
            kept = np.argsort(own, kind="stable")[: int(np.clip(1.2 * np.sum(own == 0), size, LARGEST * size))]
            cells.append(_with_every_class(training, entries[kept] // numbers.shape[1], points, centre))
            reaches.append(max(own[kept].max(), own.max() / 20))
        return cls(stretch, centres, np.array(reaches)), cells

    def shares(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Each cell that counts, the rows at which it does, and its weights there. Those never jump."""
        with one_blas_thread():
            numbers, gaps = _nearest(rows * self.stretch, self.centres, _MOST_BLENDED + 1)
        margins = self.reaches[numbers] / 2
        if gaps.shape[1] > _MOST_BLENDED:  # so a weight has fallen to 0 when another cell takes its place
            margins = np.minimum(margins, gaps[:, -1:])
        weights = np.maximum(1 - gaps / (margins + 1e-300), 0) ** 2
        weights /= weights.sum(axis=1, keepdims=True)
        for cell, entries in enumerate(_by_cell(numbers, len(self.centres))):
            if len(entries := entries[weights.flat[entries] > 0]):
                yield cell, entries // numbers.shape[1], weights.flat[entries]


def _with_every_class(training: TrainingSet, cell: np.ndarray, points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    parts = [cell]
    if training.coded.classes is not None:
        ends = training.class_ends
        for label in np.flatnonzero(np.bincount(training.targets[cell], minlength=len(ends) - 1) < _ROWS_OF_EACH_CLASS):
            some = np.arange(ends[label], ends[label + 1], 1 + (ends[label + 1] - ends[label]) // 2000)
            parts.append(some[((points[some] - centre) ** 2).sum(axis=1).argsort()[:_ROWS_OF_EACH_CLASS]])
    return np.unique(np.concatenate(parts))
