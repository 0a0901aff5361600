import numpy as np

from kernelopt.optimizers import GA
from kernelopt.space import Space

SPACE = Space({"x": (0, 1), "y": (0, 1)})


def test_the_best_individual_outlives_any_number_of_failed_generations():
    def last_generation(n_elites):
        copying = GA(population_size=6, crossover_rate=0, mutation_rate=0.5, tournament_size=50, n_elites=n_elites)
        run = copying.start(SPACE, 10**6, np.random.default_rng(0))
        founder = run.ask()[3]
        run.tell(np.array([0, 0, 0, 1, 0, 0]))
        for _ in range(40):
            run.tell(np.full(len(run.ask()), -np.inf))
        return np.isclose(run.ask(), founder, rtol=1e-12)

    assert last_generation(n_elites=1).any()
    assert not last_generation(n_elites=0).any()


def test_runs_that_alternate_do_not_disturb_each_other():
    first, second = (GA().start(SPACE, 50, np.random.default_rng(1)) for _ in range(2))
    for _ in range(5):
        points = first.ask()
        np.testing.assert_array_equal(second.ask(), points)
        first.tell(points[:, 0])
        second.tell(points[:, 0])
