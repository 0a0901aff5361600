"""Particle swarm optimization with an inertia weight."""

from dataclasses import dataclass

import numpy as np

from kernelopt.optimizers.base import Batches
from kernelopt.optimizers.cube import latin_hypercube, reflect
from kernelopt.optimizers.population import PersonalBests, PopulationOptimizer
from kernelopt.runtime.checks import check_number
from kernelopt.space import Space

MAX_SPEED = 0.3


@dataclass(frozen=True)
class PSO(PopulationOptimizer):
    """A swarm in which each particle is pulled towards its own best point Pᵢ and the swarm's best G.

    v ← w·v + c₁r₁(Pᵢ − x) + c₂r₂(G − x), and x ← x + v, with r₁ and r₂ uniform for each particle and coordinate.

    Parameters
    ----------
    population_size : int, optional
        The number of particles. By default 0.7·√budget, from 5 to 40.
    inertia_start, inertia_end : float
        The inertia w moves linearly from one to the other over the budget.
    cognitive, social : float
        The pulls c₁ and c₂.
    """

    inertia_start: float = 0.7
    inertia_end: float = 0.3
    cognitive: float = 1.5
    social: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("inertia_start", self.inertia_start, at_least=0, at_most=1)
        check_number("inertia_end", self.inertia_end, at_least=0, at_most=1)
        check_number("cognitive", self.cognitive, at_least=0, at_most=4)
        check_number("social", self.social, at_least=0, at_most=4)

    def batches(self, space: Space, budget: int, rng: np.random.Generator) -> Batches:
        size, n_generations = self._plan(budget)
        while True:  # repeated candidates leave budget over, which goes to a new swarm
            x = latin_hypercube(size, space.n_dims, rng)
            velocity = (rng.random(x.shape) - x) / 2
            bests = PersonalBests(x, (yield x))
            for inertia in np.linspace(self.inertia_start, self.inertia_end, n_generations):
                own_pull = self.cognitive * rng.random(x.shape) * (bests.points - x)
                swarm_pull = self.social * rng.random(x.shape) * (bests.leader - x)
                velocity = np.clip(inertia * velocity + own_pull + swarm_pull, -MAX_SPEED, MAX_SPEED)
                x = x + velocity
                velocity[(x < 0) | (x > 1)] *= -1
                x = reflect(x)
                bests.update(x, (yield x))
