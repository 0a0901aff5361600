"""Quantum-behaved particle swarm optimization (Sun, Feng and Xu 2004)."""

from dataclasses import dataclass

import numpy as np

from kernelopt.optimizers.base import Batches
from kernelopt.optimizers.cube import latin_hypercube, reflect
from kernelopt.optimizers.population import PersonalBests, PopulationOptimizer
from kernelopt.runtime.checks import check_number
from kernelopt.space import Space

STABLE_ALPHA = 1.78  # above exp(Euler's constant) the swarm diverges


@dataclass(frozen=True)
class QPSO(PopulationOptimizer):
    """A swarm without velocities: each particle is drawn anew around a point between its own best and the swarm's.

    With personal bests Pᵢ, their mean m and their best G, a coordinate moves to
    φPᵢ + (1 − φ)G ± α·|m − x|·ln(1/u), where φ, u and the sign are drawn for each particle and coordinate.

    Parameters
    ----------
    population_size : int, optional
        The number of particles. By default 0.7·√budget, from 5 to 40.
    alpha_start, alpha_end : float
        The contraction coefficient α moves linearly from one to the other over the budget.
    """

    alpha_start: float = 1.0
    alpha_end: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("alpha_start", self.alpha_start, at_least=0, at_most=STABLE_ALPHA)
        check_number("alpha_end", self.alpha_end, at_least=0, at_most=STABLE_ALPHA)

    def batches(self, space: Space, budget: int, rng: np.random.Generator) -> Batches:
        size, n_generations = self._plan(budget)
        while True:  # repeated candidates leave budget over, which goes to a new swarm
            x = latin_hypercube(size, space.n_dims, rng)
            bests = PersonalBests(x, (yield x))
            for alpha in np.linspace(self.alpha_start, self.alpha_end, n_generations):
                phi = rng.random(x.shape)
                attractor = phi * bests.points + (1 - phi) * bests.leader
                # ±ln(1/u) is a standard Laplace variate.
                x = reflect(attractor + alpha * np.abs(bests.points.mean(axis=0) - x) * rng.laplace(size=x.shape))
                bests.update(x, (yield x))
