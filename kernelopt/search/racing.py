"""Stop a candidate after a few folds, if it is behind the best earlier ones on those."""

import numpy as np

from kernelopt.fitness.tasks import WHOLE, Scope
from kernelopt.search.ledger import Ledger
from kernelopt.search.trials import Trial

_N_RIVALS = 2  # since the best candidate may just have been lucky on the first folds


def race_through(ledger: Ledger, batch: list[Trial]) -> None:
    """A candidate's rivals all come before its heat, so that workers and interruptions change nothing."""
    while batch:
        heat, batch = batch[: (size := max(_N_RIVALS, len(ledger.trials) // 2))], batch[size:]
        best = sorted(ledger.trials, key=lambda trial: trial.merit)[:_N_RIVALS]
        rivals = [trial.outcome.scores for trial in best if trial.outcome.status == "complete"]
        ledger.evaluate({Scope(rivals=np.array(rivals)) if rivals else WHOLE: heat})


def told(trial: Trial, best: Trial | None) -> float:
    """The score for the optimizer. A candidate that was stopped is as far behind the best as it was on its folds."""
    if best is None or trial.outcome.status != "estimate":
        return trial.score
    return best.score - abs(float(best.outcome.scores[trial.outcome.folds_done].mean()) - trial.score)
