"""Relevance vector machines."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kernelopt.kernels import Kernel
from kernelopt.learners.base import KernelMachine, Solution
from kernelopt.learners.classifier import Classifier, pair_runs
from kernelopt.learners.expansion import Expansion
from kernelopt.learners.intervals import RegressorWithIntervals
from kernelopt.learners.training import TrainingSet
from kernelopt.runtime.threads import one_blas_thread
from kernelopt.solvers.sparse_bayes import Posterior, fit_classification, fit_regression


class _RVM(KernelMachine):
    _bytes_per_entry = 24

    def _posteriors(self, training: TrainingSet, basis: np.ndarray) -> Iterator[tuple[np.ndarray, Posterior]]:
        raise NotImplementedError

    def _solve(self, training: TrainingSet, kernel: Kernel, values: list[float]) -> Iterator[Solution]:
        with one_blas_thread():  # the greedy steps would turn a last digit into another model
            gram = training.gram(kernel)
            fits = list(self._posteriors(training, gram if training.landmarks is None else gram.T.copy()))
        coefficients = np.zeros((gram.shape[1], len(fits)))
        for output, (positions, posterior) in enumerate(fits):
            coefficients[positions, output] = posterior.mean
        yield {
            "expansion_": Expansion(coefficients, np.array([posterior.bias for _, posterior in fits])),
            "converged_": all(posterior.converged for _, posterior in fits),
        }

    def _adopt(self, solution: Solution) -> None:
        super()._adopt(solution)
        self._keep(np.flatnonzero(self.expansion_.coefficients.any(axis=1)))


class RVC(_RVM, Classifier):
    def __init__(
        self,
        kernel: Any = None,
        *,
        class_weight: Any = None,
        scale: bool = True,
        n_landmarks: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.class_weight = class_weight
        self.scale = scale
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def _posteriors(self, training: TrainingSet, basis: np.ndarray) -> Iterator[tuple[np.ndarray, Posterior]]:
        for first, second in pair_runs(training):
            rows = np.r_[first.start : first.stop, second.start : second.stop]
            bases = rows if training.landmarks is None else np.arange(len(basis))
            own = basis if len(rows) == basis.shape[1] else basis[np.ix_(bases, rows)]
            posterior = fit_classification(own, rows >= second.start, training.weights[rows])
            yield bases[posterior.active], posterior

    def _log_odds(self, values: np.ndarray) -> np.ndarray:
        return self.expansion_(values)


class RVR(_RVM, RegressorWithIntervals):
    def __init__(
        self, kernel: Any = None, *, scale: bool = True, n_landmarks: int | None = None, random_state: Any = 0
    ) -> None:
        self.kernel = kernel
        self.scale = scale
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def _posteriors(self, training: TrainingSet, basis: np.ndarray) -> Iterator[tuple[np.ndarray, Posterior]]:
        for target in training.targets:
            posterior = fit_regression(basis, target, training.weights)
            yield posterior.active, posterior
