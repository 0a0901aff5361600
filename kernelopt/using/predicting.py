"""Apply any saved model to a table: predictions, their intervals or probabilities, and a warning for each row."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from kernelopt.learners import KernelMachine
from kernelopt.learners.blend import BlendClassifier, BlendRegressor, machines_in
from kernelopt.learners.classifier import Classifier
from kernelopt.learners.regressor import RegressorWithIntervals
from kernelopt.preparation.encoder import TableEncoder
from kernelopt.preparation.inputs import Columns, InputReader, category_notes
from kernelopt.preparation.several import by_target
from kernelopt.tables import Table, read_table
from kernelopt.using.doubts import spread_from_unknowns, warnings_for


def predict(model: Any, data: pd.DataFrame | str | PathLike[str], level: float | None = 0.9) -> pd.DataFrame:
    """What `kernelopt predict` writes, for a model of `tune` or any that was fitted in Python.

    Parameters
    ----------
    data : DataFrame or path
    level : float or None
        The share of observations that an interval should hold. None leaves intervals out.

    Returns
    -------
    DataFrame
        `prediction`; `lower` and `upper`, or `probability_<class>`; and for a model of `tune`, `warning`. With several
        targets, the names of all but the last end in `_<target>`.
    """
    model = unwrapped(model)
    if not isinstance(data, pd.DataFrame | str | PathLike):
        raise TypeError(
            f"data must be a DataFrame or a path, not {type(data).__name__}. For a dict, give DataFrame([row])."
        )
    table = read_table(data, input_names(model))
    return pd.DataFrame(
        Predicted.of(model, table, level).columns, data.index if isinstance(data, pd.DataFrame) else None
    )


def unwrapped(model: Any) -> Any:
    """The best estimator of a search, the model of a result of `tune`, and any other model itself."""
    if isinstance(model, str | PathLike):
        raise TypeError("This takes a model, and not its path. Open it with kernelopt.load.")
    return vars(model).get("best_estimator_" if isinstance(model, BaseEstimator) else "model", model)


def encoder_of(model: Any) -> TableEncoder | None:
    return model[0] if isinstance(model, Pipeline) and isinstance(model[0], TableEncoder) else None


def _named_columns(model: Any) -> Columns | None:
    """Those that a model's first step takes, unless it was fitted in Python on an array without names."""
    if encoder := encoder_of(model):
        return encoder.columns
    first = model[0] if isinstance(model, Pipeline) else model
    return dict.fromkeys(first.feature_names_in_) if hasattr(first, "feature_names_in_") else None


def input_names(model: Any) -> list[str]:
    parts = by_target(unwrapped(model)).values()
    return list(dict.fromkeys(name for part in parts for name in _named_columns(part) or ()))


@dataclass
class Predicted:
    """The output `columns`, notes on the input, and the table's columns that were `used`."""

    columns: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    used: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, model: Any, table: Table, level: float | None) -> "Predicted":
        found, warnings = cls(), []
        for target, part in by_target(unwrapped(model)).items():
            columns = found._of_one_target(part, table, level)
            warnings += [columns.pop("warning")] if "warning" in columns else []
            found.columns |= {f"{name}_{target}" if target else name: values for name, values in columns.items()}
        if warnings:
            found.columns["warning"] = [
                " ".join(filter(None, dict.fromkeys(each))) for each in zip(*warnings, strict=True)
            ]
        found.notes = list(dict.fromkeys(found.notes))
        return found

    def _of_one_target(self, model: Any, table: Table, level: float | None) -> dict[str, Any]:
        named, encoder = _named_columns(model), encoder_of(model)
        columns, reader = named or dict.fromkeys(table.cells), InputReader(table, np.arange(len(table.rows)))
        X, names = reader.columns(columns, encoder.extents() if encoder else {}), table.find(*columns)
        self.notes += table.notes + reader.notes() + category_notes(X, columns)
        self.used.update(names)
        if isinstance(model, KernelMachine) and len(gaps := np.argwhere(X.isna())):
            raise table.refuse(
                names[gaps[0, 1]], gaps[0, 0], "is missing, and this model takes no gaps. Fill in the cell"
            )
        if not encoder:
            return answers(model, X if named else X.to_numpy(), level, self.notes)
        frame = encoder.transform(X)
        found, features = answers(model[1:], frame, level, self.notes), frame.to_numpy()
        if "lower" in found and level:
            spread = spread_from_unknowns(
                encoder, X, features, lambda rows: model[1:].predict(pd.DataFrame(rows, columns=frame.columns))
            )
            _widen(found, ndtri((1 + level) / 2) * spread, machines_in(model[-1])[0].floor)
        wild = {name: rows for name, own in zip(columns, names, strict=True) if len(rows := reader.wild_rows(own))}
        return found | {"warning": warnings_for(encoder, X, features, found["prediction"], wild)}


def _widen(found: dict[str, Any], more: np.ndarray, floor: float | None) -> None:
    middle, is_widened = found["prediction"], more > 0
    lower = np.maximum(middle - np.hypot(middle - found["lower"], more), -np.inf if floor is None else floor)
    found["lower"] = np.where(is_widened, lower, found["lower"])
    found["upper"] = np.where(is_widened, middle + np.hypot(found["upper"] - middle, more), found["upper"])


def answers(model: Any, X: Any, level: float | None, notes: list[str]) -> dict[str, Any]:
    """`notes` gains the reason if there are no intervals."""
    while isinstance(model, Pipeline):  # which does not pass predict_interval on
        X, model = model[:-1].transform(X) if len(model) > 1 else X, unwrapped(model[-1])
    if isinstance(model, BlendClassifier) or (isinstance(model, Classifier) and model.probability):
        shares = model.predict_proba(X)
        by_class = {f"probability_{label}": each for label, each in zip(model.classes_, shares.T, strict=True)}
        return {"prediction": model.classes_[shares.argmax(axis=1)], **by_class}
    columns = {}
    if level and isinstance(model, BlendRegressor | RegressorWithIntervals):
        try:
            columns = dict(zip(("prediction", "lower", "upper"), model.predict_with_interval(X, level), strict=True))
        except (ValueError, MemoryError) as error:
            notes.append(f"There are no intervals. {error}")
    columns = columns or {"prediction": model.predict(X)}
    flat: dict[str, Any] = {}
    for name, values in columns.items():  # a learner of several targets gives a column for each
        by_column = np.reshape(values, (len(X), -1)).T
        flat |= {name if len(by_column) == 1 else f"{name}_{index}": each for index, each in enumerate(by_column, 1)}
    return flat
