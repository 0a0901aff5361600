"""The LS-SVM on a whole Gram matrix and on landmarks, behind one interface. Targets are (n_outputs, n_samples)."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from kernelopt.kernels import Kernel
from kernelopt.learners.training import TrainingSet
from kernelopt.runtime.memory import scratch
from kernelopt.solvers.leave_one_out import Factor, residual_path
from kernelopt.solvers.lssvm import Refits, solve_path
from kernelopt.solvers.nystroem import FeatureRidge, FeatureVariance
from kernelopt.solvers.refinement import Dual
from kernelopt.solvers.robust import WeightedFit

_SINGLE_PRECISION_FROM, _SINGLE_PRECISION_RIDGE = 1000, 2e-4  # rows, and times the diagonal


@dataclass
class Evidence:
    """The Bayesian view of a fitted LS-SVM, with a flat prior on the intercept and the most likely noise level.

    Attributes
    ----------
    log_evidence : float
        The log marginal likelihood. Greater is better, among models of the same rows.
    effective_parameters : float
        The trace of the smoother matrix.
    weight_cost, error_cost : float
        ½‖w‖² and ½Σe². The fit minimises weight_cost + C·error_cost.
    """

    log_evidence: float
    effective_parameters: float
    weight_cost: float
    error_cost: float

    @classmethod
    def total(cls, parts: list["Evidence"]) -> "Evidence":
        return cls(*np.sum([astuple(part) for part in parts], axis=0).tolist())


class Units:
    """Rows with equal inputs act as one row, which has their mean target and the sum of their weights."""

    def __init__(self, units: np.ndarray, weights: np.ndarray) -> None:
        self.members = csr_array((np.ones(len(units)), (np.arange(len(units)), units)))
        self.weights, self._row_weights = weights @ self.members, weights

    def means(self, values: np.ndarray) -> np.ndarray:
        return (values * self._row_weights) @ self.members / self.weights


LeftOut = tuple[Factor | FeatureVariance, np.ndarray, np.ndarray]
"""A model of the variance, then each unit's predictions and their variance under a fit to the other units."""


class ExactSystem:
    def __init__(self, gram: np.ndarray, definite: bool) -> None:
        self._gram, self._definite = gram, definite

    def path(self, targets: np.ndarray, weights: np.ndarray, Cs: Sequence[float]) -> Iterator[Dual]:
        return solve_path(self._gram, targets, weights, Cs, self._definite)

    def weighted_fit(self, target: np.ndarray, C: float) -> WeightedFit:
        refits = Refits(self._gram, target, self._definite)
        return lambda weights: refits.solve(1 / (C * weights))

    def left_out_residuals(self, targets: np.ndarray, weights: np.ndarray, C: float) -> np.ndarray:
        return next(residual_path(self._gram, targets, weights, [C]))

    def factor(self, weights: np.ndarray, C: float) -> Factor:
        rounding = 1e-14 * len(weights) * abs(self._gram.diagonal()).max()
        try:
            return Factor(self._gram, np.maximum(1 / (C * weights), rounding))
        except np.linalg.LinAlgError:
            raise ValueError("The kernel is indefinite, so a Bayesian variance has no meaning. Use another.") from None

    def left_out_predictions(self, targets: np.ndarray, weights: np.ndarray, C: float, units: Units) -> np.ndarray:
        """Of each unit. They only size errors, so on many rows single precision will do where the ridge is ample."""
        is_ample = 1 / (C * weights.max()) > _SINGLE_PRECISION_RIDGE * abs(self._gram.diagonal()).mean()
        if is_ample and len(weights) >= _SINGLE_PRECISION_FROM:
            with suppress(np.linalg.LinAlgError):
                factor = Factor(self._gram, 1 / (C * weights), scratch("factor", self._gram.shape, np.float32))
                return self._left_out(factor, targets, weights, C, units)[1]
        return self.left_out(targets, weights, C, units)[1]

    def left_out(self, targets: np.ndarray, weights: np.ndarray, C: float, units: Units) -> LeftOut:
        return self._left_out(self.factor(weights, C), targets, weights, C, units)

    @staticmethod
    def _left_out(factor: Factor, targets: np.ndarray, weights: np.ndarray, C: float, units: Units) -> LeftOut:
        diagonal = factor.diagonal(units.members if len(units.weights) < len(weights) else None)
        residuals = factor.coefficients(targets) @ units.members / diagonal
        return factor, units.means(targets) - residuals, np.maximum(1 / diagonal - 1 / (C * units.weights), 0)

    def evidence(self, target: np.ndarray, weights: np.ndarray, C: float) -> Evidence:
        factor, n = self.factor(weights, C), len(target)
        alpha, ridge = factor.coefficients(target[None])[0], 1 / (C * weights)
        cost, error_cost = max(alpha @ target / 2, 1e-300), alpha**2 @ ridge / (2 * C)
        freedom = max(n - 1, 1)
        volume = factor.log_determinant + np.log(factor.total / n)
        log_evidence = -(volume + freedom * (1 + np.log(4 * np.pi * cost / freedom))) / 2
        return Evidence(log_evidence, n - factor.diagonal() @ ridge, cost - C * error_cost, error_cost)


class LandmarkSystem:
    def __init__(self, training: TrainingSet, kernel: Kernel, own: np.ndarray) -> None:
        rows, self._own, self._landmarks = partial(training.kernel_rows, kernel), own, np.asarray(training.landmarks)
        self._ridge = partial(FeatureRidge, rows, rows(self._landmarks), bool(kernel.definite))

    def path(self, targets: np.ndarray, weights: np.ndarray, Cs: Sequence[float]) -> Iterator[Dual]:
        return self._ridge(targets, weights).path(Cs)

    def weighted_fit(self, target: np.ndarray, C: float) -> WeightedFit:
        def fit(weights: np.ndarray) -> tuple[Dual, np.ndarray]:
            ridge = self._ridge(target[None], weights)
            (dual,) = ridge.path([C])
            return dual, target - ridge.fitted_values(dual)[0]

        return fit

    def left_out_residuals(self, targets: np.ndarray, weights: np.ndarray, C: float) -> np.ndarray:
        return targets - self.left_out_predictions(targets, weights, C, Units(np.arange(len(weights)), weights))

    def left_out_predictions(self, targets: np.ndarray, weights: np.ndarray, C: float, units: Units) -> np.ndarray:
        return self.left_out(targets, weights, C, units)[1]

    def left_out(self, targets: np.ndarray, weights: np.ndarray, C: float, units: Units) -> LeftOut:
        ridge = self._ridge(targets, weights)
        residuals = targets - ridge.fitted_values(next(ridge.path([C])))
        known, missed = ridge.variance_parts(C, self._own)
        missed[self._landmarks] = np.delete(missed, self._landmarks).mean()  # a new row is no landmark
        rest = np.maximum(1 - C * weights * known @ units.members, 1e-9)  # 1 − the unit's leverage
        predictions = units.means(targets) - units.means(residuals) / rest
        return ridge.variance(C), predictions, (1 / rest - 1) / (C * units.weights) + units.means(missed)


System = ExactSystem | LandmarkSystem


def system_for(training: TrainingSet, kernel: Kernel) -> System:
    own = training.diagonal(kernel)  # refuses a kernel that overflows
    if training.landmarks is None:
        return ExactSystem(training.gram(kernel), bool(kernel.definite))
    return LandmarkSystem(training, kernel, own)
