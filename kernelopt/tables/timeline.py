"""Put rows in the order of a column of dates, and carry those dates on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kernelopt.tables.table import Table

_SPREADSHEET_DAYS = (10_000, 80_000)  # 1927 to 2119


def read_times(table: Table, name: str) -> pd.Index:
    """A column of dates, or of numbers such as years."""
    if table.kind(name) != "number":
        return table.dates(name)
    values = table.numbers(name)
    if np.isnan(values).any():
        raise table.refuse(name, int(np.isnan(values).argmax()), "gives no time. Fill in the cell or delete the row")
    if (values % 1 != 0).any():
        return pd.Index(values)
    whole = pd.Index(values.astype(np.int64))
    if len(set(np.diff(np.unique(whole)))) > 1:  # uneven as numbers, so perhaps 20240131, 202401 or days since 1900
        for digits, form in ((8, "%Y%m%d"), (6, "%Y%m")):
            dates = pd.to_datetime(whole.astype(str), format=form, errors="coerce")
            if (whole.astype(str).str.len() == digits).all() and dates.notna().all():
                return dates
        if _SPREADSHEET_DAYS[0] < whole.min() and whole.max() < _SPREADSHEET_DAYS[1]:
            return pd.to_datetime(whole, unit="D", origin="1899-12-30")
    return whole


@dataclass(frozen=True)
class Timeline:
    """Evenly spaced times. `order` sorts the table's rows; `step` is a number or a pandas offset."""

    times: pd.Index
    order: np.ndarray
    step: Any

    def following(self, count: int) -> pd.Index:
        """The next `count` times."""
        return pd.Index([self.times[-1] + self.step * index for index in range(1, count + 1)])


def read_timeline(table: Table, name: str) -> Timeline:
    """Sort a column of times, and refuse one that repeats or skips a step."""
    times = read_times(table, name)
    if times.has_duplicates:
        reason = "occurs more than once. A series needs one row for each time; without --date, rows count as steps"
        raise table.refuse(name, int(times.duplicated().argmax()), reason)
    if len(times) < 2:
        raise ValueError(f"{table.source} has one row, which is not a series.")
    order = np.asarray(times.argsort())
    times = times[order]
    step = _calendar_step(times) if isinstance(times, pd.DatetimeIndex) else _usual(np.diff(times))
    expected = times[:-1] + step
    # Numbers such as 1949.083 for a month are rounded.
    off = abs(expected - times[1:]) > step / 4 if times.dtype.kind == "f" else expected != times[1:]
    if off.any():
        before = int(np.argmax(off))
        raise ValueError(
            f"{table.source} has a gap in {name!r}: {time_text(times[before])} (row {table.rows[order[before]]}) is "
            f"followed by {time_text(times[before + 1])}, where {time_text(expected[before])} was due. "
            "A forecast needs evenly spaced rows, so add the missing ones."
        )
    return Timeline(times, order, step)


def time_text(time: Any) -> str:
    """A time for people to read."""
    return str(time).removesuffix(" 00:00:00")


def _usual(steps: np.ndarray) -> Any:
    values, counts = np.unique(steps, return_counts=True)
    return values[counts.argmax()]


def _calendar_step(dates: pd.DatetimeIndex) -> Any:
    step = pd.Timedelta(_usual(np.diff(dates.to_numpy())))
    if step >= pd.Timedelta(days=28):
        months = int(_usual(np.diff(dates.year * 12 + dates.month)))
        if dates.is_month_end.all():
            return pd.offsets.MonthEnd(months)
        if dates.day.nunique() == 1:
            return pd.DateOffset(months=months)
    if step == pd.Timedelta(days=1) and (dates.dayofweek < 5).all() and len(dates) > 5:
        return pd.offsets.BusinessDay()
    return step
