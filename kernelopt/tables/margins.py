"""Rows at the top and bottom of a table that look like data and are not."""

import re
from typing import Any

import numpy as np

from kernelopt.tables.dates import is_date
from kernelopt.tables.numbers import evident_mark, is_number, parse_number
from kernelopt.tables.text import cell_text, fold

_STATISTIC = re.compile(
    r"((grand |sub)?totals?|sum|average|avg|mean|median|min(imum)?|max(imum)?|count|sd|std\.?( ?dev)?|stdev"
    r"|summe|gesamt|mittelwert|合计|总计|平均)[:.]?"
)


def holds_units(first: list[Any], second: list[Any]) -> bool:
    """Whether the first row has no number, and has words or dashes above two of the second row's numbers.

    A series has only one number in a row, so a date that is lacking counts as the second.
    """
    words = [cell for cell, below in zip(first, second, strict=False) if is_number(below)]
    lacks_date = any(is_date(below) and not is_date(cell) for cell, below in zip(first, second, strict=False))
    if not any(cell_text(cell).strip("-") for cell in first):  # the unit of a pure number
        return len(words) + lacks_date > 1
    return not any(map(is_number, first)) and sum(parse_number(cell, ".") is None for cell in words) + lacks_date > 1


def names_a_statistic(row: list[Any]) -> bool:
    """Whether a row that is not empty begins with a word such as "Total"."""
    return bool(_STATISTIC.fullmatch(fold(next(filter(cell_text, row)))))


def count_summary_rows(rows: list[list[Any]]) -> int:
    """The number of rows at the end that begin with a word such as "Total".

    "Average" may also be a category, so one of them must really hold a column's sum or mean.
    """
    end = len(rows)
    while end and names_a_statistic(rows[end - 1]):
        end -= 1
    if end > 1 and any(_sums_up(row, rows[:end]) for row in rows[end:][:10]):
        return len(rows) - end
    return 0


def _sums_up(row: list[Any], above: list[list[Any]]) -> bool:
    verdicts = []
    for index in (index for index, cell in enumerate(row) if is_number(cell)):
        cells = [each[index] for each in (*above, row) if len(each) > index]
        mark = evident_mark(cells) or "."
        *values, last = np.array([parse_number(cell, mark) for cell in cells], dtype=float)
        total, count = np.nansum(values), max(1, np.isfinite(values).sum())
        # A typed mean is rounded to its last digit.
        slack = 0.5 * 10.0 ** -len(cell_text(row[index]).partition(mark)[2])
        verdicts.append(np.isclose(last, total, rtol=1e-4) or abs(last - total / count) <= slack + 1e-9 * abs(last))
    return sum(verdicts) > len(verdicts) / 2
