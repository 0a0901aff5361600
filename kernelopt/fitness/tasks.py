"""Units of work, and what comes of them."""

import hashlib
import math
import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from kernelopt.runtime.compiling import clock

Params = dict[str, Any]
_N_STAGES = 5  # equal shares of the folds, after each of which a race is judged


@dataclass(frozen=True, eq=False)
class Scope:
    """What an evaluation covers; by default every fold in full.

    Attributes
    ----------
    folds : tuple of int, optional
    rows : ndarray of int, optional
        Each fold trains only on those of its rows that are among these. Many validation rows are thinned out too.
    rivals : ndarray of shape (n_rivals, n_folds), optional
        A candidate stops once it is behind all of these on the folds so far.
    """

    folds: tuple[int, ...] | None = None
    rows: np.ndarray | None = None
    rivals: np.ndarray | None = None

    @cached_property
    def rows_key(self) -> str:
        return "" if self.rows is None else hashlib.sha256(np.unique(self.rows).tobytes()).hexdigest()[:16]

    @cached_property
    def bars(self) -> dict[int, float]:
        """In a race, the mean score that a candidate needs in order to go on, by the number of folds so far."""
        if self.rivals is None:
            return {}
        stops = (math.ceil(stage * self.rivals.shape[1] / _N_STAGES) for stage in range(1, _N_STAGES))
        return {stop: self.rivals[:, :stop].mean(axis=1).min() for stop in stops}

    @property
    def key(self) -> str:
        """Equal for scopes that give the same scores, and empty for the whole."""
        return self.rows_key + ("" if self.folds is None else str(sorted(self.folds)))


WHOLE = Scope()


class Chain(NamedTuple):
    """Numbered candidates that differ only along a learner's path, in ascending order."""

    candidates: dict[int, Params]
    scope: Scope = WHOLE


class Task(NamedTuple):
    """A chain on one fold (None: on all at once)."""

    numbers: tuple[int, ...]
    candidates: tuple[Params, ...]
    fold: int | None
    scope: Scope


class FoldScores(NamedTuple):
    """A score for each scorer, or a row of them for each fold of a task on all at once."""

    scores: tuple[float, ...] | np.ndarray
    converged: bool = True


class FoldResult(NamedTuple):
    number: int
    fold: int | None
    found: FoldScores
    seconds: float
    error: str | None = None


@dataclass
class Outcome:
    """What became of one candidate. It `is_estimate` if folds or rows were left out.

    `by_scorer`, of shape (n_scorers, n_folds), has NaN for a fold that failed or was not asked for.
    """

    by_scorer: np.ndarray
    seconds: float = 0.0
    converged: bool = True
    error: str | None = None
    is_estimate: bool = False
    finished_at: float = field(default_factory=clock)
    cpu_at: float = field(default_factory=time.process_time)

    @property
    def status(self) -> Literal["complete", "estimate", "failed"]:
        return "failed" if self.error else "estimate" if self.is_estimate else "complete"

    @property
    def scores(self) -> np.ndarray:
        """Those of the first scorer, which the search follows."""
        return self.by_scorer[0]

    @property
    def folds_done(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.scores))


def cause_of(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def identity(value: Any) -> Hashable:
    """Equal for equal parameters, within one process. Floats count to 12 digits, and other objects by their id."""
    if isinstance(value, float):
        return "float", f"{value:.12g}"
    if value is None or isinstance(value, int | str):
        return type(value).__name__, value
    if isinstance(value, Mapping):
        return frozenset((name, identity(item)) for name, item in value.items())
    if not isinstance(value, tuple):
        return id(value)
    return value if set(map(type, value)) == {int} else tuple(map(identity, value))  # a subset may have thousands
