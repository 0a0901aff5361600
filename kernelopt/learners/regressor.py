"""Targets, their scaling, and predictions with their uncertainty, for every regressor."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin

from kernelopt.kernels import Kernel
from kernelopt.kernels.pairs import Pairs
from kernelopt.learners.base import KernelMachine, Solution
from kernelopt.learners.links import Quantities
from kernelopt.learners.model import Model
from kernelopt.learners.target_transform import TRANSFORMS, TargetTransform
from kernelopt.learners.training import Scaling, Targets, TrainingSet, validated
from kernelopt.runtime.checks import check_choice, check_number


@dataclass(eq=False, repr=False, kw_only=True)
class Regressor(MultiOutputMixin, RegressorMixin, KernelMachine):
    """Solvers see scaled targets; the model's expansion undoes the scaling, one output for each column."""

    floor: float | None = None
    target_transform: str | None = None

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("target_transform", self.target_transform, (None, *TRANSFORMS))
        if self.floor is not None:
            check_number("floor", self.floor)

    def _validate(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        X, y = validated(self, X, y, multi_output=True)
        try:
            y = np.asarray(y, dtype=float)
        except (TypeError, ValueError) as error:
            raise ValueError(f"A regressor needs numbers in y ({error}). For labels, use a classifier.") from None
        if not np.isfinite(y).all():
            raise ValueError("y contains NaN or infinity. Leave those rows out.")
        return X, y

    def _code_targets(self, y: np.ndarray, weights: np.ndarray) -> Targets:
        rows = np.flatnonzero(weights)
        columns = y.reshape(len(y), -1)[rows]
        transform = TargetTransform.of(self.target_transform, columns) if self.target_transform else None
        columns = transform(columns) if transform else columns
        scaling = Scaling.of(columns, weights[rows], self.scale or bool(transform))
        values = np.ascontiguousarray(scaling(columns).T)
        return Targets(rows, values, scaling=scaling, is_vector=y.ndim == 1, transform=transform)

    def _link(self, training: TrainingSet, calibration: np.ndarray | None = None) -> Quantities:
        """`calibration` has scaled outputs for the training rows, best held out, by which a transform is undone."""
        scaling, transform = cast(Scaling, training.coded.scaling), training.coded.transform
        if transform and calibration is not None:
            transform = transform.calibrated(
                scaling.undo(training.targets.T), scaling.undo(calibration), training.weights
            )
        return Quantities(scaling, training.coded.is_vector, self.floor, transform)

    def _model_of(self, training: TrainingSet, kernel: Kernel, found: Solution) -> Model:
        if training.coded.transform and found.calibration is None:
            basis = training.pairs.basis if found.kept is None else training.pairs.basis[found.kept]
            fitted = kernel.reduce_rows(Pairs(training.pairs.rows, basis), lambda values, _: found.expansion(values))
            found = replace(found, calibration=fitted)
        return super()._model_of(training, kernel, found)

    def predict(self, X: Any) -> np.ndarray:
        """Predictions of shape (n_samples,), or (n_samples, n_targets) if y had columns."""
        return self._model.predict(self._ask(X))


class RegressorWithIntervals(Regressor):
    """One whose solutions have an `uncertainty`."""

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Predictions shaped like y and, with `return_std`, the standard deviation of a new observation."""
        return self._model.with_std(self._ask(X)) if return_std else super().predict(X)

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """`(lower, upper)`, between which a new observation falls with probability `level`."""
        _, lower, upper = self.predict_with_interval(X, level)
        return lower, upper

    def predict_with_interval(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, ...]:
        """`(prediction, lower, upper)`, for the price of the interval alone."""
        return self._model.interval(self._ask(X), level)
