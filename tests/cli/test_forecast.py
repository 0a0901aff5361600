from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kernelopt import load

FORECAST = "forecast data.csv --target sales --horizon 6 --evals 8 --json --out"
STEPS = np.arange(102)
TRUTH = 50 + 0.5 * STEPS + 10 * np.sin(STEPS * np.pi / 6)


@pytest.fixture
def series(kernelopt):
    months = pd.date_range("2010-01-01", periods=96, freq="MS").strftime("%d.%m.%Y")
    series = pd.DataFrame({"month": months, "sales": TRUTH[:96] + np.random.default_rng(0).normal(0, 0.3, 96)})
    series.to_csv("data.csv", index=False)
    return series


def test_a_trend_and_a_season_carry_on_whatever_the_order_of_the_rows(kernelopt, series, real_plots):
    result = kernelopt(f"{FORECAST} out").json
    table = pd.read_csv("out/forecast.csv")
    assert table["date"].tolist() == [f"2018-0{month}-01" for month in range(1, 7)]
    assert np.abs(table["prediction"] - TRUTH[96:]).max() < 2
    assert result["season"] == 12 and result["test"]["rmse"] < result["baseline"]["rmse"]
    assert load("out/forecaster.kopt").predict().tolist() == result["prediction"]
    series[::-1].to_csv("data.csv", index=False)
    assert kernelopt(f"{FORECAST} reversed").json["prediction"] == result["prediction"]
    kernelopt(f"{FORECAST} out").assert_refused("--force")


@pytest.mark.parametrize(("name", "step", "due"), [("Day", 1, "2020-02-10"), ("time", 7, 44_111)])
def test_a_spreadsheets_day_numbers_order_the_rows_below_a_row_of_units(kernelopt, name, step, due):
    rows = [f"{43_831 + step * row},{2 * row}\n" for row in reversed(range(40))]
    Path("data.csv").write_text("".join([f"{name},sales\n", "days,EUR\n", *rows]))
    assert kernelopt(f"{FORECAST} out --lags 1").json["prediction"][0] == pytest.approx(80)
    assert pd.read_csv("out/forecast.csv")["date"][0] == due


def test_gaps_are_named(kernelopt, series):
    series.drop(index=14).to_csv("data.csv", index=False)
    kernelopt(f"{FORECAST} out").assert_refused("gap", "2011-03-01")
    series.assign(sales=series["sales"].mask(series.index == 14)).to_csv("data.csv", index=False)
    kernelopt(f"{FORECAST} out").assert_refused("gap", "row 16")


def test_the_forecast_follows_the_future_of_another_column(kernelopt):
    price = np.random.default_rng(0).uniform(1, 5, 90)
    pd.DataFrame({"price": price, "sales": 100 - 10 * price}).to_csv("data.csv", index=False)
    for value in (2, 4):
        pd.DataFrame({"Price": [value] * 6}).to_csv("future.csv", index=False)
        result = kernelopt(f"{FORECAST} out --future future.csv --force").json
        assert result["prediction"] == pytest.approx([100 - 10 * value] * 6, abs=3)
    pd.DataFrame({"price": [2] * 4}).to_csv("future.csv", index=False)
    kernelopt(f"{FORECAST} short --future future.csv").assert_refused("6", "4")
