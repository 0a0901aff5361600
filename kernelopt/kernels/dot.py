"""Kernels that are a function of the dot product."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kernelopt.kernels.base import ROWS, Differentiated, Kernel
from kernelopt.kernels.features import Features
from kernelopt.kernels.loops import power, tanh
from kernelopt.kernels.metrics import dot_products
from kernelopt.kernels.pairs import Filler, Pairs
from kernelopt.kernels.sparse import square_norms
from kernelopt.runtime.checks import check_count, check_number
from kernelopt.space import Dimension, Integer, LogUniform, Uniform


class _OfProducts(Kernel):
    def profile(self, products: np.ndarray) -> None:
        """Replace dot products by kernel values."""

    def filler(self, pairs: Pairs, dtype: type) -> Filler:
        products = pairs.measure(dot_products, self.columns, dtype)

        def fill(block: slice, out: np.ndarray) -> None:
            np.copyto(out, products(block, out))
            self.profile(out)

        return fill

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        chosen = rows if self.columns is None else rows[:, list(self.columns)]
        products = square_norms(chosen)
        self.profile(products)
        return products


class Linear(_OfProducts):
    """x·z."""

    power: ClassVar[int] = 2
    definite = True

    def differentiated(self, features: Features, dtype: type) -> Differentiated:
        rows: np.ndarray = features.select(self.columns).rows.astype(dtype)
        return rows @ rows.T.copy(), lambda by_entry: {ROWS: 2 * (by_entry @ rows)}


class _Affine(_OfProducts):
    """A function of gamma·x·z + coef0. A `gamma` of None makes gamma·x·x average 1 on the training rows."""

    gamma: float | None
    coef0: float

    def _usual_gamma(self, features: Features) -> float:
        return 1 / (features.mean_square_norm or 1.0)

    def _adapt(self, features: Features) -> None:
        if self.gamma is None:
            self.gamma = self._usual_gamma(features)
        check_number("gamma", self.gamma, above=0)
        check_number("coef0", self.coef0)

    def ranges(self, features: Features) -> dict[str, Dimension]:
        usual = self._usual_gamma(features.select(self.columns))
        return {"gamma": LogUniform(usual / 100, usual * 3)}


@dataclass(eq=False, repr=False)
class Polynomial(_Affine):
    """(gamma·x·z + coef0)^degree."""

    degree: int = 3
    gamma: float | None = None
    coef0: float = 1.0

    @property
    def definite(self) -> bool:
        return self.coef0 >= 0

    def _adapt(self, features: Features) -> None:
        check_count("degree", self.degree)
        super()._adapt(features)

    def ranges(self, features: Features) -> dict[str, Dimension]:
        return {"degree": Integer(1, 4), **super().ranges(features), "coef0": Uniform(0.0, 2.0)}

    def profile(self, products: np.ndarray) -> None:
        power(products, self.gamma, self.coef0, self.degree)


@dataclass(eq=False, repr=False)
class Sigmoid(_Affine):
    """tanh(gamma·x·z + coef0). It is indefinite."""

    gamma: float | None = None
    coef0: float = 0.0
    definite = False

    def ranges(self, features: Features) -> dict[str, Dimension]:
        return {**super().ranges(features), "coef0": Uniform(-2.0, 0.0)}

    def profile(self, products: np.ndarray) -> None:
        power(products, self.gamma, self.coef0, 1)
        tanh(products)
