"""The default search on many rows: find the way on few of them, and follow the best candidate as they grow."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from kernelopt.fitness.tasks import WHOLE, Scope
from kernelopt.optimizers.auto import ladder, scatter
from kernelopt.optimizers.cube import n_active_coordinates, unordered_coordinates
from kernelopt.optimizers.guide import Guide
from kernelopt.search.trials import Trial
from kernelopt.space import Space

Evaluate = Callable[[np.ndarray, Scope], list[Trial]]

CLIMB_FROM = 2_000  # rows
_GROWTH, _FEWEST_ROWS, _FEWEST_OF_A_CLASS = 2.5, 450, 15
_BATCH = 4  # kernels at a time, which with five folds keep twenty workers busy
_STEP, _PATH_STEP = 0.07, 0.1  # in the unit cube: about a factor of 2 in a width, and of 3 in C
_MOST_MOVES = 3  # further steps the same way
_NEAR = 0.03  # of the best score, within which a rival goes on


def rungs(n_rows: int, classes: np.ndarray | None, rng: Generator) -> list[Scope]:
    """Ever larger samples, each of which holds the one before and some of every class."""
    codes = np.zeros(n_rows, int) if classes is None else np.unique(classes, return_inverse=True)[1].ravel()
    order, counts = np.lexsort([rng.permutation(n_rows), codes]), np.bincount(codes)
    ranks = np.arange(n_rows) - np.repeat(counts.cumsum() - counts, counts)
    shares = _GROWTH ** -np.arange(int(np.log(n_rows / _FEWEST_ROWS) / np.log(_GROWTH)), 0.0, -1)
    return [Scope(rows=order[ranks < np.maximum(share * counts, _FEWEST_OF_A_CLASS)[codes[order]]]) for share in shares]


def climb(space: Space, scopes: list[Scope], evaluate: Evaluate, rng: Generator) -> None:
    """The best width narrows as the rows grow, so each rung looks around the last one's best before going on."""
    guide, unordered, trials = Guide(space, rng), unordered_coordinates(space), list[Trial]()
    points = np.vstack([*space.hints.starts, scatter(space, _BATCH, rng)])
    for _ in range(1 + n_active_coordinates(space)):
        points = np.vstack([ladder(space, point) for point in points])
        trials += (found := evaluate(points, scopes[0]))
        guide.record(points, np.array([trial.score for trial in found]))
        points = guide.propose(_BATCH)
    for scope in [*scopes[1:], WHOLE]:
        best_trial, *rest = sorted(trials, key=lambda trial: trial.merit)
        centre, least = best_trial.point, best_trial.score - _NEAR * abs(best_trial.score)
        points = _around(space, centre, scope is WHOLE)
        for rival in [each.point for each in rest if each.score >= least and _is_apart(space, each.point, centre)][:1]:
            points = np.vstack([points, rival if scope is WHOLE else _around(space, rival, False)])
        trials = evaluate(points, scope)
        for _ in range(1 if scope is WHOLE else _MOST_MOVES):
            best = min(trials, key=lambda trial: trial.merit).point
            if (best == centre).all():
                break
            trials += evaluate(
                np.clip([best + np.clip(best - centre, -_PATH_STEP, _PATH_STEP) * ~unordered], 0, 1), scope
            )
            centre = best


def _is_apart(space: Space, point: np.ndarray, centre: np.ndarray) -> bool:
    """Whether it has another kernel or a far narrower one, either of which may overtake with more rows."""
    axes = space.active(point)
    widths = [axis.coordinates.start for axis in axes if axis.name.endswith("gamma")]
    return axes != space.active(centre) or bool((point[widths] > centre[widths] + 2.5 * _STEP).any())


def _around(space: Space, centre: np.ndarray, is_last: bool) -> np.ndarray:
    """A step either way in each parameter. On all rows, only in the widths, and towards a larger C."""
    axes = [axis for axis in space.active(centre) if axis.dimension.ordered and axis.dimension.size != 1]
    steps, along_path = [np.zeros(space.n_dims)], np.zeros(space.n_dims)
    for axis in axes:
        own = np.eye(space.n_dims)[axis.coordinates]
        if axis.coordinates.start in space.hints.cheap:
            along_path = _PATH_STEP * own[0]
        elif not is_last or axis.name.endswith("gamma"):
            steps += [*(_STEP * own), *(-_STEP * own)]
    if is_last:
        return np.clip(centre + np.array([*steps, along_path]), 0, 1)
    return np.clip([centre + step + sign * along_path for step in steps for sign in (0, -1, 1)], 0, 1)
