import numpy as np
import pytest

from kernelopt.optimizers import Auto
from kernelopt.optimizers.contract import drive
from kernelopt.optimizers.embedding import Embedding
from kernelopt.space import Hints, Integer, Space

UNIT = (0, 1)


def cube(n_dims, **hints):
    return Space({f"x{i}": UNIT for i in range(n_dims)}, hints=Hints(**hints))


def hill(top):
    return lambda point: -np.sum((point - top) ** 2)


def test_a_small_finite_space_is_enumerated():
    space = Space({"a": [1, 2, 3], "b": ["x", "y"]})
    points = Auto().start(space, Auto().default_budget(space), np.random.default_rng(0)).ask()
    assert len(points) == len(set(map(space.key, points))) == 6


def test_the_default_budget_follows_the_parameters_that_are_active_together():
    branch = {"C": UNIT, "gamma": UNIT, "fixed": (1, 1)}
    spaces = [cube(1), Space(branch), Space([branch] * 3), Space(branch | {"kind": ["a", "b", "c"]}), cube(100)]
    assert [Auto().default_budget(space) for space in spaces] == [25, 40, 60, 60, 150]


def test_each_start_comes_first_on_a_ladder_along_its_own_cheap_coordinate():
    space = Space([{"C": UNIT, "gamma": UNIT}, {"C": UNIT}, {"width": UNIT}])
    starts = [{"C": 0.4, "gamma": 0.7}, {"C": 0.95}, {"width": 0.2}]
    space.hints = Hints(cheap=(1, 3), starts=tuple(map(space.encode, starts)))
    first = [space.decode(point) for point in Auto().start(space, 40, np.random.default_rng(0)).ask()]
    assert [params.pop("C", None) for params in first] == pytest.approx([0.25, 0.4, 0.55, 0.8, 0.95, 1, None])
    assert first == [{"gamma": 0.7}] * 3 + [{}] * 3 + [{"width": 0.2}]


def test_many_parameters_descend_from_the_best_start_within_the_budget():
    top, calls = np.linspace(0.1, 0.9, 12), []

    def descend(point, n_steps):
        calls.append((point, n_steps))
        return top

    space = cube(12, starts=(np.zeros(12), np.full(12, 0.5)), descend=descend)
    assert drive(Auto(), space, hill(top), 30)[1][2] == 0
    np.testing.assert_array_equal(calls[0][0], 0.5)
    assert 0 < sum(n_steps for _, n_steps in calls) < 30


def test_a_misleading_start_is_left_behind():
    space = cube(2, starts=(np.array([0.05, 0.9]),), cheap=(0,))
    assert drive(Auto(), space, hill([0.9, 0.1]), 40)[1].max() > -(0.02**2)


def test_a_branch_that_starts_worse_can_still_win():
    space = Space([{"a": UNIT}, {"b": UNIT}, {"c": UNIT}])
    space.hints = Hints(starts=tuple(space.encode({name: 0.5}) for name in "abc"))

    def score(point):
        ((name, value),) = space.decode(point).items()
        return {"a": 1 - (value - 0.5) ** 2, "b": value / 2, "c": 1.3 - 4 * (value - 0.8) ** 2}[name]

    assert all(drive(Auto(), space, score, 40, seed)[1].max() > 1.29 for seed in range(5))


def test_a_spike_at_the_start_does_not_hide_a_higher_peak():
    def score(point):
        return np.exp(-(((point[0] - 0.7) / 0.02) ** 2)) + 2 * np.exp(-(((point[0] - 0.2) / 0.05) ** 2))

    space = cube(1, starts=(np.array([0.7]),))
    assert all(drive(Auto(), space, score, 30, seed)[1].max() > 1.5 for seed in range(5))


def test_a_finite_space_larger_than_the_budget_is_searched():
    space = Space({"n": Integer(1, 40), "m": list(range(30)), "kind": ["a", "b"]})

    def score(point):
        params = space.decode(point)
        return -abs(params["n"] - 31) - abs(params["m"] - 4) - 5 * (params["kind"] == "a")

    assert drive(Auto(), space, score, 60)[1].max() == 0


def test_the_run_does_not_depend_on_the_scale_of_the_scores():
    def points(factor):
        return drive(Auto(), cube(3), lambda point: factor * hill(0.3)(point), 40)[0]

    np.testing.assert_array_equal(points(2.0**-80), points(2.0**80))


def test_a_long_run_keeps_improving():
    scores = drive(Auto(), cube(6), hill(0.3), 400)[1]
    assert len(scores) == 400
    assert scores.max() > scores[:100].max()


def test_features_are_equal_exactly_for_equal_candidates():
    branches = [{"kind": ["a", "b", "c"], "n": Integer(1, 4)}, {"m": [1, 10, 100]}]
    space = Space(branches, conditions={"n": ("kind", [0, 2])})
    points = np.random.default_rng(0).random((500, space.n_dims))
    pairs = set(zip(map(space.key, points), map(tuple, Embedding(space)(points)), strict=True))
    assert len(pairs) == len({row for _, row in pairs}) == space.size == 12
