"""Kernels that fall off with distance. Each is a profile over a metric, with one width or a width per feature."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from kernelopt.kernels.base import ROWS, Differentiated, Gradient, Kernel
from kernelopt.kernels.features import Features
from kernelopt.kernels.loops import decay, signed_sums
from kernelopt.kernels.metrics import Source, city_block_distances, for_both, squared_distances
from kernelopt.kernels.pairs import Filler, Pairs
from kernelopt.runtime.checks import check_choice, check_number
from kernelopt.space import Dimension, LogUniform, LogVector


@dataclass(eq=False, repr=False)
class Stationary(Kernel):
    """profile(Σⱼ gammaⱼ·|xⱼ − zⱼ|^power). `gamma` is a number or one per feature; None suits it to the data."""

    gamma: Any = None
    relevance_: np.ndarray | None = field(default=None, init=False)
    power: ClassVar[int] = 2
    definite = True

    def profile(self, distances: np.ndarray, out: np.ndarray, gamma: float) -> None:
        """Write the kernel's values at these distances. `out` may be `distances`."""
        decay(distances, out, gamma)

    def slope(self, distances: np.ndarray, out: np.ndarray) -> None:
        """Write −dk/dt for each t = gamma·distance. This default takes differences."""
        nearer = np.empty_like(out)
        self.profile(distances, nearer, 1 - 1e-5)
        self.profile(distances, out, 1 + 1e-5)
        out[:] = (nearer - out) / np.where(distances > 0, 2e-5 * distances, np.inf)

    @property
    def per_feature(self) -> bool:
        return isinstance(self.gamma, np.ndarray | list | tuple) and np.ndim(self.gamma) > 0

    @property
    def width(self) -> Any:
        """The length scale in the kernel's input units: sigma in exp(−d² / (2 sigma²)) for `RBF`."""
        if self.gamma is None:
            raise AttributeError("gamma is None, so the width depends on the data. Read the fitted kernel_.width.")
        return (self.power * np.asarray(self.gamma, dtype=float)) ** (-1 / self.power)

    @property
    def _metric(self) -> Any:
        return squared_distances if self.power == 2 else city_block_distances

    def spreads(self, features: Features) -> np.ndarray:
        """Each feature's typical contribution to the distance."""
        return features.variances ** (self.power / 2)

    def usual_gamma(self, features: Features) -> float:
        return 1 / (float(self.spreads(features).sum()) or 1.0)

    def usual_gammas(self, features: Features) -> np.ndarray:
        """One for each feature, with which all count alike."""
        spreads = self.spreads(features)
        return 1 / (len(spreads) * np.where(spreads > 0, spreads, 1.0))

    def _adapt(self, features: Features) -> None:
        self.relevance_ = None
        if self.gamma is None:
            self.gamma = self.usual_gamma(features)
        elif self.per_feature:
            self.gamma = np.array(self.gamma, dtype=float)
            n_features = features.rows.shape[1]
            if self.gamma.shape != (n_features,):
                raise ValueError(f"gamma has {self.gamma.size} values for {n_features} features. Give one, or as many.")
            if not (np.isfinite(self.gamma) & (self.gamma >= 0)).all():
                raise ValueError(f"Each gamma must be finite and at least 0, not {self.gamma}.")
            contributions = self.gamma * self.spreads(features)
            self.relevance_ = contributions / (contributions.sum() or 1.0)
        else:
            check_number("gamma", self.gamma, above=0)

    def ranges(self, features: Features) -> dict[str, Dimension]:
        features = features.select(self.columns)
        if self.per_feature:
            return {"gamma": LogVector(*np.outer([1e-4, 1e3], self.usual_gammas(features)))}
        usual = self.usual_gamma(features)
        # From almost linear, to so narrow that a row barely sees its nearest neighbour.
        narrowest = np.clip(2 / features.neighbour_distance(self._metric), 8 * usual, 1e4 * usual)
        return {"gamma": LogUniform(usual * 1e-3, float(narrowest))}

    def ranges_in_a_sum(self, features: Features) -> dict[str, Dimension]:
        """A very wide part is flat, and so switched off whatever its weight, which would then mean nothing."""
        ranges = self.ranges(features)
        if isinstance(gamma := ranges.get("gamma"), LogUniform):
            ranges["gamma"] = LogUniform(100 * gamma.low, gamma.high)
        return ranges

    def usual_values(self, features: Features) -> dict[str, np.ndarray]:
        chosen = features.select(self.columns)
        return {"gamma": self.usual_gammas(chosen) if self.per_feature else np.array([self.usual_gamma(chosen)])}

    def differentiated(self, features: Features, dtype: type) -> Differentiated:
        stretch = np.asarray(self.gamma) ** (1 / self.power)
        rows = features.select(self.columns).rows * stretch
        rows = rows - rows.mean(axis=0) if self.power == 2 else rows
        distances: np.ndarray = np.empty((len(rows), len(rows)), dtype)
        np.maximum(self._metric(rows, rows)(slice(None), distances), 0, out=distances)
        self.profile(distances, gram := np.empty_like(distances), 1.0)

        def gradient(by_entry: np.ndarray) -> Gradient:
            self.slope(distances, pulls := np.empty_like(distances))
            pulls *= by_entry
            if self.power == 2:  # Σ_b W_ab (x_a − x_b), without forming the differences
                by_rows = -4 * (pulls.sum(axis=1)[:, None] * rows - pulls @ rows.astype(dtype))
            else:
                by_rows = -2 * signed_sums(rows, pulls)
            by_gamma = np.einsum("ij,ij->j", rows, by_rows) / self.power
            return {"gamma": by_gamma if self.per_feature else by_gamma.sum(keepdims=True), ROWS: by_rows * stretch}

        return gram, gradient

    def relevance(self, basis: np.ndarray) -> np.ndarray | None:
        return None if self.relevance_ is None else self._by_feature(self.relevance_, basis)

    def _distances(self, pairs: Pairs, dtype: type) -> Source:
        if not self.per_feature:
            return pairs.measure(self._metric, self.columns, dtype)
        stretch = self.gamma ** (1 / self.power)
        return self._metric(*for_both(lambda points: points * stretch, *pairs.select(self.columns)))

    def filler(self, pairs: Pairs, dtype: type) -> Filler:
        distances = self._distances(pairs, dtype)
        gamma = 1.0 if self.per_feature else self.gamma
        if self.profile.__module__ == __name__:  # these clip as they go, which saves a pass
            return lambda block, out: self.profile(distances(block, out), out, gamma)
        return lambda block, out: self.profile(np.maximum(distances(block, out), 0, out=out), out, gamma)

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows))


