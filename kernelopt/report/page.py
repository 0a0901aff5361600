"""One HTML page that holds its plots and its style, and asks nothing of the network."""

import base64
import io
import math
import platform
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import metadata, resources
from typing import Any

import numpy as np
import pandas as pd

from kernelopt.tables.text import printable
from kernelopt.version import __version__

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")

Drawing = Callable[..., Any]  # takes ax=


@dataclass(frozen=True)
class Bar:
    """A table's cell that shows a `share` of its width behind the text."""

    share: float
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass
class Section:
    title: str
    text: list[str] = field(default_factory=list)
    tables: list[pd.DataFrame] = field(default_factory=list)
    plots: dict[str, Drawing] = field(default_factory=dict)


@dataclass
class Report:
    """What a command has to say, in the order in which the page says it."""

    title: str
    headline: str
    summary: list[str]
    tables: dict[str, pd.DataFrame]
    notes: list[str]
    plots: dict[str, Drawing]
    details: dict[str, dict[str, Any]] = field(default_factory=dict)
    listings: dict[str, str] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)  # these follow the notes
    parts: list["Report"] = field(default_factory=list)

    def html(self) -> str:
        from jinja2 import Environment, StrictUndefined

        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
        environment.filters["shown"] = shown
        environment.tests["bar"] = lambda value: isinstance(value, Bar)
        template = environment.from_string(resources.files(__package__).joinpath("page.html").read_text("utf-8"))
        versions = {"kernelopt": __version__, "Python": platform.python_version()}
        versions |= {name: metadata.version(name) for name in _LIBRARIES}
        return template.render(report=self, image=_image, versions=versions)


def shown(value: Any) -> str:
    """A value for people to read: numbers to four significant digits, and long lists cut short."""
    if isinstance(value, float | np.floating):
        if not np.isfinite(value):
            return "–"
        return f"{value:,.0f}" if 1e4 <= abs(float(value)) < 1e12 else f"{value:.4g}"
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(shown, value[:40])) + (", …" if len(value) > 40 else "")
    return "none" if value is None else printable(str(value))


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


def aligned(table: pd.DataFrame) -> pd.DataFrame:
    """Each column of decimals as text with one number of places, which gives a typical value four digits."""

    def texts(column: pd.Series) -> pd.Series:
        typical = column.abs().median()
        if not (1e-3 <= typical < 1e12 and np.isfinite(column).all()):
            return column
        return column.map(f"{{:,.{max(0, 3 - math.floor(math.log10(typical)))}f}}".format)

    return table.assign(**{str(name): texts(column) for name, column in table.select_dtypes(float).items()})


def figure_bytes(draw: Drawing, *formats: str) -> dict[str, bytes]:
    """One drawing as "svg", "png" or "pdf"."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    buffers = {kind: io.BytesIO() for kind in formats}
    # Text stays text in an SVG, so the browser's fonts supply the scripts that matplotlib's font lacks.
    with rc_context({"svg.fonttype": "none", "text.usetex": False}), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(5, 4), layout="constrained")
        draw(ax=figure.add_subplot())
        for kind, buffer in buffers.items():
            figure.savefig(buffer, format=kind, dpi=150, metadata={"Date": None} if kind == "svg" else None)
    return {kind: buffer.getvalue() for kind, buffer in buffers.items()}


def _image(draw: Drawing) -> str:
    lines = figure_bytes(draw, "svg")["svg"].decode().splitlines()
    svg = "\n".join(map(printable, lines))  # XML forbids control characters
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
