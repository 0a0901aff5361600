"""Choose and weigh recipes, with their learners' parameters, by their error in a backtest over the horizon."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from scipy.special import softmax

from kernelopt.forecasting.backtest import Backtest
from kernelopt.forecasting.recipe import Recipe
from kernelopt.forecasting.season import find_season
from kernelopt.forecasting.smoothing import smoothed
from kernelopt.kernels import Stationary, as_kernel

FINALISTS = 3
_LAGS = (1, 2, 3, 4, 6, 9, 13, 25)
_SEASON_RATES = (0.0, 0.25, 1.0)
_LONGEST_SEASON_AS_LAGS = 60
_FEWEST_ROWS = 4
_SMOOTHING_PRIOR = 100  # times a recipe's, since those were chosen and tuned on the same errors


@dataclass(frozen=True)
class Selection:
    """Recipes with their learners' parameters and weights, heaviest first, and the backtest that chose them."""

    members: list[tuple[Recipe, dict[str, Any], float]]
    season: int | None
    backtest: Backtest
    forecasts: np.ndarray


def averaged(parts: list[tuple[np.ndarray, float]], smooth: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Smoothing has the weight that the parts leave. The more that is, the less a runaway forecast can pull."""
    reach = np.ptp(values) / max(1 - sum(weight for _, weight in parts), 1e-12)
    return smooth + sum(weight * np.clip(forecasts - smooth, -reach, reach) for forecasts, weight in parts)


@dataclass(frozen=True)
class Selector:
    """Holds a `Forecaster`'s settings. `search` has the arguments for `KernelSearchCV`."""

    learner: Any
    horizon: int
    lags: int | str
    season: int | str | None
    differencing: int | str
    transforms: list[str]
    window: int
    search: dict[str, Any]
    usual_season: int | None

    def smooths(self, inputs: np.ndarray) -> bool:
        """Smoothing knows no inputs, and would overrule given lags or a lack of differencing."""
        return self.lags == "auto" and self.differencing != 0 and not inputs.shape[1]

    @property
    def values_needed(self) -> int:
        """By a learner."""
        return max(self.horizon + 12, self._earliest_origin + 3)

    @property
    def _earliest_origin(self) -> int:
        lags, season = (0 if isinstance(given, str | None) else int(given) for given in (self.lags, self.season))
        return 1 + season + max(lags, 1) + _FEWEST_ROWS

    def select(self, values: np.ndarray, inputs: np.ndarray) -> Selection:
        """Weigh smoothing and the best few recipes by how likely their errors in a backtest are."""
        is_short = len(values) < self.values_needed
        # The later half, or as much of it as gives errors enough.
        first = max(len(values) // 2, len(values) - max(400, 8 * self.horizon), self._earliest_origin * (not is_short))
        backtest = Backtest(values, inputs, self.horizon, first, self.window)
        season = find_season(values, self.usual_season) if isinstance(self.season, str) else self.season
        smooth = smoothed(values, backtest.origins, self.horizon, season, self.transforms)
        tuned = [
            (each, self._tuned(backtest, each)) for each in ([] if is_short else self._finalists(backtest, season))
        ]
        forecasts = [backtest.forecasts(recipe, self.learner.with_params(params)) for recipe, params in tuned]
        errors = np.clip([backtest.squared_error(each) for each in (*forecasts, smooth)], 1e-300, 1e300)
        odds = -max((len(values) - first) / self.horizon, 3) / 2 * np.log(errors)  # forecasts overlap
        odds[-1] += np.log(_SMOOTHING_PRIOR) if self.smooths(inputs) else -np.inf
        weights = softmax(odds).tolist()
        order = [k for k in np.argsort(-odds[:-1], kind="stable") if weights[k] > 1e-6 or odds[k] == odds[:-1].max()]
        average = averaged([(forecasts[k], weights[k]) for k in order], smooth, values)
        return Selection([(*tuned[k], weights[k]) for k in order], season, backtest, average)

    def _finalists(self, backtest: Backtest, season: int | None) -> list[Recipe]:
        """The best recipes under an untuned learner."""
        inputs, first_origin = backtest.inputs, backtest.first_origin

        @cache
        def screening_error(recipe: Recipe) -> float:
            learner = self.learner.with_params(self._screening_params(recipe, inputs))
            return backtest.squared_error(backtest.forecasts(recipe, learner))

        def with_lags(recipe: Recipe) -> list[Recipe]:
            lagged = [replace(recipe, lags=lags) for lags in self._lag_choices(season, inputs.shape[1] > 0)]
            usable = [option for option in lagged if first_origin - option.first_row >= _FEWEST_ROWS]
            return [option for option in usable if first_origin - option.first_row >= 2 * option.lags] or usable[:1]

        options = [lagged for lagged in map(with_lags, self._recipes(season)) if lagged]
        # A short and a long memory stand for all, until few ways of filtering the series are left.
        options.sort(key=lambda lagged: min(map(screening_error, lagged[::4])))
        return sorted((recipe for lagged in options[:FINALISTS] for recipe in lagged), key=screening_error)[:FINALISTS]

    def _tuned(self, backtest: Backtest, recipe: Recipe) -> dict[str, Any]:
        try:
            return backtest.tune(recipe, self.learner, **self.search)
        except TimeoutError:
            return self._screening_params(recipe, backtest.inputs)

    def _screening_params(self, recipe: Recipe, inputs: np.ndarray) -> dict[str, Any]:
        """A nearly linear learner, where its width is free. At the usual width, long lags would never get through."""
        kernel = as_kernel(self.learner.kernel)
        if self.search["space"] or not (self.learner.scale and isinstance(kernel, Stationary) and kernel.gamma is None):
            return {}
        n_features = recipe.lags + inputs.shape[1] * (2 if recipe.lags else 1)
        return {"kernel__gamma": 0.03 / n_features} | ({"C": 10.0} if self.learner.path_parameter else {})

    def _recipes(self, season: int | None) -> list[Recipe]:
        """Simplest first, since a tie goes to the earlier."""
        orders = (0, 1) if isinstance(self.differencing, str) else (self.differencing,)
        patterns = [(None, 0.0), *((season, rate) for rate in _SEASON_RATES if season)]
        options = product(self.transforms, orders, patterns)
        return [Recipe(transform, order, period, rate, lags=0) for transform, order, (period, rate) in options]

    def _lag_choices(self, season: int | None, has_inputs: bool) -> list[int]:
        if not isinstance(self.lags, str):
            return [self.lags]
        whole_season = [season + 1] if season and season <= _LONGEST_SEASON_AS_LAGS else []
        return sorted({*([0] if has_inputs else []), *_LAGS, *whole_season})
