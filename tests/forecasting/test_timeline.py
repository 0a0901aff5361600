import numpy as np
import pandas as pd
import pytest

from kernelopt.forecasting.timeline import as_times, carry_on, time_text

CALENDARS = [
    *(
        pd.date_range("2023-01-01", periods=40, freq=step)
        for step in ["MS", "ME", "BME", "BMS", "QS", "YE", "W", "28D", "D", "B", "h", "15min"]
    ),
    *(pd.date_range("2023-03-25", periods=40, freq=step, tz="Europe/Berlin") for step in ["D", "h"]),
    pd.date_range("2023-01-15", periods=40, freq=pd.DateOffset(months=1)),
    pd.Index(range(1900, 2100, 5)),
]


@pytest.mark.parametrize("times", CALENDARS)
def test_times_carry_on_as_pandas_counts_them(times):
    assert list(carry_on(as_times(list(times[:30])), 10)) == list(times)


@pytest.mark.parametrize("times", CALENDARS)
def test_a_gap_is_named(times):
    with pytest.raises(ValueError, match="gap") as refusal:
        carry_on(times.delete(17), 1)
    assert f"{time_text(times[17])} was due" in str(refusal.value)


def test_months_as_rounded_fractions_of_a_year():
    years = 1949 + np.arange(50) / 12
    np.testing.assert_allclose(carry_on(as_times(years[:40].round(2)), 10), years, atol=0.01)


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["2020-01", "2020-02", "2020-01"], "2020-01-01 occurs more than once"),
        (["2020-01", None], "position 1 is missing"),
        (["01/02/2020", "01/03/2020"], "pandas.to_datetime"),
    ],
)
def test_unusable_dates_are_refused(dates, message):
    with pytest.raises(ValueError, match=message):
        as_times(dates)
