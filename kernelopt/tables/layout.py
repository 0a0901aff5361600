"""Find the table in a grid of cells: below any title, between empty rows and columns, above any totals."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from kernelopt.tables.cells import Cells, as_cells, listed
from kernelopt.tables.margins import count_summary_rows, holds_units
from kernelopt.tables.table import Table
from kernelopt.tables.text import cell_text, fold, listing

Grid = list[tuple[int, list[Any]]]  # each row's number in the file, and its cells

HEADER_WITHIN = 60  # rows from the top


def header_position(grid: Grid, wanted: Sequence[str]) -> tuple[int, int]:
    """The row that holds the names, and how many of the `wanted` names it holds."""
    keys = {fold(name) for name in wanted}
    top = [cells for _, cells in grid[:HEADER_WITHIN]]
    if top and all(map(cell_text, top[0])) and len(top[0]) == max(map(len, top)) and keys <= set(map(fold, top[0])):
        return 0, len(keys)
    top = [list(filter(cell_text, cells)) for cells in top]
    widest = max(map(len, top), default=0)
    best = (0, 0, 0)
    for position, filled in enumerate(top):
        hits = len(keys.intersection(map(fold, filled)))
        # Without a wanted name to go by, the first row that is about as wide as the table is the best guess.
        best = max(best, (hits, len(filled) if hits else min(len(filled), widest // 2 + 1), -position))
        if hits == len(keys) and len(filled) == widest:
            break
    return -best[2], best[0]


def table_from_grid(grid: Grid, source: str, wanted: Sequence[str], rest: Sequence[pa.ChunkedArray] = ()) -> Table:
    """Cut the table out of a grid. `rest` holds, by column, further rows that are known to be nothing but data."""
    if not any(_is_filled(cells) for _, cells in grid):
        raise ValueError(f"{source} is empty.")
    start, _ = header_position(grid, wanted)
    header = [cell_text(cell) for cell in grid[start][1]]
    named = [index for index, name in enumerate(header) if name]
    body = [row for row in grid[start + 1 :] if _is_filled(row[1])]
    notes = []
    if any(_is_filled(cells) for _, cells in grid[:start]):
        notes.append(f"The column names of {source} were taken from row {grid[start][0]}; rows above it were skipped.")
    if len(body) > 1 and holds_units(body[0][1], body[1][1]):
        notes.append(f"Row {body.pop(0)[0]} of {source} holds units and was left out.")
    if not rest and (count := count_summary_rows([cells for _, cells in body])):
        body, summary = body[:-count], [row for row, _ in body[-count:]]
        notes.append(f"Rows of {source} left out because they sum up the others: {listing(summary)}.")
    if not body:
        raise ValueError(f"{source} has no rows below its column names.")
    if len(named) == 1:  # here an empty row is an empty cell
        body = [(row, cells or [""] * len(header)) for row, cells in grid[start + 1 :] if row <= body[-1][0]]
    _check_widths(body, named[-1] + 1, len(header), source)

    cells = np.empty((len(body), len(header)), dtype=object)
    for position, (_, row) in enumerate(body):
        cells[position] = row[: len(header)] + [""] * (len(header) - len(row))
    columns: list[Any] = [as_cells(column) for column in cells.T]
    rows = np.array([row for row, _ in body])
    if rest:
        columns = [pa.chunked_array(top.chunks + more.chunks) for top, more in zip(columns, rest, strict=True)]
        rows = np.append(rows, grid[-1][0] + 1 + np.arange(len(rest[0])))
    nameless = [index + 1 for index, name in enumerate(header) if not name and _is_filled(listed(columns[index]))]
    if nameless:
        notes.append(f"Columns without a name in {source} were left out: number {listing(nameless)}.")
    return Table(source, named_columns([(header[index], columns[index]) for index in named], source), rows, notes)


def named_columns(columns: Sequence[tuple[str, Cells]], source: str) -> dict[str, Cells]:
    """Columns by name, which must therefore differ."""
    repeated = [name for name, count in Counter(name for name, _ in columns).items() if count > 1]
    if repeated:
        raise ValueError(
            f"{source} has more than one column named {listing(repeated, 3)}. "
            "It needs a row above the data that gives each column a name of its own."
        )
    return dict(columns)


def _is_filled(cells: Sequence[Any]) -> bool:
    return any(map(cell_text, cells))


def _check_widths(body: Grid, fewest: int, most: int, source: str) -> None:
    """A separator too few or too many would shift values into the wrong columns."""
    for row, cells in body:
        if len(cells) < fewest or _is_filled(cells[most:]):
            raise ValueError(
                f"{source}, row {row}: it has {len(cells)} values under {fewest} column names, and begins "
                f"{listing(cells, 3)}. Look for a separator too many or too few, or delete the row."
            )
