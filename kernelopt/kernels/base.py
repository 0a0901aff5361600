"""What all kernels share: parameters, chosen columns, evaluation in blocks, and `+` and `*`."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np

from kernelopt.kernels.features import Features
from kernelopt.kernels.pairs import Filler, Pairs
from kernelopt.runtime.checks import check_choice
from kernelopt.runtime.interrupts import checkpoint
from kernelopt.runtime.memory import blocks
from kernelopt.runtime.threads import map_in_threads
from kernelopt.space import Dimension, LogUniform

Gradient = dict[str, np.ndarray]
Differentiated = tuple[np.ndarray, Callable[[np.ndarray], Gradient]]
ROWS = "rows"
"""The key of a gradient's derivative by each cell of the chosen columns, in a kernel that can be `Warped`."""
PRIOR_SPREAD = 0.8
"""By how much the logarithms of a fitted vector's entries are expected to differ from their mean."""


def freedom_of(values: np.ndarray | None) -> float:
    """An entry counts as far as the data have drawn it away from the others (after MacKay 1992)."""
    if values is None or not np.ndim(values):
        return 0.0
    logs = np.log(np.asarray(values, dtype=float))
    return float(np.minimum(((logs - logs.mean()) / PRIOR_SPREAD) ** 2, 1).sum())


@runtime_checkable
class _Array(Protocol):
    """NumPy's arrays and scalars, and pandas' Series and Index."""

    def tolist(self) -> Any: ...


def _parameters(kernel: Any) -> dict[str, Any]:
    return _parameters_of_class(kernel.__class__)


@cache
def _parameters_of_class(cls: type) -> dict[str, Any]:
    """The names of the parameters, with their defaults."""
    ordered = sorted((each for each in fields(cls) if each.init), key=lambda parameter: parameter.kw_only is True)
    return {parameter.name: parameter.default for parameter in ordered}