class _Exponential(Stationary):
    def slope(self, distances: np.ndarray, out: np.ndarray) -> None:
        decay(distances, out, 1.0)


class RBF(_Exponential):
    """exp(−gamma·d²), with d the Euclidean distance."""


class Laplacian(_Exponential):
    """exp(−gamma·d), with d the city-block distance, as in scikit-learn."""

    power = 1


@dataclass(eq=False, repr=False)
class Matern(Stationary):
    """p(s)·exp(−s) with s = √(2 nu)·d / width: p is 1, 1 + s or 1 + s + s²/3 for `nu` of 0.5, 1.5 or 2.5.

    Rougher than `RBF(gamma)`, which is its limit for large `nu`.
    """

    nu: float = 1.5
    _FACTORS: ClassVar = {0.5: (1, 0, 0), 1.5: (1, 1, 0), 2.5: (1, 1, 1 / 3)}

    def _adapt(self, features: Features) -> None:
        check_choice("Matern nu", self.nu, self._FACTORS)
        super()._adapt(features)

    def profile(self, distances: np.ndarray, out: np.ndarray, gamma: float) -> None:
        decay(distances, out, 4 * self.nu * gamma, self._FACTORS[self.nu])

    def slope(self, distances: np.ndarray, out: np.ndarray) -> None:
        if self.nu == 0.5:
            s = np.sqrt(2 * np.where(distances > 0, distances, np.inf))  # equal rows have no gradient
            decay(distances, out, 2.0, (1, 0, 0))
            out /= s
        else:
            decay(distances, out, 4 * self.nu, (3, 0, 0) if self.nu == 1.5 else (5 / 3, 5 / 3, 0))
