"""The SVM's dual problems over one Gram matrix, solved along a path of C."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from kernelopt.runtime.interrupts import checkpoint
from kernelopt.runtime.memory import scratch
from kernelopt.solvers.smo_loops import LOWER, RIDGE, UPPER, F, U, advance, extremes

TOLERANCE = 1e-3  # on the largest violation of optimality, as in LIBSVM
_WORK_PER_CALL = 10**9  # about a third of a second, after which Python can take a signal
_WORKING_SET = 1024


class ImplicitGram(Protocol):
    """A Gram matrix that is too large to hold."""

    def block(self, rows: np.ndarray) -> np.ndarray:
        """K[rows, rows] in single precision."""

    def times(self, rows: np.ndarray, columns: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """K[rows, columns] @ coefficients."""


class Duals:
    """Problems of the form in `smo_loops`, whose variables stand end to end.

    Parameters
    ----------
    runs : sequence of (range, range)
        For each problem, the two runs of the Gram matrix's rows that it covers. The second may be empty.
    targets : ndarray of shape (n_variables,)
    """

    def __init__(self, runs: Sequence[tuple[range, range]], targets: np.ndarray) -> None:
        self.rows = np.concatenate([np.arange(run.start, run.stop) for pair in runs for run in pair])
        ends = np.cumsum([0] + [len(run) for pair in runs for run in pair])
        self.layouts = np.column_stack([ends[:-1:2], ends[1::2], ends[2::2]])
        self.sizes = self.layouts[:, 2] - self.layouts[:, 0]
        self.targets = targets
        self.state = np.zeros((5, len(targets)))
        self._outcomes = np.zeros((len(runs), 2))
        self.rescale(0.0)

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
        if u @ self.targets - epsilon * abs(u).sum() > ratio**0.5 * squared_norm:
            self.rescale(ratio)

    def solve(
        self,
        gram: np.ndarray | ImplicitGram,
        lower: np.ndarray,
        upper: np.ndarray,
        epsilon: float = 0.0,
        ridge: np.ndarray | float = 0.0,
        tolerance: float = TOLERANCE,
    ) -> bool:
        """Continue from the present solution, which must lie in the box. False if the steps ran out first."""
        state = self.state
        state[LOWER], state[UPPER], state[RIDGE] = lower, upper, ridge
        for bound in (lower, upper):  # a rescaled variable misses its bound by rounding
            np.copyto(state[U], bound, where=abs(state[U] - bound) < 1e-12 * abs(state[U]))
        steps_left = 4_000_000 + 1000 * self.sizes
        if isinstance(gram, np.ndarray):
            self._solve_in_memory(gram, steps_left, epsilon, tolerance)
        else:
            for problem in range(len(self.layouts)):
                self._solve_by_parts(gram, problem, steps_left[problem : problem + 1], epsilon, tolerance)
        return bool((self._outcomes[:, 1] < 1.5 * tolerance).all())

    def _solve_in_memory(self, gram: np.ndarray, steps_left: np.ndarray, epsilon: float, tolerance: float) -> None:
        largest = int(self.sizes.max()) + 32
        store = scratch("gathered rows", (largest * largest,), np.float32)  # only the pages in use take memory
        store[:largest] = 0
        problem = 0
        while problem < len(self.layouts):
            checkpoint()
            problem = advance(
                gram, self.state, self.rows, self.layouts, steps_left, self._outcomes, problem, store,
                float(epsilon), float(tolerance), _WORK_PER_CALL,
            )  # fmt: skip

    def _solve_by_parts(
        self, gram: ImplicitGram, problem: int, steps_left: np.ndarray, epsilon: float, tolerance: float
    ) -> None:
        """Solve for the worst violators with the others fixed, update F everywhere, and repeat."""
        start, _, stop = self.layouts[problem]
        state, rows = self.state[:, start:stop], self.rows[start:stop]
        moved = np.empty(0, int)
        while True:
            high, low, intercept = extremes(self.state, start, stop, float(epsilon))
            self._outcomes[problem] = intercept, high - low
            if not high - low >= tolerance or steps_left[0] <= 0:
                return
            chosen = _working_set(state, epsilon, moved)
            part = Duals([(range(len(chosen)), range(0))], np.zeros(len(chosen)))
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
