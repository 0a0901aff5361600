"""The cells of a file, by column. A column is interpreted only when it is asked for."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from typing import Literal

import numpy as np
import pandas as pd

from kernelopt.tables.dates import is_date, parse_dates
from kernelopt.tables.numbers import (
    MISSING_NUMBER,
    ambiguous_cells,
    evident_mark,
    is_number,
    parse_number,
    plain_numbers,
)
from kernelopt.tables.text import cell_text, find_names, labels

Kind = Literal["number", "text", "date", "empty"]


@dataclass
class Table:
    """A table as it was typed.

    Attributes
    ----------
    source : str
        The file's name, for messages.
    cells : dict of str to ndarray
        Each column's cells, under its trimmed name.
    rows : ndarray of int
        The number that an editor or a spreadsheet shows for each row.
    notes : list of str
        What was skipped while reading.
    """

    source: str
    cells: dict[str, np.ndarray]
    rows: np.ndarray
    notes: list[str] = field(default_factory=list)
    decimal: str | None = None
    date_order: str | None = None
    usual_mark: str | None = "."  # the decimal mark to assume when no cell shows it

    def find(self, *names: str) -> list[str]:
        """The file's own spelling of each name."""
        return find_names(names, list(self.cells), self.source)

    def kind(self, name: str) -> Kind:
        """What most of a column holds, so that a mistyped cell does not turn numbers into categories."""
        cells = self.cells[name]
        if cells.dtype.kind in "fiu":
            return "empty" if np.isnan(cells).all() else "number"
        if plain_numbers(cells) is not None:
            return "number"
        numbers: Counter[str] = Counter()
        words: Counter[str] = Counter()
        for text, count in Counter(map(cell_text, cells)).items():
            if text.casefold() not in MISSING_NUMBER:
                (numbers if is_number(text) else words)[text] = count
        if not words:
            return "number" if numbers else "text" if len(set(labels(cells)) - {""}) > 1 else "empty"
        if sum(count for text, count in words.items() if is_date(text)) > (words.total() + numbers.total()) / 2:
            return "date"
        # Grades such as 2, 3, 4 and "5+": a few levels, and the words are too common to be slips.
        are_levels = len(numbers) <= 10 and min(words.values()) >= max(3, len(cells) / 20)
        return "number" if numbers.total() >= words.total() and not are_levels else "text"

    def numbers(self, name: str) -> np.ndarray:
        """A column as floats, with NaN for missing values. Any other cell is an error that names its row."""
        cells = self.cells[name]
        values = cells.astype(float) if cells.dtype.kind in "fiu" else None
        if values is None:
            mark = self._decimal_mark(name)
            values = plain_numbers(cells) if mark == "." else None
        if values is None:
            parsed = [parse_number(cell, mark) for cell in cells]
            if None in parsed:
                position = parsed.index(None)
                raise self.refuse(name, position, "is not a number. Correct or empty the cell")
            values = np.array(parsed, dtype=float)
        if np.isinf(values).any():
            raise self.refuse(name, int(np.isinf(values).argmax()), "is infinite. Correct or empty the cell")
        return values

    def text(self, name: str) -> np.ndarray:
        """A column as trimmed text, with "" for missing values."""
        return labels(self.cells[name])

    def dates(self, name: str) -> pd.DatetimeIndex:
        """A column of dates, none of them missing."""
        return parse_dates(self.text(name), self.date_order, partial(self.refuse, name))

    def refuse(self, name: str, position: int, reason: str) -> ValueError:
        """The error for one cell."""
        value = cell_text(self.cells[name][position])[:60]
        return ValueError(f"{self.source}, row {self.rows[position]}, column {name!r}: {value!r} {reason}.")

    def _decimal_mark(self, name: str) -> str:
        if self.decimal:
            return self.decimal
        cells = self.cells[name]
        if self.usual_mark == self._mark_of_file == "." and plain_numbers(cells) is not None:
            return "."
        doubtful = ambiguous_cells(cells)
        mark = evident_mark(cells) or self._mark_of_file or (None if "," in doubtful else self.usual_mark)
        if doubtful and (mark is None or len(doubtful) == 2):
            position = doubtful.get("." if mark == "," else ",", min(doubtful.values()))
            reason = "may hold a decimal mark or a thousands separator. Correct it, or give --decimal . or --decimal ,"
            raise self.refuse(name, position, f"{reason} to say which is the decimal mark")
        return mark or "."

    @cached_property
    def _mark_of_file(self) -> str | None:
        return evident_mark(chain.from_iterable(cells[:2000] for cells in self.cells.values()))
