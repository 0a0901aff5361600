"""Random search."""

from dataclasses import dataclass

import numpy as np

from kernelopt.optimizers.base import Batches, BatchOptimizer
from kernelopt.runtime.checks import check_count
from kernelopt.space import Space


@dataclass(frozen=True)
class Random(BatchOptimizer):
    """Independent, uniform points: the baseline that any other optimizer has to beat.

    Parameters
    ----------
    batch_size : int
        The number of points that are evaluated together. It does not change which points are drawn.
    """

    batch_size: int = 16

    def __post_init__(self) -> None:
        check_count("batch_size", self.batch_size, 1)

    def batches(self, space: Space, budget: int, rng: np.random.Generator) -> Batches:
        while True:
            yield rng.random((self.batch_size, space.n_dims))
