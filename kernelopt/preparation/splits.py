"""Splits that keep duplicates and groups together, and the future out of training."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from kernelopt.preparation.problem import Problem

Split = tuple[np.ndarray, np.ndarray]

FOLDS = 5
NESTED_BELOW = 300  # independent rows or groups; a fifth of fewer would give too vague a figure


class Splitter:
    """The splits of one problem.

    Parameters
    ----------
    problem : Problem
    cv : int, "loo" or "time"
        The folds of the search. With "time", the rows must be in order of time.
    seed : int
    search_rows : int, optional
        The most rows that a search uses.

    Attributes
    ----------
    units : ndarray of shape (n_samples,)
        Rows with the same number are exact duplicates or in one group, and stay on one side of a random split.
    """

    def __init__(self, problem: Problem, cv: int | str = FOLDS, seed: int = 0, search_rows: int | None = None) -> None:
        self.problem, self.cv, self.seed, self.search_rows = problem, cv, seed, search_rows
        self.units = pd.factorize(problem.hashes)[0]
        self.n_duplicates = len(self.units) - int(self.units.max()) - 1
        if problem.groups is not None:
            self.units = _join(self.units, pd.factorize(problem.groups)[0])

    def outer(self) -> list[Split]:
        """Pairs of tuning rows and held-out rows: one pair, or five if there are few rows or groups."""
        rows = np.arange(len(self.units))
        if self.cv == "time":
            cut = len(rows) - len(rows) // FOLDS
            return [self._without_shared_groups(rows, rows[:cut], rows[cut:])]
        n_units = len(np.unique(self.units))
        if n_units < 3:
            raise self._too_few(n_units, 3)
        splits = self._random(rows, FOLDS)
        return splits if n_units < NESTED_BELOW else splits[:1]

    def searched(self, rows: np.ndarray) -> np.ndarray:
        """Those of `rows` to search on: a sample if they are too many, and for leave-one-out no duplicates."""
        if self.cv == "loo" and self.problem.groups is None:
            rows = rows[np.sort(np.unique(self.units[rows], return_index=True)[1])]
        if self.search_rows and len(rows) > self.search_rows:
            rows = np.sort(np.random.default_rng(self.seed).choice(rows, self.search_rows, replace=False))
        return rows

    def inner(self, rows: np.ndarray) -> Any:
        """The `cv` argument for a search on `rows`. Its indices are positions among those rows."""
        from sklearn.model_selection import LeaveOneOut, TimeSeriesSplit  # which `kernelopt predict` does without

        if self.cv == "time":
            splits = TimeSeriesSplit(min(FOLDS, len(rows) // 3)).split(rows)
            return [self._without_shared_groups(rows, train, test) for train, test in splits]
        if self.cv != "loo":
            return self._random(rows, int(self.cv))
        return LeaveOneOut() if len(np.unique(self.units[rows])) == len(rows) else self._random(rows, len(rows))

    def _random(self, rows: np.ndarray, n_folds: int) -> list[Split]:
        from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

        _, first, units = np.unique(self.units[rows], return_index=True, return_inverse=True)
        if len(first) < 2:
            raise self._too_few(len(first), 2)
        y = self.problem.y[rows]
        options = {"n_splits": min(n_folds, len(first)), "shuffle": True, "random_state": self.seed}
        stratify = self.problem.task == "classification" and pd.Series(y[first]).value_counts().max() >= n_folds
        with warnings.catch_warnings(action="ignore"):  # of rare classes, on which the problem has a note already
            if self.problem.groups is None:
                folds = (StratifiedKFold if stratify else KFold)(**options).split(first, y[first])
                tests = [np.isin(units, test) for _, test in folds]
            else:
                folds = (StratifiedGroupKFold if stratify else GroupKFold)(**options).split(y, y, units)
                tests = [np.isin(units, units[test]) for _, test in folds]
        return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests if test.any()]

    def _without_shared_groups(self, rows: np.ndarray, train: np.ndarray, test: np.ndarray) -> Split:
        if self.problem.groups is not None:
            groups = pd.factorize(self.problem.groups[rows])[0]
            train = train[~np.isin(groups[train], groups[test])]
            if len(train) < 2:
                raise ValueError("Every group spans both earlier and later rows. Use either --group or --cv time.")
        return train, test

    def _too_few(self, found: int, needed: int) -> ValueError:
        what = "different rows" if self.problem.groups is None else "groups (those that share a row count as one)"
        return ValueError(f"The data has only {found} {what}, and tuning and testing need {needed}.")


def _join(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the rows so that those which share either label share the number."""
    size = len(first)
    links = coo_array((np.ones(size), (first, size + second)), shape=(2 * size, 2 * size))
    return pd.factorize(connected_components(links, directed=False)[1][first])[0]
