"""The end of a series, and its forecast."""

from typing import Any

import numpy as np

from kernelopt.plots import style
from kernelopt.plots.style import Axes


def plot_forecast(
    history: Any,
    forecast: Any,
    *,
    dates: Any = None,
    actual: Any = None,
    name: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a forecast after the last part of its series: five horizons of it, and at least 60 values.

    Parameters
    ----------
    history : array-like of shape (n_samples,)
    forecast : array-like of shape (horizon,), or table
        A table, such as `Forecaster.forecast` gives, has `prediction`, and may have `lower`, `upper` and `persistence`.
    dates : array-like of shape (n_samples + horizon,), optional
        The dates or numbers of the history and then of the forecast.
    actual : array-like of shape (horizon,), optional
        What came to pass.
    name : str, optional
        The label of the vertical axis.
    """
    past = np.asarray(history, float)
    table = forecast if hasattr(forecast, "keys") and "prediction" in forecast else {"prediction": forecast}
    horizon = len(table["prediction"])
    times = np.arange(len(past) + horizon) if dates is None else np.asarray(dates)
    if len(times) != len(past) + horizon:
        raise ValueError(f"There are {len(times)} dates, but {len(past)} values and {horizon} steps need one each.")
    shown = min(len(past), max(60, 5 * horizon))
    ahead = times[len(past) - 1 :]

    def from_last_value(values: Any) -> np.ndarray:
        return np.concatenate([past[-1:], np.asarray(values, float)])

    ax = style.axes(ax)
    ax.plot(times[len(past) - shown : len(past)], past[-shown:], color="black", lw=1, label="Observed")
    if actual is not None:
        ax.plot(ahead[1:], actual, ".", color="black", zorder=3, label="Actual")
    ax.plot(ahead, from_last_value(table["prediction"]), color=style.BLUE, lw=2.2, label="Forecast")
    if "lower" in table:
        lower, upper = from_last_value(table["lower"]), from_last_value(table["upper"])
        ax.fill_between(ahead, lower, upper, color=style.BLUE, alpha=0.2, lw=0, label="Interval")
    if "persistence" in table:
        ax.plot(ahead, from_last_value(table["persistence"]), "--", color=style.VERMILION, lw=1.2, label="Persistence")
    ax.axvline(ahead[0], color=style.GREY, lw=0.6, linestyle=":")
    return _finished(ax, dates, name)


def plot_backtest(
    history: Any, forecasts: dict[int, Any], *, dates: Any = None, name: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw earlier `forecasts`, each under the position of its first step, over what came to pass."""
    past, ax = np.asarray(history, float), style.axes(ax)
    times = np.arange(len(past)) if dates is None else np.asarray(dates)[: len(past)]
    start = max(2 * min(forecasts) - len(past) - 10, 0)
    ax.plot(times[start:], past[start:], color="black", lw=1, label="Observed")
    for number, (origin, values) in enumerate(forecasts.items()):
        path = np.r_[past[origin - 1], values][: len(past) - origin + 1]
        look: dict[str, Any] = {"color": style.BLUE, "lw": 1.4, "marker": "o", "ms": 4, "markevery": [0]}
        ax.plot(times[origin - 1 :][: len(path)], path, label=None if number else "Forecast from the dot", **look)
    return _finished(ax, dates, name)


def _finished(ax: Axes, dates: Any, name: str | None) -> Axes:
    if dates is None or np.asarray(dates).dtype.kind in "iuf":
        ax.set_xlabel("Step" if dates is None else "Time")
    else:
        from matplotlib.dates import ConciseDateFormatter

        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set_ylabel(style.literal(name or "Value"))
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize="small", borderaxespad=0)
    return ax
