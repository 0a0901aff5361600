"""The column that orders rows in time."""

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
