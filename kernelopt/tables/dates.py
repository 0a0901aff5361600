"""Dates as people type them."""

import datetime
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from kernelopt.tables.text import cell_text

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d{2})((?:[ T,]+\d{1,2}:.*)?)")
_MONTH_AND_SHORT_YEAR = re.compile(rf"{_MONTH}-\d\d", re.IGNORECASE)
_DATE = re.compile(
    "|".join([
        _DAY_AND_MONTH.pattern,
        r"\d{4}[./-]\d{1,2}[./-]\d{1,2}(?:[ T]+\d.*)?",
        r"(?:1[5-9]|2[01])\d\d(?:[/-](?:0?[1-9]|1[0-2])|[ -]?Q[1-4])",
        r"(?:0?[1-9]|1[0-2])[/-](?:1[5-9]|2[01])\d\d",
        rf"(?:\d{{1,4}}[ .-]+)?{_MONTH}[ ,-]+\d[\d ,:-]*(?:[ap]m)?",
    ]),
    re.IGNORECASE,
)  # fmt: skip


def is_date(cell: Any) -> bool:
    """Whether a cell has the form of a date."""
    return isinstance(cell, datetime.date | np.datetime64) or bool(_DATE.fullmatch(cell_text(cell)))


def parse_dates(texts: np.ndarray, order: str | None, refuse: Callable[[int, str], ValueError]) -> pd.DatetimeIndex:
    """Read a column of dates. `order` is "dmy" or "mdy"; `refuse(position, reason)` makes the error for one cell."""
    readings = [_parse(texts, each) for each in ([order] if order else _possible_orders(texts))]
    readings = [dates for dates in readings if dates.notna().all()] or [max(readings, key=lambda d: d.notna().sum())]
    if readings[0].isna().any():
        raise refuse(int(readings[0].isna().argmax()), "is not a date like the others. Write it as 2024-01-31")
    if len(readings) == 2 and not readings[0].equals(readings[1]):
        # The first of each month, read the wrong way round, is twelve days of January a year.
        regular = [dates for dates in readings if _is_regular(dates)]
        if len(regular) != 1:
            position = int((readings[0] != readings[1]).argmax())
            raise refuse(position, "may have the day or the month first. Give --date-order dmy or --date-order mdy")
        return regular[0]
    return readings[0]


def _possible_orders(texts: np.ndarray) -> list[str]:
    separators = {match[2] for match in map(_DAY_AND_MONTH.fullmatch, texts) if match}
    return ["dmy", "mdy"] if separators - {"."} else ["dmy"]


def _parse(texts: np.ndarray, order: str) -> pd.DatetimeIndex:
    with warnings.catch_warnings(action="ignore"):
        spelt = [_year_first(text, order) if is_date(text) else None for text in texts]
        return pd.DatetimeIndex(pd.to_datetime(spelt, format="mixed", errors="coerce", utc=True)).tz_localize(None)


def _year_first(text: str, order: str) -> str | None:
    """Respell the forms on which pandas would guess, cell by cell."""
    if _MONTH_AND_SHORT_YEAR.fullmatch(text):
        return f"1 {text[:-3]} {_full_year(text[-2:])}"
    if match := _DAY_AND_MONTH.fullmatch(text):
        first, _, second, year, time = match.groups()
        day, month = (first, second) if order == "dmy" else (second, first)
        return f"{_full_year(year)}-{month:0>2}-{day:0>2}{time}" if int(month) <= 12 else None
    return re.sub(r" (?=[Qq]\d$)", "", text)


def _full_year(year: str) -> str:
    return year if len(year) == 4 else f"{19 if int(year) >= 45 else 20}{year}"


def _is_regular(dates: pd.DatetimeIndex) -> bool:
    steps = np.diff(dates.unique().sort_values().to_numpy())
    return len(steps) > 1 and steps.max() < 4 * steps.min()
