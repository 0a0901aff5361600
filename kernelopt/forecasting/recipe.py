"""Turn a series into a regression problem, and a regressor's predictions back into forecasts."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kernelopt.learners import target_transform

Predict = Callable[[np.ndarray], np.ndarray]

TRANSFORMS: target_transform.Transforms = {
    "none": (np.asarray, np.asarray, np.ones_like),
    **target_transform.TRANSFORMS,
}


@dataclass(frozen=True)
class Recipe:
    """What is taken out of a series before a regressor sees it, and how far back the regressor looks.

    A kernel machine cannot extrapolate, so a trend and a season are taken out and put back afterwards.

    Attributes
    ----------
    transform : {"none", "sqrt", "log"}
    differencing : {0, 1}
        With 1, the changes from step to step are modelled.
    season : int or None
        The period whose usual pattern is subtracted.
    season_rate : float
        The weight of the latest season in that pattern. 0 gives the mean of all earlier ones; 1, seasonal differencing.
    lags : int
        The number of past values that are features.
    """

    transform: str
    differencing: int
    season: int | None
    season_rate: float
    lags: int

    @property
    def first_row(self) -> int:
        """The first step with enough before it to have features."""
        return self.differencing + (self.season or 0) + self.lags


class LaggedSeries:
    """A series under a recipe. Whatever stands at step t depends on no later value, so one table serves every origin.

    Parameters
    ----------
    values : ndarray of shape (n_samples,)
    inputs : ndarray of shape (n_samples or more, n_inputs)
        Other columns, which are known in advance.
    """

    def __init__(self, recipe: Recipe, values: np.ndarray, inputs: np.ndarray) -> None:
        self.recipe = recipe
        self.transformed = TRANSFORMS[recipe.transform][0](values)
        self.residuals, self.pattern = self._filter(self.transformed)
        self._inputs = self._filter(inputs)[0] if inputs.size else inputs

    def with_lags(self, lags: int) -> Self:
        other = copy(self)
        other.recipe = replace(self.recipe, lags=lags)
        return other

    def rows(self, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The features and the target at `steps`."""
        return self._features(self._lags_before(steps), steps), self.residuals[steps]

    def forecast(self, predict: Predict, origins: np.ndarray, horizon: int) -> np.ndarray:
        """Forecasts, of shape (n_origins, horizon), of the steps from each origin on, from the values before it."""
        lags, season = self.recipe.lags, self.recipe.season
        path = np.hstack([self._lags_before(origins), np.empty((len(origins), horizon))])
        steps = origins[:, None] + np.arange(horizon)
        known = np.minimum(steps, len(self._inputs) - 1)  # what lies past the end is never scored
        for ahead in range(horizon):
            path[:, lags + ahead] = predict(self._features(path[:, ahead : lags + ahead], known[:, ahead]))
        result = path[:, lags:]
        if season:
            pattern = np.empty((len(origins), season + horizon))
            pattern[:, :season] = self.pattern[origins[:, None] + np.arange(season)]
            learnt = self._rate(steps) * result
            for first in range(0, horizon, season):
                now = slice(first, min(first + season, horizon))
                pattern[:, first + season : now.stop + season] = pattern[:, now] + learnt[:, now]
            result = result + pattern[:, :horizon]
        if self.recipe.differencing:
            result = self.transformed[origins - 1, None] + np.cumsum(result, axis=1)
        with np.errstate(over="ignore"):
            return TRANSFORMS[self.recipe.transform][1](result)

    def _lags_before(self, steps: np.ndarray) -> np.ndarray:
        return self.residuals[steps[:, None] + np.arange(-self.recipe.lags, 0)]

    def _features(self, lags: np.ndarray, steps: np.ndarray) -> np.ndarray:
        if not self._inputs.size:
            return lags
        # Beside a past value stand the inputs that produced it, or their effect would be mistaken for momentum.
        earlier = [self._inputs[steps - 1]] if self.recipe.lags else []
        return np.hstack([lags, self._inputs[steps], *earlier])

    def _filter(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What differencing and the seasonal pattern leave, and that pattern, which reaches one season further."""
        season, start = self.recipe.season or 0, self.recipe.differencing
        changes = np.diff(columns, axis=0, prepend=columns[:1]) if start else columns
        pattern = np.zeros((len(columns) + season, *columns.shape[1:]))
        for first in range(start, len(columns), season) if season else ():
            now = slice(first, min(first + season, len(columns)))
            learnt = self._rate(first) * (changes[now] - pattern[now])
            pattern[first + season : now.stop + season] = pattern[now] + learnt
        return changes - pattern[: len(columns)], pattern

    def _rate(self, steps: np.ndarray | int) -> np.ndarray:
        """The k-th season weighs at least 1/k, so that the pattern starts as a plain mean."""
        seasons_before = (steps - self.recipe.differencing) // (self.recipe.season or 1)
        return np.maximum(self.recipe.season_rate, 1 / (1 + seasons_before))


def transforms_for(values: np.ndarray, wanted: str) -> list[str]:
    """The transforms to try: the wanted one or, for "auto", all that these values allow."""
    allowed = ["none", *(["sqrt"] if values.min() >= 0 else []), *(["log"] if values.min() > 0 else [])]
    if wanted != "auto" and wanted not in allowed:
        raise ValueError(f"transform={wanted!r} cannot take the value {values.min():g}. These values allow {allowed}.")
    return allowed if wanted == "auto" else [wanted]
