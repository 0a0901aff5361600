import numpy as np
import pytest

from kernelopt.optimizers import Grid
from kernelopt.optimizers.contract import drive
from kernelopt.space import Integer, Simplex, Space

PLANE = Space({"x": (0, 1), "y": (0, 1)})


def first_batch(space, budget, **settings):
    return Grid(**settings).start(space, budget, np.random.default_rng(0)).ask()


def test_lists_give_every_combination_once_and_then_the_run_ends():
    space = Space([{"C": [1, 2, 3]}, {"C": [1, 2, 3], "gamma": range(200)}])
    assert Grid().default_budget(space) == 603
    run = Grid().start(space, 603, np.random.default_rng(0))
    points = run.ask()
    assert len(points) == len(set(map(space.key, points))) == 603
    run.tell(np.zeros(603))
    assert len(run.ask()) == 0


def test_ranges_start_with_a_regular_grid_of_half_the_budget():
    assert [len(set(column)) for column in first_batch(PLANE, 98).T] == [7, 7]
    assert len(first_batch(PLANE, 100, n_zooms=0)) == 100


def test_a_list_beside_a_range_keeps_all_its_values():
    space = Space({"x": (0, 1), "C": [1, 2, 4, 8, 16, 32, 64]})
    assert len({space.decode(point)["C"] for point in first_batch(space, 42)}) == 7


@pytest.mark.parametrize("optimum", [(0.313, 0.777), (1.0, 0.0)])
def test_zooming_gets_closer_than_one_grid_of_the_whole_budget(optimum):
    def distance(grid):
        return -drive(grid, PLANE, lambda point: -np.abs(point - optimum).max(), 100)[1].max()

    assert distance(Grid()) < 0.5 * distance(Grid(n_zooms=0))


@pytest.mark.parametrize("values", [(0, 1), [1, 2, 3, 4]])
def test_a_small_budget_still_varies_every_one_of_many_parameters(values):
    points = first_batch(Space({f"x{i}": values for i in range(20)} | {"w": Simplex(3)}), 30)
    assert np.all(points.min(axis=0) < 0.25)
    assert np.all(points.max(axis=0) > 0.75)


def test_a_huge_grid_needs_a_budget_and_is_then_searched_by_zooming():
    space = Space({"n": Integer(0, 10**9)})
    with pytest.raises(ValueError, match="max_evals"):
        Grid().default_budget(space)
    assert drive(Grid(), space, lambda point: -abs(point[0] - 0.7), 60)[1].max() > -0.002
