"""The default optimizer."""

import itertools
from dataclasses import dataclass

import numpy as np

from kernelopt.optimizers.base import Batches, BatchOptimizer
from kernelopt.optimizers.cube import latin_hypercube, most_bits, n_active_coordinates
from kernelopt.optimizers.grid import every_combination
from kernelopt.optimizers.guide import Guide
from kernelopt.space import Space

RUNGS = (-0.15, 0.0, 0.15)  # along a cheap coordinate, from a start
N_SINGLE_PROPOSALS = 4
MAX_BATCH = 16
# With fewer, the surrogate finds its way from the start sooner than gradient steps or scattered points would.
MANY_COORDINATES = 4
DESCENTS = (10, 30)  # most of the gain comes in the first steps, so it is scored before the others are taken


@dataclass(frozen=True)
class Auto(BatchOptimizer):
    """Start from what the learner suggests, and follow a model of the scores from there.

    A finite space that the budget covers is enumerated. Otherwise Auto tries each start with a few values of C. With
    many parameters it then descends by gradient, where the learner offers one, or looks at a few scattered points.
    The rest of the budget goes to the points of greatest expected improvement under a Gaussian process.
    """

    def default_budget(self, space: Space) -> int:
        budget = min(max(20 * n_active_coordinates(space) + 10 * _n_alternatives(space), 25), 150)
        budget += min(15 * most_bits(space), 600)
        return min(budget, space.size or budget)

    def batches(self, space: Space, budget: int, rng: np.random.Generator) -> Batches:
        if space.size and space.size <= budget:
            yield from every_combination(space)
            return
        hints, guide, n_active = space.hints, Guide(space, rng), n_active_coordinates(space)

        def evaluate(points: np.ndarray) -> Batches:
            if len(points):
                guide.record(points, (yield points))

        if hints.starts:
            yield from evaluate(np.vstack([ladder(space, start) for start in hints.starts]))
        else:
            n_scattered = min(2 * n_active + _n_alternatives(space) + 1, budget // 3)
            centre = np.full(space.n_dims, 0.5)
            yield from evaluate(np.vstack([centre, scatter(space, n_scattered, rng)]))
        if n_bits := most_bits(space):  # random subsets show which items matter
            yield from evaluate(scatter(space, min(2 * n_bits, budget // 6), rng))
        elif n_active >= MANY_COORDINATES and hints.descend:
            point = guide.best
            for n_steps in DESCENTS:
                point = hints.descend(point, min(n_steps, budget // 3))
                yield from evaluate(ladder(space, point))
        elif n_active >= MANY_COORDINATES and hints.starts:
            yield from evaluate(scatter(space, min(n_active - 1, budget // 6), rng))
        for turn in itertools.count():
            # Early scores teach the most. Later, larger batches keep workers busy and share the cost of a fit.
            n_points = 1 if turn < N_SINGLE_PROPOSALS else min(2 + len(guide) // 50, MAX_BATCH)
            yield from evaluate(guide.propose(n_points))


def _n_alternatives(space: Space) -> int:
    """How many other branches and categories there are besides those of any one candidate."""
    choices = [axis for axis in space.axes if not axis.dimension.ordered] + [space.selector]
    return sum((axis.dimension.size or 1) - 1 for axis in choices if axis)


def scatter(space: Space, n_points: int, rng: np.random.Generator) -> np.ndarray:
    """Points all over the space, but for the largest C: an SVM is slow there, so the scores must lead to it."""
    points = latin_hypercube(n_points, space.n_dims, rng)
    points[:, list(space.hints.cheap)] *= 0.8
    return points


def ladder(space: Space, point: np.ndarray) -> np.ndarray:
    """Copies of `point` that differ along its cheap coordinates, or the point alone if it has none."""
    cheap = [axis.coordinates.start for axis in space.active(point) if axis.coordinates.start in space.hints.cheap]
    offsets = np.array(RUNGS if cheap else [0.0])
    points = np.tile(point, (len(offsets), 1))
    points[:, cheap] += offsets[:, None]
    return np.clip(points, 0, 1)
