"""A width per feature that was tuned on few rows flatters even their leave-one-out errors. Measure by how much."""

import numpy as np

from kernelopt.kernels import Features, Kernel, Stationary
from kernelopt.kernels.sparse import dense
from kernelopt.learners.gradient_fit import fit_kernel, optimism
from kernelopt.learners.sample import KernelFit, Sample
from kernelopt.solvers.leave_one_out import residual_path

_SAFE_ROWS_PER_WIDTH = 25
_N_FOLDS = 10
_ENOUGH_ERRORS = 200
_STEPS = {"one": 6, "many": 14}


def width_optimism(
    kernel: Kernel, C: float | None, rows: np.ndarray, targets: np.ndarray, weights: np.ndarray, units: np.ndarray
) -> float:
    """The errors on held-out `units` under widths fitted without them, over the errors under the kernel's own.

    An LS-SVM stands in for the learner. `C` is the learner's if it is one.
    """
    n_units = int(units.max()) + 1
    if not isinstance(kernel, Stationary) or not kernel.per_feature or np.ptp(kernel.gamma) <= 1e-9 * max(kernel.gamma):
        return optimism(kernel, n_units)
    if not 15 <= n_units < _SAFE_ROWS_PER_WIDTH * len(kernel.gamma):
        return 1.0
    sample = Sample(Features(dense(rows)), targets - targets.mean(axis=1, keepdims=True), weights, np.arange(len(rows)))
    own = KernelFit(kernel, C or _best_C(sample.at_most(0), kernel))
    folds = np.random.default_rng(0).permutation(n_units)[units] % _N_FOLDS
    unseen: list[float] = []
    seen: list[float] = []
    for fold in range(_N_FOLDS):
        train, test = sample.take(folds != fold).at_most(0), sample.take(folds == fold)
        one = fit_kernel(train, kernel.with_params({"gamma": None}), None, _STEPS["one"])
        start = kernel.with_params({"gamma": np.full(len(kernel.gamma), one.kernel.get_params()["gamma"])})
        unseen.extend(train.squared_errors(fit_kernel(train, start, one.C, _STEPS["many"]), test))
        seen.extend(train.squared_errors(own, test))
        if len(seen) >= _ENOUGH_ERRORS:
            break
    # A few steps from scratch may just be the poorer fit, so believe no more than that many widths can gain by chance.
    most = 1 + 3 * len(kernel.gamma) / n_units
    return float(np.clip(np.sqrt(unseen).sum() / (np.sqrt(seen).sum() + 1e-300), 1, most))


def _best_C(sample: Sample, kernel: Stationary) -> float:
    Cs = (np.logspace(-1, 6, 8) / sample.weights.mean()).tolist()
    path = residual_path(kernel(sample.features.rows), sample.targets, sample.weights, Cs)
    return Cs[np.argmin([(residuals**2).sum() for residuals in path])]
