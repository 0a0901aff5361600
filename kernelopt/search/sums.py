"""The sums of kernels that `kernel="auto"` and the blend fit by gradient."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from kernelopt.kernels import Additive, Features, Kernel, Laplacian, Linear, Matern, Warped, WeightedSum
from kernelopt.learners.gradient_fit import FEW_ROWS, fit_in_batches
from kernelopt.learners.replicates import category_numbers
from kernelopt.learners.sample import Sample
from kernelopt.solvers.leave_one_out import evidence_loss, left_out_loss

# Each part's kernel at the start, and its weight.
_PARTS: dict[str, tuple[Any, float]] = {
    "smooth": (Matern(0.15, nu=2.5), 0.5),
    "rough": (Laplacian(0.4), 0.5),
    "linear": (Linear(), 0.2),
    "additive": (Additive(), 0.3),
}
_COLUMN_BY_COLUMN = ("rough", "additive")  # these take a pass over all pairs of rows for each numeric column
_MOST_NUMERIC = 200
_ADDITIVE_GAMMA = 0.3


class Fitted(TypedDict):
    """The result of gradient steps, as a journal stores it."""

    values: dict[str, Any]
    C: float
    n_steps: int


@dataclass(frozen=True)
class Sum:
    """The names of some parts, each with how far its columns are ranks. Without parts, a Matérn of one width.

    The steps follow the evidence, which is steady, or the leave-one-out error, which does not trust the kernel.
    """

    parts: dict[str, float]
    bends: bool = False
    by_evidence: bool = True

    def suits(self, sample: Sample) -> bool:
        return self.by_evidence or sample.n_units >= FEW_ROWS

    def kernel(self, features: Features, fitted: Fitted | None = None) -> Kernel:
        kernel = self._start(features) if self.parts else Matern(1 / (6 * features.variances.sum() or 1.0))
        return kernel.with_params(fitted["values"]) if fitted else kernel

    def _start(self, features: Features) -> Kernel:
        groups = category_numbers(features.rows)
        numeric = np.flatnonzero(np.count_nonzero(features.knots.by_value, axis=1) > 1).tolist()
        parts = {}
        for name, ranks in self.parts.items():
            if name in _COLUMN_BY_COLUMN and len(numeric) > _MOST_NUMERIC:
                continue
            if name != "additive":
                bends = True if self.bends and name != "linear" and len(numeric) <= _MOST_NUMERIC else None
                parts[name] = Warped(_PARTS[name][0], groups=groups, ranks=ranks, bends=bends)
            elif numeric:  # the linear part has all that a category can do alone
                parts[name] = Warped(Additive(_ADDITIVE_GAMMA * len(numeric)), ranks=ranks, columns=numeric)
        return WeightedSum(list(parts.items()), [_PARTS[name][1] for name in parts])

    def fit(self, sample: Sample, n_steps: int, seed: int, is_late: Callable[[], bool]) -> Fitted:
        objective = evidence_loss if self.by_evidence else left_out_loss
        fit = fit_in_batches(sample, self.kernel(sample.features), objective, n_steps, seed, is_late)
        params = fit.kernel.get_params()
        values = {name: np.asarray(params[name]).tolist() for name in fit.kernel.usual_values(sample.features)}
        return {"values": values, "C": fit.C, "n_steps": fit.n_steps}


FULL = Sum({"smooth": 0, "rough": 0.5, "linear": 0, "additive": 0.5})
SMOOTH = Sum({"smooth": 0, "linear": 0})
SMOOTH_AND_ROUGH = Sum({"smooth": 0, "rough": 0.5}, by_evidence=False)
