"""Kernels made of named parts: the weighted sum and the product."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from kernelopt.kernels.base import Differentiated, Gradient, Kernel
from kernelopt.kernels.features import Features
from kernelopt.kernels.pairs import Filler, Pairs
from kernelopt.runtime.checks import check_choice
from kernelopt.space import Dimension, Simplex

Value = TypeVar("Value")


@dataclass(eq=False, repr=False)
class Combination(Kernel):
    """`parts` is a list of kernels, or of (name, kernel). A part's parameters are reached as `name__parameter`."""

    parts: Any
    _combine: ClassVar[np.ufunc]

    @classmethod
    def of(cls, *kernels: Kernel) -> Self:
        """Combine kernels, flattening those that are plain combinations of this kind."""
        parts: list[Any] = []
        for kernel in kernels:
            parts.extend(kernel.parts if isinstance(kernel, cls) and kernel == cls(kernel.parts) else [kernel])
        return cls(parts)

    @property
    def named_parts(self) -> dict[str, Kernel]:
        """The parts by name. An unnamed part takes its class's name in lower case, numbered if that is taken."""
        named: dict[str, Kernel] = {}
        for part in self.parts:
            if isinstance(part, Kernel):
                stem = type(part).__name__.lower()
                names = (stem, *(f"{stem}{number}" for number in range(2, len(named) + 2)))
                part = (next(name for name in names if name not in named), part)
            if not (isinstance(part, tuple | list) and len(part) == 2 and isinstance(part[1], Kernel)):
                raise ValueError(f"Each part must be a kernel or (name, kernel), such as ('rbf', RBF()), not {part!r}.")
            name, kernel = part
            if not isinstance(name, str) or name in named or "__" in name or name in ("parts", "weights", "columns"):
                raise ValueError(f"Rename the part {name!r}: it needs a name of its own, without '__'.")
            named[name] = kernel
        if not named:
            raise ValueError(f"{type(self).__name__} needs at least one part.")
        return named

    @property
    def definite(self) -> bool | None:
        verdicts = {kernel.definite for kernel, _ in self._terms()}
        return False if False in verdicts else None if None in verdicts else True

    @property
    def interpolates(self) -> bool:
        return all(kernel.interpolates for kernel in self.named_parts.values())

    @property
    def freedom(self) -> float:
        return sum(kernel.freedom for kernel in self.named_parts.values())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params()
        if deep:
            for name, kernel in self.named_parts.items():
                params[name] = kernel
                params.update({f"{name}__{key}": value for key, value in kernel.get_params().items()})
        return params

    def set_params(self, **params: Any) -> Self:
        own = self.get_params(deep=False)
        super().set_params(**{name: value for name, value in params.items() if name in own})
        if nested := [path for path in params if path not in own]:
            named, inner = self.named_parts, defaultdict[str, dict[str, Any]](dict)
            for path in nested:
                name, _, rest = path.partition("__")
                if name not in named:
                    check_choice(f"{type(self).__name__} parameter", path, self.get_params())
                if rest:
                    inner[name][rest] = params[path]
                else:
                    named[name] = params[path]
            self.parts = [
                (name, part.with_params(inner[name]) if name in inner else part) for name, part in named.items()
            ]
        return self

    def _on_own_columns(self) -> dict[str, Kernel]:
        """The parts, where one that names no columns takes those of the whole."""
        whole, parts = {"columns": self.columns}, self.named_parts.items()
        return {name: kernel.with_params(whole) if kernel.columns is None else kernel for name, kernel in parts}

    def fitted(self, features: Features) -> Self:
        parts = [(name, kernel.fitted(features)) for name, kernel in self._on_own_columns().items()]
        whole = self.with_params({"parts": parts, "columns": None})
        if not whole.interpolates:
            whole._refuse_row_numbers_as_features(range(features.rows.shape[1]))
        return whole

    def leaves(self) -> list[Kernel]:
        """The parts, and theirs, that are no combinations."""
        parts = self.named_parts.values()
        return [leaf for part in parts for leaf in (part.leaves() if isinstance(part, Combination) else [part])]

    def _refuse_row_numbers_as_features(self, every: range) -> None:
        """In a file that is sorted by its target, they would give the answer away."""
        numbers = {column for leaf in self.leaves() if not leaf.interpolates for column in leaf.columns or every}
        for leaf in self.leaves():
            if leaf.interpolates and not numbers.isdisjoint(leaf.columns or every):
                name = type(leaf).__name__
                raise ValueError(f"{name} would take Gram's row numbers for a feature. Give it columns without them.")

    def _by_path(self, of_part: Callable[[str, Kernel], dict[str, Value]]) -> dict[str, Value]:
        parts = self._on_own_columns().items()
        return {f"{name}__{key}": value for name, part in parts for key, value in of_part(name, part).items()}

    def ranges(self, features: Features) -> dict[str, Dimension]:
        return self._by_path(lambda _, part: part.ranges(features))

    def usual_values(self, features: Features) -> dict[str, np.ndarray]:
        return self._by_path(lambda _, part: part.usual_values(features))

    def _terms(self) -> list[tuple[Kernel, float]]:
        """The parts that count, each with its factor."""
        return [(kernel, 1.0) for kernel in self.named_parts.values()]

    def filler(self, pairs: Pairs, dtype: type) -> Filler:
        first, *others = [(kernel.filler(pairs, dtype), factor) for kernel, factor in self._terms()]

        def fill_term(term: tuple[Filler, float], block: slice, out: np.ndarray) -> np.ndarray:
            term[0](block, out)
            return np.multiply(out, term[1], out=out)

        def fill(block: slice, out: np.ndarray) -> None:
            fill_term(first, block, out)
            spare = np.empty_like(out)
            for term in others:
                self._combine(out, fill_term(term, block, spare), out=out)

        return fill

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        return self._combine.reduce([factor * kernel.diagonal(rows) for kernel, factor in self._terms()])


