"""The default optimizer."""

from dataclasses import dataclass

import numpy as np

from kernelopt.optimizers.base import Batches, BatchOptimizer
from kernelopt.optimizers.cube import latin_hypercube, unordered_coordinates
from kernelopt.optimizers.grid import every_combination
from kernelopt.optimizers.surrogate import Surrogate
from kernelopt.space import Space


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
        hints = space.hints
        points = np.array(hints.starts or [np.full(space.n_dims, 0.5)])
        scores = yield points
        if hints.descend:
            more = hints.descend(points[scores.argmax()], budget // 2)[None]
        else:
            more = latin_hypercube(4, space.n_dims, rng)
        model = Surrogate(space.n_dims, rng)
        unordered = unordered_coordinates(space)
        while True:
            points, scores = np.vstack([points, more]), np.append(scores, (yield more))
            finite = np.isfinite(scores)
            if not finite.any():
                more = rng.random((4, space.n_dims))
                continue
            gaps = scores.max() - np.maximum(scores, scores[finite].min())
            keep = np.argsort(gaps)[:100]
            model.fit(points[keep], -np.log(gaps + (np.median(gaps) or 1))[keep], 2)
            steps = rng.standard_normal((128, space.n_dims)) * 10 ** rng.uniform(-2, -0.3, (128, 1))
            candidates = np.clip(points[scores.argmax()] + steps * np.where(unordered, 3, 1), 0, 1)
            seen = set(map(space.key, points))
            ranked = candidates[np.argsort(-model.expected_improvement(candidates))]
            more = next((p for p in ranked if space.key(p) not in seen), rng.random(space.n_dims))[None]
