"""Find the learner inside what the user holds."""

from typing import Any

from kernelopt.fitness.pipelines import final_step


def learner_of(model: Any) -> Any:
    """The learner at the end of any nest of searches and pipelines."""
    last = final_step(model)
    return learner_of(last.best_estimator_) if hasattr(last, "best_estimator_") else last
