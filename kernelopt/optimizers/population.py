"""What the population methods have in common."""

import math
from dataclasses import dataclass

import numpy as np

from kernelopt.optimizers.base import BatchOptimizer
from kernelopt.runtime.checks import check_count


@dataclass(frozen=True)
class PopulationOptimizer(BatchOptimizer):
    population_size: int | None = None

    def __post_init__(self) -> None:
        if self.population_size is not None:
            check_count("population_size", self.population_size, 2)

    def _plan(self, budget: int) -> tuple[int, int]:
        """The size of the population, and the number of generations after the first that the budget pays for."""
        # At tuning budgets, more generations help more than more individuals do.
        size = self.population_size or min(max(round(0.7 * math.sqrt(budget)), 5), 40)
        return size, max(math.ceil(budget / size) - 1, 1)


class PersonalBests:
    """The best point that each member of a swarm has visited."""

    def __init__(self, points: np.ndarray, scores: np.ndarray) -> None:
        self.points = points.copy()
        self.scores = scores.copy()

    @property
    def leader(self) -> np.ndarray:
        return self.points[np.argmax(self.scores)]

    def update(self, points: np.ndarray, scores: np.ndarray) -> None:
        # A tie counts, so that the swarm keeps moving on a plateau.
        better = scores >= self.scores
        self.points[better] = points[better]
        self.scores[better] = scores[better]
