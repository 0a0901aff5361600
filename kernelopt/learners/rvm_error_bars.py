"""An RVR's error bars: the augmented Bayesian variance gives their shape, and held-out errors give their size."""

from dataclasses import dataclass, replace

import numpy as np

from kernelopt.kernels import Features, Kernel
from kernelopt.kernels.pairs import Pairs
from kernelopt.kernels.sparse import SparseRows
from kernelopt.learners.held_out_errors import HeldOutErrors
from kernelopt.learners.model import ErrorBars, Model, Uncertainty
from kernelopt.learners.partition import halves
from kernelopt.learners.replicates import Replicates
from kernelopt.learners.training import Query
from kernelopt.learners.width_optimism import width_optimism
from kernelopt.runtime.threads import one_blas_thread
from kernelopt.solvers.sparse_bayes import Posterior, fit_regression
from kernelopt.solvers.sparse_bayes_variance import Augmentation

_N_FOLDS = 10
_LEAST_ROWS_FOR_FOLDS = 15
_ENOUGH_ERRORS = 1000
_ROWS_PER_BASIS = 10  # beyond which leaving a row out at fixed precisions is as good as a new fit
_MOST_CENTRES, _ROWS_PER_CENTRE = 256, 3


@dataclass(frozen=True, eq=False)
class RelevanceBars(ErrorBars):
    """The training rows are summed up by the `centres` of clusters, which stand for `counts` rows each."""

    posteriors: tuple[Posterior, ...]
    centres: np.ndarray
    counts: np.ndarray
    prior_stds: np.ndarray
    errors: tuple[HeldOutErrors, ...] = ()

    def std(self, model: Model, query: Query) -> np.ndarray:
        return np.sqrt(self.variances(model.kernel, model.basis, query.rows) + _noises(self.posteriors))

    def variances(self, kernel: Kernel, basis: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Of the function, without the noise."""
        bases = kernel.matrix(Pairs(self.centres, basis)).T
        augmentations = [
            Augmentation(posterior, bases[posterior.active], self.counts, prior_std)
            for posterior, prior_std in zip(self.posteriors, self.prior_stds, strict=True)
        ]

        def of_block(on_centres: np.ndarray, points: np.ndarray) -> np.ndarray:
            values, own = kernel.matrix(Pairs(points, basis)).T, kernel.diagonal(points)
            return np.transpose([augmentation.variance(values, on_centres, own) for augmentation in augmentations])

        return kernel.reduce_rows(Pairs(rows, self.centres), of_block)


@dataclass(frozen=True, eq=False)
class KeptRows(Uncertainty):
    """Scaled training rows and targets, of shape (n_rows, n_targets), and how many rows were candidate bases."""

    posteriors: tuple[Posterior, ...]
    rows: np.ndarray
    targets: np.ndarray
    counts: np.ndarray
    n_bases: int

    def error_bars(self, model: Model) -> RelevanceBars:
        n_rows = max(_ROWS_PER_BASIS * self.n_bases, _ENOUGH_ERRORS)
        order = np.random.default_rng(0).permutation(len(self.rows))[:n_rows]
        some = self._take(order)
        units = Replicates.among(some.rows).units
        can_refit = len(self.rows) < _ROWS_PER_BASIS * self.n_bases and units.max() + 1 >= _LEAST_ROWS_FOR_FOLDS
        with one_blas_thread():
            held, predictions, stds = (some._cross_validated if can_refit else some._left_out)(model, units)
            optimism = width_optimism(model.kernel, None, some.rows, some.targets.T, some.counts, units)
        pairs = zip(predictions.T, (optimism * (some.targets[held] - predictions) / stds).T, strict=True)
        errors = tuple(HeldOutErrors.of(*pair, some.counts[held]) for pair in pairs)
        return replace(some._summary(model.kernel), errors=errors)

    def _take(self, rows: np.ndarray) -> "KeptRows":
        return replace(self, rows=self.rows[rows], targets=self.targets[rows], counts=self.counts[rows])

    def _summary(self, kernel: Kernel) -> RelevanceBars:
        centres, counts = _clusters(self.rows, self.counts, kernel.interpolates)
        # A new basis may vary as much as the target does, where the kernel has its usual size.
        size = float(abs(kernel.diagonal(self.rows[:256])).mean()) or 1.0
        prior_stds = np.sqrt(Features(self.targets, self.counts).variances) / size
        return RelevanceBars(self.posteriors, centres, counts, prior_stds)

    def _cross_validated(self, model: Model, units: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The positions of held-out rows, with their predictions and standard deviations, from whole new fits.

        The choice of vectors has seen every row, and flatters any shortcut.
        """
        kernel, rows, predictions, stds = model.kernel, [], [], []
        for held_units in np.array_split(np.arange(units.max() + 1), _N_FOLDS):
            is_held = np.isin(units, held_units)
            rest, held = self._take(~is_held), self.rows[is_held]
            candidates = rest.rows[: self.n_bases]
            bases = np.ascontiguousarray(kernel.matrix(Pairs(rest.rows, candidates)).T)
            kept, posteriors = on_common_basis([fit_regression(bases, y, rest.counts) for y in rest.targets.T.copy()])
            summary = replace(rest, posteriors=posteriors)._summary(kernel)
            rows.append(np.flatnonzero(is_held))
            predictions.append(_means(posteriors, kernel.matrix(Pairs(held, candidates[kept]))))
            # The noise is the whole model's, since that is what the errors will be a multiple of.
            stds.append(np.sqrt(summary.variances(kernel, candidates[kept], held) + _noises(self.posteriors)))
            if sum(map(len, rows)) > _ENOUGH_ERRORS:
                break
        return np.concatenate(rows), np.concatenate(predictions), np.concatenate(stds)

    def _left_out(self, model: Model, units: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The same by leaving out each unit at fixed precisions."""
        noise, values = _noises(self.posteriors), model.kernel.matrix(Pairs(self.rows, model.basis))
        variances = np.transpose([part.spread.variance(values.T[part.active]) for part in self.posteriors])
        fitted, sizes = _means(self.posteriors, values), np.bincount(units, self.counts)[units, None]
        weighted = (self.targets - fitted).T * self.counts
        residuals = np.transpose([np.bincount(units, column)[units] for column in weighted]) / sizes
        rest = np.maximum(1 - sizes * variances / noise, 1e-6)  # 1 − the unit's leverage
        augmented = self._summary(model.kernel).variances(model.kernel, model.basis, self.rows)
        return np.arange(len(units)), fitted - residuals * (1 / rest - 1), np.sqrt(noise + augmented / rest)


def on_common_basis(posteriors: list[Posterior]) -> tuple[np.ndarray, tuple[Posterior, ...]]:
    """The bases that any of them uses, and the posteriors with `active` counted among those."""
    kept = np.unique(np.concatenate([posterior.active for posterior in posteriors]))
    return kept, tuple(replace(each, active=np.searchsorted(kept, each.active)) for each in posteriors)


def _means(posteriors: tuple[Posterior, ...], values: np.ndarray) -> np.ndarray:
    return np.transpose([values[:, each.active] @ each.mean + each.bias for each in posteriors])


def _noises(posteriors: tuple[Posterior, ...]) -> np.ndarray:
    return np.array([posterior.noise_variance for posterior in posteriors])


def _n_centres(rows: np.ndarray) -> int:
    return min(len(rows) // _ROWS_PER_CENTRE, _MOST_CENTRES)


def _clusters(rows: np.ndarray, counts: np.ndarray, as_means: bool) -> tuple[np.ndarray, np.ndarray]:
    """Centres and counts. A mean of several rows gives none away."""
    if isinstance(rows, SparseRows):  # by its widest columns alone
        clusters = halves(rows[:, np.argsort(-Features(rows).variances)[:200]].toarray(), _n_centres(rows))
        sizes, order = np.array([counts[each].sum() for each in clusters]), np.concatenate(clusters)
        numbers = np.repeat(np.arange(len(clusters)), list(map(len, clusters)))
        return SparseRows(SparseRows((counts[order] / sizes[numbers], (numbers, order))) @ rows), sizes
    rows, numbers = np.unique(rows, axis=0, return_inverse=True)
    counts = np.bincount(numbers, counts)

    clusters = halves(rows, _n_centres(rows))
    centres = [np.average(rows[each], 0, counts[each]) if as_means else rows[each[0]] for each in clusters]
    return np.array(centres), np.array([counts[each].sum() for each in clusters])