class Product(Combination):
    """Πᵢ kᵢ(x, z). `a * b` makes one."""

    _combine = np.multiply

    def differentiated(self, features: Features, dtype: type) -> Differentiated:
        parts = {name: part.differentiated(features, dtype) for name, part in self.parts}

        def of_part(name: str, by_entry: np.ndarray) -> Gradient:
            return parts[name][1](by_entry * math.prod(gram for key, (gram, _) in parts.items() if key != name))

        gram = np.prod([gram for gram, _ in parts.values()], axis=0)
        return gram, lambda by_entry: self._by_path(lambda name, _: of_part(name, by_entry))


@dataclass(eq=False, repr=False)
class WeightedSum(Combination):
    """Σᵢ weightᵢ·kᵢ(x, z) / sizeᵢ, where sizeᵢ is the mean of |kᵢ(x, x)| over the training rows. `a + b` makes one.

    `weights` are at least 0 and are divided by their sum; None makes them equal.
    """

    weights: Any = None
    sizes_: list[float] | None = field(default=None, init=False)
    _combine = np.add

    @property
    def named_weights(self) -> dict[str, float]:
        """Each part's share, by name."""
        names = list(self.named_parts)
        weights = np.ones(len(names)) if self.weights is None else np.asarray(self.weights, dtype=float)
        if weights.shape != (len(names),) or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
            raise ValueError(f"weights must be {len(names)} numbers, none negative and not all 0: {self.weights!r}.")
        return dict(zip(names, (weights / weights.sum()).tolist(), strict=True))

    def fitted(self, features: Features) -> Self:
        kernel = super().fitted(features)
        kernel.weights = tuple(self.named_weights.values())
        sizes = (float(features.average(abs(part.diagonal(features.rows)))) for _, part in kernel.parts)
        kernel.sizes_ = [size or 1.0 for size in sizes]
        return kernel

    def ranges(self, features: Features) -> dict[str, Dimension]:
        return {"weights": Simplex(list(self.named_parts)), **self._by_path(lambda _, k: k.ranges_in_a_sum(features))}

    def usual_values(self, features: Features) -> dict[str, np.ndarray]:
        return {"weights": np.full(len(self.parts), 1 / len(self.parts)), **super().usual_values(features)}

    def differentiated(self, features: Features, dtype: type) -> Differentiated:
        n_rows, weights = len(features.rows), np.divide(self.weights, sum(self.weights))
        shares = np.full(n_rows, 1 / n_rows) if features.weights is None else features.weights / features.weights.sum()
        grams, gradients = zip(*(part.differentiated(features, dtype) for _, part in self.parts), strict=True)
        sizes = [float(abs(gram.diagonal()) @ shares) or 1.0 for gram in grams]
        factors = (weights / sizes).tolist()
        total, spare = grams[0] * factors[0], np.empty_like(grams[0])
        for gram, factor in zip(grams[1:], factors[1:], strict=True):
            total += np.multiply(gram, factor, out=spare)

        def gradient(by_entry: np.ndarray) -> Gradient:
            found, pulls = Gradient(), []
            for (name, _), gram, of_part, size, factor in zip(
                self.parts, grams, gradients, sizes, factors, strict=True
            ):
                own = np.multiply(by_entry, factor, out=spare)
                pulls.append(float(np.vdot(own, gram)))
                # The part is divided by its size, which moves with its diagonal.
                own.reshape(-1)[:: n_rows + 1] -= pulls[-1] / size * np.sign(gram.diagonal()) * shares
                found |= {f"{name}__{key}": values for key, values in of_part(own).items()}
            return found | {"weights": pulls - weights * sum(pulls)}

        return total, gradient

    def relevance(self, basis: np.ndarray) -> np.ndarray | None:
        shares = [part.relevance(basis) for part in self.named_parts.values()]
        known = [weight * each for weight, each in zip(self.weights, shares, strict=True) if each is not None]
        return np.sum(known, axis=0) / (np.sum(known) or 1.0) if known else None

    def _terms(self) -> list[tuple[Kernel, float]]:
        if self.sizes_ is None:
            return super()._terms()
        terms = zip(self.parts, self.weights, self.sizes_, strict=True)
        return [(kernel, weight / size) for (_, kernel), weight, size in terms if weight > 0]


Kernel.operators.update({"+": WeightedSum.of, "*": Product.of})
