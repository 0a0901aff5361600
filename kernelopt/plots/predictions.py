"""Predictions against what was observed, for numbers and for classes."""

from typing import Any

import numpy as np

from kernelopt.plots import style
from kernelopt.plots.style import Axes

_MOST_COUNTED = 40  # classes; the digits of more would be too small to read


def plot_predictions(actual: Any, predicted: Any, *, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw predicted against actual values, around the line on which they are equal.

    Parameters
    ----------
    actual, predicted : array-like of shape (n_samples,)
    name : str, optional
        What was predicted, for the axis labels.
    """
    x, y = np.ravel(actual), np.ravel(predicted)
    if len(x) != len(y):
        raise ValueError(f"There are {len(x)} actual values and {len(y)} predictions. Give one of each for every row.")
    ax = style.axes(ax)
    style.scatter(ax, x, y)
    ends = [min(x.min(), y.min()), max(x.max(), y.max())]
    ax.plot(ends, ends, "--", color="black", lw=1, label="Perfect prediction")
    suffix = "" if name is None else f" {style.literal(name)}"
    ax.set(xlabel=f"Actual{suffix}", ylabel=f"Predicted{suffix}", aspect="equal")
    ax.legend(loc="upper left", frameon=False)
    return ax


def plot_confusion(actual: Any, predicted: Any, *, ax: Axes | None = None) -> Axes:
    """Count the rows of each actual and predicted class. Shades are shares of the actual class, so rare ones show.

    Above 40 classes there are only the shades.

    Parameters
    ----------
    actual, predicted : array-like of shape (n_samples,)
    """
    from sklearn.metrics import confusion_matrix
    from sklearn.utils.multiclass import unique_labels

    classes = unique_labels(actual, predicted)
    counts = confusion_matrix(actual, predicted, labels=classes)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax = style.axes(ax)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    size = min(10, 150 / len(classes))
    for row, column in np.argwhere((counts > 0) | (len(classes) <= 6)) if len(classes) <= _MOST_COUNTED else ():
        ink = "white" if shares[row, column] > 0.6 else "black"
        count = ax.text(column, row, str(counts[row, column]), ha="center", va="center", color=ink, size=0.9 * size)
        count.set_in_layout(False)
    names = [style.literal(label) for label in classes]
    crowded = len(names) * max(map(len, names)) > 36
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    ax.set_xticks(range(len(names)), names, fontsize=size, **slant)
    ax.set_yticks(range(len(names)), names, fontsize=size)
    ax.set(xlabel="Predicted class", ylabel="Actual class")
    return ax
