from dataclasses import dataclass

import numpy as np

from kernelopt.optimizers.base import Batches, BatchOptimizer
from kernelopt.space import Space


@dataclass(frozen=True)
class Grid(BatchOptimizer):
    """Every combination of the listed values."""

    def default_budget(self, space: Space) -> int:
        return space.size or super().default_budget(space)

    def batches(self, space: Space, budget: int, rng: np.random.Generator) -> Batches:
        yield np.array(
            list(space.combinations(lambda axis: axis.dimension.levels() if axis.dimension.size else [0.1, 0.5, 0.9]))
        )
