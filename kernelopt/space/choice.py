"""One of a list of values."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kernelopt.space.dimension import Dimension, bin_of, is_number


@dataclass(frozen=True, init=False)
class Choice(Dimension):
    """One of `values`, which may be any objects. A number or text that is listed twice counts once."""

    values: tuple[Any, ...]

    def __init__(self, values: Iterable[Any]) -> None:
        # The order of a set changes between runs, and the result of a seeded search would change with it.
        if isinstance(values, str | Set) or not isinstance(values, Iterable):
            raise ValueError(f"Choice takes a list of values, such as ['a', 'b'], not {values!r}.")
        distinct: dict[object, Any] = {}
        for index, listed in enumerate(values):
            value = listed.item() if isinstance(listed, np.generic) else listed
            distinct.setdefault((type(value), value) if isinstance(value, str | int | float) else index, value)
        if not distinct:
            raise ValueError("The list of values is empty. Give at least one.")
        object.__setattr__(self, "values", tuple(distinct.values()))

    def __repr__(self) -> str:
        return f"Choice({list(self.values)!r})"

    @property
    def size(self) -> int:
        return len(self.values)

    @cached_property
    def ordered(self) -> bool:
        values = list(self.values)
        return all(map(is_number, values)) and sorted(values) in (values, values[::-1])

    def index(self, unit: float) -> int:
        """The position in `values` that this coordinate stands for."""
        return bin_of(unit, len(self.values))

    def decode(self, units: Sequence[float]) -> Any:
        return self.values[self.index(units[0])]

    def key(self, units: Sequence[float]) -> tuple[float, ...]:
        return (self.index(units[0]),)

    def encode(self, value: Any) -> list[float]:
        index = self._find(value)
        if index is None:
            raise ValueError(f"{value!r} is not in {self!r}.")
        return [(index + 0.5) / self.size]

    def __contains__(self, value: Any) -> bool:
        return self._find(value) is not None

    def around(self, units: Sequence[float]) -> "Choice":
        return Choice([self.decode(units)])

    def offset_from_centre(self, units: Sequence[float]) -> float:
        return ((self.index(units[0]) - (self.size - 1) / 2) / self.size) ** 2 if self.ordered else 0.0

    def _find(self, value: Any) -> int | None:
        for matches in (lambda listed: listed is value, lambda listed: _equal(listed, value)):
            for index, listed in enumerate(self.values):
                if matches(listed):
                    return index
        return None


def _equal(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        return np.array_equal(first, second)
    return bool(first == second)
