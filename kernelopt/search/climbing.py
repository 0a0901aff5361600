"""The default search on many rows: find the way on few of them, and follow the best candidate as they grow."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.random import Generator

from kernelopt.fitness.splits import stratified_sample
from kernelopt.fitness.tasks import WHOLE, Scope
from kernelopt.optimizers.auto import ladder, scatter
from kernelopt.optimizers.cube import n_active_coordinates
from kernelopt.optimizers.guide import Guide
from kernelopt.search.trials import Trial
from kernelopt.space import Axis, Space

Evaluate = Callable[[Mapping[Scope, np.ndarray]], list[Trial]]

CLIMB_FROM = 2_000  # rows
_GROWTH, _FEWEST_ROWS = 2.5, 450
_BATCH = 4  # kernels at a time, which with five folds keep twenty workers busy
_STEP, _PATH_STEP = 0.07, 0.1  # in the unit cube: about a factor of 2 in a width, and of 3 in C
_STEPS = [(0, 0), (0, -1), (0, 1), (1, 0), (1, -1), (2, -1), (2, -2), (-1, 0), (-1, 1), (-2, 2)]  # narrower, more C
_LAST_STEPS = [(0, 0), (0, -1), (0, 1), (1, 0), (1, -1), (-1, 1)]
_FINE = 0.85  # of the way to the narrowest width
_TOLERANCE, _LAST_TOLERANCE = 0.06, 0.02  # of the best loss


def rungs(n_rows: int, classes: np.ndarray | None, rng: Generator) -> list[Scope]:
    """Ever larger samples, each of which holds the one before and some of every class."""
    lots = rng.permutation(n_rows)
    shares = _GROWTH ** -np.arange(int(np.log(n_rows / _FEWEST_ROWS) / np.log(_GROWTH)), 0.0, -1)
    return [Scope(rows=stratified_sample(lots, classes, share)) for share in shares]


def climb(space: Space, scopes: list[Scope], evaluate: Evaluate, rng: Generator) -> bool:
    """The best width narrows as the rows grow, so each rung looks around the last one's best before going on.

    False if few rows cannot show the way.
    """
    guide, trials = Guide(space, rng), list[Trial]()
    points = np.vstack([*space.hints.starts, scatter(space, _BATCH, rng)])
    for _ in range(1 + n_active_coordinates(space)):
        points = np.vstack([ladder(space, point) for point in points])
        trials += (found := evaluate({scopes[0]: points}))
        guide.record(points, np.array([trial.score for trial in found]))
        points = guide.propose(_BATCH)
    if not _shows_the_way(space, trials, scopes[0], evaluate):
        return False
    for scope in scopes[1:]:
        trials = evaluate({scope: _next_points(space, trials, False)})
    trials = _on_all_rows(space, _next_points(space, trials, True), evaluate)
    start = trials[0]
    while _gains(best := min(trials, key=lambda trial: trial.merit), start, _TOLERANCE):
        start, trials = best, evaluate({WHOLE: _around(space, best.point, True)})
    return not best.outcome.error


def _next_points(space: Space, trials: list[Trial], is_last: bool) -> np.ndarray:
    centre, *other_kernels = _leaders(space, trials, _LAST_TOLERANCE if is_last else _TOLERANCE)
    return np.vstack([_around(space, centre, is_last), *other_kernels[:1]])


def _on_all_rows(space: Space, points: np.ndarray, evaluate: Evaluate) -> list[Trial]:
    """Detail that only all rows resolve may lie far from the ridge, so one fold also tries a narrow kernel."""
    if not space.hints.cheap:
        return evaluate({WHOLE: points})
    fine = points[:1].copy()
    fine[0, _widths(space, fine[0])], fine[0, list(space.hints.cheap)] = _FINE, 0.5
    *trials, probe = evaluate({WHOLE: points, Scope(folds=(0,)): fine})
    return trials + evaluate({WHOLE: fine}) if probe.score > trials[0].outcome.scores[0] else trials


def _gains(trial: Trial, other: Trial, tolerance: float) -> bool:
    """Whether `trial` is ahead by this share of its loss, be the score an error or an accuracy."""
    return trial.score - tolerance * min(abs(trial.score), abs(1 - trial.score)) > other.score


def _shows_the_way(space: Space, trials: list[Trial], scope: Scope, evaluate: Evaluate) -> bool:
    """Whether most candidates worked, and the best is clearly ahead of a model that can learn nothing."""
    if 2 * sum(bool(trial.outcome.error) for trial in trials) > len(trials):
        return False
    best = min(trials, key=lambda trial: trial.merit)
    blind = best.point.copy()
    blind[_widths(space, blind)], blind[list(space.hints.cheap)] = 1, 0  # the narrowest kernel and the least C
    gains = best.outcome.scores - evaluate({scope: blind[None]})[0].outcome.scores
    return not gains.mean() <= 2 * gains.std()  # NaN if that one failed


def _widths(space: Space, point: np.ndarray) -> list[int]:
    return [axis.coordinates.start for axis in space.active(point) if axis.name.endswith("gamma")]


def _leaders(space: Space, trials: list[Trial], tolerance: float) -> list[np.ndarray]:
    """Of each kernel near the best, its narrowest candidate near it, which gains most from more rows."""
    ranked = sorted(trials, key=lambda trial: trial.merit)
    by_kernel: dict[tuple[Axis, ...], list[np.ndarray]] = {}
    for trial in [ranked[0], *(each for each in ranked if not _gains(ranked[0], each, tolerance))]:
        by_kernel.setdefault(tuple(space.active(trial.point)), []).append(trial.point)
    return [max(points, key=lambda point: point[_widths(space, point)].sum()) for points in by_kernel.values()]


def _around(space: Space, centre: np.ndarray, is_last: bool) -> np.ndarray:
    """Steps along the ridge on which a narrower kernel needs less C and, except on all rows, in other parameters."""
    units, widths = np.eye(space.n_dims), _widths(space, centre)
    coordinates = [axis.coordinates.start for axis in space.active(centre) if axis.dimension.size != 1]
    narrower = _STEP * units[widths].sum(axis=0)
    more_C = _PATH_STEP * units[[each for each in coordinates if each in space.hints.cheap]].sum(axis=0)
    points = [centre + across * narrower + along * more_C for across, along in (_LAST_STEPS if is_last else _STEPS)]
    others = [] if is_last else [each for each in coordinates if each not in (*widths, *space.hints.cheap)]
    return np.clip([*points, *(centre + sign * _PATH_STEP * units[each] for each in others for sign in (-1, 1))], 0, 1)
