"""Fit a skewed target on another scale, and bring predictions back to its mean."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

Function = Callable[[np.ndarray], np.ndarray]
Transforms = dict[str, tuple[Function, Function, Function]]

# Each name has its function, the inverse, and the inverse's slope where it gives a certain value.
TRANSFORMS: Transforms = {
    "sqrt": (np.sqrt, lambda roots: np.maximum(roots, 0) ** 2, lambda value: 2 * np.sqrt(value)),
    "log": (np.log, np.exp, np.asarray),
}
_SKEWED_FROM = 0.5


def skewness(y: np.ndarray) -> float:
    centred = (y - y.mean()) / (np.ptp(y) or 1.0)
    return float(np.mean(centred**3) / (np.mean(centred**2) ** 1.5 or 1.0))


def suits_a_transform(y: np.ndarray) -> bool:
    return bool(y.min() >= 0 and skewness(y) > _SKEWED_FROM)


@dataclass(frozen=True, eq=False)
class TargetTransform:
    """The function `name` of y + `shift`. Each array has an entry for each target.

    Beyond `top`, the largest training value, the inverse goes on straight, since an exponential would run away.
    A prediction is `factor` × (the inverse + `offset`) − `shift`.
    """

    name: str
    shift: np.ndarray
    top: np.ndarray
    factor: np.ndarray | float = 1.0
    offset: np.ndarray | float = 0.0

    @classmethod
    def of(cls, name: str, y: np.ndarray) -> "TargetTransform":
        """`y` has shape (n_samples, n_targets). Where it has zeros, the logarithm needs a shift."""
        if y.min() < 0:
            raise ValueError(f"target_transform={name!r} cannot take the value {y.min():g} of y. Set it to None.")
        shifts = [0.0 if name == "sqrt" or x.all() else np.quantile(x[x > 0], 0.25) if x.any() else 1.0 for x in y.T]
        return cls(name, np.array(shifts), y.max(axis=0) + shifts)

    def __call__(self, y: np.ndarray) -> np.ndarray:
        return TRANSFORMS[self.name][0](y + self.shift)

    def undo(self, outputs: np.ndarray) -> np.ndarray:
        """For a quantile, such as an end of an interval."""
        function, inverse, slope = TRANSFORMS[self.name]
        within = np.minimum(outputs, function(self.top))
        return inverse(within) + (outputs - within) * slope(self.top) - self.shift

    def mean(self, outputs: np.ndarray) -> np.ndarray:
        return self.factor * (self.undo(outputs) + self.shift + self.offset) - self.shift

    def calibrated(self, targets: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> "TargetTransform":
        """Undoing a transform gives a median. With these transformed targets and their predictions, it gives a mean."""
        offset = np.average((targets - outputs) ** 2, 0, weights) * (self.name == "sqrt")
        actual, predicted = (weights @ (self.undo(each) + self.shift) for each in (targets, outputs))
        return replace(self, factor=actual / np.maximum(predicted + offset * weights.sum(), 1e-300), offset=offset)
