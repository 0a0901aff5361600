"""Write files that are never seen half-written, and CSV in which text stays text."""

import io
import math
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from kernelopt.tables.text import printable

_FORMULA = re.compile(r"\s*[-=+@＝＋－＠].")
_NUMBER = re.compile(r"[-+][\d.,]+([eE][-+]?\d+)?")


def refuse_replacing_inputs(outputs: list[Path], *inputs: object) -> None:
    """Not even --force may write over a file that the command reads."""
    for output in filter(Path.exists, outputs):
        if any(output.samefile(each) for each in inputs if isinstance(each, Path) and each.exists()):
            raise ValueError(f"{output} is an input of this command. Give another --out.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` once the block has ended without an error."""
    scratch = _beside(path, "partial")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def replace_together(contents: dict[Path, bytes]) -> None:
    """Write all these files or, if one cannot be replaced, leave all as they were."""
    olds = {path: _beside(path, "old") for path in contents if path.is_file()}
    try:
        with ExitStack() as undo:
            with ExitStack() as writing:
                for path, content in contents.items():
                    writing.enter_context(replacing(path)).write_bytes(content)
                for path in contents:
                    if path in olds:
                        undo.callback(path.replace(olds[path]).replace, path)
                    elif not path.exists():
                        undo.callback(path.unlink, missing_ok=True)
            undo.pop_all()
    except OSError as error:
        raise OSError(f"No file was changed, since one could not be written ({error}). Close it if open.") from error
    for old in olds.values():
        old.unlink()


def _beside(path: Path, purpose: str) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.{purpose}")


def csv_text(frame: pd.DataFrame) -> str:
    """A table as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = {
        _inert(str(name)): column if column.dtype.kind in "fiubM" else column.astype(object).map(_inert)
        for name, column in frame.items()
    }
    return pd.DataFrame(columns).to_csv(index=False, lineterminator="\n")


def _inert(cell: Any) -> Any:
    if not isinstance(cell, str) or (cell[:1].isalnum() and cell.isprintable()):
        return cell
    text = printable(cell)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def workbook_bytes(frame: pd.DataFrame) -> bytes:
    """A table as an .xlsx file, in which no text becomes a formula or a link."""
    if len(frame) >= 2**20:
        raise ValueError(f"A sheet holds {2**20 - 1:,} rows, and there are {len(frame):,}. Write a CSV file instead.")
    import xlsxwriter

    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        for place, (name, column) in enumerate(frame.items()):
            sheet.write_string(0, place, printable(str(name)), bold)
            sheet.set_column(place, place, 50 if name == "warning" else min(max(len(str(name)) + 2, 11), 40))
            for row, cell in enumerate(column.tolist(), 1):
                if isinstance(cell, str) and cell:
                    sheet.write_string(row, place, printable(cell))
                elif not isinstance(cell, str) and math.isfinite(cell):
                    sheet.write_number(row, place, cell)
        sheet.freeze_panes(1, 0)
    return buffer.getvalue()
