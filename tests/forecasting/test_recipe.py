import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from kernelopt.forecasting.recipe import LaggedSeries, Recipe

recipes = st.builds(
    Recipe,
    transform=st.sampled_from(["none", "sqrt", "log"]),
    differencing=st.integers(0, 1),
    season=st.sampled_from([None, 2, 7]),
    season_rate=st.sampled_from([0, 0.25, 1]),
    lags=st.integers(1, 5),
)
RNG = np.random.default_rng(0)
VALUES, INPUTS = RNG.uniform(1, 9, 60), RNG.normal(size=(60, 2))


@given(recipes, st.integers(14, 40))
def test_perfect_predictions_give_back_the_series(recipe, origin):
    series = LaggedSeries(recipe, VALUES, INPUTS)
    steps = iter(range(origin, 60))

    def oracle(features):
        expected, target = series.rows(np.array([next(steps)]))
        np.testing.assert_allclose(features, expected)
        return target

    np.testing.assert_allclose(series.forecast(oracle, np.array([origin]), 20)[0], VALUES[origin : origin + 20])


@given(recipes, st.integers(14, 40))
def test_nothing_after_an_origin_changes_its_training_rows_or_its_forecast(recipe, origin):
    whole, cut = LaggedSeries(recipe, VALUES, INPUTS), LaggedSeries(recipe, VALUES[:origin], INPUTS)
    steps = np.arange(recipe.first_row, origin)
    np.testing.assert_array_equal(np.column_stack(whole.rows(steps)), np.column_stack(cut.rows(steps)))
    forecasts = [series.forecast(lambda rows: rows.mean(axis=1), np.array([origin]), 20) for series in (whole, cut)]
    np.testing.assert_array_equal(*forecasts)


def test_the_extreme_rates_are_seasonal_differences_and_a_running_mean():
    values, steps = pd.Series(VALUES), np.arange(9, 60)
    _, target = LaggedSeries(Recipe("log", 1, 7, 1, 1), VALUES, INPUTS).rows(steps)
    np.testing.assert_allclose(target, np.log(values).diff().diff(7)[9:])
    _, target = LaggedSeries(Recipe("none", 0, 7, 0, 1), VALUES, INPUTS).rows(steps)
    usual = values.groupby(values.index % 7).transform(lambda phase: phase.expanding().mean().shift())
    np.testing.assert_allclose(target, (values - usual)[9:])
