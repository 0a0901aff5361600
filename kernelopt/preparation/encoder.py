"""Turn named columns of numbers and text into a numeric matrix."""

from collections import Counter
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kernelopt.tables import Table
from kernelopt.tables.text import find_names, fold, labels

MAX_LEVELS = 30

Columns = dict[str, list[str] | None]


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fill in and standardise numbers, and give each category a column of zeros and ones.

    The zeros and ones are not standardised, which would put a rare category far from every other row. So the learner
    that follows should have `scale=False`.

    Parameters
    ----------
    columns : dict
        For each input column, `None` if it holds numbers, or else its categories. Any other category, such as one that
        is new at prediction, has zeros throughout. Listing them up front gives every fold the same features.
        Columns of a DataFrame are found by name, and others are ignored.

    Attributes
    ----------
    median_, mean_, scale_ : ndarray of shape (n_numeric_columns,)
        A missing number becomes the median of the training rows. Numbers then become `(x - mean_) / scale_`.
    """

    def __init__(self, columns: Columns) -> None:
        self.columns = columns

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the medians, means and standard deviations."""
        numbers = self._numbers(self._by_name(X))
        numbers[:, np.isnan(numbers).all(axis=0)] = 0.0
        self.median_ = (np.nanmedian if np.isnan(numbers).any() else np.median)(numbers, axis=0)
        numbers = np.where(np.isnan(numbers), self.median_, numbers)
        self.mean_ = numbers.mean(axis=0)
        self.scale_ = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), 1.0)
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """The numeric columns, then those of the categories."""
        check_is_fitted(self)
        frame = self._by_name(X)
        numbers = self._numbers(frame)
        blocks = [(np.where(np.isnan(numbers), self.median_, numbers) - self.mean_) / self.scale_]
        for name, levels in self.columns.items():
            if levels is not None:
                blocks.append(level_codes(frame[name], levels)[:, None] == np.arange(len(levels)))
        return pd.DataFrame(np.hstack(blocks), columns=self.get_feature_names_out(), index=frame.index)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Names such as `age` and `colour=red`."""
        names = [name for name, levels in self.columns.items() if levels is None]
        names += [f"{name}={level}" for name, levels in self.columns.items() for level in levels or ()]
        return np.array(names, dtype=object)

    def _by_name(self, X: Any) -> pd.DataFrame:
        names = list(self.columns)
        if not isinstance(X, pd.DataFrame):
            X = np.asarray(X)
            if X.ndim != 2 or X.shape[1] != len(names):
                raise ValueError(f"X has shape {X.shape}, but the model takes {len(names)} columns. Pass a DataFrame.")
            return pd.DataFrame(X, columns=names)
        present = X.columns.tolist()
        return X if present == names else X[find_names(names, present, "X")].set_axis(names, axis=1)

    def _numbers(self, frame: pd.DataFrame) -> np.ndarray:
        numeric = frame.iloc[:, [levels is None for levels in self.columns.values()]]
        # One memory layout, so that sums are taken in one order whatever the frame's history.
        return np.array(numeric.to_numpy(dtype=float, na_value=np.nan), order="C")


def common_levels(values: np.ndarray) -> list[str]:
    """The categories worth a column: the most frequent, of those that occur at least twice."""
    ranked = sorted(Counter(values).items(), key=lambda item: (-item[1], item[0]))
    return sorted(level for level, count in ranked[:MAX_LEVELS] if count > 1)


def level_codes(values: pd.Series, levels: list[str]) -> np.ndarray:
    """Each value's position among `levels`, or -1. Letter case counts only where it tells two levels apart."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    positions = {fold(level): index for index, level in enumerate(levels)}
    positions |= {level: index for index, level in enumerate(levels)}
    return np.array([positions.get(text, positions.get(fold(text), -1)) for text in labels(distinct)], dtype=int)[codes]


def read_columns(table: Table, columns: Columns) -> pd.DataFrame:
    """Read from a new file the columns that a model was fitted on, each as the kind that it was then."""
    return pd.DataFrame({
        name: table.numbers(found) if levels is None else table.text(found)
        for (name, levels), found in zip(columns.items(), table.find(*columns), strict=True)
    })  # fmt: skip
