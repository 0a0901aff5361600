import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from kernelopt import LSSVR, RVR, SVC, SVR, Forecaster, load, save
from kernelopt.forecasting.backtest import Backtest
from kernelopt.forecasting.recipe import Recipe

quick = partial(Forecaster, max_evals=4, optimizer="random", transform="none")
MONTHS = pd.date_range("2015-01-01", periods=84, freq="MS")
NOISE = np.random.default_rng(0).normal(size=(3, 400))
CLEAN = 20 + 0.5 * np.arange(84) + 5 * np.sin(np.arange(84) * np.pi / 6)
SALES = pd.Series(CLEAN + 0.3 * NOISE[0, :84], MONTHS, name="sales")


@pytest.fixture(scope="module")
def fitted():
    return quick(horizon=24, lags=2).fit(SALES[:60])


@pytest.fixture(scope="module")
def driven():
    X = pd.DataFrame({"price": NOISE[0, :80], "weather": NOISE[1, :80]}, MONTHS[:80])
    return Forecaster(horizon=6, max_evals=10, lags=1).fit(3 * X["price"] + 0.1 * NOISE[2, :80], X)


def future(price):
    return pd.DataFrame({"weather": 0.0, "price": price})


def test_a_trend_and_a_season_carry_on_beyond_the_training_range(fitted):
    table = fitted.forecast()
    assert fitted.season_ == 12
    assert table["date"].tolist() == list(MONTHS[60:])
    np.testing.assert_allclose(table["prediction"], CLEAN[60:], atol=1.5)
    np.testing.assert_array_equal(table["persistence"], np.tile(SALES[48:60], 2))
    assert fitted.test_["rmse"] < fitted.test_["persistence_rmse"] / 3


@pytest.mark.parametrize("learner", [SVR(), RVR()])
def test_the_other_regressors(learner):
    forecaster = quick(learner, horizon=12, lags=2).fit(SALES[:72])
    assert type(forecaster.best_estimator_) is type(learner)
    np.testing.assert_allclose(forecaster.predict(), CLEAN[72:], atol=1.5)


@pytest.mark.parametrize(("n_values", "horizon"), [(6, 1), (6, 30), (14, 6), (26, 18)])
def test_a_short_series_is_forecast(n_values, horizon):
    line = 20 + 2 * np.arange(n_values + horizon)
    table = Forecaster(horizon=horizon, max_evals=4).fit(line[:n_values] + 0.2 * NOISE[0, :n_values]).forecast()
    np.testing.assert_allclose(table["prediction"], line[n_values:], rtol=0.2)
    assert ((table["lower"] < line[n_values:]) & (line[n_values:] < table["upper"])).all()
    with pytest.raises(ValueError, match="at least 6"):
        Forecaster().fit(line[:5])


def test_monthly_dates_suggest_a_season_that_the_values_alone_leave_in_doubt():
    dated = Forecaster(horizon=12, max_evals=4).fit(SALES[:30])
    assert dated.season_ == 12 and Forecaster(horizon=12, max_evals=4).fit(SALES[:30].to_numpy()).season_ != 12
    np.testing.assert_allclose(dated.predict(), CLEAN[30:42], atol=2)


def test_growth_by_a_factor_is_found():
    forecaster = quick(horizon=8, transform="auto", lags=1).fit(1.05 ** np.arange(40))
    np.testing.assert_allclose(forecaster.predict(), 1.05 ** np.arange(40, 48))


def test_each_forecast_follows_the_future_of_its_inputs(driven):
    for price in (np.linspace(-1, 1, 6), np.linspace(1, -1, 6)):
        np.testing.assert_allclose(driven.predict(future(price)), 3 * price, atol=0.3)


def test_a_forecast_follows_an_input_far_beyond_its_past(driven):
    np.testing.assert_allclose(driven.predict(future(np.full(6, 100.0))), 300, rtol=0.05)


def test_too_few_future_values_give_both_numbers(driven):
    with pytest.raises(ValueError, match=r"horizon is 6 .* only 4"):
        driven.predict(future(np.zeros(4)))
    with pytest.raises(ValueError, match="price"):
        driven.predict()
    with pytest.raises(ValueError, match=r"lack the columns \['weather'\]"):
        driven.predict(future(np.zeros(6))[["price"]])


def test_future_rows_are_matched_by_date(driven):
    dated = future(np.linspace(-1, 1, 8)).set_index(pd.date_range(MONTHS[79], periods=8, freq="MS"))
    np.testing.assert_array_equal(driven.predict(dated[::-1]), driven.predict(dated[1:7].reset_index(drop=True)))
    with pytest.raises(ValueError, match="no row for 2021-11-01"):
        driven.predict(dated.drop("2021-11-01"))


@pytest.mark.parametrize("settings", [{"lags": 1}, {"horizon": 12, "lags": 2}, {"horizon": 2, "season": 12, "lags": 9}])
def test_a_series_too_short_for_given_lags_is_told_the_length_that_is_enough(settings):
    with pytest.raises(ValueError, match=r"has 10 values.* at least \d+") as refusal:
        quick(**settings).fit(SALES[:10])
    needed = int(str(refusal.value).split("at least ")[1].split()[0])
    with pytest.raises(ValueError, match=f"at least {needed}"):
        quick(**settings).fit(SALES[: needed - 1])
    assert np.isfinite(quick(**settings).fit(SALES[:needed]).forecast().iloc[:, 1:]).all(axis=None)


