"""`Forecaster`: a tuned regressor on a series' own past."""

import math
from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from kernelopt.forecasting.accuracy import error_figures, interval, step_errors
from kernelopt.forecasting.backtest import Backtest, persistence, training_steps
from kernelopt.forecasting.extrapolation import continued_linearly
from kernelopt.forecasting.observations import Observations
from kernelopt.forecasting.recipe import TRANSFORMS, LaggedSeries, Recipe, transforms_for
from kernelopt.forecasting.season import usual_season
from kernelopt.forecasting.selection import FINALISTS, Selector, averaged
from kernelopt.forecasting.smoothing import smoothed
from kernelopt.learners import LSSVR, Regressor
from kernelopt.plots import plot_forecast
from kernelopt.plots.style import Axes
from kernelopt.preparation.target import is_amount
from kernelopt.runtime.checks import check_choice, check_count, check_number
from kernelopt.runtime.threads import one_blas_thread
from kernelopt.search.budget import seed_from

_FEWEST_VALUES = 6


@dataclass(eq=False, repr=False)
class Forecaster(BaseEstimator):
    """Forecast the next `horizon` values of a series, one step after another.

    Whatever is "auto" is chosen together with the learner's parameters, by the squared error of forecasts over the
    whole horizon from many past origins.

    Parameters
    ----------
    estimator : LSSVR, SVR or RVR, optional
        `LSSVR()` by default.
    horizon : int
    lags : int or "auto"
        The number of past values that the learner sees. 0 leaves only the inputs.
    season : int, None or "auto"
        The number of steps in a season. The backtest decides whether, and how, its pattern is taken out.
    differencing : {0, 1, "auto"}
    transform : {"none", "sqrt", "log", "auto"}
    floor : float, None or "auto"
        Forecasts and their intervals stop here. "auto" is 0 for an amount, which is never negative and is skewed or
        often zero, and no floor for any other series.
    window : int
        The learner is fitted on at most this many of the latest rows. The seasonal pattern uses all.
    space, optimizer, max_evals, n_jobs, random_state
        As for `KernelSearchCV`, for each of the six searches of the learner's parameters.
    max_time : float, optional
        Seconds for those searches together. The screening that precedes them is not counted.

    Attributes
    ----------
    members_ : list of (Recipe, estimator, float)
        The learners whose forecasts are averaged, heaviest first. Exponential smoothing has the rest of the weight.
    best_params_, best_estimator_
        The first member's recipe and parameters, and its learner, which a short series lacks.
    season_ : int or None
        The season that was given or found. Persistence repeats it.
    floor_ : float or None
    test_ : dict
        `rmse`, `mae` and `r2` over the last `n_test_` values, for settings that were chosen without them. This is the
        estimate of accuracy. `persistence_rmse`, `persistence_mae`, `mean_rmse` and `mean_mae` are those of repeating
        the last value or season, and of the mean of all earlier values.
    test_forecasts_ : dict
        Some of those forecasts, each under the position of its first step.
    backtest_rmse_ : float
        The average's error in the backtest that chose it, which is optimistic.
    history_ : Observations
        `values`, `inputs` and `dates`, in order of time.
    notes_ : list of str
    """

    fitted_fields: ClassVar = (
        "best_params_", "members_", "season_", "floor_", "test_", "n_test_", "backtest_rmse_", "n_backtest_",
        "history_", "recipe_", "step_errors_", "notes_", "transforms_", "test_forecasts_",
    )  # fmt: skip

    estimator: Any = None
    _: KW_ONLY
    horizon: int = 1
    lags: int | str = "auto"
    season: int | str | None = "auto"
    differencing: int | str = "auto"
    transform: str = "auto"
    floor: float | str | None = "auto"
    window: int = 600
    space: Any = None
    optimizer: Any = "auto"
    max_evals: int | None = 24
    max_time: float | None = None
    n_jobs: int | None = None
    random_state: Any = 0

    def fit(self, y: Any, X: Any = None, dates: Any = None) -> Self:
        """Measure the procedure on the end of the series, then choose and fit on all of it.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
        X : array-like of shape (n_samples, n_inputs), optional
            Numbers that act on the value in their own row, and that will be known for the future too. If X's index
            holds dates, its rows are paired with the values by date.
        dates : array-like of shape (n_samples,), optional
            Evenly spaced dates or numbers, in any order. By default y's index, if that holds dates.
        """
        self._check_settings(has_inputs=X is not None)
        history = Observations.of(y, X, dates, self.horizon)
        values, inputs = history.by_clock(history.values), history.by_clock(history.inputs)
        selector = self._selector(values, history.dates)
        given = 0 if isinstance(self.season, str | None) else self.season
        needed = max(selector.values_needed + self.horizon, math.ceil(1.25 * selector.values_needed))
        if len(values) < (needed := max(_FEWEST_VALUES, 2 * given) if selector.smooths(inputs) else needed):
            raise ValueError(
                f"The series has {len(values)} values, and a horizon of {self.horizon} needs at least {needed} with "
                "these settings. Give more values"
                + (", or a shorter horizon or season, or fewer lags." if needed > _FEWEST_VALUES else ".")
            )
        n_test = max(self.horizon, min(len(values) // 5, max(400, 8 * self.horizon)))
        cut = max(len(values) - n_test, len(values) * 2 // 3 if selector.smooths(inputs) else 0)
        with one_blas_thread():
            earlier, chosen = selector.select(values[:cut], inputs[:cut]), selector.select(values, inputs)
            test, learner = Backtest(values, inputs, self.horizon, cut, self.window), selector.learner.with_params
            parts = [(test.forecasts(recipe, learner(params)), weight) for recipe, params, weight in earlier.members]
            smooth = smoothed(values, test.origins, self.horizon, earlier.season, selector.transforms)
            tested = averaged(parts, smooth, values[:cut])
            self.members_ = [
                (recipe, learner(params).fit(*self._rows(LaggedSeries(recipe, values, inputs), len(values))), weight)
                for recipe, params, weight in chosen.members
            ]
        self.history_, self.season_ = history, chosen.season
        self.floor_, self.transforms_ = self._floor(values), selector.transforms
        self.recipe_, params, _ = [*chosen.members, (Recipe(self.transforms_[:2][-1], 1, self.season_, 0, 0), {}, 1)][0]
        self.best_params_ = asdict(self.recipe_) | params
        self.backtest_rmse_ = chosen.backtest.squared_error(chosen.forecasts) ** 0.5
        self.step_errors_ = step_errors(self.recipe_.transform, chosen, test, tested)
        self.n_backtest_ = len(values) - chosen.backtest.first_origin
        self.test_ = error_figures(test, _stopped_at(self._floor(values[:cut]), tested), chosen.season)
        self.n_test_ = len(values) - cut
        apart = np.unique(np.linspace(0, len(tested) - 1, max(4, min(len(tested) // self.horizon, 40))).astype(int))
        self.test_forecasts_ = dict(zip(test.origins[apart].tolist(), tested[apart], strict=True))
        self.notes_ = [
            f"On the last {self.n_test_} values, {title} did better than the model."
            for name, title in (("persistence", "persistence"), ("mean", "the mean of earlier values"))
            if self.test_["rmse"] > self.test_[f"{name}_rmse"] + 1e-9 * abs(values).max()
        ]
        if self.n_test_ < 2 * self.horizon:
            self.notes_.append("The series is short for this horizon, so the test error and the intervals are rough.")
        return self

    def update(self, y: Any, X: Any = None, dates: Any = None) -> Self:
        """Forecast from the end of a longer series from now on, with the same model. Arguments are as for `fit`."""
        check_is_fitted(self)
        history, known = Observations.of(y, X, dates, len(self.step_errors_)), self.history_
        for recipe, *_ in self.members_:
            transforms_for(history.values, recipe.transform)
        if len(history.values) < len(known.values):
            raise ValueError(f"update takes the whole series, which had {len(known.values)} values, not only new ones.")
        if (history.inputs.shape[1], history.input_names) != (known.inputs.shape[1], known.input_names):
            raise ValueError(f"X must have the columns that fit had: {known.input_names or known.inputs.shape[1]}.")
        self.history_ = history
        self.transforms_ = self.transforms_ if history.values.min() >= 0 else ["none"]
        if self.floor == "auto" and history.values.min() < 0:
            self.floor_ = None
        return self

    def predict(self, X: Any = None, dates: Any = None) -> np.ndarray:
        """The next `horizon` values. `X` holds the inputs for those steps: in order, or matched by `dates`."""
        check_is_fitted(self)
        history, horizon = self.history_, len(self.step_errors_)
        values, ahead = history.by_clock(history.values), history.steps_ahead(horizon)
        inputs = history.by_clock(history.with_future(X, dates, horizon))
        origin, n_steps, parts = np.array([len(values)]), int(ahead.max()) + 1, []
        for recipe, learner, weight in self.members_:
            series, predict = LaggedSeries(recipe, values, inputs), learner.model_.predictor(1)
            predict = predict if X is None else continued_linearly(predict, *self._rows(series, len(values)))
            parts.append((series.forecast(predict, origin, n_steps), weight))
        smooth = smoothed(values, origin, n_steps, self.season_, self.transforms_)
        return _stopped_at(self.floor_, averaged(parts, smooth, values)[0, ahead])

    def _rows(self, series: LaggedSeries, end: int) -> tuple[np.ndarray, np.ndarray]:
        return series.rows(training_steps(series.recipe, end, self.window))

    best_estimator_ = property(lambda self: self.members_[0][1] if self.members_ else None)

    def predict_interval(self, X: Any = None, level: float = 0.9, dates: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """`(lower, upper)` for each step, from the backtest's errors at that step, scaled up to the test's."""
        return self._interval(self.predict(X, dates), level)

    def _interval(self, prediction: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        lower, upper = interval(prediction, self.step_errors_, self.n_backtest_, self.recipe_.transform, level)
        return _stopped_at(self.floor_, lower), upper

    def forecast(self, X: Any = None, dates: Any = None, *, level: float = 0.9) -> pd.DataFrame:
        """A row for each step ahead: `date` (or else `step`), `prediction`, `lower`, `upper` and `persistence`."""
        prediction = self.predict(X, dates)
        lower, upper = self._interval(prediction, level)
        history = self.history_
        when = {"step": 1 + np.arange(len(prediction))} if history.dates is None else {"date": history.future_dates}
        values, ahead = history.by_clock(history.values), history.steps_ahead(len(prediction))
        repeated = persistence(values, np.array([len(values)]), ahead.max() + 1, self.season_)[0, ahead]
        return pd.DataFrame(when | {"prediction": prediction, "lower": lower, "upper": upper, "persistence": repeated})

    def plot(
        self, X: Any = None, dates: Any = None, *, level: float = 0.9, actual: Any = None, ax: Axes | None = None
    ) -> Axes:
        """Draw `forecast` after the end of the series, with the `actual` values if they are known."""
        table, history = self.forecast(X, dates, level=level), self.history_
        return plot_forecast(history.values, table, dates=history.dates, actual=actual, name=history.name, ax=ax)

    def _check_settings(self, has_inputs: bool) -> None:
        if self.estimator is not None and not isinstance(self.estimator, Regressor):
            raise ValueError(f"estimator must be an LSSVR, SVR or RVR, not {self.estimator!r}.")
        check_count("horizon", self.horizon)
        check_count("window", self.window, at_least=10)
        if self.lags != "auto":
            check_count("lags", self.lags, at_least=0 if has_inputs else 1)
        if self.season not in ("auto", None):
            check_count("season", self.season)
        check_choice("differencing", self.differencing, ["auto", 0, 1])
        check_choice("transform", self.transform, ["auto", *TRANSFORMS])
        if self.floor not in ("auto", None):
            check_number("floor", self.floor)
        if self.max_time is not None:
            check_number("max_time", self.max_time, above=0)

    def _floor(self, values: np.ndarray) -> float | None:
        if isinstance(self.floor, str):
            return 0.0 if is_amount(values) else None
        return self.floor

    def _may_turn_negative(self, values: np.ndarray) -> bool:
        """Whether the floor was lifted, or there is none and the series' trend will soon pass 0."""
        if (floor := self._floor(values)) is not None:
            return floor < 0
        recent = values[-max(len(values) // 2, 2) :]
        trend = np.polynomial.Polynomial.fit(np.arange(len(recent)), recent, 1)
        return self.floor is None or bool(trend(len(recent) + 2 * self.horizon) < 0)

    def _selector(self, values: np.ndarray, dates: np.ndarray | None) -> Selector:
        search = {name: getattr(self, name) for name in ("space", "optimizer", "max_evals", "n_jobs")}
        search["max_time"] = self.max_time and self.max_time / (2 * FINALISTS)
        search["random_state"] = seed_from(self.random_state)
        learner = LSSVR() if self.estimator is None else self.estimator
        season, transforms = None if self.season == 1 else self.season, transforms_for(values, self.transform)
        if self.transform == "auto" and self._may_turn_negative(values):
            transforms = ["none"]  # the others stop at 0 of themselves
        given = (self.horizon, self.lags, season, self.differencing, transforms, self.window)
        return Selector(learner, *given, search, usual_season(dates))


def _stopped_at(floor: float | None, values: np.ndarray) -> np.ndarray:
    return values if floor is None else np.maximum(values, floor)
