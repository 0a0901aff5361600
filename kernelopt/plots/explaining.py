"""How a model responds to its inputs, and where it errs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kernelopt.plots import style
from kernelopt.plots.style import Axes

_MOST_BINS, _ROWS_PER_BIN = 10, 25


def plot_responses(
    curves: Mapping[str, tuple[Any, Any]], name: str, *, lines: Sequence[Any] = (), ax: Axes | None = None
) -> Axes:
    """Draw up to four response curves on one scale, in panels that take the place of `ax`.

    Parameters
    ----------
    curves : dict
        For each input, its values (numbers or categories) and the responses, of shape (n_values, n_lines).
    name : str
        The label of the responses.
    lines : sequence, optional
        A label for each line.
    """
    ax = style.axes(ax)
    place: Any = ax.get_subplotspec()
    grid, panels = place.subgridspec(1 + (len(curves) > 1), 1 + (len(curves) > 2)), list[Axes]()
    for index, (column, (values, means)) in enumerate(curves.items()):
        panels.append(panel := style.axes(ax.figure.add_subplot(grid[index], sharey=panels[0] if panels else None)))
        is_category = np.asarray(values).dtype.kind not in "iuf"
        for k, line in enumerate(np.reshape(means, (len(values), -1)).T):
            look: dict[str, Any] = {"marker": style.marker(k), "ls": ""} if is_category else {"ls": style.dashes(k)}
            panel.plot(range(len(values)) if is_category else values, line, color=style.colour(k), **look)
        panel.locator_params(nbins=3)
        if is_category:
            labels = [style.literal(_short(each) or "blank") for each in values]
            slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if len("".join(labels)) > 18 else {}
            panel.set_xticks(range(len(values)), labels, fontsize="small", **slant)
            panel.set_xlim(-0.5, len(values) - 0.5)
        panel.set_xlabel(style.literal(_short(column, 20)))
    ax.figure.supylabel(style.literal(name), fontsize="medium")
    if len(lines) > 1:
        labels = [style.literal(_short(each)) for each in lines]
        ax.figure.legend(panels[0].lines, labels, loc="outside upper center", ncols=4, frameon=False, fontsize="small")
    ax.remove()
    return panels[0]


def _short(text: object, length: int = 12) -> str:
    return str(text) if len(str(text)) <= length else f"{str(text)[: length - 1]}…"


def plot_residuals(actual: Any, predicted: Any, *, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the errors against the predictions. A curve or a funnel in them is something that the model missed."""
    x, ax = np.ravel(predicted), style.axes(ax)
    style.scatter(ax, x, np.ravel(actual) - x)
    ax.axhline(0, ls="--", color="black", lw=1)
    ax.set(xlabel="Predicted" + ("" if name is None else f" {style.literal(name)}"), ylabel="Actual − predicted")
    return ax


def plot_calibration(happened: Any, probability: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how often something `happened` against its predicted `probability`, in bins, with two standard errors."""
    happened, probability, ax = np.asarray(happened, float), np.asarray(probability, float), style.axes(ax)
    bins = np.array_split(np.argsort(probability), np.clip(len(happened) // _ROWS_PER_BIN, 2, _MOST_BINS))
    said, seen, counts = np.transpose([(probability[rows].mean(), happened[rows].mean(), len(rows)) for rows in bins])
    ax.errorbar(said, seen, 2 * np.sqrt(said * (1 - said) / counts), fmt="o", color=style.BLUE, lw=1)
    ax.axline((said[0], said[0]), slope=1, ls="--", color="black", lw=1, label="Perfect calibration")
    ax.set(xlabel="Predicted probability", ylabel="Share of rows in which it was so")
    ax.legend(loc="upper left", frameon=False)
    return ax
