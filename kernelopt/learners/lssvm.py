"""Least-squares support vector machines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from kernelopt.kernels import Features, Kernel, as_kernel
from kernelopt.kernels.pairs import Pairs
from kernelopt.learners.base import KernelMachine, Solution
from kernelopt.learners.cell_model import AnyModel
from kernelopt.learners.classifier import Classifier, calibrate, pair_runs
from kernelopt.learners.expansion import Expansion, class_pairs
from kernelopt.learners.gradient_fit import optimism
from kernelopt.learners.links import Classes, Quantities
from kernelopt.learners.lssvm_error_bars import KeptTargets, OnLandmarks
from kernelopt.learners.lssvm_system import Evidence, System, Units, system_for
from kernelopt.learners.model import Model, Uncertainty
from kernelopt.learners.regressor import RegressorWithIntervals
from kernelopt.learners.training import TrainingSet
from kernelopt.runtime.checks import check_choice
from kernelopt.solvers.leave_one_out import residual_path
from kernelopt.solvers.probabilities import fit_softmax
from kernelopt.solvers.robust import WEIGHT_FUNCTIONS, reweight

_SOFTMAX_FROM = 8  # classes, among which the doubts of all the pairs' sigmoids would add up


class LeastSquares(KernelMachine):
    """An LS-SVM. One fit gives all its leave-one-out predictions, and a `C` fitted by gradient holds for it."""

    path_parameter = "C"
    C: float

    def solve(self, training: TrainingSet, kernel: Kernel, values: list[float]) -> Iterator[Solution]:
        system, targets = system_for(training, kernel), training.real_targets
        for C, (coefficients, intercepts) in zip(values, system.path(targets, training.weights, values), strict=True):
            left_out = self._left_out_outputs(training, kernel, system, C) if self._is_calibrated else None
            calibration = None if left_out is None else self._calibration_from(training, left_out)
            uncertainty = self._uncertainty(training, kernel, training.weights[None], C)
            if isinstance(uncertainty, KeptTargets) and left_out is not None and training.coded.scaling:
                uncertainty = replace(uncertainty, left_out=left_out.T)
            yield Solution(Expansion(coefficients.T, intercepts), calibration=calibration, uncertainty=uncertainty)

    @property
    def _is_calibrated(self) -> bool:
        raise NotImplementedError

    def _calibration_from(self, training: TrainingSet, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def _left_out_outputs(self, training: TrainingSet, kernel: Kernel, system: System, C: float) -> np.ndarray:
        """Shape (n_samples, n_outputs). Rows with equal inputs are left out together."""
        targets, weights, units = training.real_targets, training.weights, training.units
        if not kernel.definite:
            return (targets - system.left_out_residuals(targets, weights, C)).T
        return system.left_out_predictions(targets, weights, C, Units(units, weights)).T[units]

    def left_out_predictions(self, training: TrainingSet) -> np.ndarray:
        """Each row's calibrated prediction or probabilities by a fit to the other settings, in the order of X."""
        self.check_memory(len(training.indices))
        kernel = as_kernel(self.kernel).fitted(training.features)
        outputs = self._left_out_outputs(training, kernel, system_for(training, kernel), self.C)
        link, order = self._link(training, self._calibration_from(training, outputs)), np.argsort(training.indices)
        if isinstance(link, Quantities):
            return link.predict(link.scaling.undo(outputs))[order]
        return cast(Classes, link).probabilities(outputs)[order]

    def _uncertainty(self, training: TrainingSet, kernel: Kernel, weights: np.ndarray, C: float) -> Uncertainty | None:
        kept = KeptTargets(training.real_targets, weights, C, training.weights if self.outlier_rule else None)
        if kernel.definite is False or self.is_pairwise:
            return None
        return kept if training.landmarks is None else OnLandmarks(kept, training) if training.coded.scaling else None

    def hold(self, model: AnyModel, training: TrainingSet) -> Self:
        self.model_ = model.for_storage()  # on landmarks, this makes the error bars and lets go of the training rows
        return self._expect(training)

    def memory_needed(self, n_samples: int) -> float:
        if self.n_landmarks is not None and self.n_landmarks < n_samples:
            return 128 * self.n_landmarks**2 + 2**25  # the rows go by in blocks
        return super().memory_needed(n_samples)

    def evidence(self) -> Evidence:
        """The Bayesian evidence for this kernel and C, summed over the outputs, on the scaled targets."""
        model, kept = self._model, self._model.uncertainty
        if model.kernel.definite is False:
            raise ValueError(f"The evidence has no meaning for the indefinite kernel {model.kernel!r}. Use another.")
        if not isinstance(kept, KeptTargets) or not isinstance(model, Model):
            raise ValueError(
                "The evidence needs the features, and an exact fit: no precomputed kernel, cells or landmarks."
            )
        system, weights = kept.system(model), np.broadcast_to(kept.weights, kept.targets.shape)
        return Evidence.total([system.evidence(*pair, kept.C) for pair in zip(kept.targets, weights, strict=True)])

    def leave_one_out_obstacle(self, training: TrainingSet) -> str | None:
        """Why the closed form would differ from refitting without each row; None if it would not."""
        if self.scale and not self.is_pairwise:
            return "scale=True scales the features anew without each row"
        if training.landmarks is not None or self.has_cells(len(training.indices)):
            return "the cells or landmarks are drawn anew without each row"
        # A default gamma, or a sum's normalisation, follows the rows: see whether other rows give another kernel.
        features, probe = training.features, Pairs(training.pairs.rows[:8], training.pairs.basis[:8])
        kernel = as_kernel(self.kernel)
        others = replace(features, rows=features.rows * 1.5) if kernel.interpolates else Features(features.rows[:1])
        first, second = (kernel.fitted(rows).matrix(probe) for rows in (features, others))
        if not np.array_equal(first, second):
            return "the kernel is adapted anew without each row"
        return None

    def leave_one_out(self, training: TrainingSet, values: Sequence[float] | None = None) -> Iterator[np.ndarray]:
        """For each of the ascending `values` of C, every training row's prediction by a fit to all the others."""
        self.check_memory(len(training.indices))
        values = values or [self.C]
        for C in values:
            self.with_params({"C": C}).check_settings()
        targets, link = training.real_targets, cast(Quantities | Classes, self._link(training))
        gram = training.gram(as_kernel(self.kernel).fitted(training.features))
        for residuals in residual_path(gram, targets, training.weights, values):
            outputs, scaling = (targets - residuals).T, training.coded.scaling
            yield link.predict(scaling.undo(outputs) if scaling else outputs)


