"""A kernel on columns that are each stretched, ranked or bent first."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernelopt.kernels.additive import Additive
from kernelopt.kernels.base import ROWS, Differentiated, Gradient, Kernel, freedom_of
from kernelopt.kernels.dot import Linear
from kernelopt.kernels.features import Features
from kernelopt.kernels.metrics import for_both
from kernelopt.kernels.pairs import Filler, Pairs
from kernelopt.kernels.sparse import dense
from kernelopt.kernels.stationary import Stationary
from kernelopt.kernels.warps import LEVELS, N_STEPS, Knots
from kernelopt.runtime.checks import check_number, positive_numbers
from kernelopt.space import Dimension

_BEND_POWER = 0.5  # so that one prior and one size of step suit the scales and the bends
_MIDDLES = (LEVELS[1:] + LEVELS[:-1]) / 2


@dataclass(eq=False, repr=False)
class Warped(Kernel):
    """`kernel` after a monotone map of each column, which is learnt from the training rows' quantiles.

    Parameters
    ----------
    kernel : RBF, Matern, Laplacian, Additive or Linear
        It sees each column standardised, and a column of two values as 0 and 1.
    scales : array of shape (n_groups,), optional
        The factor of each group's term in the distance or dot product. By default they are equal and sum to 1.
    groups : list of int, optional
        A number from 0 for each column. Those of one category share a number, and so a scale.
    ranks : float
        From 0 to 1, how far the values are replaced by their ranks. Above 0, a map is level beyond the data.
    bends : array of shape (n_columns * 14,), or True for ones
        The squared factor of each column's slope along 14 stretches of its quantiles.
    """

    kernel: Stationary | Additive | Linear
    scales: Any = None
    groups: Any = None
    ranks: float = 0.0
    bends: Any = None
    knots_: Knots = field(init=False)
    heights_: np.ndarray = field(init=False)

    definite = True

    @property
    def freedom(self) -> float:
        return freedom_of(self.scales) + freedom_of(self.bends) + self.kernel.freedom

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        inner = self.kernel.get_params() if deep else {}
        return super().get_params() | {f"kernel__{name}": value for name, value in inner.items()}

    def set_params(self, **params: Any) -> "Warped":
        inner = {name.removeprefix("kernel__"): params.pop(name) for name in list(params) if "__" in name}
        super().set_params(**params)
        self.kernel = self.kernel.with_params(inner) if inner else self.kernel
        return self

    def _adapt(self, features: Features) -> None:
        if not isinstance(self.kernel, Stationary | Additive | Linear) or self.kernel.columns is not None:
            raise ValueError(f"Warped takes a stationary, additive or linear kernel of all columns: {self.kernel!r}.")
        check_number("ranks", self.ranks, at_least=0, at_most=1)
        n_columns = features.rows.shape[1]
        self.groups = np.arange(n_columns) if self.groups is None else np.asarray(self.groups)
        if self.groups.shape != (n_columns,) or self.groups.dtype.kind != "i" or self.groups.min() < 0:
            raise ValueError(f"groups must have a whole number from 0 for each of the {n_columns} columns.")
        n_groups = int(self.groups.max()) + 1
        self.scales = positive_numbers("scales", 1 / n_groups if self.scales is None else self.scales, n_groups)
        if self.bends is not None:
            self.bends = positive_numbers("bends", self.bends, n_columns * N_STEPS)
        self.knots_ = features.knots
        self.heights_ = self.knots_.heights(self._steps())
        some = np.random.default_rng(0).permutation(len(features.rows))[:1000]
        weights = None if features.weights is None else features.weights[some]
        self.kernel = self.kernel.fitted(Features(self._warp(features.rows[some], self.heights_), weights))

    def ranges(self, features: Features) -> dict[str, Dimension]:
        warped = Features(self.fitted(features).warp(features.rows), features.weights)
        return {f"kernel__{name}": values for name, values in self.kernel.ranges(warped).items()}

    def usual_values(self, features: Features) -> dict[str, np.ndarray]:
        usual = {"scales": np.full(len(self.scales), 1 / len(self.scales))}
        if self.bends is not None:
            usual["bends"] = np.ones(len(self.bends))
        if isinstance(self.kernel, Additive):  # the scales stand for any kernel's gamma
            usual["kernel__weights"] = self.kernel.usual_values(features.select(self.columns))["weights"]
        return usual

    def differentiated(self, features: Features, dtype: type) -> Differentiated:
        rows, steps = features.select(self.columns).rows, self._steps()
        warped = self._warp(rows, self.knots_.heights(steps))
        gram, inner_gradient = self.kernel.differentiated(Features(warped), dtype)

        def gradient(by_entry: np.ndarray) -> Gradient:
            inner = inner_gradient(by_entry)
            by_warped = inner.pop(ROWS)
            found = {f"kernel__{name}": values for name, values in inner.items()}
            found["scales"] = np.bincount(self.groups, np.einsum("ij,ij->j", warped, by_warped)) / self.kernel.power
            if self.bends is not None:
                by_log = (self.knots_.by_step(rows, by_warped) * steps * _BEND_POWER).ravel()
                lower, along = self._between_bends()
                by_bend = np.bincount(np.r_[lower, lower + 1], np.r_[by_log * (1 - along), by_log * along])
                found["bends"] = np.pad(by_bend, (0, len(self.bends) - len(by_bend)))
            return found

        return gram, gradient

    def _between_bends(self) -> tuple[np.ndarray, np.ndarray]:
        """For each step, the bend before it and how far it is towards the next."""
        places = np.interp(self.knots_.levels, _MIDDLES, np.arange(N_STEPS))
        lower = np.minimum(places.astype(int), N_STEPS - 2)
        return (lower + N_STEPS * np.arange(len(places))[:, None]).ravel(), (places - lower).ravel()

    def _steps(self) -> np.ndarray:
        steps = self.ranks * self.knots_.by_rank + (1 - self.ranks) * self.knots_.by_value
        if self.bends is not None:
            logs, (lower, along) = np.log(self.bends), self._between_bends()
            steps *= np.exp(_BEND_POWER * (logs[lower] * (1 - along) + logs[lower + 1] * along)).reshape(steps.shape)
        return steps * self.scales[self.groups, None] ** (1 / self.kernel.power)

    def _warp(self, rows: np.ndarray, heights: np.ndarray) -> np.ndarray:
        if not self.ranks and self.bends is None:
            return self.knots_.straight(dense(rows), heights)
        return self.knots_.apply(dense(rows), heights, extend=not self.ranks)

    def warp(self, rows: np.ndarray) -> np.ndarray:
        """The chosen columns as the inner kernel sees them."""
        return self._warp(rows if self.columns is None else rows[:, self.columns], self.heights_)

    def filler(self, pairs: Pairs, dtype: type) -> Filler:
        return self.kernel.filler(Pairs(*for_both(self.warp, pairs.rows, pairs.basis)), dtype)

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        return self.kernel.diagonal(self.warp(rows) if isinstance(self.kernel, Linear) else rows)

    def relevance(self, basis: np.ndarray) -> np.ndarray:
        spreads = self.warp(basis).var(axis=0) ** (self.kernel.power / 2)
        return self._by_feature(spreads * (self.kernel.weights if isinstance(self.kernel, Additive) else 1), basis)

    def __repr__(self) -> str:
        """Without the arrays, which may have thousands of entries."""
        fitted = "".join(f", {name}=[…]" for name in ("scales", "bends") if getattr(self, name) is not None)
        return f"Warped({self.kernel!r}{f', ranks={self.ranks:g}' if self.ranks else ''}{fitted})"
