"""Tables as Markdown and LaTeX, in which every name stays text."""

import re
from typing import Any

import numpy as np
import pandas as pd

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a line break, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    **{character: "\\" + character for character in "&%$#_{}"},
}
_HTML = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def markdown_table(table: pd.DataFrame) -> str:
    header, *body = (
        [re.sub(r"[\\`*_\[\]|$~]", r"\\\g<0>", cell).translate(str.maketrans(_HTML)) for cell in row]
        for row in _cells(table)
    )
    rule = ["---:" if side == "r" else ":---" for side in _alignment(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))


def latex_table(table: pd.DataFrame) -> str:
    header, *body = (
        " & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in _cells(table)
    )
    lines = [rf"\begin{{tabular}}{{{_alignment(table)}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _alignment(table: pd.DataFrame) -> str:
    return "".join("r" if dtype.kind in "fiu" else "l" for dtype in table.dtypes)


def _cells(table: pd.DataFrame) -> list[list[str]]:
    header = [name.replace("_", " ") for name in table.columns]
    return [header, *([_text(value) for value in row] for row in table.itertuples(index=False))]


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.5g}" if np.isfinite(value) else "n/a"
    return " ".join(str(value).split())
