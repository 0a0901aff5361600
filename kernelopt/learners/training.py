"""Training and validation rows, prepared once and shared by every candidate of a search."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import diags_array
from sklearn.utils.validation import check_array, check_X_y, validate_data

from kernelopt.kernels import Features, Kernel, Precomputed
from kernelopt.kernels.pairs import Pairs
from kernelopt.kernels.sparse import SparseRows, dense, shifted
from kernelopt.learners.replicates import Replicates
from kernelopt.learners.target_transform import TargetTransform
from kernelopt.runtime.memory import scratch

_LEAST_RARE_WORDS = 100  # columns, from which a matrix may be a vocabulary
_SPARSE_BY = 10  # columns for each value that is not 0, from which sparse products are the quicker
_RARE_SHARE = 0.25  # of the rows, at most, hold a rare word
_WIDEST_WORD = 2  # units of standard deviation, beyond which a column is a measurement, such as an income


@dataclass(frozen=True, eq=False)
class Scaling:
    """Subtract `mean` and divide by `unit`, column by column."""

    mean: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray, enabled: bool = True) -> "Scaling":
        if not enabled:
            return cls(np.zeros(values.shape[1]), np.ones(values.shape[1]))
        features = Features(values, weights)
        with np.errstate(over="ignore", invalid="ignore"):
            deviation = np.sqrt(features.variances)
            mean = features.origin + features.average(shifted(values, features.origin))
        if not np.isfinite(deviation).all():
            raise ValueError("Some values are too large to square (about 1e150). Divide those columns by a constant.")
        return cls(mean, np.where(deviation > 1e-14 * abs(mean), deviation, 1.0))  # else constant, but for rounding

    @classmethod
    def of_features(cls, X: np.ndarray, weights: np.ndarray, enabled: bool = True) -> "Scaling":
        """A vocabulary's words share one unit: standardised, a rare one would outweigh all the others of its row."""
        scaling = cls.of(X, weights, enabled)
        has_room_for_words = X.shape[1] >= _LEAST_RARE_WORDS and not dense(X[:2]).all()  # spares most data a pass
        if enabled and has_room_for_words and (is_word := _may_be_words(X, weights)).any():
            peaks = np.maximum(dense(X.max(axis=0)), -dense(X.min(axis=0))).ravel()[is_word]
            unit = max(1.0, float(np.median(peaks[peaks > 0])))  # 1 for tf-idf
            is_word &= scaling.unit <= _WIDEST_WORD * unit
            scaling.mean[is_word], scaling.unit[is_word] = 0, unit
        return scaling

    def __call__(self, values: Any) -> np.ndarray:
        """Sparse values stay so, if they are wide and only a few of their columns are centred."""
        if not isinstance(values, np.ndarray):
            if np.count_nonzero(self.mean) + values.nnz / len(values) < len(self.mean) / _SPARSE_BY > _LEAST_RARE_WORDS:
                return SparseRows(shifted(values, self.mean) @ diags_array(1 / self.unit))
            values = dense(values)
        if not self.mean.any() and (self.unit == 1).all():
            return values
        scaled = np.subtract(values, self.mean, order="C")
        scaled /= self.unit
        return scaled

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.unit + self.mean


