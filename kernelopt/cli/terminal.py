"""What the command prints. Results go to standard output; progress and notes go to standard error."""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from kernelopt.report.page import Report, shown
from kernelopt.tables.text import printable


def tell(*lines: str) -> None:
    """Print to standard error."""
    _print(lines, sys.stderr)


def tell_notes(notes: Iterable[str]) -> None:
    tell(*(f"Note: {note}" for note in notes))


def in_command_terms(message: str) -> str:
    """A message of the library on one line, with options in place of Python's parameter names."""
    return re.sub(r"\b(n_landmarks|max_time|max_evals|learner__)=?", _as_option, " ".join(message.split()))


def _as_option(match: re.Match[str]) -> str:
    options = {"n_landmarks": "--landmarks", "max_time": "--time", "max_evals": "--evals", "learner__": ""}
    return options[match[1]] + " " * match[0].endswith("=")


def print_result(report: Report, result: dict[str, Any], folder: Path, as_json: bool) -> None:
    """Print the top of the report, or the JSON object."""
    if as_json:
        print(json.dumps(plain(result | {"notes": report.notes, "out": folder}), indent=2, allow_nan=False))
    else:
        table = next(iter(report.tables.values())).map(shown).to_string(index=False, max_rows=30)
        _print([report.headline, *report.summary, "", *table.splitlines(), ""], sys.stdout)
    tell(f"Open {folder / 'report.html'} for the full report.")


def plain(value: Any) -> Any:
    """A value in JSON's types. Numbers that are not finite become None, and other objects their text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(name): plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def _print(lines: Iterable[str], stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
