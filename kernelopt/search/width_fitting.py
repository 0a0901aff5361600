"""The gradient steps that a search takes on widths: on which rows, how many, and what they cost.

Fitted widths have seen every validation row, so cross-validation would always prefer many of them. Whether to take
a width per feature is therefore settled beforehand, on rows that their fit never saw.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from operator import call
from typing import Any, TypedDict

import numpy as np

from kernelopt.fitness.routes import ReuseFolds
from kernelopt.fitness.splits import LeaveOneOutSplits, Split, draw_splits
from kernelopt.kernels import RBF, Kernel, Matern, Stationary
from kernelopt.kernels.base import freedom_of
from kernelopt.learners.gradient_fit import BATCH_STEPS, fit_kernel
from kernelopt.learners.sample import MOST_ROWS, KernelFit, Sample
from kernelopt.learners.training import TrainingSet
from kernelopt.runtime.executors import spread
from kernelopt.search.budget import Budget
from kernelopt.search.journal import Journal
from kernelopt.search.sums import FULL, SMOOTH_AND_ROUGH, Fitted, Sum
from kernelopt.solvers.leave_one_out import residual_path

_STEPS = {"one": 6, "trial": 8, "many": 14, "smooth": 10}
_SUMS = (FULL, SMOOTH_AND_ROUGH)
_SUM_MARGIN = 4  # twice the log likelihood by which a sum must win
_TRIAL_ROWS = 700  # to fit the widths that are on trial
_JUDGING_ROWS = 600  # held out, over as many folds as that takes
_SHARE = 0.5  # of the evaluations or the seconds, at most, goes to the steps before a search
_LEAST_PACE = 0.3  # of the usual steps, below which a trial would prove nothing
# A smoother kernel makes up for it by being narrower, and needs less C: it starts from these of a Matérn's.
_SMOOTH_GAMMA_FACTOR, _SMOOTH_C_POWER = 2, 0.75


class Widths(TypedDict):
    """A `KernelFit` as a journal stores it."""

    gamma: Any
    C: float
    n_steps: int


def smooth_kernel(has_many_widths: bool) -> Stationary:
    """With many fitted widths, the RBF can validate well and still swing wildly at the edge of the data."""
    return Matern(nu=2.5) if has_many_widths else RBF()


class WidthFitter:
    """Each public method charges its steps to the budget, and takes its result from the journal if it is there."""

    def __init__(
        self, route: ReuseFolds, training: TrainingSet, budget: Budget, seed: int, journal: Journal | None, vary: bool
    ) -> None:
        self._route, self._training, self._budget, self._seed, self._journal = route, training, budget, seed, journal
        self._columns_vary = vary  # from one candidate to another
        self._pace = min(1.0, _SHARE * (budget.max_evals or np.inf) / sum(_STEPS.values()))

    def for_auto(self) -> tuple[dict[str, Any], KernelFit | None]:
        """The `Widths` of a Matérn kernel under "matern" and of the `smooth_kernel` under "smooth", and any better sum.

        The widths and each sum are independent, so they are fitted side by side.
        """
        sample, n_steps_left = self._sample, _SHARE * (self._budget.max_evals or 1e9) - sum(_STEPS.values())
        n_sums = max(int(n_steps_left) // BATCH_STEPS, 0) if self._can_try else 0
        sums = [family for family in _SUMS if family.suits(sample)][:n_sums]
        fits: dict[str, Callable[[], Any]] = {"widths": self._auto_widths}
        for number, family in enumerate(sums):
            fits[f"sum {number}"] = partial(family.fit, sample, BATCH_STEPS, self._seed, self._is_late)
        missing = [name for name in fits if not (self._journal and self._journal.knows(name))]
        found = dict(zip(missing, spread(call, [fits[name] for name in missing], "Fitting kernels"), strict=True))
        widths, *fitted = (self._charged(name, partial(found.get, name)) for name in fits)
        return widths, self._best_sum(widths["matern"], sums, fitted) if sums else None

    def _auto_widths(self) -> dict[str, Any]:
        matern = self._tried(Matern(), _STEPS["many"], needs_rows=True)
        is_many = isinstance(matern["gamma"], list)
        gamma = np.multiply(matern["gamma"], _SMOOTH_GAMMA_FACTOR).tolist()
        kernel = smooth_kernel(is_many).with_params({"gamma": gamma})
        sample = self._sample.at_most(self._seed) if is_many else self._sample.at_most(self._seed, _TRIAL_ROWS)
        smooth = _widths(self._fit(sample, kernel, matern["C"] ** _SMOOTH_C_POWER, _STEPS["smooth"]))
        return {"matern": matern, "smooth": smooth, "n_steps": matern["n_steps"] + smooth["n_steps"]}

    def _best_sum(self, rival: Widths, sums: list[Sum], fitted: list[Fitted]) -> KernelFit | None:
        """The best of them, if it beats the Matérn `rival` once both have paid for their fits."""
        sample = self._sample
        best, some = None, sample.draw(np.random.default_rng(self._seed), MOST_ROWS)

        def error(fit: KernelFit, freedom: float) -> float:
            residuals = next(residual_path(fit.kernel(some.features.rows), some.targets, some.weights, [fit.C]))
            return float(np.log(some.weights @ (residuals**2).sum(axis=0) + 1e-300)) + 2 * freedom / sample.n_units

        least = error(KernelFit(Matern(rival["gamma"]), rival["C"]), freedom_of(rival["gamma"]))
        for family, found in zip(sums, fitted, strict=True):
            fit = KernelFit(family.kernel(sample.features, found), found["C"])
            flattery = 1 if family.by_evidence else 2  # steps on this very error flatter it twice as much
            if (own := error(fit, flattery * fit.kernel.freedom) + _SUM_MARGIN / sample.n_units) < least:
                best, least = fit, own
        return best

    def for_own(self, kernel: Stationary, to_the_end: bool) -> Widths | None:
        """A width per feature, or one if they fail their trial. None if the budget or the folds allow no trial."""
        n_steps = _STEPS["many"] + _STEPS["smooth"] if to_the_end else _STEPS["one"]
        return self._charged("own widths", lambda: self._tried(kernel, n_steps)) if self._can_try else None

    def onwards(self, kernel: Kernel, C: float | None, n_steps: int) -> Widths:
        """For an optimizer in the middle of a search."""
        sample, n_steps = self._sample.at_most(self._seed), min(n_steps, self._budget.left - 1)
        return self._charged(
            f"descent {self._budget.used}",
            lambda: _widths(fit_kernel(sample, kernel, C, n_steps, lambda: self._budget.seconds_left <= 0)),
        )

    def _charged(self, name: str, fit: Callable[[], Any]) -> Any:
        found = self._journal.remember(name, fit) if self._journal else fit()
        self._budget.used += found["n_steps"]
        return found

    @cached_property
    def _sample(self) -> Sample:
        sample, rule = Sample.of(self._training), self._route.learner.outlier_rule
        return sample.at_most(self._seed, 2000).without_outliers(rule) if rule else sample

    def _fit(self, sample: Sample, kernel: Kernel, C: float | None, n_steps: int) -> KernelFit:
        return fit_kernel(sample, kernel, C, int(self._pace * n_steps), self._is_late)

    def _is_late(self) -> bool:
        return self._budget.seconds_left < (1 - _SHARE) * self._budget.max_time

    def _tried(self, kernel: Stationary, n_last_steps: int, needs_rows: bool = False) -> Widths:
        """The kernel's widths if many beat one. A Matérn stands in for a smoother kernel, as its fits are steadier."""
        stand_in = Matern(columns=kernel.columns) if kernel.power == 2 else kernel.with_params({"gamma": None})
        one = self._fit(self._sample.at_most(self._seed, _TRIAL_ROWS), stand_in, None, _STEPS["one"])
        large, n_features = self._sample.at_most(self._seed), self._sample.features.select(kernel.columns).rows.shape[1]
        if (needs_rows and not 1 < n_features <= len(large) / 3) or not self._can_try:
            return _widths(one)
        start = stand_in.with_params({"gamma": np.full(n_features, _widths(one)["gamma"])})
        fits, is_better = self._trial(start, one)
        n_steps = one.n_steps + max((fit["n_steps"] for fit in fits), default=0)  # a step on all folds counts once
        if not is_better:
            return _widths(one._replace(n_steps=n_steps))
        *gamma, C = np.exp(np.log([[*fit["gamma"], fit["C"]] for fit in fits]).mean(axis=0)).tolist()
        many = self._fit(large, kernel.with_params({"gamma": gamma}), C, n_last_steps)
        return _widths(many._replace(n_steps=n_steps + many.n_steps))

    def _trial(self, start: Kernel, one: KernelFit) -> tuple[list[Widths], bool]:
        """Widths fitted within folds, and whether they beat `one` on the folds' other rows by a standard error."""
        fits: list[Widths] = []
        gains: list[float] = []
        for train, test in self._splits():
            seen = self._sample.among(train).at_most(self._seed, _TRIAL_ROWS)
            unseen = self._sample.among(test).at_most(self._seed)
            if len(seen) >= 10 and len(unseen):
                fits.append(_widths(many := self._fit(seen, start, one.C, _STEPS["trial"])))
                gains.extend(seen.squared_errors(one, unseen) - seen.squared_errors(many, unseen))
                is_clear = len(gains) >= 100 and not -1 < _standard_errors(gains) < 2.5
                if is_clear or len(gains) >= _JUDGING_ROWS or len(fits) == 5:
                    break
        return fits, bool(fits) and _standard_errors(gains) > 1

    def _splits(self) -> Iterator[Split]:
        splits = self._route.splits
        if isinstance(splits, LeaveOneOutSplits):
            splits = draw_splits(min(5, len(splits)), np.arange(len(splits)), None, None, False, self._seed)
        return reversed(splits)  # in time order, the last split trains on the most rows

    @cached_property
    def _can_try(self) -> bool:
        return not self._columns_vary and self._pace > _LEAST_PACE and self._route.has_stable_columns()


def _widths(fit: KernelFit) -> Widths:
    return {"gamma": np.asarray(fit.kernel.get_params()["gamma"]).tolist(), "C": fit.C, "n_steps": fit.n_steps}


def _standard_errors(gains: list[float]) -> float:
    return float(np.mean(gains) / (np.std(gains) + 1e-300) * np.sqrt(len(gains) - 1))
