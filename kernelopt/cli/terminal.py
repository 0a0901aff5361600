"""What the command prints. Results go to standard output; progress and notes go to standard error."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from kernelopt.report.page import Report, plain, shown
from kernelopt.tables.text import printable


def tell(*lines: str) -> None:
    """Print to standard error."""
    _print(lines, sys.stderr)


def tell_notes(notes: Iterable[str]) -> None:
    tell(*(f"Note: {note}" for note in notes))


def print_result(report: Report, result: dict[str, Any], folder: Path, as_json: bool) -> None:
    """Print the top of the report, or the JSON object."""
    if as_json:
        print(json.dumps(plain({"notes": report.notes} | result | {"out": folder}), indent=2, allow_nan=False))
    else:
        table = next(iter(report.tables.values())).map(shown).to_string(index=False, max_rows=30)
        _print([report.headline, *report.summary, "", *table.splitlines(), ""], sys.stdout)
    tell(f"Open {folder / 'report.html'} for the full report.")


def _print(lines: Iterable[str], stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
