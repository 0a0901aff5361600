"""The periodic kernel: an RBF on each feature wound round a circle."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernelopt.kernels.base import Kernel
from kernelopt.kernels.features import Features
from kernelopt.kernels.pairs import Filler, Pairs
from kernelopt.kernels.sparse import dense
from kernelopt.kernels.stationary import RBF
from kernelopt.runtime.checks import check_number
from kernelopt.space import Dimension, LogUniform


@dataclass(eq=False, repr=False)
class Periodic(Kernel):
    """exp(−gamma·Σⱼ sin²(π(xⱼ − zⱼ) / period)).

    `period` is in the units of the data, also when the learner scales them. A search tunes it only if it is None,
    which otherwise means half the data's range.
    """

    gamma: float = 1.0
    period: Any = None
    units_: np.ndarray | float = field(default=1.0, init=False)
    definite = True

    @staticmethod
    def _span(features: Features) -> float:
        units = 1.0 if features.units is None else features.units
        return float((np.ptp(dense(features.rows), axis=0) * units).max()) or 1.0

    def _adapt(self, features: Features) -> None:
        if self.period is None:
            self.period = self._span(features) / 2
        check_number("gamma", self.gamma, above=0)
        check_number("period", self.period, above=0)
        self.units_ = 1.0 if features.units is None else features.units

    def ranges(self, features: Features) -> dict[str, Dimension]:
        ranges: dict[str, Dimension] = {"gamma": LogUniform(1e-2, 1e2)}
        if self.period is None:
            span = self._span(features.select(self.columns))
            ranges["period"] = LogUniform(span / 50, span)
        return ranges

    def filler(self, pairs: Pairs, dtype: type) -> Filler:
        angles = (points * (2 * np.pi * self.units_ / self.period) for points in pairs.select(self.columns))
        rows, basis = (np.hstack([np.cos(angle), np.sin(angle)]) for angle in angles)
        return RBF(self.gamma / 4).filler(Pairs(rows, basis), dtype)  # a chord is 2·sin(half the angle)

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows))
