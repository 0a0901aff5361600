"""Fit the members of a blend, and weigh them by their predictions for rows that they did not see."""

import os
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import LinearConstraint, minimize

from kernelopt.learners.blend import Blend, BlendClassifier, BlendRegressor
from kernelopt.learners.gradient_fit import BATCH_STEPS
from kernelopt.learners.sample import Sample
from kernelopt.runtime.executors import as_finished
from kernelopt.runtime.memory import keep_freed_memory
from kernelopt.search.budget import Budget
from kernelopt.search.journal import Journal
from kernelopt.search.journal_file import PLAN
from kernelopt.search.members import MEMBERS, Rehearsal, Tried

_EVALS_PER_MEMBER = 12  # at least, where the budget is short
_EVENNESS = 4  # in units of log likelihood: how strongly the weights are drawn towards being equal
_LEAST_WEIGHT = 0.05  # below which a member is not worth its fit
_THREADS_FROM_ROWS, _THREADS_FROM_VALUES = 300, 20_000  # below both, a step is mostly Python, which holds the GIL


@dataclass
class BlendSearch:
    """After `run`, `tried` has each member that finished, and `failed` each that raised.

    The options are those of `KernelSearchCV`.
    """

    rehearsal: Rehearsal
    transforms: bool
    max_evals: int | None = None
    max_time: float | None = None
    journal: str | os.PathLike[str] | None = None
    tried: dict[str, Tried] = field(default_factory=dict, init=False)
    failed: dict[str, Exception] = field(default_factory=dict, init=False)
    stop_reason: str = field(default="interrupt", init=False)

    def run(self) -> None:
        rehearsal, deadline = self.rehearsal, time.time() + Budget(self.max_evals, self.max_time).max_time
        names, n_steps = self._plan()
        keep_freed_memory()
        with ExitStack() as stack:
            journal = self.journal and stack.enter_context(closing(Journal(self.journal)))
            if journal:
                plan = dict.fromkeys(PLAN) | {"random_state": rehearsal.seed, "max_evals": self.max_evals}
                data = {"data (X)": rehearsal.X, "data (y)": rehearsal.y}
                journal.enter(data | plan | {"cv": rehearsal.splits, "estimator": rehearsal.learner})
            stored = {name: journal.recall(name) if journal else None for name in names}

            def attempt(name: str) -> Tried | Exception | None:
                is_due = name == names[0] or stored[name] or time.time() < deadline
                try:
                    return rehearsal.run(MEMBERS[name], stored[name], n_steps, deadline) if is_due else None
                except Exception as error:
                    return error

            n_rows = len(rehearsal.y)
            n_bytes = rehearsal.learner.memory_needed(rehearsal.learner.rows_at_once(n_rows))
            is_large = n_rows >= _THREADS_FROM_ROWS or rehearsal.X.size >= _THREADS_FROM_VALUES
            for position, tried in as_finished(attempt, names, "Fitting members", is_large, n_bytes):
                name = names[position]
                if isinstance(tried, Exception):
                    self.failed[name] = tried
                elif tried:
                    if journal and not stored[name] and time.time() < deadline:  # or its steps were cut short
                        journal.keep(name, tried.fitted)
                    self.tried = {key: each for key in names if (each := tried if key == name else self.tried.get(key))}
        if not self.tried:
            raise self.failed[names[0]]
        self.stop_reason = "budget" if time.time() < deadline else "max_time"

    def _plan(self) -> tuple[list[str], int]:
        """The members to try, and the gradient steps of each."""
        sample = Sample.of(self.rehearsal.learner.prepare(self.rehearsal.X, self.rehearsal.y))
        names = [
            name
            for name, member in MEMBERS.items()
            if member.kernel.suits(sample) and (self.transforms or not member.target_transform)
        ]
        if self.max_evals is None:
            return names, BATCH_STEPS
        names = names[: max(self.max_evals // _EVALS_PER_MEMBER, min(self.max_evals, 2))]
        return names, self.max_evals // len(names) - 1

    def blend(self, most_members: int) -> tuple[Blend, float]:
        """The unfitted blend of the members so far, and its own score."""
        rehearsal, names = self.rehearsal, np.array(list(self.tried))
        predictions = np.array([tried.predictions for tried in self.tried.values()])
        kept = np.flatnonzero(self._weights(predictions) >= _LEAST_WEIGHT)
        while len(kept) > most_members:  # drop the one that the others replace best
            kept = max((np.delete(kept, k) for k in range(len(kept))), key=lambda rest: self._score(predictions[rest]))
        weights = self._weights(predictions[kept])
        score = self._score(predictions[kept])
        order = np.argsort(-weights, kind="stable")
        members = [(name, self.tried[name].learner) for name in names[kept][order].tolist()]
        return (BlendRegressor if rehearsal.classes is None else BlendClassifier)(
            members, weights[order].tolist()
        ), score

    def _score(self, predictions: np.ndarray) -> float:
        return float(self.rehearsal.score(np.tensordot(self._weights(predictions), predictions, 1)))

    def _weights(self, predictions: np.ndarray) -> np.ndarray:
        actual = self.rehearsal.actual
        if self.rehearsal.scoring != "neg_mean_absolute_error":
            return best_weights(predictions, actual)
        sizes = abs(predictions.mean(axis=0) - actual)  # a squared error over its size is the absolute error
        roots = np.sqrt(sizes + sizes.mean() / 10 + 1e-300)
        return best_weights(predictions / roots, actual / roots)


def best_weights(predictions: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """Those of the greatest likelihood, under normal errors or for classes, less a penalty on unevenness."""
    are_classes = actual.ndim == 2
    columns = (predictions * actual).sum(axis=2) + 1e-6 if are_classes else predictions - actual
    # Where a few large errors make up the total, the rows tell less than so many normal ones would.
    squares = columns.mean(axis=0) ** 2
    n_rows = len(squares) * min(1, (2 * squares.mean() ** 2 + 1e-300) / (squares.var() + 1e-300))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        """For each row, so that one tolerance suits any number of them."""
        blended, pull = weights @ columns, _EVENNESS / (len(actual) if are_classes else n_rows)
        if are_classes:
            value, by_weight = -np.log(blended).mean(), -columns @ (1 / blended) / len(actual)
        else:
            total = blended @ blended + 1e-300
            value, by_weight = np.log(total) / 2, columns @ blended / total
        return value + pull * weights @ np.log(weights), by_weight + pull * (np.log(weights) + 1)

    equal, bounds = np.full(len(columns), 1 / len(columns)), [(1e-6, 1)] * len(columns)
    sums_to_1 = LinearConstraint(np.ones(len(columns)), 1, 1)
    found = minimize(loss, equal, jac=True, method="SLSQP", bounds=bounds, constraints=sums_to_1, tol=1e-8).x
    return found / found.sum()
