"""Callbacks that come with the library."""

from collections.abc import Sequence
from dataclasses import dataclass

from kernelopt.runtime.checks import check_count, check_number
from kernelopt.runtime.progress import Progress
from kernelopt.search.budget import Budget
from kernelopt.search.ledger import Callback
from kernelopt.search.trials import Trial


@dataclass(frozen=True)
class StopOnPlateau:
    """Stop once the last `patience` trials have raised the best score by no more than `min_gain`."""

    patience: int = 20
    min_gain: float = 0.0

    def __post_init__(self) -> None:
        check_count("patience", self.patience)
        check_number("min_gain", self.min_gain, at_least=0)

    def __call__(self, trials: Sequence[Trial]) -> bool:
        earlier = [trial.score for trial in trials[: -self.patience] if trial.outcome.status == "complete"]
        later = (trial.score for trial in trials if trial.outcome.status == "complete")
        return bool(earlier) and max(later) <= max(earlier) + self.min_gain


def showing(progress: Progress, budget: Budget) -> Callback:
    """A callback that shows the share of the budget used, and the best score."""
    best = -float("inf")

    def show(trials: Sequence[Trial]) -> None:
        nonlocal best
        best = max(best, trials[-1].score if trials[-1].outcome.status == "complete" else best)
        progress(
            trials[-1].evaluations,
            max(budget.max_evals, budget.used),
            f"best CV score {best:.5g}" * (best > -float("inf")),
        )

    return show
