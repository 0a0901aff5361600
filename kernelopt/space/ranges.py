"""Numbers between two bounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from kernelopt.space.dimension import Dimension, is_number

NEIGHBOURHOOD = 0.15  # the share of a range, on each side of a value, that `around` keeps
WIDENING = 100.0


@dataclass(frozen=True)
class Range(Dimension):
    low: float
    high: float

    def __post_init__(self) -> None:
        if not all(is_number(bound) and math.isfinite(bound) for bound in (self.low, self.high)):
            raise ValueError(f"The bounds of {self!r} must be finite numbers.")
        if self.low > self.high:
            raise ValueError(f"The range {self!r} is empty, because low is above high. Swap the bounds.")
        if self._logarithmic and self.low <= 0:
            raise ValueError(f"{self!r} is logarithmic, so low must be above 0. Raise it, or use a linear range.")
        object.__setattr__(self, "low", self._plain(self.low))
        object.__setattr__(self, "high", self._plain(self.high))

    @property
    def size(self) -> int | None:
        return 1 if self.low == self.high else None

    def decode(self, units: Sequence[float]) -> float:
        unit = float(units[0])
        if not 0 < unit < 1:
            return self.high if unit >= 1 else self.low
        start, stop = self._ends()
        position = (1 - unit) * start + unit * stop
        return min(max(self._plain(math.exp(position) if self._logarithmic else position), self.low), self.high)

    def encode(self, value: Any) -> list[float]:
        start, stop = self._ends()
        if start == stop:
            return [0.5]
        return [(self._position(min(max(value, self.low), self.high)) - start) / (stop - start)]

    def __contains__(self, value: Any) -> bool:
        return is_number(value) and self.low <= value <= self.high

    def around(self, units: Sequence[float]) -> Self:
        return replace(self, low=self.decode([units[0] - NEIGHBOURHOOD]), high=self.decode([units[0] + NEIGHBOURHOOD]))

    @property
    def _logarithmic(self) -> bool:
        return False

    def _plain(self, value: float) -> float:
        return float(value)

    def _position(self, value: float) -> float:
        return math.log(value) if self._logarithmic else value

    def _ends(self) -> tuple[float, float]:
        return self._position(self.low), self._position(self.high)


class Uniform(Range):
    """Real numbers from `low` to `high`, both included, evenly spread."""


class LogUniform(Range):
    """Positive real numbers from `low` to `high`, both included, with equal room for each factor of ten."""

    @property
    def _logarithmic(self) -> bool:
        return True

    def beyond(self, units: Sequence[float], side: str) -> "LogUniform":
        """A range from near the value at these coordinates to well past the bound on `side`, "low" or "high"."""
        near = self.around(units)
        if side == "low":
            return LogUniform(self.low / WIDENING, near.high)
        return LogUniform(near.low, self.high * WIDENING)


@dataclass(frozen=True)
class Integer(Range):
    """Whole numbers from `low` to `high`, both included. With `log`, small numbers get more room than large ones."""

    log: bool = False

    def __post_init__(self) -> None:
        if any(is_number(bound) and bound % 1 > 0 for bound in (self.low, self.high)):
            raise ValueError(f"The bounds of {self!r} must be whole numbers. For fractions, use Uniform.")
        super().__post_init__()

    @property
    def size(self) -> int:
        return int(self.high - self.low) + 1

    def levels(self) -> list[float]:
        return [self.encode(self.low + step)[0] for step in range(self.size)]

    @property
    def _logarithmic(self) -> bool:
        return self.log

    def _plain(self, value: float) -> int:
        return round(value)

    def _ends(self) -> tuple[float, float]:
        # Half a step of margin gives the bounds as much room as their neighbours.
        return self._position(self.low - 0.5), self._position(self.high + 0.5)
