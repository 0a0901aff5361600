"""The rows of a search, and their division into folds, which is drawn once."""

import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection
from sklearn.utils import _safe_indexing  # public, despite its name

Split = tuple[np.ndarray, np.ndarray]
Splits = Sequence[Split]
_FEWEST_OF_A_CLASS = 15


def _take(values: Any, rows: np.ndarray) -> Any:
    return values[rows] if isinstance(values, np.ndarray) else _safe_indexing(values, rows)  # which is slow to decide


@dataclass(frozen=True, eq=False)
class Rows:
    X: Any
    y: Any
    weights: np.ndarray | None

    def take(self, rows: np.ndarray, columns: np.ndarray | None = None) -> "Rows":
        """These rows; of a precomputed kernel, also these `columns`."""
        X = _take(self.X, rows)
        y, weights = (None if values is None else _take(values, rows) for values in (self.y, self.weights))
        return Rows(X if columns is None else np.asarray(X)[:, columns], y, weights)


@dataclass(frozen=True)
class LeaveOneOutSplits(Sequence):
    """Made on demand, since all of them together would take as much memory as a Gram matrix."""

    n_samples: int

    def __len__(self) -> int:
        return self.n_samples

    def __getitem__(self, row: Any) -> Any:
        return np.delete(np.arange(self.n_samples), row), np.array([row])


def draw_splits(cv: Any, X: Any, y: Any, groups: Any, stratify: bool, seed: int) -> Sequence[Split]:
    n_samples = X.shape[0] if hasattr(X, "shape") else len(X)
    if isinstance(cv, str) and cv == "loo":
        cv = model_selection.LeaveOneOut() if groups is None else model_selection.LeaveOneGroupOut()
    if isinstance(cv, model_selection.LeaveOneOut):
        if groups is not None:
            warnings.warn("LeaveOneOut ignores groups. cv='loo' leaves out a group at a time.", stacklevel=5)
        if n_samples < 2:
            raise ValueError(f"Leave-one-out needs at least two rows, not n_samples={n_samples}.")
        return LeaveOneOutSplits(n_samples)
    if cv is None or isinstance(cv, Integral):
        name = "Stratified" * stratify + "Group" * (groups is not None) + "KFold"
        cv = getattr(model_selection, name)(5 if cv is None else cv, shuffle=True, random_state=seed)
    elif getattr(cv, "random_state", 0) is None:
        cv = copy(cv)  # it would draw on the global generator
        cv.random_state = seed
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv)):
        raise ValueError(f"cv must be a number of folds, 'loo', a splitter or a list of (train, test), not {cv!r}.")
    everything = np.arange(n_samples)
    try:
        pairs = cv.split(X, y, groups) if hasattr(cv, "split") else cv
        splits = [(everything[train], everything[test]) for train, test in pairs]
    except IndexError as error:
        raise ValueError(f"cv must give row numbers below {n_samples}, or masks of that length: {error}.") from None
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise ValueError("cv gave no splits, or one without rows. A generator of splits runs out: pass a list.")
    return splits


def stratified_sample(lots: np.ndarray, classes: np.ndarray | None, share: float) -> np.ndarray:
    """The positions of this share of each class, and more of a rare one. The lowest `lots` are taken."""
    codes = np.zeros(len(lots), int) if classes is None else np.unique(classes, return_inverse=True)[1].ravel()
    order, counts = np.lexsort([lots, codes]), np.bincount(codes)
    ranks = np.arange(len(codes)) - np.repeat(counts.cumsum() - counts, counts)
    return order[ranks < np.maximum(share * counts, _FEWEST_OF_A_CLASS)[codes[order]]]


def unit_folds(units: np.ndarray, classes: np.ndarray | None, n_folds: int, seed: int) -> list[Split]:
    """Shuffled folds that keep small units whole, stratified by the rarest of the `classes` in each."""
    _, first, units = np.unique(units, return_index=True, return_inverse=True)
    labels = np.zeros(len(first), int)
    if classes is not None:
        _, codes, counts = np.unique(classes, return_inverse=True, return_counts=True)
        by_rarity = np.argsort(-counts[codes], kind="stable")
        labels[units[by_rarity]] = codes[by_rarity]
    can_stratify = classes is not None and np.bincount(labels).max() >= n_folds
    kind = model_selection.StratifiedKFold if can_stratify else model_selection.KFold
    with warnings.catch_warnings(action="ignore"):  # of classes with fewer units than folds
        folds = list(kind(min(n_folds, len(first)), shuffle=True, random_state=seed).split(labels, labels))
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in (np.isin(units, held) for _, held in folds)]
