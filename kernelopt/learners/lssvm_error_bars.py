"""An LS-SVM's error bars: the Bayesian variance gives their shape, and leave-one-out residuals give their size."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernelopt.kernels.pairs import Pairs
from kernelopt.learners.held_out_errors import HeldOutErrors
from kernelopt.learners.lssvm_system import ExactSystem, System, Units, system_for
from kernelopt.learners.model import ErrorBars, Model, Uncertainty
from kernelopt.learners.replicates import Replicates
from kernelopt.learners.training import Query, TrainingSet
from kernelopt.learners.width_optimism import width_optimism
from kernelopt.runtime.memory import scratch
from kernelopt.solvers.leave_one_out import Factor
from kernelopt.solvers.nystroem import FeatureVariance

# Beyond this, the exact variance would cost every `predict` a factorisation, and rows × basis² more.
_WHOLE_VARIANCE_UP_TO, _VARIANCE_ROWS = 1500, 400
_LEAST_STD = 0.3  # the quantile of the held-out rows' standard deviations
_OUTLYING = 5.5  # median errors, which is 3.7 standard deviations of normal ones


@dataclass(frozen=True, eq=False)
class LeastSquaresBars(ErrorBars):
    """`variances` and `noises` have an entry for each target, or one that serves them all."""

    variances: tuple[Factor | FeatureVariance, ...]
    noises: tuple[float, ...]
    errors: tuple[HeldOutErrors, ...]
    among: np.ndarray | None = None  # the rows of the basis on which the variances rest, if not all
    least: np.ndarray | float = 0.0

    def std(self, model: Model, query: Query) -> np.ndarray:
        def of_block(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
            own = model.kernel.diagonal(rows)
            variances = np.transpose([part.variance(values, own) for part in self.variances])
            return np.maximum(np.sqrt(variances + self.noises), self.least)

        if self.among is not None:
            return model.kernel.reduce_rows(Pairs(query.rows, model.basis[self.among]), of_block, least_rows=512)
        return model.over_blocks(query, of_block, least_rows=512)


@dataclass(frozen=True, eq=False)
class KeptTargets(Uncertainty):
    """The scaled targets of an exact fit, with a row of `weights` for each or one for all. Its basis has the rows.

    It has the `left_out` predictions if the fit made them anyway, and a large fit may keep its held-out `errors`.
    """

    targets: np.ndarray
    weights: np.ndarray
    C: float
    unrobust_weights: np.ndarray | None = None
    left_out: np.ndarray | None = None
    errors: tuple[HeldOutErrors, ...] = ()

    def system(self, model: Model) -> ExactSystem:
        """Keeping it from the fit would make every model as large as its Gram matrix."""
        return ExactSystem(
            model.kernel.matrix(pairs := Pairs(model.basis, model.basis), scratch("gram", pairs.shape, float)), True
        )

    def error_bars(self, model: Model) -> LeastSquaresBars:
        if len(model.basis) <= _WHOLE_VARIANCE_UP_TO:
            return self.bars_on(self.system(model), model, model.basis)
        shape = self._shape(model)
        if self.errors:
            return replace(shape, errors=self.errors)
        rows, left_out = model.basis, self.left_out
        units = Replicates.among(rows).units
        if left_out is None:
            system = self.system(model)
            parts = [system.left_out_predictions(*each, self.C, Units(units, each[1])) for each in self._by_weights()]
            left_out = np.vstack(parts)[:, units]
        is_new = ~np.isin(
            np.arange(len(rows)), np.asarray(shape.among)
        )  # its own rows have less variance than new ones
        return replace(
            shape, errors=self._errors(model, rows, units, left_out, shape.std(model, Query(rows)).T, is_new)
        )

    def _by_weights(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return list(zip(np.split(self.targets, len(self.weights)), self.weights, strict=True))

    @property
    def _noises(self) -> tuple[float, ...]:
        return tuple((1 / (self.C * self.weights.mean(axis=1))).tolist())

    def sized(self, model: Model) -> Uncertainty:
        return replace(self, errors=model.error_bars.errors) if len(model.basis) > _WHOLE_VARIANCE_UP_TO else self

    def _shape(self, model: Model) -> LeastSquaresBars:
        """The variance under a few of the rows, each of which stands for several."""
        some = np.sort(np.random.default_rng(0).permutation(len(model.basis))[:_VARIANCE_ROWS])
        system, share = ExactSystem(model.kernel.gram(model.basis[some]), True), len(some) / len(model.basis)
        factors = tuple(system.factor(weights[some] / share, self.C) for weights in self.weights)
        return LeastSquaresBars(factors, self._noises, (), some)

    def for_storage(self, model: Model) -> Uncertainty:
        return self

    def bars_on(self, system: System, model: Model, rows: np.ndarray) -> LeastSquaresBars:
        units = Replicates.among(rows).units
        found = (system.left_out(*each, self.C, Units(units, each[1])) for each in self._by_weights())
        variances, predictions, spreads = zip(*found, strict=True)
        stds = np.sqrt(np.array(spreads)[:, units] + np.array(self._noises)[:, None])
        # A rough kernel may pass through every row, as if there were no noise. No held-out error vouches for that.
        least = np.quantile(stds, _LEAST_STD, axis=1)
        stds = np.maximum(stds, least[:, None])
        errors = self._errors(model, rows, units, np.vstack(predictions)[:, units], stds, slice(None))
        return LeastSquaresBars(variances, self._noises, errors, least=least)

    def _errors(
        self, model: Model, rows: np.ndarray, units: np.ndarray, left_out: np.ndarray, stds: np.ndarray, used: Any
    ) -> tuple[HeldOutErrors, ...]:
        errors = []
        for (targets, weights), predictions, std in zip(
            self._by_weights(), np.split(left_out, len(stds)), stds, strict=True
        ):
            optimism = width_optimism(model.kernel, self.C, rows, targets, weights, units)
            for target, predicted in zip(targets, predictions, strict=True):
                sizes, counts = (target - predicted) / std * optimism, weights
                if self.unrobust_weights is not None:  # robust weights discount the tails of ordinary errors too
                    counts = self.unrobust_weights * np.where(abs(sizes) > _OUTLYING * np.median(abs(sizes)), 1e-9, 1)
                errors.append(HeldOutErrors.of(predicted[used], sizes[used], counts[used]))
        return tuple(errors)


@dataclass(frozen=True, eq=False)
class OnLandmarks(Uncertainty):
    """All the training rows, which only a search's passing models hold."""

    kept: KeptTargets
    training: TrainingSet

    def error_bars(self, model: Model) -> LeastSquaresBars:
        return self.kept.bars_on(system_for(self.training, model.kernel), model, self.training.pairs.rows)
