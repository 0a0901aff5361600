"""What a backtest's errors say: figures beside those of trivial forecasts, and the width of an interval."""

import numpy as np
from scipy import stats
from sklearn.metrics import r2_score

from kernelopt.forecasting.backtest import Backtest, persistence
from kernelopt.forecasting.recipe import TRANSFORMS
from kernelopt.forecasting.selection import Selection


def error_figures(backtest: Backtest, forecasts: np.ndarray, season: int | None) -> dict[str, float]:
    """Errors over all origins and steps, in the series' units."""
    actual = backtest.actual(backtest.origins)
    known = ~np.isnan(actual)
    repeated = persistence(backtest.values, backtest.origins, backtest.horizon, season)
    means = (backtest.values.cumsum()[backtest.origins - 1] / backtest.origins)[:, None]
    figures = {}
    for prefix, predicted in (("", forecasts), ("persistence_", repeated), ("mean_", means)):
        figures[f"{prefix}rmse"] = backtest.squared_error(predicted) ** 0.5
        figures[f"{prefix}mae"] = float(abs(predicted - actual)[known].mean())
    has_r2 = known.sum() > 1 and np.isfinite(figures["rmse"])
    return figures | {"r2": float(r2_score(actual[known], forecasts[known])) if has_r2 else np.nan}


def step_errors(transform: str, chosen: Selection, test: Backtest, test_forecasts: np.ndarray) -> np.ndarray:
    """The RMS error at each step ahead, made to rise. It is taken after the transform, so bands follow the level.

    The backtest gives the shape, but it chose the settings and so flatters them, and most of it lies long ago. The test
    is recent and chose nothing: where its errors are larger, they give the size.
    """
    forward = TRANSFORMS[transform][0]
    if transform != "none":  # the test's own transform may allow forecasts that this one cannot take
        test_forecasts = np.maximum(test_forecasts, test.values.min())
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        squares, test_squares = (
            (forward(forecasts) - forward(backtest.actual(backtest.origins))) ** 2
            for backtest, forecasts in ((chosen.backtest, chosen.forecasts), (test, test_forecasts))
        )
        growth = np.nanmean(test_squares) / np.nanmean(squares)
    by_step = np.nanmean(squares[:, ~np.isnan(squares[0])], axis=0) * (growth if 1 < growth < np.inf else 1)
    by_step = np.maximum(by_step, by_step.mean() / len(by_step))  # only the last steps may have met a late jump
    # Beyond the steps that a short series could try, errors grow as those of an unknown drift do.
    beyond = np.sqrt(by_step.max()) * np.arange(len(by_step) + 1, test.horizon + 1) / len(by_step)
    return np.r_[np.maximum.accumulate(np.sqrt(by_step)), beyond]


def interval(
    prediction: np.ndarray, errors: np.ndarray, n_steps_tested: int, transform: str, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """Student's interval. Forecasts h steps ahead overlap, so only one in h counts towards its degrees of freedom."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level!r}.")
    freedom = np.maximum(n_steps_tested / np.arange(1, len(errors) + 1), 3)
    half_width = stats.t.ppf((1 + level) / 2, freedom) * errors
    forward, inverse, _ = TRANSFORMS[transform]
    return inverse(forward(prediction) - half_width), inverse(forward(prediction) + half_width)
