"""The SVM's dual problems over one Gram matrix, solved along a path of C."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from kernelopt.runtime.interrupts import checkpoint
from kernelopt.runtime.memory import scratch
from kernelopt.solvers import smo_loops as loops
from kernelopt.solvers.smo_loops import LOWER, RIDGE, UPPER, F, U
from kernelopt.solvers.smo_newton import free_variables, newton_step

TOLERANCE = 1e-3  # on the largest violation of optimality, as in LIBSVM
_WORK_PER_CALL = 10**9  # about a third of a second, after which Python can take a signal
_MOST_CANCELLATION = 1e6  # terms this large, in single precision, leave the margins uncertain by several percent
_WORKING_SET = 1024
_MOST_FREE = 2000  # variables in a Newton step, which cannot be interrupted


class ImplicitGram(Protocol):
    """A Gram matrix that is too large to hold."""

    def block(self, rows: np.ndarray) -> np.ndarray:
        """K[rows, rows] in single precision."""

    def times(self, rows: np.ndarray, columns: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """K[rows, columns] @ coefficients."""


class Problems:
    """Where the variables of several problems, which stand end to end, lie in the Gram matrix.

    `runs` gives each problem's two runs of rows, of which the second may be empty.
    """

    def __init__(self, runs: Sequence[tuple[range, range]]) -> None:
        lengths = [len(run) for pair in runs for run in pair]
        ends = np.cumsum([0, *lengths])
        self.rows = np.concatenate([np.arange(run.start, run.stop) for pair in runs for run in pair])
        self.signs = np.repeat([-1.0, 1.0] * len(runs), lengths)
        self.layouts = np.column_stack([ends[:-1:2], ends[1::2], ends[2::2]])
        self.sizes = self.layouts[:, 2] - self.layouts[:, 0]
        self.largest = int(self.sizes.max())
        self.step_limits, self.first_spells = 4_000_000 + 1000 * self.sizes, 3000 + 4 * self.sizes


@lru_cache(maxsize=16)  # every candidate of a fold has the same
def problems_on(*runs: tuple[range, range]) -> Problems:
    return Problems(runs)


class Duals:
    """The state of problems of the form in `smo_loops`. The targets default to −1 and 1 on each problem's two runs."""

    def __init__(self, problems: Problems, targets: np.ndarray | None = None) -> None:
        self._problems = problems
        self.rows, self.layouts, self.sizes = problems.rows, problems.layouts, problems.sizes
        self.targets = problems.signs if targets is None else targets
        self.state = np.zeros((5, len(self.rows)))
        self._outcomes = np.zeros((len(self.sizes), 2))
        self.state[F] = self.targets

    @property
    def coefficients(self) -> np.ndarray:
        return self.state[U]

    @property
    def intercepts(self) -> np.ndarray:
        return self._outcomes[:, 0].copy()

    @property
    def decisions(self) -> np.ndarray:
        """Each problem's fitted function on its own rows."""
        return self.targets - self.state[F] + np.repeat(self.intercepts, self.sizes)

    @property
    def is_unbounded(self) -> bool:
        """Whether no variable lies on a bound other than zero."""
        return not loops.any_on_bound(self.state)

    def rescale(self, factor: float) -> None:
        """Multiply the solution by `factor`, to start the next solve from it; 0 starts afresh."""
        if factor == 0:
            self.state[U], self.state[F] = 0, self.targets
        elif factor != 1:
            self.state[U] *= factor
            self.state[F] = self.targets + factor * (self.state[F] - self.targets)

    def seed(self, ratio: float, epsilon: float) -> None:
        """Prepare for a box that is `ratio` times as large.

        Scaling the solution keeps the variables at the bound there, which pays unless the best scale is near 1.
        """
        u = self.state[U]
        squared_norm = u @ (self.targets - self.state[F])
        if u @ self.targets - (epsilon and epsilon * abs(u).sum()) > ratio**0.5 * squared_norm:
            self.rescale(ratio)

    def solve(
        self,
        gram: np.ndarray | ImplicitGram,
        box: np.ndarray,
        epsilon: float = 0.0,
        ridge: np.ndarray | float = 0.0,
        tolerance: float = TOLERANCE,
    ) -> bool:
        """Continue from the present solution, which must lie in the `box` of lower and upper bounds.

        False if steps or digits ran out.
        """
        state = self.state
        state[LOWER : UPPER + 1], state[RIDGE] = box, ridge
        loops.snap_to_bounds(state)
        steps_left = self._problems.step_limits.copy()
        if isinstance(gram, np.ndarray):
            self._solve_in_memory(gram, steps_left, epsilon, tolerance)
            if loops.squared_terms(gram, state, self.rows) > _MOST_CANCELLATION**2 * len(self.sizes):
                return False
        else:
            for problem in range(len(self.layouts)):
                self._solve_by_parts(gram, problem, steps_left[problem : problem + 1], epsilon, tolerance)
        return self._is_within(1.5 * tolerance)

    def _is_within(self, tolerance: float) -> bool:
        return all(violation < tolerance for violation in self._outcomes[:, 1].tolist())

    def _solve_in_memory(self, gram: np.ndarray, steps_left: np.ndarray, epsilon: float, tolerance: float) -> None:
        """Alternate spells of SMO with Newton steps. Most problems end in the first spell."""
        largest = self._problems.largest + 32
        store = scratch("gathered rows", (largest * largest,), np.float32)  # only the pages in use take memory
        store[:largest] = 0
        spells, granted = np.minimum(steps_left, self._problems.first_spells), steps_left.copy()
        while True:
            steps_left -= spells
            problem = 0
            while problem < len(self.layouts):
                checkpoint()
                problem = loops.advance(
                    gram, self.state, self.rows, self.layouts, spells, self._outcomes, problem, store,
                    float(epsilon), float(tolerance), _WORK_PER_CALL,
                )  # fmt: skip
            steps_left += spells
            if self._is_within(tolerance):
                return
            unfinished = (spells == 0) & (steps_left > 0) & (self._outcomes[:, 1] >= tolerance)
            if not unfinished.any():
                return
            spells[:] = 0
            for problem in np.flatnonzero(unfinished).tolist():
                n_steps = self._take_newton_step(gram, problem, epsilon, granted[problem] - steps_left[problem])
                steps_left[problem] = max(steps_left[problem] - n_steps, 1)
                spells[problem] = min(n_steps, steps_left[problem])

    def _take_newton_step(self, gram: np.ndarray, problem: int, epsilon: float, n_taken: int) -> int:
        """Take one if SMO's `n_taken` steps have cost as much as it will. Returns how many SMO should take next."""
        start, _, stop = layout = self.layouts[problem]
        state = self.state[:, start:stop]
        free, before = free_variables(state), state[U].copy()
        if 2 < len(free) <= _MOST_FREE and n_taken > len(free) ** 2 / 10:
            newton_step(gram, state, self.rows[start:stop], free, epsilon)
            loops.refresh(gram, self.state, self.rows, before, layout)
        return 1000 + len(free) ** 2 // 30

    def _solve_by_parts(
        self, gram: ImplicitGram, problem: int, steps_left: np.ndarray, epsilon: float, tolerance: float
    ) -> None:
        """Solve for the worst violators with the others fixed, update F everywhere, and repeat."""
        start, _, stop = self.layouts[problem]
        state, rows = self.state[:, start:stop], self.rows[start:stop]
        moved = np.empty(0, int)
        while True:
            high, low, intercept = loops.extremes(self.state, start, stop, float(epsilon))
            self._outcomes[problem] = intercept, high - low
            if not high - low >= tolerance or steps_left[0] <= 0:
                return
            chosen = _working_set(state, epsilon, moved)
            part = Duals(Problems([(range(len(chosen)), range(0))]))
            part.state[:] = state[:, chosen]
            goal = 0.9 * tolerance if len(chosen) == len(rows) else max(0.5 * tolerance, 0.1 * (high - low))
            part._solve_in_memory(gram.block(rows[chosen]), steps_left, epsilon, goal)
            steps_left -= 10 * len(chosen)  # the round itself is work, whatever it achieved
            change = part.state[U] - state[U, chosen]
            state[U, chosen] = part.state[U]
            moved = chosen[change != 0]
            state[F] -= gram.times(rows, rows[moved], change[change != 0])


def _working_set(state: np.ndarray, epsilon: float, moved: np.ndarray) -> np.ndarray:
    """The free variables that moved last, which keeps rounds from undoing each other, and the worst violators."""
    u, gains = state[U], state[F] - state[RIDGE] * state[U]
    if len(u) <= _WORKING_SET:
        return np.arange(len(u))
    can_rise, can_fall = u < state[UPPER], u > state[LOWER]
    kept = moved[can_rise[moved] & can_fall[moved] & (u[moved] != 0)][: _WORKING_SET * 3 // 4]
    to_raise = np.where(can_rise, np.where(u >= 0, epsilon, -epsilon) - gains, np.inf)
    to_lower = np.where(can_fall, np.where(u <= 0, epsilon, -epsilon) + gains, np.inf)
    n_each = (_WORKING_SET - len(kept)) // 2
    return np.unique(np.concatenate([kept, *(np.argpartition(cost, n_each)[:n_each] for cost in (to_raise, to_lower))]))
