"""What a backtest's errors say: figures beside those of persistence, and the width of an interval."""

import numpy as np
from scipy import stats
from sklearn.metrics import r2_score

from kernelopt.forecasting.backtest import Backtest, persistence
from kernelopt.forecasting.recipe import TRANSFORMS


def error_figures(backtest: Backtest, forecasts: np.ndarray, season: int | None) -> dict[str, float]:
    """Errors over all origins and steps, in the series' units."""
    actual = backtest.actual(backtest.origins)
    known = ~np.isnan(actual)
    repeated = persistence(backtest.values, backtest.origins, backtest.horizon, season)
    figures = {}
    for prefix, predicted in (("", forecasts), ("persistence_", repeated)):
        figures[f"{prefix}rmse"] = backtest.squared_error(predicted) ** 0.5
        figures[f"{prefix}mae"] = float(abs(predicted - actual)[known].mean())
    has_r2 = known.sum() > 1 and np.isfinite(figures["rmse"])
    return figures | {"r2": float(r2_score(actual[known], forecasts[known])) if has_r2 else np.nan}


def step_errors(backtest: Backtest, forecasts: np.ndarray, transform: str) -> np.ndarray:
    """The RMS error at each step ahead, made to rise. It is taken after the transform, so bands follow the level."""
    forward = TRANSFORMS[transform][0]
    squares = (forward(forecasts) - forward(backtest.actual(backtest.origins))) ** 2
    return np.maximum.accumulate(np.sqrt(np.nanmean(squares, axis=0)))


def interval(
    prediction: np.ndarray, errors: np.ndarray, n_steps_tested: int, transform: str, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """Student's interval. Forecasts h steps ahead overlap, so only one in h counts towards its degrees of freedom."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level!r}.")
    freedom = np.maximum(n_steps_tested / np.arange(1, len(errors) + 1), 3)
    half_width = stats.t.ppf((1 + level) / 2, freedom) * errors
    forward, inverse = TRANSFORMS[transform]
    return inverse(forward(prediction) - half_width), inverse(forward(prediction) + half_width)
