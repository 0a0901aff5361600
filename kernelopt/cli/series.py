"""Read a series, and the other columns that go with it, for `kernelopt forecast`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kernelopt.cli.settings import Settings
from kernelopt.cli.study import date_column, order_note
from kernelopt.tables import Table, read_table
from kernelopt.tables.text import fold, listing
from kernelopt.tables.times import read_times


@dataclass
class Series:
    """Values in order of time. `X` and `X_future` hold the other inputs, if `--future` gives any."""

    name: str
    y: np.ndarray
    dates: pd.Index | None
    notes: list[str]
    X: pd.DataFrame | None = None
    X_future: pd.DataFrame | None = None
    future_dates: pd.Index | None = None


def read_series(settings: Settings) -> Series:
    table = read_table(settings.data, [settings.target], **settings.reading)
    (name,) = table.find(settings.target)
    date = date_column(table, settings)
    times = read_times(table, date) if date else None
    rows = np.arange(len(table.rows)) if times is None else np.asarray(times.argsort())
    notes = [*table.notes, order_note(date)]

    known = np.flatnonzero(~np.isnan(table.numbers(name)[rows]))
    if not len(known):
        raise ValueError(f"The target {name!r} has no values in {table.source}.")
    rows, outside = rows[known[0] : known[-1] + 1], np.concatenate([rows[: known[0]], rows[known[-1] + 1 :]])
    if len(outside):
        notes.append(f"Rows at the ends were left out because they have no target: {listing(table.rows[outside])}.")
    series = Series(name, _complete(table, name, rows), None if times is None else times[rows], notes)

    others = [each for each in table.cells if each not in (name, date, *table.find(*settings.drop))]
    inputs = []
    if settings.future:
        future = read_table(settings.future, [*others, *filter(None, [date])], **settings.reading)
        available = set(map(fold, future.cells))
        inputs = [each for each in others if fold(each) in available]
        if not inputs:
            raise ValueError(f"{future.source} has none of the other columns of {table.source}: {listing(others)}.")
        ahead = np.arange(len(future.rows))
        series.X = pd.DataFrame({each: _complete(table, each, rows) for each in inputs})
        series.X_future = pd.DataFrame({each: _complete(future, future.find(each)[0], ahead) for each in inputs})
        series.future_dates = read_times(future, *future.find(date)) if date and fold(date) in available else None
        notes += future.notes
    if unused := [each for each in others if each not in inputs]:
        notes.append(f"Columns are inputs only if --future gives their future values. Not used: {listing(unused)}.")
    return series


def _complete(table: Table, name: str, rows: np.ndarray) -> np.ndarray:
    values = table.numbers(name)[rows]
    if np.isnan(values).any():
        raise table.refuse(name, rows[np.isnan(values).argmax()], "leaves a gap in the series. Fill in the cell")
    return values
