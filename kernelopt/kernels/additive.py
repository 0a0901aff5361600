"""A kernel without interactions: the sum of one kernel for each column."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from kernelopt.kernels.base import ROWS, Differentiated, Gradient, Kernel, freedom_of
from kernelopt.kernels.features import Features
from kernelopt.kernels.loops import column_pulls, column_sums
from kernelopt.kernels.pairs import Filler, Pairs
from kernelopt.runtime.checks import check_number, positive_numbers
from kernelopt.space import Dimension, LogUniform


@dataclass(eq=False, repr=False)
class Additive(Kernel):
    """Σⱼ weightⱼ·exp(−gamma·|xⱼ − zⱼ|). `weights` are divided by their sum; None makes them equal."""

    gamma: float | None = None
    weights: Any = None

    power: ClassVar[int] = 1
    definite = True

    @property
    def freedom(self) -> float:
        return freedom_of(self.weights)

    @staticmethod
    def _usual_gamma(features: Features) -> float:
        return 0.3 / (float(np.sqrt(features.variances).mean()) or 1.0)

    def _adapt(self, features: Features) -> None:
        self.gamma = self._usual_gamma(features) if self.gamma is None else self.gamma
        check_number("gamma", self.gamma, above=0)
        weights = positive_numbers("weights", 1 if self.weights is None else self.weights, features.rows.shape[1])
        self.weights = weights / weights.sum()

    def ranges(self, features: Features) -> dict[str, Dimension]:
        usual = self._usual_gamma(features.select(self.columns))
        return {"gamma": LogUniform(usual / 100, usual * 30)}

    def usual_values(self, features: Features) -> dict[str, np.ndarray]:
        n_columns = features.select(self.columns).rows.shape[1]
        return super().usual_values(features) | {"weights": np.full(n_columns, 1 / n_columns)}

    def differentiated(self, features: Features, dtype: type) -> Differentiated:
        rows, shares = features.select(self.columns).rows, self.weights / self.weights.sum()

        def gradient(by_entry: np.ndarray) -> Gradient:
            by_share, by_rows = column_pulls(rows * self.gamma, by_entry)
            by_rows = by_rows * (shares * self.gamma)
            by_weight = shares * (by_share - shares @ by_share)
            return {"gamma": np.array([np.vdot(rows, by_rows)]), "weights": by_weight, ROWS: by_rows}

        return self.gram(features.rows, dtype), gradient

    def filler(self, pairs: Pairs, dtype: type) -> Filler:
        rows, basis = pairs.select(self.columns)
        by_feature: np.ndarray = np.array((basis - basis[0]).T * self.gamma, dtype, order="C")
        shares = self.weights / self.weights.sum()
        return lambda block, out: column_sums((rows[block] - basis[0]) * self.gamma, by_feature, shares, out)

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows))

    def relevance(self, basis: np.ndarray) -> np.ndarray:
        return self._by_feature(self.weights, basis)

    def __repr__(self) -> str:
        is_long = np.size(self.weights) > 3
        return f"Additive(gamma={self.gamma!r}, weights=[…])" if is_long else super().__repr__()
