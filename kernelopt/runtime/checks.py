"""Check a setting, with an error that names it and what it may be."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_number(
    name: str, value: Any, *, above: float = -math.inf, at_least: float = -math.inf, at_most: float = math.inf
) -> None:
    if isinstance(value, bool) or not isinstance(value, float | Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}.")
    if float(value) <= above:
        raise ValueError(f"{name} must be above {above}, not {value!r}.")
    if float(value) < at_least:
        raise ValueError(f"{name} must be at least {at_least}, not {value!r}.")
    if float(value) > at_most:
        raise ValueError(f"{name} must be at most {at_most}, not {value!r}.")


def check_count(name: str, value: Any, at_least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < at_least:
        raise ValueError(f"{name} must be a whole number of at least {at_least}, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in tuple(choices):
        raise ValueError(f"Unknown {name} {value!r}. Choose from: {', '.join(map(repr, choices))}.")


def positive_numbers(name: str, values: Any, count: int) -> np.ndarray:
    """An array of `count` numbers above 0, from that many or from one."""
    numbers = np.array(values, dtype=float)
    if numbers.shape not in ((), (count,)) or not (np.isfinite(numbers) & (numbers > 0)).all():
        raise ValueError(f"{name} must be {count} finite numbers above 0, not {values!r}.")
    return numbers if numbers.ndim else np.full(count, numbers)
