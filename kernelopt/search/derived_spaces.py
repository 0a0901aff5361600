"""The space of a search that was given none: ranges that suit the data, around fitted widths where there are any."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from kernelopt.fitness.routes import ReuseFolds
from kernelopt.kernels import Laplacian, Matern, Stationary, as_kernel
from kernelopt.learners import KernelMachine, TrainingSet
from kernelopt.learners.lssvm import LeastSquares
from kernelopt.search.width_fitting import WidthFitter, Widths, smooth_kernel
from kernelopt.space import Choice, Dimension, Hints, LogUniform, LogVector, Multiples, Space

Branch = dict[str, tuple[Dimension, Any]]
"""The learner's parameters to tune, each with its range and a good start."""

Branches = tuple[list[Branch], list[str]]  # with remarks
MANY_WIDTHS = "A width per feature did better than one width on validation rows, so the search used it."
ONE_WIDTH = (
    "A width per feature did no better than one width on validation rows, so all features got the same. "
    "To tune each all the same, give a space with a LogVector."
)
_SIZES = LogUniform(0.02, 50)  # times the fitted widths, all together
_SMOOTH_GAMMA = "smooth__kernel__gamma"  # the size of a sum's smooth widths, all together
_REACH = 10  # times a fitted width, within which an optimizer tunes it alone
_C_REACH = 10  # times the fitted C, which its range must include


class Family(NamedTuple):
    """A kernel that "auto" offers, given whether it has many widths, and the fit from whose gamma it starts."""

    kernel: Callable[[bool], Stationary]
    fit: str
    gamma: Callable[[Any], Any] = lambda gamma: gamma


def _for_city_block(gamma: Any) -> Any:
    """It adds up the features' differences, not their squares. One width starts from its usual value."""
    return (np.sqrt(gamma) / 4).tolist() if isinstance(gamma, list) else None


FAMILIES = (
    Family(lambda _: Matern(), "matern"),
    Family(smooth_kernel, "smooth"),
    Family(lambda _: Laplacian(), "matern", _for_city_block),
)


def is_auto(learner: KernelMachine) -> bool:
    return isinstance(learner.kernel, str) and learner.kernel == "auto"


def derived_space(
    route: ReuseFolds, training: TrainingSet, fitter: WidthFitter, fit_ratios: bool, extra: dict[str, Dimension]
) -> tuple[Space, list[str]]:
    """Also gives remarks. With `fit_ratios`, many widths keep their fitted ratios, and only their size is tuned."""
    learner, prefix = route.learner, route.prefix
    if isinstance(kernels := extra.get(f"{prefix}kernel"), Choice):
        branches, notes = [_with_kernel(learner, kernel, training) for kernel in kernels.values], list[str]()
        extra = {name: values for name, values in extra.items() if name != f"{prefix}kernel"}
    elif is_auto(learner):
        branches, notes = _auto_branches(learner, training, fitter)
    elif isinstance(kernel := learner.kernel, Stationary) and kernel.per_feature and len(kernel.gamma) > 1:
        branches, notes = _own_widths(learner, training, fitter.for_own(kernel, fit_ratios), fit_ratios)
    else:
        branches, notes = [plain_branch(learner, training)], []
    specs, starts = [], []
    for branch in branches:
        known = as_kernel(branch["kernel"][1] if "kernel" in branch else learner.kernel).get_params()
        of_others = {name for name in extra if name.startswith(f"{prefix}kernel__")}
        of_others -= {f"{prefix}kernel__{name}" for name in known}
        own = {prefix + name: pair for name, pair in branch.items() if prefix + name not in extra}
        specs.append({name: values for name, (values, _) in own.items()})
        specs[-1] |= {name: values for name, values in extra.items() if name not in of_others}
        starts.append({name: start for name, (_, start) in own.items()})
    if unknown := extra.keys() - {name for spec in specs for name in spec}:
        raise ValueError(f"extra_space names {sorted(unknown)}, which the kernel does not have.")
    space = Space(specs)
    if extra:
        route.check_names(space.decode(np.full(space.n_dims, 0.5)))
    space.hints = Hints(starts=tuple(map(space.encode, starts)))
    return space, notes


def _with_kernel(learner: KernelMachine, kernel: Any, training: TrainingSet) -> Branch:
    return {"kernel": (Choice([kernel]), kernel)} | plain_branch(learner.with_params({"kernel": kernel}), training)


def plain_branch(learner: KernelMachine, training: TrainingSet) -> Branch:
    """Every tunable parameter of the learner and its kernel."""
    kernel = as_kernel(learner.kernel)
    usual = kernel.fitted(training.features).get_params()
    of_kernel = {f"kernel__{name}": (values, usual[name]) for name, values in kernel.ranges(training.features).items()}
    return learner.ranges(training) | of_kernel


def _auto_branches(learner: KernelMachine, training: TrainingSet, fitter: WidthFitter) -> Branches:
    fits, best = fitter.for_auto()
    branches, is_many = [], isinstance(fits["matern"]["gamma"], list)
    for family in FAMILIES:
        kernel, fit = family.kernel(is_many), fits[family.fit]
        branch = _with_kernel(learner, kernel, training)
        branches.append(_starting_at(branch, learner, family.gamma(fit["gamma"]), fit["C"]))
    if best:
        branch = {"kernel": (Choice([best.kernel]), best.kernel)} | learner.ranges(training)
        gamma = best.kernel.get_params()[_SMOOTH_GAMMA]
        branch[f"kernel__{_SMOOTH_GAMMA}"] = LogUniform(gamma * _SIZES.low, gamma * _SIZES.high), gamma
        branches.append(_starting_at(branch, learner, None, best.C))
    return branches, [MANY_WIDTHS] * is_many


def _own_widths(learner: KernelMachine, training: TrainingSet, fit: Widths | None, fit_ratios: bool) -> Branches:
    branch = plain_branch(learner, training)
    if fit is None:
        return [branch], []
    if not isinstance(gamma := fit["gamma"], list):
        sizes, start = plain_branch(learner.with_params({"kernel__gamma": None}), training)["kernel__gamma"]
        ones = np.ones(len(learner.kernel.gamma))
        return [branch | {"kernel__gamma": (Multiples(ones, cast(LogUniform, sizes)), ones * start)}], [ONE_WIDTH]
    if fit_ratios:
        return [_starting_at(branch, learner, gamma, fit["C"])], []
    # In the whole range, a few hundred candidates would find nothing as good as one width.
    return [branch | {"kernel__gamma": (LogVector(*np.outer([1 / _REACH, _REACH], gamma)), gamma)}], []


def _starting_at(branch: Branch, learner: KernelMachine, gamma: Any, C: float) -> Branch:
    if gamma is not None:
        branch["kernel__gamma"] = Multiples(gamma, _SIZES) if np.ndim(gamma) else branch["kernel__gamma"][0], gamma
    if isinstance(learner, LeastSquares):  # another learner's C means something else
        usual = cast(LogUniform, branch["C"][0])
        branch["C"] = LogUniform(usual.low, max(usual.high, _C_REACH * C)), C
    return branch
