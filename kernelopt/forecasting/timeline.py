"""Put a series' dates in order, check that they are evenly spaced, and carry them on."""

from typing import Any

import numpy as np
import pandas as pd


def as_times(dates: Any) -> pd.Index:
    """Dates, periods, ISO 8601 text or numbers such as years, as an index of dates or of numbers."""
    times = pd.Index(dates)
    if isinstance(times, pd.PeriodIndex):
        times = times.to_timestamp()
    elif times.dtype.kind not in "iufM":
        try:
            times = pd.to_datetime(times, format="ISO8601")
        except (ValueError, TypeError) as error:
            raise ValueError(
                "dates must be datetimes, numbers, or text such as 2024-01-31. Convert others with pandas.to_datetime."
            ) from error
    if times.hasnans:
        raise ValueError(f"The date at position {times.isna().argmax()} is missing. Fill it in, or drop the row.")
    if times.has_duplicates:
        repeated = time_text(times[times.duplicated()][0])
        raise ValueError(f"The date {repeated} occurs more than once. A series needs one row for each date.")
    return times


def carry_on(times: pd.Index, count: int) -> pd.Index:
    """Ascending `times`, followed by `count` more. A gap among them is refused by name."""
    step = _calendar_step(times) if isinstance(times, pd.DatetimeIndex) else _usual(np.diff(times))
    due = times[:-1] + step
    # Numbers such as 1949.08 for a month are rounded.
    off = abs(due - times[1:]) > step / 4 if times.dtype.kind == "f" else due != times[1:]
    if off.any():
        before = int(np.argmax(off))
        raise ValueError(
            f"The dates have a gap: {time_text(times[before])} is followed by {time_text(times[before + 1])}, where "
            f"{time_text(due[before])} was due. Add the missing rows, or give no dates, so that each row is one step."
        )
    if times.dtype.kind == "f":
        step = (times[-1] - times[0]) / (len(times) - 1)
    return times.append(pd.Index([times[-1] + step * ahead for ahead in range(1, count + 1)]))


def as_plain_array(times: pd.Index) -> np.ndarray:
    """Times as a NumPy array, which has no time zones: those that have one are read off its local clock."""
    return (times.tz_localize(None) if isinstance(times, pd.DatetimeIndex) else times).to_numpy()


def time_text(time: Any) -> str:
    """A time for people to read."""
    return str(pd.Timestamp(time) if isinstance(time, np.datetime64) else time).removesuffix(" 00:00:00")


def _usual(steps: np.ndarray) -> Any:
    values, counts = np.unique(steps, return_counts=True)
    return values[counts.argmax()]


def _calendar_step(dates: pd.DatetimeIndex) -> Any:
    """Months differ in length, and so do days where the clocks change, so those steps follow the calendar."""
    step = pd.Timedelta(_usual(np.diff(as_plain_array(dates))))
    if step >= pd.Timedelta(days=28):
        months = int(_usual(np.diff(dates.year * 12 + dates.month)))
        if dates.day.nunique() == 1 and dates.day[0] <= 28:
            return pd.DateOffset(months=months)
        offsets = pd.offsets
        for anchored in (offsets.MonthEnd, offsets.BusinessMonthEnd, offsets.BusinessMonthBegin):
            if all(map(anchored().is_on_offset, dates)):
                return anchored(months)
    if step == pd.Timedelta(days=1) and (dates.day_of_week < 5).all():
        return pd.offsets.BusinessDay()
    return step if step % pd.Timedelta(days=1) else pd.DateOffset(days=step.days)
