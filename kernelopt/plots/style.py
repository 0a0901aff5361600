"""One look for all plots. Series differ in dashes or markers as well as in colour, so they survive a grey print."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.axes import Axes
else:  # matplotlib is slow to import, so it waits until something is drawn
    Axes = object

# Okabe and Ito's palette for the colour-blind, without its yellow, which fades on white.
BLUE, VERMILION, GREY = "#0072B2", "#D55E00", "#555555"
_COLOURS = (BLUE, VERMILION, "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "os^DvPX*<>"
_DASHES = ("-", "--", "-.", ":")


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def dashes(index: int) -> str:
    return _DASHES[index % len(_DASHES)]


def literal(name: object) -> str:
    """Text that is shown as typed: matplotlib reads `$...$` as maths, and drops legend labels that start with `_`."""
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def scatter(ax: Axes, x: "np.ndarray", y: "np.ndarray") -> None:
    """Rows as dots, of which many become a picture."""
    crowded = len(x) > 1000
    ax.scatter(x, y, s=6 if crowded else 16, color=BLUE, alpha=0.3 if crowded else 0.65, lw=0, rasterized=crowded)


def as_shown(scorer: str) -> tuple[int, str]:
    """The sign that makes a scorer's errors positive, and its name for people."""
    plain = scorer.removeprefix("neg_")
    title = {"r2": "R²", "roc_auc": "AUC", "n_vectors": "number of vectors"}.get(plain, plain.replace("_", " "))
    return (1 if plain == scorer else -1), title[:1].upper() + title[1:]


def axes(ax: Axes | None) -> Axes:
    """The caller's axes or new ones. pyplot, with its global state, is touched only for new ones."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
