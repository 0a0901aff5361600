"""Standard deviations and prediction intervals, for the regressors that have a variance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from kernelopt.learners.regressor import Regressor
from kernelopt.runtime.checks import check_number

_N_QUANTILES = 1000


@dataclass
class HeldOutErrors:
    """How far held-out targets fell from their predictions, in units of the model's own standard deviation."""

    scale: float
    """The root mean square."""
    sizes: np.ndarray
    """Ascending absolute errors, divided by `scale`, at the cumulative `levels`."""
    levels: np.ndarray

    @classmethod
    def of(cls, errors: np.ndarray, weights: np.ndarray) -> "HeldOutErrors":
        order = np.argsort(abs(errors))
        scale = float(np.sqrt(np.average(errors**2, weights=weights)))
        # With n rows, a new error exceeds the k-th smallest with probability 1 − k / (n + 1).
        levels = np.cumsum(weights[order]) / (weights.sum() + weights.mean())
        kept = np.unique(np.linspace(0, len(errors) - 1, _N_QUANTILES).astype(int))
        return cls(scale, abs(errors[order[kept]]) / (scale or 1.0), levels[kept])

    def multiple(self, level: float) -> float:
        """The number of standard deviations within which a share `level` of the errors lie."""
        if level <= self.levels[-1]:
            return float(np.interp(level, np.r_[0, self.levels], np.r_[0, self.sizes]))
        # Too few rows to have seen such an error: go on as Student's t does.
        tail, last = stdtrit(len(self.sizes), (1 + np.array([level, self.levels[-1]])) / 2)
        return float(max(tail, self.sizes[-1] * tail / last))


class RegressorWithIntervals(Regressor):
    """A subclass gives the standard deviation of a new observation, and the held-out errors in units of it."""

    def _std(self, X: Any) -> np.ndarray:
        """Shape (n_samples, n_targets), in the target's units."""
        raise NotImplementedError

    def _held_out_errors(self) -> list[HeldOutErrors]:
        """One for each target."""
        raise NotImplementedError

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Predictions shaped like y and, with `return_std`, the standard deviation of a new observation."""
        mean = super().predict(X)
        return (mean, self._shaped_like_y(self._std(X))) if return_std else mean

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """`(lower, upper)`, between which a new observation falls with probability `level`."""
        check_number("level", level, above=0)
        if level >= 1:
            raise ValueError(f"level must be below 1, such as 0.9 for a 90% interval, not {level!r}.")
        mean, std = self.predict(X, return_std=True)
        reach = std * np.array([errors.multiple(level) for errors in self._held_out_errors()])
        return mean - reach, mean + reach
