"""Read the target, and tell classes from quantities."""

import re

import numpy as np
import pandas as pd

from kernelopt.learners.target_transform import skewness
from kernelopt.preparation.categories import level_codes
from kernelopt.preparation.inputs import InputReader
from kernelopt.preparation.screening import has_unit, is_missing
from kernelopt.tables.text import alike_labels, listing, without_zero_decimals

MAX_CODED_CLASSES = 10
MAX_CLASSES = 200


def read_target(reader: InputReader, name: str, task: str | None) -> tuple[np.ndarray, str]:
    """The target with its missing values, and the task. Classes come as text, and quantities as numbers."""
    table = reader.table
    kind = table.kind(name)
    if kind == "empty":
        raise ValueError(f"The target {name!r} has no values in {table.source}.")
    if kind != "number":
        texts = reader.labels(name)
        if task == "regression":
            raise ValueError(f"A regression needs numbers, but {name!r} holds {listing(pd.unique(texts), 3)}.")
        if task is None and has_unit(texts) and len(set(texts)) <= _most_classes(texts):
            row = int((texts != "").argmax())
            raise table.refuse(name, row, "has a unit. Remove it, or give --task classification")
        return texts, "classification"
    numbers = table.numbers(name)
    missing = np.isnan(numbers)
    are_measured = table.limits(name).any()
    if task == "classification" or (task is None and not are_measured and _are_classes(numbers[~missing])):
        return np.where(missing, "", reader.labels(name)), "classification"
    return reader.target(name), "regression"


def _are_classes(y: np.ndarray) -> bool:
    """Two values, or a few whole numbers that each recur."""
    n_values = len(pd.unique(y))
    return n_values == 2 or bool((y % 1 == 0).all() and n_values <= min(MAX_CODED_CLASSES, len(y) / 4))


def _most_classes(y: np.ndarray) -> float:
    return min(MAX_CLASSES, len(y) / 2)


def is_amount(y: np.ndarray) -> bool:
    """Whether numbers are never negative, and skewed or often zero, as a price or a count is.

    Such a quantity stops at 0. A temperature or a falling profit that has merely not got there yet is neither.
    """
    if y.min() < 0 or y.min() == y.max():
        return False
    by_chance = 2.5 * np.sqrt(6 / len(y))  # standard errors of the skewness of normal values
    return bool(skewness(y) > max(0.5, by_chance) or (y == 0).sum() >= max(2, 0.03 * len(y)))


def as_classes(texts: np.ndarray) -> np.ndarray:
    """Labels as whole numbers if those are written as the labels were typed, and else as text."""
    codes, distinct = pd.factorize(texts)
    for form, kind in ((r"0|-?[1-9][0-9]{0,17}", np.int64), (r"(0|-?[1-9][0-9]{0,14})\.0", np.float64)):
        if all(re.fullmatch(form, text) for text in distinct):
            return distinct.astype(kind)[codes]
    return texts


def as_known_classes(texts: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The labels of new rows, each spelt as in `known` if it is one of them."""
    levels = [str(each) for each in pd.unique(known)]
    codes = level_codes(pd.Series(texts), levels)
    spelt = np.where(codes < 0, texts, np.array(levels, dtype=object)[codes])
    if known.dtype == object:
        return spelt
    classes = as_classes(np.array([without_zero_decimals(text) for text in spelt], dtype=object))
    if classes.dtype == object:
        raise ValueError(f"The classes are whole numbers, but test rows have {listing(pd.unique(texts[codes < 0]))}.")
    return classes.astype(known.dtype)


def check_target(y: np.ndarray, name: str, task: str) -> list[str]:
    """Refuse a target from which nothing can be learnt, and give notes on a doubtful one."""
    counts = pd.Series(y[~is_missing(y)]).value_counts()
    if len(counts) < 2:
        raise ValueError(f"The target {name!r} is {listing(counts.index)} in every row, so there is nothing to learn.")
    if task == "regression":
        return []
    if len(counts) > _most_classes(y):
        raise ValueError(
            f"The target {name!r} has {len(counts):,} different values in {len(y):,} rows, such as "
            f"{listing(counts.index[:3])}: too many for classes. For a regression, it must hold plain numbers."
        )
    notes = []
    if len(rare := counts.index[counts < 5]):
        notes.append(f"Classes with fewer than five rows can hardly be learnt or tested: {listing(rare)}.")
    if alike := alike_labels(counts.index):
        notes.append(f"These labels differ only in case, spacing or zeros, and are kept apart: {listing(alike)}.")
    return notes
