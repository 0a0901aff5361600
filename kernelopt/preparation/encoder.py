"""Turn named columns of numbers and text into a numeric matrix."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kernelopt.preparation.categories import level_codes
from kernelopt.preparation.domain import MOST_ROWS, Domain
from kernelopt.preparation.inputs import GAPS, Columns, InputReader
from kernelopt.preparation.wild import Extent
from kernelopt.tables import Table
from kernelopt.tables.cells import series_cells
from kernelopt.tables.text import find_names


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fill in and standardise numbers, and give each category a column of zeros and ones.

    The zeros and ones are not standardised, which would put a rare category far from every other row. So the learner
    that follows should have `scale=False`.

    Parameters
    ----------
    columns : dict
        For each input column, `None` if it holds numbers, "gaps" if numbers whose absence is a feature too, "date" if
        dates, or else its categories. Any other category, such as one that is new at prediction, has zeros
        throughout. Listing them up front gives every fold the same features. Text among numbers, such as "<0.5", is
        read as in a file. Dates become a spreadsheet's day numbers.
        Columns of a DataFrame are found by name, and others are ignored.

    Attributes
    ----------
    median_, mean_, scale_ : ndarray of shape (n_numeric_columns,)
        A missing number becomes the median of the training rows. Numbers then become `(x - mean_) / scale_`.
    extent_ : Extent
        Where the training numbers lie. A number far beyond them counts as missing, with a warning that names it.
    """

    fitted_fields: ClassVar = ("median_", "mean_", "scale_", "extent_", "domain_")
    extent_: Extent | None

    def __init__(self, columns: Columns) -> None:
        self.columns = columns

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the medians, means and standard deviations."""
        numbers = self._numbers(self._by_name(X), None)
        self.domain_: Domain | None = None
        numbers[:, np.isnan(numbers).all(axis=0)] = 0.0
        self.median_ = (np.nanmedian if np.isnan(numbers).any() else np.median)(numbers, axis=0)
        numbers = np.where(np.isnan(numbers), self.median_, numbers)
        self.mean_ = numbers.mean(axis=0)
        self.scale_ = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), 1.0)
        self.extent_ = Extent.of(numbers, self.median_)
        return self

    def learn_domain(self, X: pd.DataFrame, target: str, y: np.ndarray | None) -> None:
        """Note where the training rows lie, for warnings and suggestions. `fit` leaves it out, to spare each fold."""
        numbers = self._numbers(self._by_name(X), None)
        some = X.iloc[np.random.default_rng(0).permutation(len(X))[:MOST_ROWS]]
        self.domain_ = Domain.of(target, y, numbers, self.transform(some).to_numpy())

    def feature_places(self) -> dict[str, np.ndarray]:
        """The positions of each column's features."""
        gaps = [name for name, kind in self.numeric_columns.items() if kind == GAPS]
        levels = [name for name, kind in self.columns.items() if isinstance(kind, list) for _ in kind]
        places: dict[str, list[int]] = {name: [] for name in self.columns}
        for position, name in enumerate([*self.numeric_columns, *gaps, *levels]):
            places[name].append(position)
        return {name: np.array(each, int) for name, each in places.items()}

    def transform(self, X: Any) -> pd.DataFrame:
        """The numeric columns, then the marks of their gaps, then those of the categories."""
        check_is_fitted(self)
        frame = self._by_name(X)
        numbers = self._numbers(frame, self.extent_)
        blocks = [(np.where(np.isnan(numbers), self.median_, numbers) - self.mean_) / self.scale_]
        blocks.append(np.isnan(numbers[:, [kind == GAPS for kind in self.numeric_columns.values()]]))
        for name, levels in self.columns.items():
            if isinstance(levels, list):
                blocks.append(level_codes(frame[name], levels)[:, None] == np.arange(len(levels)))
        return pd.DataFrame(np.hstack(blocks), columns=self.get_feature_names_out(), index=frame.index)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Names such as `age` and `colour=red`."""
        categories = {name: levels for name, levels in self.columns.items() if isinstance(levels, list)}
        gaps = [f"{name} is missing" for name, kind in self.numeric_columns.items() if kind == GAPS]
        names = [
            *self.numeric_columns,
            *gaps,
            *(f"{name}={level}" for name, levels in categories.items() for level in levels),
        ]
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

    @property
    def numeric_columns(self) -> Columns:
        return {name: kind for name, kind in self.columns.items() if not isinstance(kind, list)}

    def _numbers(self, frame: pd.DataFrame, extent: Extent | None) -> np.ndarray:
        numeric = frame.iloc[:, [not isinstance(kind, list) for kind in self.columns.values()]]
        if all(dtype.kind in "fiub" for dtype in numeric.dtypes.tolist()):
            numbers = _as_array(numeric)
            if extent is None or not extent.excludes(numbers).any():
                return numbers
        cells = {str(name): series_cells(_with_truths_as_numbers(column)) for name, column in numeric.items()}
        reader = InputReader(Table("X", cells, frame.index.to_numpy()), np.arange(len(frame)))
        numbers = _as_array(
            reader.columns(self.numeric_columns, extent.by_name(self.numeric_columns) if extent else {})
        )
        for note in reader.notes():
            warnings.warn(note, stacklevel=2)
        return numbers

    def extents(self) -> dict[str, Extent]:
        """`extent_` by column."""
        return self.extent_.by_name(self.numeric_columns) if self.extent_ else {}


def _as_array(numeric: pd.DataFrame) -> np.ndarray:
    # One memory layout, so that sums are taken in one order whatever the frame's history.
    return np.array(numeric.to_numpy(dtype=float, na_value=np.nan), order="C")


def _with_truths_as_numbers(column: pd.Series) -> pd.Series:
    return column.astype(float) if pd.api.types.infer_dtype(column) == "boolean" else column
