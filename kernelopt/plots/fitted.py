"""Find the learner inside what the user holds."""

from typing import Any


def learner_of(model: Any) -> Any:
    """The learner at the end of any nest of searches and pipelines."""
    if hasattr(model, "best_estimator_"):
        return learner_of(model.best_estimator_)
    return learner_of(model.steps[-1][1]) if hasattr(model, "steps") else model
