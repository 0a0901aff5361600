"""The last step of a model of several targets."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline


@dataclass(eq=False, repr=False)
class SeveralTargets(BaseEstimator):
    """`models` has a pipeline for each target. They may be fitted already."""

    fitted_fields: ClassVar = ()

    models: dict[str, Pipeline]

    def fit(self, X: pd.DataFrame, y: pd.DataFrame) -> "SeveralTargets":
        self.models = {target: clone(model).fit(X, y[target]) for target, model in self.models.items()}
        return self

    def predict(self, X: Any) -> pd.DataFrame:
        """A column for each target."""
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame({target: model.predict(X) for target, model in self.models.items()}, index)

    def __sklearn_is_fitted__(self) -> bool:
        return all(model.__sklearn_is_fitted__() for model in self.models.values())


def by_target(model: Any) -> dict[str, Any]:
    """The model of each target by its name, or the only one under ""."""
    last = model[-1] if isinstance(model, Pipeline) else None
    return last.models if isinstance(last, SeveralTargets) else {"": model}
