"""`kernelopt predict`."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from kernelopt.cli.terminal import tell_notes
from kernelopt.learners.blend import BlendClassifier, BlendRegressor
from kernelopt.learners.classifier import Classifier
from kernelopt.learners.regressor import RegressorWithIntervals
from kernelopt.preparation.encoder import TableEncoder
from kernelopt.preparation.inputs import Columns, InputReader, category_notes
from kernelopt.storage import load
from kernelopt.tables import Table, read_table
from kernelopt.tables.text import listing
from kernelopt.tables.writing import csv_text, replacing
from kernelopt.tuning.folder import refuse_replacing_inputs
from kernelopt.tuning.settings import Settings


def run(settings: Settings) -> None:
    model_path = settings.model / "model.kopt" if settings.model.is_dir() else settings.model
    if settings.out:
        _check_output(settings.out, settings, model_path)
    model = load(model_path)
    model = vars(model).get("best_estimator_", model)  # of a search
    if type(model).__name__ == "Forecaster":  # which is slow to import
        raise ValueError(f"{model_path} holds a forecaster. Use `kernelopt forecast` on the series.")
    first = model.steps[0][1] if isinstance(model, Pipeline) else model
    named = _named_columns(first)
    table = read_table(settings.data, list(named or ()), **settings.reading)
    columns = named or dict.fromkeys(table.cells)
    reader = InputReader(table, np.arange(len(table.rows)))
    X = reader.columns(columns, first.extents() if isinstance(first, TableEncoder) else {})
    tell_notes(table.notes + reader.notes() + category_notes(X, columns) + _gap_notes(X, table))

    predictions = _predictions(model, X if named else X.to_numpy(), settings)
    used = set(table.find(*columns))
    carried = {  # identifiers, and the true values if they are known, so that each row can be recognised
        f"input_{name}" if name in predictions else name: table.typed(name) for name in table.cells if name not in used
    }
    content = csv_text(pd.DataFrame(carried | predictions)).encode()
    if settings.out:
        with replacing(settings.out) as scratch:
            scratch.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)


def _check_output(path: Path, settings: Settings, model_path: Path) -> None:
    refuse_replacing_inputs([path], settings.data, model_path)
    if path.is_dir() or path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise ValueError(f"--out takes the name of a CSV file, not {str(path)!r}.")
    if path.exists() and not settings.force:
        raise ValueError(f"{path} exists. Give --force to replace it.")
    path.parent.mkdir(parents=True, exist_ok=True)


def _named_columns(first: Any) -> Columns | None:
    """The columns that a model's first step takes, unless it was fitted in Python on an array without names."""
    if isinstance(first, TableEncoder):
        return first.columns
    return dict.fromkeys(first.feature_names_in_) if "feature_names_in_" in vars(first) else None


def _gap_notes(X: pd.DataFrame, table: Table) -> list[str]:
    rows = table.rows[X.isna().any(axis=1).to_numpy()]
    return [f"A number is missing, so the prediction is less sure, in row {listing(rows)}."] if len(rows) else []


def _predictions(model: Any, X: Any, settings: Settings) -> dict[str, np.ndarray]:
    while isinstance(model, Pipeline):  # which does not pass predict_interval on
        X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]
        model = vars(model).get("best_estimator_", model)
    if isinstance(model, BlendClassifier) or (isinstance(model, Classifier) and model.probability):
        shares = model.predict_proba(X)
        by_class = {f"probability_{label}": each for label, each in zip(model.classes_, shares.T, strict=True)}
        return {"prediction": model.classes_[shares.argmax(axis=1)], **by_class}
    columns = {"prediction": model.predict(X)}
    if settings.intervals and isinstance(model, BlendRegressor | RegressorWithIntervals):
        try:
            columns["lower"], columns["upper"] = model.predict_interval(X, level=settings.level)
        except (ValueError, MemoryError) as error:
            tell_notes([f"There are no intervals. {error}"])
    flat: dict[str, np.ndarray] = {}
    for name, values in columns.items():  # a model of several targets gives a column for each
        by_target = np.reshape(values, (len(X), -1)).T
        flat |= {name if len(by_target) == 1 else f"{name}_{index}": each for index, each in enumerate(by_target, 1)}
    return flat
