"""`kernelopt predict`."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from kernelopt.cli.terminal import tell, tell_notes
from kernelopt.preparation.categories import level_codes
from kernelopt.preparation.several import by_target
from kernelopt.storage import load
from kernelopt.tables import Table, read_table
from kernelopt.tables.text import fold
from kernelopt.tables.writing import csv_text, refuse_replacing_inputs, replacing, workbook_bytes
from kernelopt.tuning.settings import Settings
from kernelopt.using.predicting import Predicted, encoder_of, input_names, unwrapped


def run(settings: Settings) -> None:
    model = open_model(settings)
    table = read_table(settings.data, input_names(model), **settings.reading)
    predicted = Predicted.of(model, table, settings.level if settings.intervals else None)
    tell_notes(predicted.notes)
    if n_doubtful := sum(map(bool, predicted.columns.get("warning", ()))):
        tell_notes([f"{n_doubtful:,} of {len(table.rows):,} rows are doubtful. The column `warning` says why."])
    for target, part in by_target(model).items():
        if (encoder := encoder_of(part)) and encoder.domain_ and fold(encoder.domain_.target) in map(fold, table.cells):
            own = {name.removesuffix(f"_{target}" if target else ""): each for name, each in predicted.columns.items()}
            tell(*_how_well(table, table.find(encoder.domain_.target)[0], own, is_classifier(part)))
    is_workbook = _is_workbook(settings.out)
    carried = {  # identifiers, and the true values if they are known, so that each row can be recognised
        f"input_{name}" if name in predicted.columns else name: _for_workbook(table, name)
        if is_workbook
        else table.typed(name)
        for name in table.cells
        if name not in predicted.used
    }
    write(pd.DataFrame(carried | (rounded(predicted.columns) if is_workbook else predicted.columns)), settings.out)


def open_model(settings: Settings) -> Any:
    """After checking that the output may be written."""
    path, out = settings.model / "model.kopt" if settings.model.is_dir() else settings.model, settings.out
    path = (
        path if path.exists() or not path.with_name("forecaster.kopt").exists() else path.with_name("forecaster.kopt")
    )
    if not path.exists():
        raise ValueError(f"There is no model at {path}. Give the folder that `kernelopt tune` wrote, or a .kopt file.")
    if out:
        refuse_replacing_inputs([out], settings.data, path)
        if out.is_dir() or out.suffix.lower() in (".xls", ".ods", ".parquet"):
            raise ValueError(f"--out takes the name of a CSV or .xlsx file, not {str(out)!r}.")
        if out.exists() and not settings.force:
            raise ValueError(f"{out} exists. Give --force to replace it.")
    model = unwrapped(load(path))
    if type(model).__name__ == "Forecaster":  # which is slow to import
        raise ValueError(
            f"{path} holds a forecaster, which continues a series and takes no rows. Its forecast is in forecast.csv. "
            f"For a longer series, run `kernelopt forecast DATA --target COL --horizon {model.horizon}`, or in Python "
            "`kernelopt.load(MODEL).update(series).forecast()`."
        )
    return model


def write(frame: pd.DataFrame, out: Path | None) -> None:
    content = workbook_bytes(frame) if _is_workbook(out) else csv_text(frame).encode()
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as scratch:
            scratch.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)


def _is_workbook(out: Path | None) -> bool:
    return out is not None and out.suffix.lower() == ".xlsx"


def _for_workbook(table: Table, name: str) -> np.ndarray:
    """Numbers, unless that would change how they read, as it would "007" or sixteen digits."""
    typed = table.typed(name)
    is_label = pd.Series(typed, dtype=str).str.contains(r"^\s*(?:0\d|\+)|\d{16}").any()
    return table.numbers(name) if table.kind(name) == "number" and table.is_plain(name) and not is_label else typed


def rounded(columns: dict[str, Any]) -> dict[str, Any]:
    """Probabilities to three decimals, and values to three digits of a narrow interval, or to four of their own."""
    result = dict(columns)
    for name, values in columns.items():
        kind, _, target = name.partition("_")
        lower, upper = (columns.get(f"{end}_{target}".removesuffix("_")) for end in ("lower", "upper"))
        if kind == "probability":
            result[name] = values.round(3)
        elif kind in ("prediction", "lower", "upper") and values.dtype == float:
            size = np.quantile(abs(values) / 10 if lower is None else upper - lower, 0.1) or np.ptp(values) / 100 or 1.0
            result[name] = values.round(2 - int(np.floor(np.log10(size))))
    return result


def _how_well(table: Table, target: str, columns: dict[str, Any], are_classes: bool) -> list[str]:
    """A sentence, if some rows have the true value."""
    predicted, about = columns["prediction"], f"rows that have {target!r}"
    if are_classes:
        codes, labels = pd.factorize(predicted.astype(str))
        is_known = table.text(target) != ""
        is_right = (level_codes(pd.Series(table.text(target)), list(labels)) == codes)[is_known]
        return [f"On the {len(is_right):,} {about}, {is_right.mean():.1%} are right."] if is_known.any() else []
    try:
        actual = table.numbers(target)
    except ValueError as error:
        return [f"The predictions were not scored. {error}"]
    if not len(errors := (actual - predicted)[is_known := np.isfinite(actual)]):
        return []
    text = f"On the {len(errors):,} {about}, the RMSE is {np.sqrt(np.mean(errors**2)):.4g}"
    text += f" and the mean absolute error {abs(errors).mean():.4g}."
    if "lower" in columns:
        is_inside = (columns["lower"] <= actual) & (actual <= columns["upper"])
        text += f" The intervals hold {is_inside[is_known].mean():.0%}."
    return [text]
