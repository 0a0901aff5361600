"""Splits that keep replicates and groups together, and the future out of training."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from kernelopt.learners.replicates import Replicates
from kernelopt.preparation.problem import Problem

Split = tuple[np.ndarray, np.ndarray]

FOLDS = 5
NESTED_BELOW = 300  # independent rows or groups; a fifth of fewer would give too vague a figure
_RARE_ROWS_NESTED_BELOW = 100  # of two classes; among more, a rare one weighs less in the figure
_RARE_BELOW = 0.25  # of the rows that a class would have if all had as many
_QUICK_UP_TO = 2_500  # rows. Beyond that, one rare class among several is not worth five more searches.


class Splitter:
    """The splits of one problem. `cv` is a number of folds, "loo", or "time" for rows in order of time.

    A search uses at most `search_rows`. Rows with the same number in `units` have equal inputs or are in one group,
    and stay on one side of a random split.
    """

    def __init__(self, problem: Problem, cv: int | str = FOLDS, seed: int = 0, search_rows: int | None = None) -> None:
        self.problem, self.cv, self.seed, self.search_rows = problem, cv, seed, search_rows
        self.replicates = Replicates.among(problem.X)
        self.units = self.replicates.units
        if problem.groups is not None:
            groups = pd.factorize(problem.groups)[0]
            joined = _join(self.units, groups)
            # Where groups go through one plan of settings, those would join them all, and new groups will repeat them.
            self.units = joined if joined.max() + 1 > (groups.max() + 1) / 2 else groups

    def outer(self) -> list[Split]:
        """Pairs of tuning rows and held-out rows: one pair, or five if rows, groups or a rare class are few."""
        rows = np.arange(len(self.units))
        if self.cv == "time":
            cut = len(rows) - len(rows) // FOLDS
            return [self._without_shared_groups(rows, rows[:cut], rows[cut:])]
        n_units = len(np.unique(self.units))
        if n_units < 3:
            raise self._too_few(n_units, 3)
        return self.folds() if n_units < NESTED_BELOW or self._has_too_few_rare_rows() else self.folds()[:1]

    def folds(self) -> list[Split]:
        """The random pairs of which `outer` gives the first or all."""
        return self._random(np.arange(len(self.units)), FOLDS)

    def _has_too_few_rare_rows(self) -> bool:
        counts = pd.Series(self.problem.y).value_counts()
        is_worth_it = len(counts) == 2 or len(self.units) <= _QUICK_UP_TO
        are_few = counts.min() * (len(counts) - 1) < _RARE_ROWS_NESTED_BELOW
        return has_rare_class(self.problem) and are_few and is_worth_it

    def searched(self, rows: np.ndarray) -> np.ndarray:
        """Those of `rows` to search on: a sample if they are too many, and for leave-one-out one of each setting."""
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

    def last_fold(self, rows: np.ndarray) -> Split:
        """Four fifths of `rows` to fit on, and the others."""
        train, test = self.inner(rows)[-1] if self.cv == "time" else self._random(rows, FOLDS)[-1]
        return rows[train], rows[test]

    def _random(self, rows: np.ndarray, n_folds: int) -> list[Split]:
        from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

        from kernelopt.fitness.splits import unit_folds

        _, first, units = np.unique(self.units[rows], return_index=True, return_inverse=True)
        if len(first) < 2:
            raise self._too_few(len(first), 2)
        y, are_classes = self.problem.y[rows], self.problem.task == "classification"
        if self.problem.groups is None:
            return unit_folds(units, y if are_classes else None, n_folds, self.seed)
        stratify = are_classes and pd.Series(y[first]).value_counts().max() >= n_folds
        kind = StratifiedGroupKFold if stratify else GroupKFold
        with warnings.catch_warnings(action="ignore"):  # of rare classes, on which the problem has a note already
            folds = list(kind(min(n_folds, len(first)), shuffle=True, random_state=self.seed).split(y, y, units))
        return [(train, test) for train, test in folds if len(test)]

    def _without_shared_groups(self, rows: np.ndarray, train: np.ndarray, test: np.ndarray) -> Split:
        if self.problem.groups is not None:
            groups = pd.factorize(self.problem.groups[rows])[0]
            train = train[~np.isin(groups[train], groups[test])]
            if len(train) < 2:
                raise ValueError("Every group spans both earlier and later rows. Use either --group or --cv time.")
        return train, test

    def _too_few(self, found: int, needed: int) -> ValueError:
        groups = "groups (those that share a row count as one)"
        what = "different settings of the inputs" if self.problem.groups is None else groups
        return ValueError(f"The data has only {found} {what}, and tuning and testing need {needed}.")


def has_rare_class(problem: Problem) -> bool:
    """Whether some class is so rare that a model can ignore it and still be accurate."""
    if problem.task != "classification":
        return False
    counts = pd.Series(problem.y).value_counts()
    return bool(counts.min() < _RARE_BELOW * counts.mean())


def _join(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the rows so that those which share either label share the number."""
    size = len(first)
    links = coo_array((np.ones(size), (first, size + second)), shape=(2 * size, 2 * size))
    return pd.factorize(connected_components(links, directed=False)[1][first])[0]
