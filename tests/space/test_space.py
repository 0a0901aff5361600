import json

import numpy as np
import pytest
from sklearn.model_selection import ParameterGrid

from kernelopt.space import Choice, Hints, Integer, LogUniform, Simplex, Space, Uniform

KERNELS = {"gamma": [0.01, 0.1, 1, 10, 100], "kernel": ["linear", "rbf"], "C": [1, 10, 100]}
ONLY_RBF = {"gamma": ("kernel", [1])}


def whole_grid(space):
    return [space.decode(point) for point in space.combinations(lambda axis: axis.dimension.levels())]


def as_set(candidates):
    return {frozenset(params.items()) for params in candidates}


@pytest.mark.parametrize(
    ("values", "dimension"),
    [
        ((1, 100), LogUniform(1.0, 100.0)),
        ((1.0, 100.0), LogUniform(1.0, 100.0)),
        ((1, 99), Uniform(1.0, 99.0)),
        ((0, 1000), Uniform(0.0, 1000.0)),
        ([1, 100], Choice([1, 100])),
        ((1, 10, 100), Choice([1, 10, 100])),
        ((True, False), Choice([True, False])),
        (range(3), Choice([0, 1, 2])),
        (np.array([0.5, 2]), Choice([0.5, 2.0])),
    ],
)
def test_shorthand_becomes_a_dimension(values, dimension):
    assert repr(Space({"a": values})) == f"Space({{'a': {dimension!r}}})"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"C": 1.0}, "'C' needs a list"),
        ({"C": "auto"}, "'C' needs a list"),
        ({"C": []}, "'C'.*empty"),
        ({"C": (10, 1)}, "'C'.*empty"),
        ({1: [1]}, "strings"),
        ([], "A space is a dict"),
        ([("C", [1])], "A space is a dict"),
    ],
)
def test_a_bad_space_is_refused_with_the_cause(spec, message):
    with pytest.raises(ValueError, match=message):
        Space(spec)


@pytest.mark.parametrize(
    "conditions", [{"C": ("missing", [0])}, {"C": ("C", [0])}, {"C": ("kernel", [0]), "kernel": ("C", [0])}]
)
def test_a_condition_needs_an_independent_choice(conditions):
    with pytest.raises(ValueError, match="must be a Choice"):
        Space(KERNELS, conditions=conditions)


@pytest.mark.parametrize("spec", [{}, KERNELS, [{"a": [1, 2]}, {}, {"a": [3], "b": range(4)}]])
def test_lists_give_scikit_learns_grid(spec):
    space = Space(spec)
    assert space.size == len(whole_grid(space)) == len(ParameterGrid(spec))
    assert as_set(whole_grid(space)) == as_set(ParameterGrid(spec))


def test_an_inactive_parameter_does_not_multiply_the_grid():
    space = Space(KERNELS, conditions=ONLY_RBF)
    expected = ParameterGrid([{"kernel": ["linear"], "C": KERNELS["C"]}, KERNELS | {"kernel": ["rbf"]}])
    assert space.size == len(whole_grid(space)) == 18
    assert as_set(whole_grid(space)) == as_set(expected)


def test_conditions_nest_and_may_differ_by_branch():
    def conditions(dimensions):
        return {"b": ("a", [1]), "c": ("b", [0])} if "c" in dimensions else {}

    space = Space([{"a": [0, 1], "b": [0, 1], "c": Integer(1, 3)}, {"a": [5, 6], "b": [0, 1]}], conditions=conditions)
    assert space.size == len(as_set(whole_grid(space))) == (1 + 3 + 1) + 4


def test_size_counts_only_what_can_be_reached():
    assert Space({"a": Uniform(0, 1)}).size is None
    assert Space({"a": Uniform(1, 1), "w": Simplex(1), "n": Integer(1, 4)}).size == 4
    assert Space({"k": ["linear"], "gamma": (0.1, 1)}, conditions={"gamma": ("k", [])}).size == 1


def test_keys_and_distances_depend_on_the_candidate_alone():
    space = Space([KERNELS, {"n": Integer(1, 3), "fixed": (2, 2)}], conditions=ONLY_RBF)
    found = set()
    for point in np.random.default_rng(0).random((1000, space.n_dims)):
        key = space.key(point)
        assert tuple(json.loads(json.dumps(key))) == key
        assert space.key(space.encode(space.decode(point))) == key
        found.add((key, frozenset(space.decode(point).items()), space.distance_from_centre(point)))
    assert len(found) == len({key for key, _, _ in found}) == len({params for _, params, _ in found}) == 21


def test_distance_is_measured_in_the_unit_cube():
    space = Space({"C": (1, 1e4), "x": (0, 1), "kind": ["a", "b"]})
    assert space.distance_from_centre(space.encode({"C": 10, "x": 1, "kind": "a"})) == pytest.approx(
        np.hypot(0.25, 0.5)
    )


def test_encode_finds_the_branch_and_fills_in_the_rest():
    space = Space([{"C": (1, 2)}, {"C": (5, 7)}, {"C": (1, 2), "x": (0, 4), "kind": ["a"]}])
    assert space.decode(space.encode({"C": 6})) == {"C": 6}
    assert space.decode(space.encode({"C": 9, "kind": "a"})) == {"C": 2, "x": 2, "kind": "a"}
    for params in ({"typo": 1}, {"kind": "b"}):
        with pytest.raises(ValueError, match="not in"):
            space.encode(params)


def test_only_active_continuous_ranges_have_bounds():
    spec = {"a": (1, 1e3), "b": (0, 1), "c": (0, 1), "fixed": (1, 1), "n": Integer(1, 5), "k": [0, 1], "off": (0, 1)}
    space = Space(spec, conditions={"off": ("k", [1])})
    assert space.on_bounds(np.array([0.995, 0.0, 0.02, 0, 0, 0, 0])) == {"a": "high", "b": "low"}


def test_around_narrows_fixes_and_widens():
    spec = {"kind": ["a", "b"], "w": Simplex(2), "C": (1, 1e10), "gamma": (1e-10, 1), "x": (0, 100)}
    space = Space([{"other": (0, 1)}, spec], hints=Hints(cheap=(5,)))
    point = space.encode({"kind": "b", "w": (0.5, 0.5), "C": 1e10, "gamma": 1e-10, "x": 90})
    local = space.around(point, {"C": "high", "gamma": "low"})
    low, high = local.decode(np.zeros(5)), local.decode(np.ones(5))
    assert (low["kind"], low["w"]) == (high["kind"], high["w"]) == ("b", (0.5, 0.5))
    assert [low["C"], low["gamma"], low["x"]] == pytest.approx([10**8.5, 1e-12, 75], rel=1e-9, abs=0)
    assert [high["C"], high["gamma"], high["x"]] == pytest.approx([1e12, 10**-8.5, 100], rel=1e-9, abs=0)
    assert local.hints.cheap == (2,)
    assert local.decode(local.hints.starts[0])["C"] == pytest.approx(1e10)
