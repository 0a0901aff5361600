"""The space of a search: the user's, checked against the estimator, or one derived from the data; and its hints."""

from collections.abc import Mapping
from copy import copy
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from kernelopt.fitness.routes import CloneAndFit, ReuseFolds
from kernelopt.kernels import as_kernel
from kernelopt.learners.training import TrainingSet
from kernelopt.learners.widths import WidthProblem, Widths
from kernelopt.search.budget import Budget
from kernelopt.search.journal import Journal
from kernelopt.space import Axis, Choice, Dimension, Hints, Space

Branch = dict[str, tuple[Dimension, Any]]
"""The learner's parameters to tune, each with its range and a good start (None: the middle)."""


def names_in(spec: Any) -> set[str]:
    return set() if spec is None else {axis.name for axis in (spec if isinstance(spec, Space) else Space(spec)).axes}


def given_space(spec: Any, route: CloneAndFit) -> Space:
    """The user's space, in which a kernel's parameter counts only for the listed kernels that have it."""
    conditions = partial(_kernel_conditions, route.prefix) if isinstance(route, ReuseFolds) else None
    space = copy(spec) if isinstance(spec, Space) else Space(spec, conditions=conditions)
    points = {tuple(_point_with(axis, space)) for axis in space.axes}
    for point in points:
        route.check_names(space.decode(np.array(point)))
    return space


def _kernel_conditions(prefix: str, dimensions: dict[str, Dimension]) -> dict[str, tuple[str, list[int]]]:
    parent = f"{prefix}kernel"
    choice = dimensions.get(parent)
    if not isinstance(choice, Choice):
        return {}
    known = [{f"{parent}__{name}" for name in as_kernel(kernel).get_params()} for kernel in choice.values]
    users = {name: [index for index, names in enumerate(known) if name in names] for name in dimensions}
    return {name: (parent, indices) for name, indices in users.items() if indices}


def _point_with(axis: Axis, space: Space) -> np.ndarray:
    """A point at which `axis` is active."""
    point = np.full(space.n_dims, 0.5)
    while axis.condition:
        parent = axis.condition.parent
        point[parent.coordinates] = parent.dimension.levels()[min(axis.condition.allowed)]
        axis = parent
    return point


def derived_branch(learner: Any, training: TrainingSet) -> Branch:
    """Every tunable parameter of the learner and its kernel."""
    kernel = as_kernel(learner.kernel)
    usual = kernel.fitted(training.features).get_params()
    of_kernel = {f"kernel__{name}": (values, usual[name]) for name, values in kernel.ranges(training.features).items()}
    return learner.ranges(training) | of_kernel


def space_of(branches: list[Branch], prefix: str) -> Space:
    space = Space([{prefix + name: values for name, (values, _) in branch.items()} for branch in branches])
    starts = [{prefix + name: start for name, (_, start) in branch.items()} for branch in branches]
    space.hints = Hints(starts=tuple(map(space.encode, starts)))
    return space


def add_hints(
    space: Space, route: ReuseFolds, training: TrainingSet | None, budget: Budget, seed: int, journal: Journal | None
) -> None:
    """Tell the optimizer which axis is cheap and, given all rows as `training`, where to start and how to descend."""
    cheap = tuple(axis.coordinates.start for axis in space.axes if axis.name == route.path and axis.dimension.ordered)
    space.hints = replace(space.hints, cheap=cheap)
    if training is None or space.selector or f"{route.prefix}kernel" in names_in(space):
        return
    ranges = {axis.name: axis.dimension for axis in space.axes if not isinstance(axis.dimension, Choice)}
    if not space.hints.starts:
        usual = {route.prefix + name: start for name, (_, start) in derived_branch(route.learner, training).items()}
        start = {name: value for name, value in usual.items() if name in ranges and value in ranges[name]}
        space.hints = replace(space.hints, starts=(space.encode(start),))
    if f"{route.prefix}kernel__gamma" in ranges and hasattr(as_kernel(route.learner.kernel), "slope"):
        space.hints = replace(
            space.hints, descend=partial(_descend, space, ranges, route, training, budget, seed, journal)
        )


def _descend(
    space: Space,
    ranges: Mapping[str, Dimension],
    route: ReuseFolds,
    training: TrainingSet,
    budget: Budget,
    seed: int,
    journal: Journal | None,
    point: np.ndarray,
    n_steps: int,
) -> np.ndarray:
    params = space.decode(point)
    learner = route.learner_with(params)
    is_lssvm = hasattr(learner, "leave_one_out")  # another learner's C means something else
    problem = WidthProblem.of(training, as_kernel(learner.kernel).columns).sample(seed)
    n_steps = min(n_steps, budget.left - 1)

    def descend() -> dict[str, Any]:
        kernel, C = as_kernel(learner.kernel), learner.C if is_lssvm else None
        return asdict(problem.descend(kernel, C, n_steps, lambda: budget.seconds_left <= 0))

    fitted = Widths(**(journal.remember(f"descent {budget.used}", descend) if journal else descend()))
    budget.used += fitted.n_steps
    params[f"{route.prefix}kernel__gamma"] = fitted.gamma
    if is_lssvm and route.path in ranges:
        params[str(route.path)] = fitted.C
    return space.encode(params)
