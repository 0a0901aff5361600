"""Take an estimator apart into its preprocessing and its last step, through pipelines within pipelines."""

from typing import Any

from sklearn.pipeline import Pipeline

Steps = list[tuple[str, Any]]


def final_step(estimator: Any) -> Any:
    return final_step(estimator.steps[-1][1]) if isinstance(estimator, Pipeline) else estimator


def final_prefix(estimator: Any) -> str:
    """What stands before the names of the last step's parameters."""
    return (
        f"{estimator.steps[-1][0]}__{final_prefix(estimator.steps[-1][1])}" if isinstance(estimator, Pipeline) else ""
    )


def leading_steps(estimator: Any) -> Steps:
    """The steps before the last, without those that are switched off."""
    if not isinstance(estimator, Pipeline):
        return []
    *earlier, (last_name, last) = estimator.steps
    steps = [*earlier, *((f"{last_name}.{name}", step) for name, step in leading_steps(last))]
    return [(name, step) for name, step in steps if step is not None and not isinstance(step, str)]


def fit_transform(steps: Steps, X: Any, y: Any) -> Any:
    for _, step in steps:
        X = step.fit_transform(X, y) if hasattr(step, "fit_transform") else step.fit(X, y).transform(X)
    return X


def transform(steps: Steps, X: Any) -> Any:
    for _, step in steps:
        X = step.transform(X)
    return X


def feature_names(steps: Steps) -> list[str] | None:
    """The names of the columns that fitted steps put out, if they all can tell."""
    try:
        return list(Pipeline(steps).get_feature_names_out()) if steps else None
    except (AttributeError, ValueError):
        return None
