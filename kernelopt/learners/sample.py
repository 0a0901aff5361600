"""The rows on which gradient steps fit a kernel."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kernelopt.kernels import RBF, Features, Kernel
from kernelopt.kernels.pairs import Pairs
from kernelopt.kernels.sparse import dense
from kernelopt.learners.lssvm_system import ExactSystem
from kernelopt.learners.replicates import Replicates
from kernelopt.learners.training import TrainingSet
from kernelopt.solvers.lssvm import solve
from kernelopt.solvers.robust import reweight

MOST_ROWS = 1200  # a step costs the cube of the rows, and the ratios of the widths settle long before all are used
USUAL_C = 10


class KernelFit(NamedTuple):
    kernel: Kernel
    C: float
    n_steps: int = 0


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows to fit on: features, standardised targets of shape (n_outputs, n_samples), and places in X."""

    features: Features
    targets: np.ndarray
    weights: np.ndarray
    indices: np.ndarray
    are_classes: bool = False

    @classmethod
    def of(cls, training: TrainingSet) -> "Sample":
        targets = training.real_targets
        spreads = targets.std(axis=1, keepdims=True) + 1e-300 if training.coded.scaling else 1.0
        centred = (targets - targets.mean(axis=1, keepdims=True)) / spreads
        features = replace(training.features, rows=dense(training.features.rows), weights=None)
        return cls(features, centred, training.weights, training.indices, training.coded.classes is not None)

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: np.ndarray) -> "Sample":
        features = replace(self.features, rows=self.features.rows[rows])
        return Sample(features, self.targets[:, rows], self.weights[rows], self.indices[rows], self.are_classes)

    def among(self, indices: np.ndarray) -> "Sample":
        """The part that stood at these rows of X."""
        return self.take(np.isin(self.indices, indices))

    def at_most(self, seed: int, n_rows: int = MOST_ROWS) -> "Sample":
        return self if len(self) <= n_rows else self.take(np.random.default_rng(seed).permutation(len(self))[:n_rows])

    @cached_property
    def units(self) -> np.ndarray:
        return Replicates.among(self.features.rows).units

    @property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    def draw(self, rng: np.random.Generator, n_rows: int) -> "Sample":
        """At most `n_rows` with different inputs. A copy of a row would make any narrow kernel look good."""
        if self.n_units == len(self) <= n_rows:
            return self
        order = rng.permutation(len(self))
        return self.take(order[np.sort(np.unique(self.units[order], return_index=True)[1])[:n_rows]])

    def without_outliers(self, rule: str) -> "Sample":
        """The rows that a smooth robust fit keeps. A squared error would fit the widths to the others."""
        system, C = ExactSystem(RBF()(self.features.rows), True), USUAL_C / self.weights.mean()
        kept = [reweight(system.weighted_fit(target, C), self.weights, rule)[1] > 0.1 for target in self.targets]
        return self.take(np.all(kept, axis=0))

    def squared_errors(self, fit: KernelFit, others: "Sample") -> np.ndarray:
        """The weighted error on each row of `others`, of an LS-SVM fitted to these rows."""
        kernel, rows = fit.kernel, self.features.rows
        alpha, intercepts = solve(kernel.matrix(Pairs(rows, rows)), self.targets, 1 / (fit.C * self.weights))
        predicted = alpha @ kernel.matrix(Pairs(others.features.rows, rows)).T + intercepts[:, None]
        return others.weights * ((predicted - others.targets) ** 2).sum(axis=0)
