import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from kernelopt.space import Choice, Integer, LogUniform, Simplex, Uniform

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
units = st.floats(0, 1)


def bounds(numbers):
    return st.tuples(numbers, numbers).map(sorted)


ranges = st.one_of(
    bounds(st.floats(-1e300, 1e300)).map(lambda pair: Uniform(*pair)),
    bounds(st.floats(1e-300, 1e300)).map(lambda pair: LogUniform(*pair)),
    bounds(st.integers(-(10**9), 10**9)).map(lambda pair: Integer(*pair)),
    bounds(st.integers(1, 10**9)).map(lambda pair: Integer(*pair, log=True)),
)


@quick
@given(ranges, units)
def test_a_range_gives_plain_numbers_within_exact_bounds(dimension, unit):
    value = dimension.decode(np.array([unit]))
    assert type(value) is (int if isinstance(dimension, Integer) else float)
    assert dimension.low <= value <= dimension.high
    assert (dimension.decode([0.0]), dimension.decode([1.0])) == (dimension.low, dimension.high)


@pytest.mark.parametrize(
    "dimension", [Uniform(-3, 5), LogUniform(1e-4, 1e3), Integer(-2, 9), Integer(1, 500, log=True)]
)
def test_encoding_undoes_decoding(dimension):
    for unit in np.linspace(0, 1, 41):
        value = dimension.decode([unit])
        assert dimension.decode(dimension.encode(value)) == pytest.approx(value)


def test_ranges_are_spread_as_named():
    assert Uniform(2, 10).decode([0.25]) == 4
    assert LogUniform(1e-3, 10).decode([0.25]) == pytest.approx(1e-2)
    assert np.bincount([Integer(0, 3).decode([u]) for u in (np.arange(400) + 0.5) / 400]).tolist() == [100] * 4


def test_levels_reach_every_whole_number_of_a_logarithmic_range():
    dimension = Integer(1, 300, log=True)
    assert [dimension.decode([level]) for level in dimension.levels()] == list(range(1, 301))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Uniform(2, 1), "empty"),
        (lambda: Uniform(0, math.inf), "finite"),
        (lambda: Integer(0, math.nan), "finite"),
        (lambda: Uniform("0", 1), "finite numbers"),
        (lambda: LogUniform(0, 1), "above 0"),
        (lambda: Integer(0, 5, log=True), "above 0"),
        (lambda: Integer(0.5, 3), "whole"),
        (lambda: Choice([]), "empty"),
        (lambda: Choice("rbf"), "list of values"),
        (lambda: Choice({"a", "b"}), "list of values"),
        (lambda: Simplex(0), "at least 1"),
        (lambda: Simplex([0.5, 0.5]), "names"),
    ],
)
def test_a_bad_dimension_is_refused_with_the_cause(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_a_choice_holds_any_objects():
    values = [{"a": 1}, np.array([1.0, 2.0]), None, [3]]
    choice = Choice(values)
    assert all(choice.decode(choice.encode(value)) is value for value in values)
    assert choice.decode(choice.encode(np.array([1.0, 2.0]))) is values[1]


def test_a_choice_gives_plain_numbers_and_counts_repeats_once():
    choice = Choice(np.array([1.0, 10.0, 1.0]))
    assert repr(choice) == "Choice([1.0, 10.0])"
    assert Choice([1, 1.0, True]).size == 3


@quick
@given(st.lists(units, min_size=1, max_size=40))
def test_weights_lie_on_the_simplex_and_survive_encoding(point):
    simplex = Simplex(len(point))
    weights = simplex.decode(point)
    assert min(weights) >= 0
    assert sum(weights) == pytest.approx(1)
    assert simplex.decode(simplex.encode(weights)) == pytest.approx(weights, abs=1e-9)


def test_weights_reach_the_corners_and_favour_no_part():
    simplex = Simplex(["a", "b", "c"])
    assert simplex.decode([0, 0.3, 0]) == (0, 1, 0)
    assert simplex.key([0.2] * 3) == simplex.key([0.9] * 3) == simplex.key([0] * 3)
    weights = np.array([simplex.decode(point) for point in np.random.default_rng(0).random((2000, 3))])
    for part in weights.T:
        assert stats.kstest(part, stats.beta(1, 2).cdf).pvalue > 0.01
