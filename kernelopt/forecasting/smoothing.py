"""Exponential smoothing of a level, a drift and a season, averaged over its rates. It needs only a few values."""

from itertools import product

import numpy as np
from scipy.signal import lfilter
from scipy.special import softmax

from kernelopt.forecasting.recipe import TRANSFORMS, LaggedSeries, Recipe

_LEVEL_RATES, _SEASON_RATES = (0.1, 0.25, 0.45, 0.7, 1.0), (0.0, 0.15, 0.3, 0.5, 0.8)
_TEMPERATURE = 8  # the likelihood of one step ahead says less than it seems to about many steps
_AGAINST_LOGS = 4  # log odds, since growth by a factor seldom lasts
_DOUBT_GROWS = 0.3  # with each step ahead, in variances of the drift


def smoothed(y: np.ndarray, origins: np.ndarray, horizon: int, season: int | None, transforms: list[str]) -> np.ndarray:
    """Shape (n_origins, horizon). Each setting counts by its likelihood on the values before the origin."""
    steps, ahead, last, forecasts, misfits = np.arange(len(y)), np.arange(horizon), origins[:, None] - 1, [], []
    is_scored, patterns = steps > (season or 1), [(1, 0.0), *product([season] if season else [], _SEASON_RATES)]
    counts = is_scored.cumsum()[last]
    for name, (period, rate) in product(transforms, patterns):
        series, (_, inverse, slope) = LaggedSeries(Recipe(name, 1, period, rate, 0), y, y[:0]), TRANSFORMS[name]
        lead = _AGAINST_LOGS * _TEMPERATURE * (name == "log") * max(1, horizon / len(y))
        n_seen = np.maximum(steps - 1, 0) // period  # seasons, from which the pattern was learnt
        stretch = (np.log(slope(y + 1e-9 * abs(y).mean()) + 1e-300) * is_scored).cumsum()[last]
        pattern = series.pattern[origins[:, None] + np.arange(period)]  # of the changes, so its mean is the drift
        drift, n_changes = pattern.mean(axis=1, keepdims=True), np.minimum(last, period * (2 - rate) / (rate or 1e-9))
        for share in _LEVEL_RATES:
            errors = lfilter([1], [1, share - 1], series.residuals * (n_seen > 0))
            variance = (errors**2 * is_scored * n_seen / (1 + n_seen)).cumsum()[last] / np.maximum(counts, 1)
            # A drift is carried on as far as it stands out from its own uncertainty.
            doubt = variance * (share**2 + 2 * (1 - share) / n_changes) / n_changes * (1 + _DOUBT_GROWS * ahead)
            changes = pattern[:, ahead % period] - drift * doubt / (drift**2 + doubt + 1e-300)
            forecasts.append(inverse(series.transformed[last] - (1 - share) * errors[last] + changes.cumsum(axis=1)))
            misfits.append(np.where(last >= period, counts / 2 * np.log(variance + 1e-300) + stretch + lead, np.inf))
    return (softmax(-np.array(misfits) / _TEMPERATURE, axis=0) * forecasts).sum(axis=0)