@pytest.mark.parametrize("constant", [0.0, 0.1, -7.0])
def test_a_constant_series_gives_that_constant(constant):
    table = Forecaster(horizon=3, max_evals=4).fit([constant] * 20).forecast()
    np.testing.assert_allclose(table[["prediction", "lower", "upper"]], constant, rtol=1e-12)


def test_descending_dates_give_the_sorted_result(fitted):
    backwards = SALES[:60][::-1]
    forecaster = quick(horizon=24, lags=2).fit(backwards.to_list(), dates=backwards.index.strftime("%Y-%m"))
    assert forecaster.forecast().to_dict() == fitted.forecast().to_dict()


def test_a_missing_month_or_value_is_named():
    with pytest.raises(ValueError, match="2016-03-01 was due"):
        quick().fit(SALES.drop("2016-03-01"))
    with pytest.raises(ValueError, match="missing or infinite value at 2016-03-01"):
        quick().fit(SALES.mask(MONTHS == "2016-03-01"))


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "matern", "poly+rbf"])
def test_a_backtest_equals_plain_fits_to_the_past_alone(kernel):
    values = NOISE[0, :40].cumsum()
    backtest = Backtest(values, np.empty((40, 0)), horizon=2, first_origin=20, window=12)
    expected = []
    for block in backtest.blocks:
        windows = np.lib.stride_tricks.sliding_window_view(values[: block[0]], 3)[-12:]
        model = LSSVR(kernel).fit(windows[:, :2], windows[:, 2])
        for origin in block:
            first = model.predict([values[origin - 2 : origin]])[0]
            expected.append([first, model.predict([[values[origin - 1], first]])[0]])
    np.testing.assert_allclose(backtest.forecasts(Recipe("none", 0, None, 0, 2), LSSVR(kernel)), expected)


def test_the_test_figure_comes_from_settings_chosen_without_the_end():
    values = NOISE[1, :50].cumsum()
    forecaster, earlier = (quick(horizon=2, differencing=0).fit(each) for each in (values, values[:40]))
    backtest = Backtest(values, np.empty((50, 0)), horizon=2, first_origin=40, window=600)
    forecasts = sum(weight * backtest.forecasts(recipe, learner) for recipe, learner, weight in earlier.members_)
    actual = np.column_stack([values[40:49], values[41:]])
    assert forecaster.best_params_ != earlier.best_params_
    assert forecaster.test_["rmse"] == pytest.approx(np.sqrt(np.mean((forecasts - actual) ** 2)), rel=1e-4)
    assert forecaster.test_["persistence_mae"] == pytest.approx(np.mean(abs(actual - values[39:48, None])))


def test_the_interval_of_a_random_walk_follows_its_past_moves():
    walk = NOISE[2].cumsum()
    lower, upper = quick(horizon=9, lags=1).fit(walk).predict_interval(level=0.9)
    moves = [np.sqrt(np.mean((walk[200:] - walk[200 - ahead : -ahead]) ** 2)) for ahead in range(1, 10)]
    np.testing.assert_allclose((upper - lower) / 2, 1.645 * np.array(moves), rtol=0.15)


def test_intervals_widen_to_the_errors_at_the_end_which_chose_nothing():
    values = NOISE[2] * np.where(np.arange(400) < 320, 1, 4)
    lower, upper = quick(horizon=2, lags=1, differencing=0).fit(values).predict_interval(level=0.9)
    np.testing.assert_allclose((upper - lower) / 2, 1.645 * values[320:].std(), rtol=0.1)


def test_the_mean_of_earlier_values_is_a_second_baseline():
    values = NOISE[0, :50]
    errors = [values[origin] - values[:origin].mean() for origin in range(40, 50)]
    assert quick(lags=1).fit(values).test_["mean_mae"] == pytest.approx(np.mean(np.abs(errors)))


def test_update_moves_the_origin_and_keeps_the_model(fitted):
    moved = pickle.loads(pickle.dumps(fitted)).update(SALES[:66])
    assert moved.forecast()["date"][0] == MONTHS[66]
    np.testing.assert_array_equal(moved.best_estimator_.dual_coef_, fitted.best_estimator_.dual_coef_)
    np.testing.assert_allclose(moved.predict()[:18], CLEAN[66:], atol=1.5)
    with pytest.raises(ValueError, match="the whole series"):
        moved.update(SALES[66:])


def test_saved_cloned_and_plotted(driven, tmp_path):
    X = future(np.ones(6))
    save(driven, tmp_path / "model.kopt")
    pd.testing.assert_frame_equal(load(tmp_path / "model.kopt").forecast(X), driven.forecast(X))
    (line,) = (line for line in driven.plot(X, ax=Figure().subplots()).lines if line.get_label() == "Forecast")
    np.testing.assert_array_equal(line.get_ydata()[1:], driven.predict(X))
    with pytest.raises(NotFittedError):
        clone(driven).predict(X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizon": 0}, "horizon"),
        ({"lags": 0}, "lags"),
        ({"season": 2.5}, "season"),
        ({"differencing": 2}, "differencing"),
        ({"transform": "exp"}, "'sqrt', 'log'"),
        ({"transform": "log"}, "cannot take the value -"),
        ({"estimator": SVC()}, "LSSVR, SVR or RVR"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        Forecaster(**settings).fit(NOISE[0])
