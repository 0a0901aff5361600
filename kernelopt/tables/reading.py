"""Open a file by the reader that its extension calls for."""

import gzip
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from kernelopt.tables.cells import Cells, as_cells
from kernelopt.tables.delimited import read_delimited
from kernelopt.tables.layout import Grid, header_position, named_columns, table_from_grid
from kernelopt.tables.matrices import is_libsvm, read_libsvm, read_matlab
from kernelopt.tables.table import Table
from kernelopt.tables.text import cell_text, fold, listing

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(
    path: str | PathLike[str],
    wanted: Sequence[str] = (),
    *,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
    decimal: str | None = None,
    date_order: str | None = None,
) -> Table:
    """Read CSV or TSV (also gzipped), Excel, Parquet, LIBSVM text or a MATLAB file.

    Parameters
    ----------
    path : path
    wanted : sequence of str
        Names of columns that should be there. They single out the header among titles, and the sheet of a workbook.
    sheet : str, optional
        The sheet of a workbook. By default, the first that has the wanted columns.
    encoding : str
        The encoding of a text file.
    decimal : {".", ","}, optional
        The decimal mark. By default the cells show it.
    date_order : {"dmy", "mdy"}, optional
        How to read 01/02/2024. By default the other dates show it.
    """
    path = Path(path)
    if not path.exists() or path.is_dir():
        raise ValueError(f"There is no file {str(path)!r}.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"--decimal must be . or , and not {decimal!r}.")
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        table = _read_workbook(path, wanted, sheet)
    elif suffix in (".parquet", ".pq"):
        table = _read_parquet(path)
    elif suffix == ".mat":
        with _damage_named(path, "a MATLAB file"):
            table = read_matlab(path, wanted)
    else:
        text = _read_text(path, encoding)
        table = (read_libsvm if is_libsvm(text) else read_delimited)(text, path.name, wanted)
    table.decimal, table.date_order = decimal, date_order
    return table


@contextmanager
def _damage_named(path: Path, kind: str) -> Iterator[None]:
    """Every library has errors of its own for a damaged file."""
    try:
        yield
    except Exception as error:
        if isinstance(error, ValueError) and str(error).startswith(path.name):
            raise
        raise ValueError(f"{path.name} cannot be read as {kind}: {error}") from error


def _read_text(path: Path, encoding: str) -> str:
    with _damage_named(path, "text"):
        content = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    try:
        return content.decode(encoding)
    except LookupError as error:
        raise ValueError(f"--encoding {encoding!r} is unknown. Usual ones are utf-8, cp1252 and utf-16.") from error
    except UnicodeError as error:
        raise ValueError(
            f"{path.name} is not {encoding.removesuffix('-sig')} text. Name its encoding with --encoding "
            "(cp1252, utf-16, gbk, ...), or save it as CSV UTF-8."
        ) from error


def _read_workbook(path: Path, wanted: Sequence[str], sheet: str | None) -> Table:
    with _damage_named(path, "a workbook"), pd.ExcelFile(path, engine="calamine") as book:
        names = [name for name in book.sheet_names if sheet is None or fold(name) == fold(sheet)]
        if not names:
            raise ValueError(f"{path.name} has no sheet {sheet!r}. Its sheets are {listing(book.sheet_names)}.")
        frames = pd.read_excel(book, names, header=None, dtype=object, na_filter=False)
    grids: dict[str, Grid] = {name: list(enumerate(frame.to_numpy().tolist(), 1)) for name, frame in frames.items()}
    filled = [name for name in names if grids[name]] or names
    chosen = max(filled, key=lambda name: header_position(grids[name], wanted)[1])
    table = table_from_grid(grids[chosen], path.name, wanted)
    if len(filled) > 1:
        table.notes.append(f"The sheet {chosen!r} of {path.name} was read; --sheet chooses another.")
    return table


def _read_parquet(path: Path) -> Table:
    with _damage_named(path, "Parquet"):
        frame = pd.read_parquet(path)
        frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    if frame.empty:
        raise ValueError(f"{path.name} is empty.")
    columns = [(cell_text(name), _cells(column)) for name, column in frame.items()]
    return Table(path.name, named_columns(columns, path.name), np.arange(1, len(frame) + 1))


def _cells(column: pd.Series) -> Cells:
    is_numeric = isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu"
    return column.to_numpy() if is_numeric else as_cells(column.astype(object).to_numpy())
