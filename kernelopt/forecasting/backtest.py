"""Forecast from many past origins, each time with a model that was fitted only to earlier values."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kernelopt.forecasting.recipe import LaggedSeries, Recipe
from kernelopt.learners import KernelMachine
from kernelopt.search import KernelSearchCV

_REFITS = 4
_FEWEST_ORIGINS = 6
_MOST_ORIGINS = 200


def training_steps(recipe: Recipe, end: int, window: int) -> np.ndarray:
    """The steps before `end` on which a model is fitted."""
    return np.arange(max(recipe.first_row, end - window), end)


@dataclass(frozen=True, eq=False)
class Backtest:
    """Origins from `first_origin` on, in a few blocks. The model is refitted before each block.

    An origin is the first step that is forecast. Arrays of forecasts have shape (n_origins, horizon).
    """

    values: np.ndarray
    inputs: np.ndarray
    horizon: int
    first_origin: int
    window: int
    _filtered: dict[Recipe, LaggedSeries] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def origins(self) -> np.ndarray:
        """Those with a whole horizon after them; in a short series, also a few with less."""
        end = len(self.values)
        last = max(end - self.horizon, min(self.first_origin + _FEWEST_ORIGINS, end) - 1)
        return np.unique(np.linspace(self.first_origin, last, _MOST_ORIGINS).round().astype(int))

    @cached_property
    def blocks(self) -> list[np.ndarray]:
        return np.array_split(self.origins, min(_REFITS, len(self.origins)))

    def actual(self, origins: np.ndarray) -> np.ndarray:
        """What followed each origin, with NaN past the end."""
        steps = origins[:, None] + np.arange(self.horizon)
        return np.where(steps < len(self.values), self.values.take(steps, mode="clip"), np.nan)

    def _series(self, recipe: Recipe) -> LaggedSeries:
        """Recipes that differ only in their lags share one pass over the series."""
        key = replace(recipe, lags=0)
        if key not in self._filtered:
            self._filtered[key] = LaggedSeries(key, self.values, self.inputs)
        return self._filtered[key].with_lags(recipe.lags)

    def forecasts(self, recipe: Recipe, learner: KernelMachine) -> np.ndarray:
        series, parts = self._series(recipe), []
        for origins in self.blocks:
            training = learner.prepare(*series.rows(training_steps(recipe, origins[0], self.window)))
            (model,) = learner.fit_path(training)
            parts.append(series.forecast(model.predictor(len(origins)), origins, self.horizon))
        return np.vstack(parts)

    def squared_error(self, forecasts: np.ndarray, origins: np.ndarray | None = None) -> float:
        """The mean over origins and steps; infinite if a forecast ran away."""
        actual = self.actual(self.origins if origins is None else origins)
        with np.errstate(over="ignore"):
            error = np.mean((forecasts - actual)[~np.isnan(actual)] ** 2)
        return float(error) if np.isfinite(error) else np.inf

    def tune(self, recipe: Recipe, learner: KernelMachine, **settings: Any) -> dict[str, Any]:
        """The learner's best parameters. Each block is a fold of a search, scored by forecasts from its origins."""
        series = self._series(recipe)
        folds = [(training_steps(recipe, origins[0], self.window), origins) for origins in self.blocks]
        steps = np.unique(np.concatenate([part for fold in folds for part in fold]))
        features, target = series.rows(steps)

        def score(fitted: KernelMachine, _features: np.ndarray, fold_target: pd.Series) -> float:
            origins = fold_target.index.to_numpy()
            forecasts = series.forecast(fitted.model_.predictor(len(origins)), origins, self.horizon)
            return -self.squared_error(forecasts, origins)

        cv = [(steps.searchsorted(train), steps.searchsorted(origins)) for train, origins in folds]
        search = KernelSearchCV(learner, scoring=score, cv=cv, refit=False, widen=False, **settings)
        search.fit(features, pd.Series(target, index=steps))
        return search.best_params_


def persistence(values: np.ndarray, origins: np.ndarray, horizon: int, season: int | None) -> np.ndarray:
    """Forecasts that repeat the last season, or the last value."""
    period = season or 1
    return values[np.maximum(origins[:, None] - period + np.arange(horizon) % period, 0)]
