"""Weights that sum to one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from kernelopt.space.choice import Choice
from kernelopt.space.dimension import Dimension

LARGEST_UNIT = 1 - 1e-9  # keeps the logarithm finite


@dataclass(frozen=True, init=False)
class Simplex(Dimension):
    """A tuple of weights that are at least 0 and sum to 1.

    Each part has a coordinate u of its own, and a weight in proportion to −ln(1 − u). So no part is favoured,
    uniform coordinates give uniform weights, and u = 0 switches a part off.

    Parameters
    ----------
    parts : int or list of str
        The number of weights, or their names.
    """

    parts: int | tuple[str, ...]

    def __init__(self, parts: int | Sequence[str]) -> None:
        if isinstance(parts, Integral) and int(parts) >= 1:
            object.__setattr__(self, "parts", int(parts))
        elif isinstance(parts, list | tuple) and parts and all(isinstance(name, str) for name in parts):
            object.__setattr__(self, "parts", tuple(parts))
        else:
            raise ValueError(f"Simplex takes a number of weights, at least 1, or a list of their names, not {parts!r}.")

    @property
    def n_coordinates(self) -> int:
        return self.parts if isinstance(self.parts, int) else len(self.parts)

    @property
    def size(self) -> int | None:
        return 1 if self.n_coordinates == 1 else None

    def decode(self, units: Sequence[float]) -> tuple[float, ...]:
        masses = [-math.log1p(-min(unit, LARGEST_UNIT)) if unit > 0 else 0.0 for unit in units]
        largest = max(masses)
        # Dividing by the largest first makes equal coordinates give the very same weights, whatever their level.
        shares = [mass / largest if largest else 1.0 for mass in masses]
        total = math.fsum(shares)
        return tuple(share / total for share in shares)

    def key(self, units: Sequence[float]) -> tuple[float, ...]:
        return self.decode(units)

    def encode(self, value: Any) -> list[float]:
        if value not in self:
            raise ValueError(f"{self!r} needs {self.n_coordinates} weights, none negative and not all 0: {value!r}.")
        # Equal weights land in the middle of the cube, and no coordinate so near 1 that it loses its digits.
        scale = min(math.log(2) * len(value) / math.fsum(value), 5 / max(value))
        return [-math.expm1(-scale * weight) for weight in value]

    def __contains__(self, value: Any) -> bool:
        return hasattr(value, "__len__") and len(value) == self.n_coordinates and min(value) >= 0 and max(value) > 0

    def around(self, units: Sequence[float]) -> Choice:
        return Choice([self.decode(units)])
