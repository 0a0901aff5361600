import numpy as np
import pytest

from kernelopt.forecasting.season import find_season


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("period", [2, 4, 7, 12, 24, 52])
def test_five_seasons_on_a_trend_are_enough(period, noise):
    steps = np.arange(5 * period)
    values = 0.3 * steps + np.cos(2 * np.pi * steps / period) + np.random.default_rng(0).normal(0, noise, len(steps))
    assert find_season(values) == period


def test_a_season_that_grows_with_the_level():
    steps = np.arange(120)
    noise = np.random.default_rng(0).normal(0, 0.03, 120)
    assert find_season(np.exp(0.04 * steps + 0.2 * (steps % 12 == 11) + noise)) == 12


def test_noise_and_random_walks_have_no_season():
    noise = np.random.default_rng(0).normal(size=(20, 100))
    assert {find_season(values) for values in [*noise, *noise.cumsum(axis=1)]} == {None}


@pytest.mark.parametrize("values", [np.ones(30), np.arange(30.0), np.array([1.0, 2, 1])])
def test_flat_straight_and_tiny_series_have_none(values):
    assert find_season(values) is None