@dataclass(eq=False, repr=False)
class Kernel:
    """Base of all kernels. A subclass is a dataclass of its parameters that implements `evaluate`.

    It may also give `ranges` for a search to tune, and `definite`. What `fitted` learns besides the
    parameters goes in fields with `init=False`, which a model file stores too.

    Parameters
    ----------
    columns : list of int, str or bool, optional
        The features that the kernel sees, each once: by position, by name or as a mask. All by default.
    """

    columns: Any = field(default=None, kw_only=True)
    operators: ClassVar[dict[str, Callable[..., "Kernel"]]] = {}  # filled by combined.py, which builds on this file

    @property
    def definite(self) -> bool | None:
        """Whether every Gram matrix is positive semi-definite; None if that is unknown."""
        return None

    @property
    def interpolates(self) -> bool:
        """Whether it has values between rows, such as at their mean."""
        return True

    def evaluate(self, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        """The kernel between each row of X and each row of Z, shape (len(X), len(Z))."""
        raise NotImplementedError(f"{type(self).__name__} must implement evaluate(X, Z).")

    def ranges(self, features: Features) -> dict[str, Dimension]:
        """The parameters to tune, with ranges that suit `features`."""
        return {}

    def ranges_in_a_sum(self, features: Features) -> dict[str, Dimension]:
        return self.ranges(features)

    def usual_values(self, features: Features) -> dict[str, np.ndarray]:
        """The positive parameters that gradient steps can fit, by default those with a logarithmic range."""
        ranges = self.ranges(features).items()
        return {name: np.sqrt([each.low * each.high]) for name, each in ranges if isinstance(each, LogUniform)}

    def differentiated(self, features: Features, dtype: type) -> Differentiated:
        """The Gram matrix of a fitted kernel, and a function from a loss's derivative by its entries to the gradient.

        That has the derivative by the logarithm of each of `usual_values`. This default takes differences.
        """

        def gradient(by_entry: np.ndarray) -> Gradient:
            params, found = self.get_params(), {}
            for name in self.usual_values(features):
                up, down = (self.with_params({name: params[name] * np.exp(step)}) for step in (1e-5, -1e-5))
                found[name] = np.array([np.vdot(by_entry, up.gram(features.rows) - down.gram(features.rows)) / 2e-5])
            return found

        return self.gram(features.rows, dtype), gradient

    @property
    def freedom(self) -> float:
        """About how many parameters gradient steps have fitted to the training rows, which flatters their errors."""
        return 0.0

    def relevance(self, basis: np.ndarray) -> np.ndarray | None:
        """Each feature's share in a fitted kernel, if that has a width or weight for each."""
        return None

    def _by_feature(self, amounts: np.ndarray, basis: np.ndarray) -> np.ndarray:
        """From amounts of the chosen columns to shares of all."""
        return np.bincount(self.columns or range(len(amounts)), amounts / (amounts.sum() or 1.0), basis.shape[1])

    def fitted(self, features: Features) -> Self:
        """A checked copy, in which whatever depends on the training rows has its value."""
        kernel = self.with_params({})
        kernel.columns = features.indices(self.columns)
        kernel._adapt(features.select(kernel.columns))
        return kernel

    def _adapt(self, features: Features) -> None:
        """Check the parameters and fill in defaults, given the chosen columns alone."""

    def filler(self, pairs: Pairs, dtype: type) -> Filler:
        """A function that writes blocks of the kernel matrix. Override it to use the distances that `pairs` keeps."""
        rows, basis = pairs.select(self.columns)

        def fill(block: slice, out: np.ndarray) -> None:
            values = np.asarray(self.evaluate(rows[block], basis))
            if values.shape != out.shape:
                raise ValueError(f"The kernel returned shape {values.shape}; it must return {out.shape}.")
            if not np.isfinite(values).all():
                raise ValueError("The kernel returned values that are not finite.")
            out[:] = values

        return fill

    def matrix(self, pairs: Pairs, out: np.ndarray | None = None) -> np.ndarray:
        """The matrix of a fitted kernel, in the precision of `out`."""
        matrix = np.empty(pairs.shape) if out is None else out
        if matrix.size:
            fill = self.filler(pairs, matrix.dtype.type)

            def fill_block(block: slice) -> None:
                checkpoint()
                fill(block, matrix[block])

            map_in_threads(fill_block, pairs.blocks(), worthwhile=matrix.size > 2**19)
        return matrix

    def gram(self, rows: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        return self.matrix(Pairs(rows, rows), np.empty((len(rows), len(rows)), dtype))

    def reduce_rows(self, pairs: Pairs, function: Callable[..., np.ndarray], least_rows: int = 64) -> np.ndarray:
        """Stack `function(block of the matrix, its rows)` over blocks of `least_rows` or more, in bounded memory."""
        fill = self.filler(pairs, np.float64) if len(pairs.basis) else lambda block, out: None

        def on_block(block: slice) -> np.ndarray:
            checkpoint()
            values = np.empty((block.stop - block.start, len(pairs.basis)))
            fill(block, values)
            return function(values, pairs.rows[block])

        # A block stays in the cache, with a copy of its rows, unless it needs more rows to repay a pass over the basis.
        n_basis, n_features = len(pairs.basis), pairs.basis.size // max(len(pairs.basis), 1)
        n_rows = max(2**19 // max(n_basis + n_features, 64), least_rows, min(n_basis, n_features, 512))
        parts = blocks(len(pairs.rows), 1, n_rows)
        return np.concatenate(map_in_threads(on_block, parts, worthwhile=len(parts) > 1))

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        """k(x, x) of a fitted kernel for each row."""
        parts = (rows[block] for block in blocks(len(rows), 1, 64))
        return np.concatenate([self.matrix(Pairs(part, part)).diagonal() for part in parts])

    def __call__(self, X: Any, Z: Any = None) -> np.ndarray:
        """The kernel matrix between X and Z, where Z (X by default) stands for the training rows."""
        rows = np.asarray(X, dtype=float)
        basis = rows if Z is None else np.asarray(Z, dtype=float)
        return self.fitted(Features(basis, names=getattr(X, "columns", None))).matrix(Pairs(rows, basis))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _parameters(self)}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in _parameters(self):
                check_choice(f"{type(self).__name__} parameter", name, self.get_params())
            setattr(self, name, value)
        return self

    def with_params(self, params: dict[str, Any]) -> Self:
        """A copy with other parameters."""
        return copy(self).set_params(**params)

    def __add__(self, other: "Kernel") -> "Kernel":
        return self.operators["+"](self, other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, other: "Kernel") -> "Kernel":
        return self.operators["*"](self, other) if isinstance(other, Kernel) else NotImplemented

    def _plain_params(self) -> dict[str, Any]:
        params = self.get_params(deep=False).items()
        return {name: value.tolist() if isinstance(value, _Array) else value for name, value in params}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._plain_params() == other._plain_params()

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        defaults = _parameters(self)
        changed = (f"{name}={value!r}" for name, value in self._plain_params().items() if value != defaults[name])
        return f"{type(self).__name__}({', '.join(changed)})"
