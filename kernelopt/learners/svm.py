"""Support vector machines."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from kernelopt.kernels import Kernel
from kernelopt.learners.base import KernelMachine, Solution
from kernelopt.learners.classifier import Classifier, calibrate, pair_runs
from kernelopt.learners.expansion import Expansion, class_pairs
from kernelopt.learners.regressor import Regressor
from kernelopt.learners.svm_gram import SVMGram, memory_needed
from kernelopt.learners.training import TrainingSet
from kernelopt.runtime.checks import check_choice, check_number
from kernelopt.solvers.smo import TOLERANCE, Duals, problems_on
from kernelopt.space import Dimension, LogUniform

_CALIBRATION_FOLDS = 5


class _SVM(KernelMachine):
    path_parameter = "C"

    def memory_needed(self, n_samples: int) -> float:
        return memory_needed(n_samples, self.n_landmarks)


def _along(duals: Duals, Cs: list[float], kernel: Kernel, epsilon: float = 0.0, grows: bool = True) -> Iterator[float]:
    """Each C in turn, with `duals` seeded from the last solution where the problem is convex."""
    for previous, C in zip([None, *Cs], Cs, strict=False):
        if not kernel.definite:
            duals.rescale(0)
        elif previous and grows:
            duals.seed(C / previous, epsilon)
        yield C


@dataclass(eq=False, repr=False, kw_only=True)
class SVC(_SVM, Classifier):
    """Support vector classifier; one against one for more than two classes.

    Parameters
    ----------
    kernel : Kernel, str or callable, optional
        RBF by default. "auto" lets a search choose; "precomputed" takes kernel values as X.
    C : float
        The weight of the training errors.
    loss : {"hinge", "squared_hinge"}
    probability : bool
        Calibrate probabilities on five inner folds, at about five times the cost.
    class_weight : dict or "balanced", optional
    scale : bool
        Standardise the features on the rows given to `fit`.
    n_landmarks : int, optional
        Approximate the kernel on this many rows.
    cell_size : int, optional
        Fit local models on overlapping cells of about this many rows, and blend them at their borders.
    random_state : int
        Draws the landmarks and the calibration folds.
    """

    path_range = (1e-2, 5.0, 1e3)

    C: float = 1.0
    loss: str = "hinge"
    probability: bool = False

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("loss", self.loss, ("hinge", "squared_hinge"))

    def solve(self, training: TrainingSet, kernel: Kernel, values: list[float]) -> Iterator[Solution]:
        is_hinge = self.loss == "hinge"
        if not is_hinge and kernel.definite is False:
            raise ValueError(f"loss='squared_hinge' has no minimum with the indefinite kernel {kernel!r}. Use 'hinge'.")
        gram, problems = SVMGram(training, kernel), problems_on(*pair_runs(training))
        whole, signs = Duals(problems), problems.signs
        weights = training.weights[whole.rows] * gram.unit
        held_out = [fold[whole.rows] for fold in self._calibration_folds(training)] if self.probability else []
        inner = [Duals(problems) for _ in held_out]
        box = np.array([np.minimum(signs, 0) * weights, np.maximum(signs, 0) * weights])  # for a C of 1
        box = box if is_hinge else np.where(box, signs * np.inf, 0)

        def solve(duals: Duals, C: float, box: np.ndarray) -> bool:
            return duals.solve(gram.matrix, C * box, ridge=0.0 if is_hinge else 1 / (2 * C * weights))

        for C, *_ in zip(*(_along(duals, values, kernel, grows=is_hinge) for duals in [whole, *inner]), strict=True):
            converged, calibration = solve(whole, C, box), None
            expansion = self._expansion(training, gram, whole)
            if self.probability:
                margins = whole.decisions
                for duals, left_out in zip(inner, held_out, strict=True):
                    solve(duals, C, np.where(left_out, 0, box))
                    margins[left_out] = duals.decisions[left_out]
                calibration = calibrate(training, np.split(margins, whole.layouts[1:, 0]))
            yield (solution := Solution(expansion, converged, calibration))
            # Once C holds no row back, a larger one changes nothing.
            if is_hinge and kernel.definite and converged and all(d.is_unbounded for d in [whole, *inner]):
                yield from repeat(solution)

    def _calibration_folds(self, training: TrainingSet) -> list[np.ndarray]:
        """Masks of stratified folds. The only row of a class is never left out."""
        classes = training.targets
        folds = np.empty(len(classes), int)
        shuffled = np.lexsort([check_random_state(self.random_state).permutation(len(classes)), classes])
        folds[shuffled] = np.arange(len(classes)) % _CALIBRATION_FOLDS
        folds[np.bincount(classes)[classes] == 1] = -1
        return [folds == fold for fold in range(_CALIBRATION_FOLDS)]

    @staticmethod
    def _expansion(training: TrainingSet, gram: SVMGram, duals: Duals) -> Expansion:
        ends = training.class_ends
        if len(ends) == 3 or training.landmarks is not None:
            return gram.expansion(duals)
        first, second = class_pairs(len(ends) - 1)
        opponents = np.where(duals.targets > 0, np.repeat(first, duals.sizes), np.repeat(second - 1, duals.sizes))
        coefficients = np.empty((ends[-1], len(ends) - 2))
        coefficients[duals.rows, opponents] = duals.coefficients / gram.unit
        return Expansion(coefficients, duals.intercepts, ends)


@dataclass(eq=False, repr=False, kw_only=True)
class SVR(_SVM, Regressor):
    """Support vector regression, which ignores errors below `epsilon`.

    Parameters
    ----------
    epsilon : float
        In standard deviations of the target or, with `scale=False`, in its own units.
    floor : float, optional
        The least value to predict, such as 0 for a price or a count. It does not change the fit.
    target_transform : {"log", "sqrt"}, optional
        As for `LSSVR`.
    kernel, C, scale, n_landmarks, cell_size, random_state
        As for `SVC`. `scale` standardises the target too.
    """

    path_range = (1e-1, 5.0, 1e3)

    C: float = 1.0
    epsilon: float = 0.1

    def check_settings(self) -> None:
        super().check_settings()
        check_number("epsilon", self.epsilon, at_least=0)

    def ranges(self, training: TrainingSet) -> dict[str, tuple[Dimension, float]]:
        spread = float(f"{training.targets.std(axis=1).mean():.3g}") or 1.0  # both are in the target's units
        C_range: Any
        C_range, C_start = super().ranges(training)["C"]
        return {
            "C": (LogUniform(C_range.low * spread, C_range.high * spread), C_start * spread),
            "epsilon": (LogUniform(0.003 * spread, 0.6 * spread), 0.1 * spread),
        }

    def solve(self, training: TrainingSet, kernel: Kernel, values: list[float]) -> Iterator[Solution]:
        gram = SVMGram(training, kernel)
        paths = [self._solve_target(training, gram, target, values) for target in training.targets]
        for solved in zip(*paths, strict=True):
            coefficients, intercepts, converged = zip(*solved, strict=True)
            yield Solution(Expansion(np.concatenate(coefficients, 1), np.concatenate(intercepts)), all(converged))

    def _solve_target(
        self, training: TrainingSet, gram: SVMGram, target: np.ndarray, Cs: list[float]
    ) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
        # The solver works in single precision, so it gets a standardised target whatever `scale` is.
        mean, spread = target.mean(), target.std() or 1.0
        duals = Duals(problems_on((range(len(target)), range(0))), (target - mean) / spread)
        epsilon, tolerance = self.epsilon / spread, TOLERANCE * float(np.clip(1 / spread, 0.02, 1))
        box = np.outer([-1, 1], training.weights * (gram.unit / spread))  # for a C of 1
        for C in _along(duals, Cs, gram.kernel, epsilon):
            converged = duals.solve(gram.matrix, C * box, epsilon, tolerance=tolerance)
            expansion = gram.expansion(duals)
            yield expansion.coefficients * spread, expansion.intercepts * spread + mean, converged
