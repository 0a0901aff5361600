"""The default optimizer."""

from dataclasses import dataclass

import numpy as np

from kernelopt.optimizers.base import Batches, BatchOptimizer
from kernelopt.optimizers.cube import latin_hypercube
from kernelopt.optimizers.grid import every_combination
from kernelopt.optimizers.guide import Guide
from kernelopt.space import Space

A = dict(first=(-0.2, -0.1, 0, 0.1, 0.2), rungs=(-1, 0, 1), maxstep=0.1, minstep=0.02, nlhs=0)


@dataclass(frozen=True)
class Auto(BatchOptimizer):
    """Start from what the learner suggests, and follow a model of the scores from there."""

    def default_budget(self, space: Space) -> int:
        budget = min(10 + 20 * space.n_dims, 150)
        return min(budget, space.size or budget)

    def batches(self, space: Space, budget: int, rng: np.random.Generator) -> Batches:
        if space.size and space.size <= budget:
            yield from every_combination(space)
            return
        hints, guide = space.hints, Guide(space, rng)

        def evaluate(points: np.ndarray) -> Batches:
            guide.record(points, (yield points))

        if hints.starts:
            yield from evaluate(np.vstack([_ladder(space, start, np.array(A["first"])) for start in hints.starts]))
        else:
            n_spread = max(min(2 * space.n_dims + 2, budget // 4), 1)
            yield from evaluate(np.vstack([np.full(space.n_dims, 0.5), latin_hypercube(n_spread, space.n_dims, rng)]))
        if hints.descend:
            yield from evaluate(hints.descend(guide.best, budget // 2)[None])
        while True:
            point = guide.next_point()
            step = np.clip(np.abs(point - guide.best).max(), A["minstep"], A["maxstep"])
            yield from evaluate(_ladder(space, point, step * np.array(A["rungs"])))


def _ladder(space: Space, point: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Copies of `point` moved by `offsets` along its cheap coordinates, or the point alone if it has none."""
    cheap = [axis.coordinates.start for axis in space.active(point) if axis.coordinates.start in space.hints.cheap]
    if not cheap:
        return point[None]
    points = np.tile(point, (len(offsets), 1))
    points[:, cheap] += offsets[:, None]
    return np.clip(points, 0, 1)
