"""The score on rows that the search never saw, with its uncertainty and a trivial baseline."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics

LEVEL = 0.95
MAX_BLOCKS = 40
TIME_BLOCKS = 10


@dataclass(frozen=True)
class Metric:
    title: str
    function: Callable[[np.ndarray, np.ndarray], float]
    bounds: tuple[float, float]
    greater_is_better: bool


# The first of each task is its headline.
METRICS = {
    "regression": {
        "rmse": Metric("RMSE", metrics.root_mean_squared_error, (0, np.inf), False),
        "mae": Metric("Mean absolute error", metrics.mean_absolute_error, (0, np.inf), False),
        "r2": Metric("R²", metrics.r2_score, (-np.inf, 1), True),
    },
    "classification": {
        "accuracy": Metric("Accuracy", metrics.accuracy_score, (0, 1), True),
        "balanced_accuracy": Metric("Balanced accuracy", metrics.balanced_accuracy_score, (0, 1), True),
        "f1_macro": Metric("Macro F1", partial(metrics.f1_score, average="macro", zero_division=0), (0, 1), True),
    },
}


@dataclass(frozen=True)
class Score:
    """One metric of the model, its 95% interval, and the same metric of the baseline."""

    metric: Metric
    value: float
    low: float
    high: float
    baseline: float

    @property
    def beats_baseline(self) -> bool:
        """Whether the whole interval lies on the better side of the baseline."""
        return self.low > self.baseline if self.metric.greater_is_better else self.high < self.baseline


def trivial_prediction(y_train: np.ndarray, task: str) -> object:
    """The mean, or the most frequent class."""
    return y_train.mean() if task == "regression" else pd.Series(y_train).mode()[0]


def random_blocks(units: np.ndarray) -> np.ndarray:
    """Deal rows into blocks that are independent of each other. Rows of one unit share a block."""
    codes, distinct = pd.factorize(units)
    return np.random.default_rng(0).permutation(len(distinct))[codes] % MAX_BLOCKS


def time_blocks(n_rows: int) -> np.ndarray:
    """Stretches of consecutive rows, since neighbours in time have related errors."""
    return np.arange(n_rows) * min(TIME_BLOCKS, n_rows) // n_rows


def score_predictions(
    actual: np.ndarray, predicted: np.ndarray, baseline: np.ndarray, blocks: np.ndarray, task: str
) -> dict[str, Score]:
    """Every metric of the task. Intervals are Student's, from a jackknife that leaves out one block at a time."""
    if task == "classification":  # whole numbers score faster than text
        labels = np.concatenate([each.astype(object) for each in (actual, predicted, baseline)])
        actual, predicted, baseline = pd.factorize(labels)[0].reshape(3, -1)
    kept = [blocks != block for block in np.unique(blocks)]
    scores = {}
    with warnings.catch_warnings(action="ignore"):  # a class that is absent, or a block that is alone
        for name, metric in METRICS[task].items():
            value = float(metric.function(actual, predicted))
            partial_values = [metric.function(actual[rows], predicted[rows]) for rows in kept if rows.any()]
            margin = stats.t.ppf((1 + LEVEL) / 2, len(kept) - 1) * np.sqrt((len(kept) - 1) * np.var(partial_values))
            low, high = value - margin, value + margin
            if task == "classification":
                low, high = _with_wilson(low, high, value, len(actual))
            low, high = np.clip([low, high], *metric.bounds).tolist()
            scores[name] = Score(metric, value, low, high, float(metric.function(actual, baseline)))
    return scores


def _with_wilson(low: float, high: float, share: float, n_rows: int) -> tuple[float, float]:
    """Twenty right out of twenty vary by nothing, yet prove little. So cover Wilson's interval too."""
    wilson = stats.binomtest(round(share * n_rows), n_rows).proportion_ci(LEVEL, method="wilson")
    return min(low, wilson.low), max(high, wilson.high)
