"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

from kernelopt.tables.layout import HEADER_WITHIN, Grid, header_position, table_from_grid
from kernelopt.tables.table import Table

_SEPARATORS = "\t;,| "  # in order of preference: a file with semicolons may well have a comma in every field


def read_delimited(text: str, source: str, wanted: Sequence[str]) -> Table:
    """Read text whose fields are separated by tabs, semicolons, commas, bars or spaces."""
    if announced := re.match(r"sep=(.)(?=[\r\n])", text):  # Excel's hint
        separator, text = announced[1], text[announced.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda each: _plausibility(text, each, wanted))
    table = table_from_grid(_split(text, separator, source), source, wanted)
    if separator == ";":  # what spreadsheets choose where the decimal mark is a comma
        table.usual_mark = None
    return table


def _reader(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _split(text: str, separator: str, source: str) -> Grid:
    reader, grid, row = _reader(text, separator), [], 1
    try:
        for cells in reader:
            if reader.line_num > row:
                _refuse_open_quote(cells, separator, row, source)
            grid.append((row, cells))
            row = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{source}, row {row}: {error}. Look for a quotation mark that is never closed.") from error
    return grid


def _refuse_open_quote(cells: list[str], separator: str, row: int, source: str) -> None:
    """A stray quotation mark swallows the rows after it, which would vanish without a word."""
    later_lines = [line for cell in cells for line in cell.splitlines()[1:] if line]
    whole_lines = later_lines[:-1] or later_lines  # a second stray mark may cut the last one short
    if whole_lines and all(line.count(separator) >= len(cells) - 1 for line in whole_lines):
        raise ValueError(f"{source}, row {row}: a quotation mark opens here and is not closed in that row.")


def _plausibility(text: str, separator: str, wanted: Sequence[str]) -> tuple[int, bool, int]:
    """A separator should bring out the wanted names, and split the rows below them as it splits the names."""
    try:
        grid = list(enumerate(islice(_reader(text[:4_000_000], separator), HEADER_WITHIN)))
    except csv.Error:
        return -1, False, 0
    if not grid:
        return 0, False, 0
    start, hits = header_position(grid, wanted)
    width = len(grid[start][1])
    matching = Counter(len(cells) for _, cells in grid[start:])[width]
    # Spaces occur inside names and values, so they separate only if that brings out a wanted name.
    return hits, width > 1 and separator != " ", matching if hits or (width > 1 and separator != " ") else 0
