"""The record of one candidate, the order of merit, and the table of results."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kernelopt.fitness.tasks import Outcome, Params


@dataclass(eq=False)
class Trial:
    """One candidate of a search.

    Attributes
    ----------
    number : int
        Its place in the order of evaluation, from 0.
    params : dict
    score : float
        The mean over the folds, or −inf after a failure.
    outcome : Outcome
        `status`, `scores` by fold, `seconds`, `converged` and `error`.
    elapsed : float
        Seconds from the start of the search until it finished.
    evaluations : int
        The budget used up to and including it, gradient steps too.
    n_rows : int or None
        The size of the sample that it was fitted on, if it did not have all rows.
    """

    params: Params
    point: np.ndarray
    tie_break: tuple[float, ...]
    number: int = 0
    evaluations: int = 0
    score: float = -math.inf
    outcome: Outcome = None  # type: ignore[assignment]
    elapsed: float = 0.0
    n_rows: int | None = None

    def record(self, outcome: Outcome, elapsed: float) -> None:
        self.outcome, self.elapsed = outcome, elapsed
        # An exact sum, so that the same fold scores in another order still tie.
        scores = outcome.scores[outcome.folds_done] if outcome.is_estimate else outcome.scores
        self.score = -math.inf if outcome.error else math.fsum(scores.tolist()) / len(scores)

    @property
    def means(self) -> list[float]:
        """The same for each scorer."""
        others = self.outcome.by_scorer[1:, self.outcome.folds_done].tolist()
        return [self.score, *(-math.inf if self.outcome.error else math.fsum(row) / len(row) for row in others)]

    @cached_property
    def merit(self) -> tuple[float, ...]:
        """Least is best: a real score before an estimate, then each score to 12 digits, then `tie_break`."""
        scores = self.means if len(self.outcome.by_scorer) > 1 else [self.score]
        return (self.outcome.status != "complete", *(-float(f"{each:.12g}") for each in scores), *self.tie_break)


def results_table(trials: Sequence[Trial], scorers: Sequence[str] = ()) -> dict[str, Any]:
    """Columns as in `GridSearchCV.cv_results_`. The ranks follow the tie rule, so only failures share one.

    Those that end in "score" are for the scorer that the search followed. Each of `scorers` gets its own too.
    """
    table: dict[str, Any] = {"params": [trial.params for trial in trials]}
    for name in dict.fromkeys(name for trial in trials for name in trial.params):
        values = np.fromiter((trial.params.get(name) for trial in trials), object)
        table[f"param_{name}"] = np.ma.masked_array(values, [name not in trial.params for trial in trials])
    for name, place in ({"score": 0} | {name: place for place, name in enumerate(scorers)}).items():
        table |= {f"{column}_test_{name}": values for column, values in _scores_of(trials, place).items()}
    return table | {
        "is_estimate": np.array([trial.outcome.status == "estimate" for trial in trials]),
        "estimated_score": np.array([each.score if each.outcome.status == "estimate" else np.nan for each in trials]),
        "n_rows": np.array([trial.n_rows or np.nan for trial in trials]),
        "error": [trial.outcome.error for trial in trials],
        "converged": np.array([trial.outcome.converged for trial in trials]),
        "seconds": np.array([trial.outcome.seconds for trial in trials]),
        "elapsed": np.array([trial.elapsed for trial in trials]),
        "evaluations": np.array([trial.evaluations for trial in trials]),
    }


def _scores_of(trials: Sequence[Trial], scorer: int) -> dict[str, np.ndarray]:
    """Only real scores stand in these columns."""
    scores = np.array([trial.outcome.by_scorer[scorer] * (np.nan if trial.n_rows else 1) for trial in trials])
    is_real = [trial.outcome.status == "complete" for trial in trials]
    means = [trial.means[scorer] if scorer else trial.score for trial in trials]
    failed = np.array([trial.outcome.error is not None for trial in trials])
    order = sorted(
        range(len(trials)),
        key=lambda row: (failed[row], not is_real[row], -means[row] * bool(scorer), trials[row].merit),
    )
    return {
        "mean": np.where(is_real, means, np.nan),
        "std": scores.std(axis=1),
        "rank": np.where(failed, len(trials) - failed.sum() + 1, np.argsort(order) + 1),
        **{f"split{fold}": column for fold, column in enumerate(scores.T)},
    }


def pareto_front(results: dict[str, Any], scorers: Sequence[str]) -> pd.DataFrame:
    """The candidates that no other equals or beats on every scorer, best first on the first."""
    table = pd.DataFrame({name: results[name] for name in ("params", *(f"mean_test_{each}" for each in scorers))})
    means, kept = table.iloc[:, 1:].map(lambda mean: float(f"{mean:.12g}")).to_numpy(), list[int]()
    for row in np.lexsort([results["rank_test_score"], *-means.T[::-1]]):
        if np.isfinite(means[row]).all() and not (means[kept] >= means[row]).all(axis=1).any():
            kept.append(row)
    return table.iloc[kept]
