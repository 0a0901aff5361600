"""Units of work, and what comes of them."""

import threading
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from kernelopt.runtime.compiling import clock

Params = dict[str, Any]


class Task(NamedTuple):
    """Candidates that differ only along a learner's path, in ascending order, on one fold (None: on all at once)."""

    numbers: tuple[int, ...]
    candidates: tuple[Params, ...]
    fold: int | None
    preparation: Hashable
    """Equal for tasks that can share a fold's preprocessing and distances."""


class FoldResult(NamedTuple):
    number: int
    fold: int | None
    score: float | np.ndarray
    seconds: float
    converged: bool = True
    error: str | None = None


@dataclass
class Outcome:
    """One candidate on all folds. After a failure, `error` gives the cause and the folds that failed hold NaN."""

    scores: np.ndarray
    seconds: float = 0.0
    converged: bool = True
    error: str | None = None
    finished_at: float = field(default_factory=clock)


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
    return tuple(map(identity, value)) if isinstance(value, tuple) else id(value)


class Collector:
    """Gathers fold results, from any thread, into outcomes."""

    def __init__(self, n_folds: int) -> None:
        self._n_folds = n_folds
        self._results: dict[int, list[FoldResult]] = {}
        self._lock = threading.Lock()

    def add(self, result: FoldResult) -> tuple[int, Outcome] | None:
        """The candidate's number and outcome, if this was its last fold."""
        with self._lock:
            results = self._results.setdefault(result.number, [])
            results.append(result)
            if result.fold is not None and len(results) < self._n_folds:
                return None
        results.sort(key=lambda part: part.fold or 0)
        scores = np.empty(self._n_folds)
        scores[:] = result.score if result.fold is None else [part.score for part in results]
        error = next((part.error for part in results if part.error), None)
        seconds, converged = sum(part.seconds for part in results), all(part.converged for part in results)
        return result.number, Outcome(scores, seconds, converged, error)
