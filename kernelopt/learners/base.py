"""What a learner offers a search, and what the six share: parameters, preparing rows, and holding a fitted model."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache, partial
from typing import Any, ClassVar, Self, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from kernelopt.kernels import Features, Kernel, Precomputed, as_kernel
from kernelopt.kernels.pairs import Pairs
from kernelopt.kernels.sparse import dense
from kernelopt.learners.cell_model import AnyModel, CellModel
from kernelopt.learners.expansion import Expansion
from kernelopt.learners.fitted_views import FittedViews
from kernelopt.learners.links import Link
from kernelopt.learners.model import Model, Uncertainty
from kernelopt.learners.partition import LARGEST, Partition
from kernelopt.learners.training import Query, Scaling, Targets, TrainingSet, as_rows, checked_weights, validated
from kernelopt.runtime.checks import check_choice, check_count, check_number
from kernelopt.runtime.executors import spread
from kernelopt.runtime.memory import Allowance, fits_in_memory, memory_budget
from kernelopt.runtime.threads import one_blas_thread
from kernelopt.space import Dimension, LogUniform

_THREADS_FROM = 700**3  # rows² × (rows + features)


@dataclass(frozen=True, eq=False)
class Solution:
    """What `solve` found. The expansion is for the scaled targets, over the basis or the positions `kept` of it.

    A classifier with probabilities gives a `calibration` for `Classes`, or else a whole `link`. A regressor may give
    its held-out outputs as `calibration`. The other fields are those of `Model`.
    """

    expansion: Expansion
    converged: bool = True
    calibration: np.ndarray | None = None
    link: Link | None = None
    kept: np.ndarray | None = None
    uncertainty: Uncertainty | None = None
    details: Mapping[str, float | np.ndarray] = field(default_factory=dict)


@cache
def _parameter_names(constructor: Callable[..., None]) -> list[str]:
    return list(inspect.signature(constructor).parameters)[1:]


@dataclass(eq=False, repr=False)
class KernelMachine(FittedViews, BaseEstimator):
    """The protocol between a learner and a search. A subclass of `Classifier` or `Regressor` implements `solve`.

    A search calls `prepare` and `validation_pairs` once a fold, and `fit_path` for each kernel. `fit` is `prepare`,
    `fit_path` with one value, and `hold`. `SVC` describes the parameters.
    """

    kernel: Any = None
    _: KW_ONLY
    scale: bool = True
    n_landmarks: int | None = None
    cell_size: int | None = None
    random_state: Any = 0
    model_: AnyModel = field(init=False)

    fitted_fields: ClassVar = ("model_", "n_features_in_", "feature_names_in_")
    """What a model file holds besides the parameters."""
    path_parameter: ClassVar[str | None] = None
    """The parameter of which `solve` serves many values for little more than the price of one."""
    path_range: ClassVar[tuple[float, float, float]] = (1e-2, 1.0, 1e4)
    """Its low end, a good start and its high end, for a kernel whose values are near 1."""
    preparation_parameters: ClassVar[tuple[str, ...]] = (
        "scale",
        "n_landmarks",
        "random_state",
        "class_weight",
        "target_transform",
    )
    """The parameters on which `prepare` depends."""

    def solve(self, training: TrainingSet, kernel: Kernel, values: list[float]) -> Iterator[Solution]:
        """A solution for each of `values` of the path parameter, or just one if the learner has none.

        Where a larger value changes nothing, yield the same object again, and it will not be scored twice.
        """
        raise NotImplementedError(f"{type(self).__name__} must implement solve, which yields Solution objects.")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X of shape (n_samples, n_features). A weight of 2 counts a row twice, and 0 leaves it out."""
        training = self.prepare(X, y, sample_weight)
        # On a small problem, NumPy's and SciPy's pools of BLAS threads only get in each other's way.
        n_rows, n_features = training.pairs.rows.shape
        with one_blas_thread() if n_rows**2 * (n_rows + n_features) < _THREADS_FROM else nullcontext():
            (model,) = self.fit_path(training)
            self.hold(model, training)
        if not model.converged:
            remedy = "Scale the features, or choose a smaller C or gamma."
            warnings.warn(f"{type(self).__name__} did not converge. {remedy}", ConvergenceWarning, stacklevel=2)
        return self

    def prepare(self, X: Any, y: Any, sample_weight: Any = None, allowance: Allowance | None = None) -> TrainingSet:
        """Check and scale the rows. With an `allowance`, their distances are kept for the next fit."""
        self.check_settings()
        checker = self.with_params({})  # on which scikit-learn notes the columns
        X, y = checker._validate(X, y)
        weights = checked_weights(sample_weight, len(y))
        coded = self._code_targets(y, weights)
        if self.is_pairwise and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be a square matrix, not of shape {X.shape}.")
        X, weights, landmarks = (
            (dense(X) if self.is_pairwise else as_rows(X))[coded.indices],
            weights[coded.indices],
            None,
        )
        if self.n_landmarks is not None and self.n_landmarks < len(X):
            landmarks = np.sort(check_random_state(self.random_state).choice(len(X), self.n_landmarks, replace=False))
        scaling = Scaling.of_features(X, weights, self.scale and not self.is_pairwise)
        features = Features(scaling(X), weights, checker.column_names, scaling.unit, scaling.mean)
        basis = coded.indices[:, None] if self.is_pairwise else features.rows
        pairs = Pairs(features.rows, basis if landmarks is None else basis[landmarks], allowance)
        return TrainingSet(features, scaling, coded, weights * coded.class_weights, len(y), landmarks, pairs)

    def validation_pairs(self, training: TrainingSet, X: Any, allowance: Allowance | None = None) -> Pairs:
        """Check and scale rows that the models of `training` will predict, and pair them with its basis."""
        rows = self.with_params({})._expect(training)._rows(X)
        return Pairs(training.scaling(rows), training.pairs.basis, allowance)

    def fit_path(self, training: TrainingSet, values: Sequence[float] | None = None) -> Iterator[AnyModel]:
        """A model for each of the ascending, finite `values` of `path_parameter`, by default for its own."""
        self.check_memory(len(training.indices))
        name = self.path_parameter
        values = list(values or ([getattr(self, name)] if name else []))
        (self.with_params({name: values[0]}) if name and values[0] != getattr(self, name) else self).check_settings()
        kernel = as_kernel(self.kernel).fitted(training.features)
        if self.has_cells(len(training.indices)):
            return iter(self._fit_cells(training, kernel, values))
        return self._models(training, kernel, values)

    def _models(self, training: TrainingSet, kernel: Kernel, values: list[float]) -> Iterator[Model]:
        solutions, last = self.solve(training, kernel, values), None
        for _ in range(len(values) or 1):
            with np.errstate(over="ignore", invalid="ignore"):
                if (solution := next(solutions)) is not last:
                    model, last = self._model_of(training, kernel, solution), solution
            yield model

    def has_cells(self, n_samples: int) -> bool:
        return self.cell_size is not None and self.cell_size < n_samples

    def _fit_cells(self, training: TrainingSet, kernel: Kernel, values: list[float]) -> list[CellModel]:
        if self.is_pairwise or not kernel.interpolates or not isinstance(training.features.rows, np.ndarray):
            raise ValueError("cell_size needs dense features. For words or a given kernel matrix, set n_landmarks.")
        partition, cells = Partition.of(training, kernel, cast(int, self.cell_size))
        parts = [(training.take(rows), training.indices[rows]) for rows in cells]
        bytes_each = self.memory_needed(max(map(len, cells)))
        paths = spread(partial(self.with_params({})._fit_cell, kernel, values), parts, "Fitting cells", bytes_each)
        return [CellModel(partition, models) for models in zip(*paths, strict=True)]

    def _fit_cell(self, kernel: Kernel, values: list[float], part: tuple[TrainingSet, np.ndarray]) -> list[Model]:
        training, indices = part
        models = self._models(training, kernel, values)
        return [replace(model, support=indices[model.support], details={}) for model in models]

    def hold(self, model: AnyModel, training: TrainingSet) -> Self:
        """Become the fitted estimator of a model from `fit_path`."""
        self.model_ = model.pruned()
        return self._expect(training)

    def ranges(self, training: TrainingSet) -> dict[str, tuple[Dimension, float]]:
        """The learner's own parameters to tune, each with a range that suits the data and a good start."""
        if self.path_parameter is None:
            return {}
        own = training.diagonal(as_kernel(self.kernel).fitted(training.features))
        size = (float(abs(own).mean()) or 1.0) * float(training.weights.mean())
        low, start, high = (float(f"{value / size:.3g}") for value in self.path_range)
        return {self.path_parameter: (LogUniform(low, high), start)}

    @property
    def outlier_rule(self) -> str | None:
        """The weight function by which a robust learner discounts outliers. A search then discounts them too."""
        return None

    def check_settings(self) -> None:
        """Refuse a parameter that no data could make valid."""
        check_choice("scale", self.scale, (True, False))
        if self.n_landmarks is not None:
            check_count("n_landmarks", self.n_landmarks)
        if self.cell_size is not None:
            check_count("cell_size", self.cell_size, at_least=10)
            if self.n_landmarks is not None:
                raise ValueError("Set either cell_size or n_landmarks.")
        if self.path_parameter:
            check_number(self.path_parameter, getattr(self, self.path_parameter), above=0)

    def memory_needed(self, n_samples: int) -> float:
        """The bytes that a fit takes at its peak; by default two kernel matrices."""
        return 16 * n_samples * min(n_samples, self.n_landmarks or n_samples)

    def rows_at_once(self, n_samples: int) -> int:
        return min(n_samples, int(LARGEST * (self.cell_size or n_samples)))

    def check_memory(self, n_samples: int) -> None:
        if not fits_in_memory(needed := self.memory_needed(self.rows_at_once(n_samples))):
            remedy = "Lower n_landmarks." if self.n_landmarks else "Set cell_size (try 2000) or n_landmarks (try 1000)."
            raise MemoryError(
                f"{type(self).__name__} on {n_samples:,} rows needs {needed / 1e9:,.1f} GB, and "
                f"{memory_budget() / 1e9:,.1f} GB may be used here. {remedy}"
            )

    def _validate(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def _code_targets(self, y: np.ndarray, weights: np.ndarray) -> Targets:
        raise NotImplementedError

    def _link(self, training: TrainingSet, calibration: np.ndarray | None = None) -> Link:
        raise NotImplementedError

    def _model_of(self, training: TrainingSet, kernel: Kernel, found: Solution) -> Model:
        expansion, basis, support = found.expansion, training.pairs.basis, training.basis_indices
        if scaling := training.coded.scaling:
            expansion = Expansion(expansion.coefficients * scaling.unit, scaling.undo(expansion.intercepts))
        if not expansion.is_finite():
            raise ValueError(f"The fit overflowed with {kernel!r}. Scale the features, or lower gamma, degree or C.")
        if found.kept is not None:
            basis, support = basis[found.kept], support[found.kept]
        link = found.link or self._link(training, found.calibration)
        rest = found.converged, found.uncertainty, found.details
        return Model(training.scaling, kernel, basis, expansion, link, support, *rest)

    def _expect(self, training: TrainingSet) -> Self:
        """Take the columns of `training` as those that new rows must have."""
        self.n_features_in_ = len(training.scaling.unit)
        if training.features.names is not None:
            self.feature_names_in_ = np.asarray(training.features.names, dtype=object)
        elif self.column_names is not None:
            del self.feature_names_in_
        return self

    def _ask(self, X: Any) -> Query:
        return self._model.query(self._rows(X))

    def _rows(self, X: Any) -> np.ndarray:
        return (dense if self.is_pairwise else as_rows)(validated(self, X, reset=False))

    def set_params(self, **params: Any) -> Self:
        """Set parameters. `kernel__name` replaces the kernel by a changed copy, so a shared kernel stays as it was."""
        known, of_kernel = _parameter_names(type(self).__init__), {}
        for name, value in params.items():
            if name.startswith("kernel__"):
                of_kernel[name.removeprefix("kernel__")] = value
            elif name in known:
                setattr(self, name, value)
            elif name in as_kernel(self.kernel).get_params():
                raise ValueError(f"{name!r} is a parameter of the kernel. Write 'kernel__{name}'.")
            else:
                check_choice(f"{type(self).__name__} parameter", name, [*known, "kernel__..."])
        if of_kernel:
            self.kernel = as_kernel(self.kernel).with_params(of_kernel)
        return self

    def with_params(self, params: dict[str, Any]) -> Self:
        """An unfitted copy with other parameters, a hundred times quicker than `clone`."""
        kind = type(self)
        return kind(**{name: getattr(self, name) for name in _parameter_names(kind.__init__)}).set_params(**params)

    @property
    def is_pairwise(self) -> bool:
        """Whether X holds kernel values."""
        return self.kernel == "precomputed" if isinstance(self.kernel, str) else isinstance(self.kernel, Precomputed)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise, tags.input_tags.sparse = self.is_pairwise, True
        return tags
