"""Rows with equal inputs. One of them gives the others away, so they are held out together."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kernelopt.kernels.sparse import SparseRows

FEW_SETTINGS = 12
_WORTH_A_NOTE = 0.1  # the share of rows that repeat another


@dataclass(frozen=True, eq=False)
class Replicates:
    """Which rows measure the same setting of the inputs.

    Attributes
    ----------
    settings : ndarray of shape (n_samples,)
        Equal for rows with equal inputs, and numbered from 0 in order of appearance.
    are_levels : bool
        Whether the settings are just a few recurring levels, such as shops or treatments, which new rows will repeat.
    """

    settings: np.ndarray
    are_levels: bool

    @classmethod
    def among(cls, X: np.ndarray | pd.DataFrame) -> "Replicates":
        if isinstance(X, SparseRows):  # equal rows have equal random sums
            X = X @ np.random.default_rng(0).random((X.shape[1], 1))
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, copy=False)
        if len(frame.iloc[:, 0].unique()) == len(frame):  # the usual case, in which hashing every column is wasted
            return cls(np.arange(len(frame)), False)
        settings, distinct = pd.factorize(pd.util.hash_pandas_object(frame, index=False))
        recur = len(distinct) <= len(frame) / 2
        return cls(settings, recur and (len(distinct) <= FEW_SETTINGS or len(distinct) >= _n_possible(frame) / 2))

    @property
    def n_repeats(self) -> int:
        """The rows whose inputs an earlier row has."""
        return len(self.settings) - int(self.settings.max()) - 1

    @property
    def note(self) -> str | None:
        """How they are split, where that bears on the figures."""
        n_rows, n_settings = len(self.settings), len(self.settings) - self.n_repeats
        if self.are_levels:
            return (
                f"The inputs take only {n_settings:,} combinations, which new rows will repeat. So the rows were split "
                "one by one, and the figures hold for these combinations."
            )
        if self.n_repeats < _WORTH_A_NOTE * n_rows:
            return None
        return (
            f"The {n_rows:,} rows have only {n_settings:,} different settings of the inputs. Rows with equal inputs "
            "stay together in every split, so the figures hold for new settings."
        )

    @property
    def units(self) -> np.ndarray:
        """Rows with one number must stay on one side of a split."""
        return np.arange(len(self.settings)) if self.are_levels else self.settings


def category_numbers(rows: np.ndarray) -> np.ndarray:
    """A number for each column. Neighbours of two values, of which no row has two set, are one category's."""
    low, high = rows.min(axis=0), rows.max(axis=0)
    is_set = (rows > low).T.copy()
    is_flag = ((rows == low) | (rows == high)).all(axis=0)
    starts, taken = np.ones(len(low), bool), np.zeros(len(rows), bool)
    for column in np.flatnonzero(is_flag):
        starts[column] = not (column and is_flag[column - 1]) or (taken & is_set[column]).any()
        taken = is_set[column] if starts[column] else taken | is_set[column]
    return np.cumsum(starts) - 1


def _n_possible(frame: pd.DataFrame) -> float:
    """How many settings the columns' categories can form. A measurement can take any value."""
    numeric = frame.select_dtypes(["number", bool])
    if (numeric.nunique() > 2).any():
        return math.inf
    flags = (numeric == numeric.max()).to_numpy(bool, na_value=False)
    numbers = category_numbers(flags)
    n_levels = [len(np.unique(flags[:, numbers == number], axis=0)) for number in np.unique(numbers)]
    return math.prod([*n_levels, *frame.drop(columns=numeric.columns).nunique(dropna=False).tolist()])