@dataclass(eq=False, repr=False, kw_only=True)
class LSSVC(LeastSquares, Classifier):
    """Least-squares support vector classifier; one against the rest for more than two classes.

    Parameters
    ----------
    C : float
        The weight of the squared errors: LS-SVMlab's `gam`.
    probability : bool
        Calibrate probabilities on the leave-one-out decision values, at about three times the cost.
    kernel, class_weight, scale, n_landmarks, cell_size, random_state
        As for `SVC`.
    """

    path_range = (1e-2, 5.0, 1e4)
    by_pairs = False

    C: float = 1.0
    probability: bool = False

    _is_calibrated = property(lambda self: self.probability)

    def _left_out_outputs(self, training: TrainingSet, kernel: Kernel, system: System, C: float) -> np.ndarray:
        targets, outputs = training.real_targets.T, super()._left_out_outputs(training, kernel, system, C)
        outputs += (outputs - targets) * (optimism(kernel, training.units.max() + 1) - 1)
        # Without its only row a class cannot be predicted, so that row counts as modestly right.
        alone = np.bincount(training.targets)[training.targets] == 1
        outputs[alone] = targets[alone] / 2
        return outputs

    def _calibration_from(self, training: TrainingSet, outputs: np.ndarray) -> np.ndarray:
        first, second = class_pairs(len(training.class_ends) - 1)
        if outputs.shape[1] >= _SOFTMAX_FROM:  # as pairs' log odds, which couple to the same probabilities
            slope, offsets = fit_softmax(outputs, training.targets, training.weights)
            return np.array([np.full(len(first), slope), offsets[second] - offsets[first]])
        margins = []
        for i, j, (one, other) in zip(first, second, pair_runs(training), strict=True):
            rows = outputs[np.r_[one.start : one.stop, other.start : other.stop]]
            margins.append(rows[:, 0] if rows.shape[1] == 1 else rows[:, j] - rows[:, i])
        return calibrate(training, margins)

    def leave_one_out_obstacle(self, training: TrainingSet) -> str | None:
        if self.probability or self.class_weight == "balanced":
            return "probabilities and balanced class weights are fitted anew without each row"
        if np.bincount(training.targets).min() == 1:
            return "a class has only one row"
        return super().leave_one_out_obstacle(training)


@dataclass(eq=False, repr=False, kw_only=True)
class LSSVR(LeastSquares, RegressorWithIntervals):
    """Least-squares support vector regression: kernel ridge regression with an intercept.

    Parameters
    ----------
    C : float
        The weight of the squared errors: LS-SVMlab's `gam`.
    robust : {"hampel", "huber", "logistic", "myriad"}, optional
        Refit, with less weight on rows with unusual residuals, until the fit settles.
    floor : float, optional
        The least value of predictions and intervals, such as 0 for a price or a count. It does not change the fit.
    target_transform : {"log", "sqrt"}, optional
        Fit a skewed target that is never negative on that scale. Predictions are its mean, in its own units.
    kernel, scale, n_landmarks, cell_size, random_state
        As for `SVC`. `scale` standardises the target too.

    Attributes
    ----------
    robust_weights_ : ndarray shaped like y
        With `robust`, each training row's weight, from 0 to 1.
    """

    path_range = (1e-1, 30.0, 1e6)
    robust_weights_ = property(lambda self: self._detail("robust_weights"))

    C: float = 1.0
    robust: str | None = None

    _is_calibrated = property(lambda self: self.target_transform is not None)

    @property
    def outlier_rule(self) -> str | None:
        return self.robust

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("robust", self.robust, (None, *WEIGHT_FUNCTIONS))

    def solve(self, training: TrainingSet, kernel: Kernel, values: list[float]) -> Iterator[Solution]:
        if self.robust is None:
            yield from super().solve(training, kernel, values)
            return
        system = system_for(training, kernel)
        for C in values:
            fits = (system.weighted_fit(target, C) for target in training.targets)
            duals, weights = zip(*(reweight(fit, training.weights, self.robust) for fit in fits), strict=True)
            coefficients, intercepts = (np.concatenate(part) for part in zip(*duals, strict=True))
            by_row = np.zeros((training.n_given, len(weights)))
            by_row[training.indices] = np.transpose(weights)
            details = {"robust_weights": self._link(training).shaped_like_y(by_row)}
            uncertainty = self._uncertainty(training, kernel, training.weights * weights, C)
            yield Solution(Expansion(coefficients.T, intercepts), uncertainty=uncertainty, details=details)

    def leave_one_out_obstacle(self, training: TrainingSet) -> str | None:
        if self.robust or self.target_transform:
            return "robust weights and a target's transform are fitted anew without each row"
        return super().leave_one_out_obstacle(training)
