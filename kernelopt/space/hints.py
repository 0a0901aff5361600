"""What a learner knows that helps an optimizer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Hints:
    """Advice about a space, in terms of the unit cube. An optimizer is free to ignore it.

    Attributes
    ----------
    cheap : tuple of int
        Coordinates along which the points of one batch, equal in all other coordinates, cost little more than the
        one with the largest value.
    starts : tuple of ndarray of shape (n_dims,)
        Good points to try first, one for each branch of a conditional space.
    descend : callable or None
        ``descend(point, n_steps)`` takes at most `n_steps` gradient steps on a stand-in for the score, and returns
        the point that it reached. Each step is charged to the budget.
    """

    cheap: tuple[int, ...] = ()
    starts: tuple[np.ndarray, ...] = ()
    descend: Callable[[np.ndarray, int], np.ndarray] | None = None
