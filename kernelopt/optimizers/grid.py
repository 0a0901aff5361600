"""Grid search: every combination of lists, and grids that zoom in over ranges."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from kernelopt.optimizers.base import Batches, BatchOptimizer
from kernelopt.optimizers.cube import latin_hypercube, unordered_coordinates
from kernelopt.runtime.checks import check_count
from kernelopt.space import Axis, Choice, Space

BATCH_SIZE = 10_000
MAX_WHOLE_GRID = 1_000_000
MIN_ZOOM_POINTS = 5
N_ZOOMS = 12  # after which nothing is left to gain near that point


@dataclass(frozen=True)
class Grid(BatchOptimizer):
    """Every combination if the budget allows it. Otherwise a coarse grid, and then finer ones around the best point.

    Lists keep all their values where the coarse grid has room for them. Where it has no room even for two values
    of each parameter, a Latin hypercube takes its place.

    Parameters
    ----------
    n_zooms : int
        The number of finer grids, which share half of the budget. With 0, the first grid gets all of it.
    """

    n_zooms: int = 2

    def __post_init__(self) -> None:
        check_count("n_zooms", self.n_zooms, 0)

    def default_budget(self, space: Space) -> int:
        if space.size and space.size > MAX_WHOLE_GRID:
            raise ValueError(f"The whole grid has {space.size:,} points, over {MAX_WHOLE_GRID:,}. Set max_evals.")
        return space.size or super().default_budget(space)

    def batches(self, space: Space, budget: int, rng: np.random.Generator) -> Batches:
        if space.size and space.size <= budget:
            yield from every_combination(space)
            return
        n_coarse = math.ceil(budget / 2) if self.n_zooms else budget
        n_fine = max(budget // (2 * max(self.n_zooms, 1)), MIN_ZOOM_POINTS)
        points, cell = _coarse_grid(space, n_coarse, rng)
        while True:
            scores = yield points
            best, best_score = points[scores.argmax()], scores.max()
            for _ in range(N_ZOOMS):
                points, cell = _fine_grid(space, best, cell, n_fine, rng)
                scores = yield points
                if scores.max() > best_score:
                    best, best_score = points[scores.argmax()], scores.max()
            points, cell = latin_hypercube(n_fine, space.n_dims, rng), np.full(space.n_dims, 0.25)


def every_combination(space: Space) -> Batches:
    """All the candidates of a finite space."""
    points = space.combinations(lambda axis: axis.dimension.levels())
    while batch := list(itertools.islice(points, BATCH_SIZE)):
        yield np.array(batch)


def _coarse_grid(space: Space, n_points: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """At most `n_points` points over the whole space, and the side of a cell along each coordinate."""
    counts = {axis: _fewest_levels(axis) for axis in space.axes}

    def fits() -> bool:
        return space.count(lambda axis: counts[axis] ** axis.dimension.n_coordinates) <= n_points

    if not fits():
        return latin_hypercube(n_points, space.n_dims, rng), np.full(space.n_dims, 0.35)
    growing = list(space.axes)
    while growing:
        axis = min(growing, key=lambda axis: (not isinstance(axis.dimension, Choice), counts[axis]))
        counts[axis] += 1
        if counts[axis] > (axis.dimension.size or n_points) or not fits():
            counts[axis] -= 1
            growing.remove(axis)

    def levels(axis: Axis) -> list:
        if counts[axis] == axis.dimension.size:
            return axis.dimension.levels()
        return list(itertools.product(_cell_centres(counts[axis]), repeat=axis.dimension.n_coordinates))

    cell = np.ones(space.n_dims)
    for axis, count in counts.items():
        cell[axis.coordinates] = min(1 / count, 0.35)
    return np.array(list(space.combinations(levels))), cell


def _fewest_levels(axis: Axis) -> int:
    size = axis.dimension.size or 2
    return min(size, 2) if axis.dimension.ordered else size


def _fine_grid(
    space: Space, centre: np.ndarray, reach: np.ndarray, n_points: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """At most `n_points` points within `reach` of `centre`, and the reach of the next finer grid."""
    varied = np.zeros(space.n_dims, dtype=bool)
    for axis in space.active(centre):
        varied[axis.coordinates] = axis.dimension.size != 1
    varied &= ~unordered_coordinates(space)
    n_varied = int(varied.sum())
    count = int(n_points ** (1 / n_varied) + 1e-9) if n_varied else 1
    if count >= 3:
        offsets = np.array(list(itertools.product(_cell_centres(count), repeat=n_varied)))
    else:
        offsets = latin_hypercube(n_points, n_varied, rng)
    points = np.tile(centre, (len(offsets), 1))
    points[:, varied] += (2 * offsets - 1) * reach[varied]
    return np.clip(points, 0, 1), reach * 2 / max(count, 3)


def _cell_centres(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / count