def _may_be_words(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A mask of the columns that may be a vocabulary's weights or counts. It is empty for a table, one-hot or not.

    The values decide, since a `ColumnTransformer` may give one fold as a sparse matrix and the next as a dense one.
    """
    features, is_used, none = Features(X, weights), X != 0, np.zeros(X.shape[1], bool)
    shares = features.average(is_used)
    is_rare = (shares > 0) & (shares <= _RARE_SHARE)
    if is_rare.sum() < _LEAST_RARE_WORDS:
        return none
    is_flag = (is_used != X).sum(axis=0) == 0
    if (is_rare & ~is_flag).sum() >= _LEAST_RARE_WORDS:
        return ~none
    # One-hot columns give each row the same number of ones, or nearly so where a level was dropped.
    n_ones = (is_used @ (1.0 * is_flag))[:, None]
    return (
        ((round(X) if isinstance(X, SparseRows) else X.round()) != X).sum(axis=0) == 0
        if Features(n_ones, weights).variances[0] > 1
        else none
    )


class Targets(NamedTuple):
    """Where each training row stood in X, and its target: a number among the `classes`, or values under `scaling`."""

    indices: np.ndarray
    values: np.ndarray
    class_weights: np.ndarray | float = 1.0
    classes: np.ndarray | None = None
    scaling: Scaling | None = None
    is_vector: bool = True
    transform: TargetTransform | None = None


@dataclass(eq=False)
class TrainingSet:
    """The rows of positive weight among the `n_given` of X, scaled, and for a classifier sorted by class.

    `weights` are sample weights times class weights. `pairs` sets the rows against the basis: all of them, or those at
    the ascending positions `landmarks`.
    """

    features: Features
    scaling: Scaling
    coded: Targets
    weights: np.ndarray
    n_given: int
    landmarks: np.ndarray | None
    pairs: Pairs

    @property
    def targets(self) -> np.ndarray:
        """Class numbers of shape (n_samples,), or scaled targets of shape (n_targets, n_samples)."""
        return self.coded.values

    @property
    def indices(self) -> np.ndarray:
        return self.coded.indices

    @cached_property
    def basis_indices(self) -> np.ndarray:
        return self.indices if self.landmarks is None else self.indices[self.landmarks]

    @cached_property
    def units(self) -> np.ndarray:
        """Equal for rows that give each other away."""
        return Replicates.among(self.features.rows).units

    @cached_property
    def class_ends(self) -> np.ndarray:
        """Class c has the rows from `class_ends[c]` up to `class_ends[c + 1]`."""
        return np.searchsorted(self.targets, np.arange(self.targets[-1] + 2))

    @cached_property
    def real_targets(self) -> np.ndarray:
        """What a squared error is taken against, shape (n_outputs, n_samples): classes are ±1, one against the rest."""
        if self.coded.classes is None:
            return self.targets
        n_classes = len(self.coded.classes)
        return 2.0 * (self.targets == np.arange(int(n_classes == 2), n_classes)[:, None]) - 1

    def take(self, rows: np.ndarray) -> "TrainingSet":
        """The rows at these ascending positions, under the same scaling, as if they were all of X."""
        weights = None if self.features.weights is None else self.features.weights[rows]
        features = replace(self.features, rows=self.features.rows[rows], weights=weights)
        coded = self.coded._replace(indices=np.arange(len(rows)), values=self.targets[..., rows], class_weights=1.0)
        pairs = Pairs(features.rows, features.rows)
        return TrainingSet(features, self.scaling, coded, self.weights[rows], len(rows), None, pairs)

    def diagonal(self, kernel: Kernel) -> np.ndarray:
        """k(x, x) for each row. Refuses a kernel whose values overflow."""
        rows = self.pairs.rows
        own = rows[np.arange(len(rows)), self.indices] if isinstance(kernel, Precomputed) else kernel.diagonal(rows)
        if not abs(own).max() < 1e100:
            raise ValueError(f"The values of {kernel!r} overflow. Scale the features, or lower gamma or degree.")
        return own

    def gram(self, kernel: Kernel, dtype: type = np.float64) -> np.ndarray:
        """The rows against the basis, in a buffer that the next call may overwrite."""
        return kernel.matrix(self.pairs, scratch("gram", self.pairs.shape, dtype))

    def kernel_rows(self, kernel: Kernel, rows: slice | np.ndarray) -> np.ndarray:
        """Some of the rows against the basis."""
        return kernel.matrix(Pairs(self.pairs.rows[rows], self.pairs.basis))


@dataclass(eq=False)
class Query:
    """Checked and scaled rows to predict. With their `pairs`, the models along a path of C share the kernel values."""

    rows: np.ndarray
    pairs: Pairs | None = None
    _last: tuple[Kernel, np.ndarray] | None = field(default=None, init=False)

    def shared_values(self, kernel: Kernel, basis: np.ndarray) -> np.ndarray | None:
        """The kernel against `basis`, if the pairs are with that basis and few enough to hold whole."""
        if self.pairs is None or self.pairs.basis is not basis or len(self.rows) * len(basis) > 2**24:
            return None
        if self._last is None or self._last[0] is not kernel:
            self._last = kernel, kernel.matrix(self.pairs, scratch("query", self.pairs.shape, np.float64))
        return self._last[1]


def validated(learner: Any, X: Any, *y: Any, reset: bool = True, **options: Any) -> Any:
    """scikit-learn's `validate_data`, spared the checks that plain numbers need not pass: they outlast a small fit."""
    if _is_plain(X, 2) and X.dtype == float and all(_is_plain(each, 1) and len(each) == len(X) for each in y):
        return validate_data(learner, X, *y, reset=reset, skip_check_array=True)
    options |= {"dtype": np.float64, "accept_sparse": "csr"}
    if not is_table_of_floats(X):
        return validate_data(learner, X, *y, reset=reset, **options)
    validate_data(learner, X, *y, reset=reset, skip_check_array=True)
    values = X.to_numpy()
    if y:
        return check_X_y(values, *y, estimator=learner, **options)
    return check_array(values, estimator=learner, input_name="X", **options)


def _is_plain(values: Any, n_dims: int) -> bool:
    is_numeric = type(values) is np.ndarray and values.ndim == n_dims and values.dtype.kind in "biuf"
    return is_numeric and values.size > 0 and bool(np.isfinite(values).all())


def is_table_of_floats(X: Any) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2 and set(X.dtypes) == {np.dtype(float)}


def as_rows(X: Any) -> np.ndarray:
    return X if isinstance(X, np.ndarray) else SparseRows(X)


def checked_weights(sample_weight: Any, n_samples: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_samples)
    weights = np.array(sample_weight, dtype=float)
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight has shape {weights.shape}; it needs one number for each of {n_samples} rows.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("Each sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero. Give at least one row a positive weight.")
    return weights
