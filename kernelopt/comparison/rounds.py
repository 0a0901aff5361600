"""The rows and folds of one repeat, which all entries share."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import GroupShuffleSplit, PredefinedSplit, train_test_split
from sklearn.utils import get_tags, indexable

from kernelopt.fitness.splits import LeaveOneOutSplits, Rows, Split, draw_splits


@dataclass(frozen=True)
class Round:
    """`cv` divides the `tuning` rows, and `held_out` is seen only by each search's winner."""

    tuning: Rows
    cv: Any
    held_out: Rows | None


class Design:
    """Draws rounds. The arguments are those of `compare`."""

    def __init__(self, estimator: Any, X: Any, y: Any, groups: Any, cv: Any, test: Any) -> None:
        if X is None or y is None:
            raise ValueError("Comparing estimators needs X and y.")
        X, y, groups = indexable(*(part if hasattr(part, "shape") else _array(part) for part in (X, y, groups)))
        self._rows, self._groups = Rows(X, y, None), _array(groups)
        self._stratify, self._pairwise = is_classifier(estimator), get_tags(estimator).input_tags.pairwise
        self._cv = cv if hasattr(cv, "split") or not np.iterable(cv) else list(cv)
        self._share, self._given_test = None, None
        if isinstance(test, tuple | list) and len(test) == 2:
            self._given_test = Rows(test[0], test[1], None)
        elif isinstance(test, Real) and 0 < float(test) < 1:
            # Fixed splits name rows of the whole table, so none can be taken away.
            self._share = None if isinstance(self._cv, list | PredefinedSplit) else float(test)
        elif test is not None:
            raise ValueError(f"test must be a share between 0 and 1, a pair (X_test, y_test) or None, not {test!r}.")

    @property
    def holds_out(self) -> bool:
        return self._share is not None or self._given_test is not None

    def draw(self, seed: int) -> Round:
        tuning, groups, held_out = self._rows, self._groups, self._given_test
        if self._share is not None:
            kept, left_out = (np.sort(rows) for rows in self._hold_out(self._share, seed))
            tuning, held_out = (self._rows.take(rows, kept if self._pairwise else None) for rows in (kept, left_out))
            groups = None if groups is None else groups[kept]
        splits = self._splits(tuning, groups, seed)
        return Round(tuning, "loo" if isinstance(splits, LeaveOneOutSplits) else splits, held_out)

    def _splits(self, rows: Rows, groups: np.ndarray | None, seed: int) -> Sequence[Split]:
        return draw_splits(self._cv, rows.X, rows.y, groups, self._stratify, seed)

    def _hold_out(self, share: float, seed: int) -> Split:
        """The end if `cv` always trains on earlier rows, else whole groups, else random rows of every class."""
        rows, groups = np.arange(len(self._rows.y)), self._groups
        if not isinstance(self._cv, Integral) and all(
            train.max() < test.min() for train, test in self._splits(self._rows, groups, seed)
        ):
            kept, left_out = train_test_split(rows, test_size=share, shuffle=False)
            return (kept if groups is None else kept[~np.isin(groups[kept], groups[left_out])]), left_out
        if groups is not None:
            return next(GroupShuffleSplit(1, test_size=share, random_state=seed).split(rows, groups=groups))
        counts = np.unique(self._rows.y, return_counts=True)[1]
        can_stratify = self._stratify and counts.min() > 1 and len(counts) <= min(share, 1 - share) * len(rows)
        return train_test_split(
            rows, test_size=share, stratify=self._rows.y if can_stratify else None, random_state=seed
        )


def _array(values: Any) -> np.ndarray | None:
    return None if values is None else np.asarray(values)
