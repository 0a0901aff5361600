"""What `tune` and `compare` share: the data, its splits and the pipeline to search."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.pipeline import Pipeline

from kernelopt.cli.effort import choose_landmarks
from kernelopt.cli.learners import make_learner
from kernelopt.cli.settings import Settings
from kernelopt.preparation import Problem, Splitter, TableEncoder, define_problem
from kernelopt.preparation.screening import row_hashes
from kernelopt.tables import Table, read_table
from kernelopt.tables.times import counts_time

PROBLEM_OPTIONS = ("task", "group", "drop", "keep", "categorical")
MAX_REFITS_FOR_LOO = 500


@dataclass
class Study:
    """A problem that is ready to be searched. `test` holds the features and target of `--test`."""

    problem: Problem
    splitter: Splitter
    pipeline: Pipeline
    test: tuple[pd.DataFrame, np.ndarray] | None
    date: str | None
    notes: list[str]


def prepare_study(settings: Settings) -> Study:
    """Read and check everything, so that a mistake is reported before any search starts."""
    folds = settings.folds
    table = read_table(settings.data, [settings.target], **settings.reading)
    date = _time_column(table, settings)
    problem = define_problem(table, settings.target, date=date, **settings.changed(*PROBLEM_OPTIONS))
    splitter = Splitter(problem, folds, settings.seed)
    notes = list(problem.notes)
    if folds == "time":
        notes.append(order_note(date))
    elif splitter.n_duplicates:
        notes.append(f"{splitter.n_duplicates:,} rows repeat others exactly; each stays with its twin in every split.")

    test = None
    if settings.test:
        X, y, test_notes = problem.test_rows(
            read_table(settings.test, [problem.target, *problem.columns], **settings.reading)
        )
        test, notes = (X, y), notes + test_notes
        if n_known := np.isin(row_hashes(X, y), problem.hashes).sum():
            notes.append(f"{n_known:,} of the {len(y):,} test rows are also training rows, which flatters the score.")
    learner = make_learner(settings, problem.task)
    n_landmarks, learner_notes = choose_landmarks(learner, settings, len(problem.y))
    learner.set_params(scale=False, n_landmarks=n_landmarks)
    if folds == "loo":
        _refuse_slow_loo(int(splitter.units.max()) + 1, learner, settings)
    pipeline = _pipeline(problem, learner, settings.select)
    return Study(problem, splitter, pipeline, test, date, notes + learner_notes)


def has_closed_form(settings: Settings) -> bool:
    """Whether one factorisation gives every leave-one-out prediction, once the features are scaled."""
    return settings.folds == "loo" and settings.learner == "lssvm" and not settings.select and not settings.group


def _refuse_slow_loo(n_folds: int, learner: Any, settings: Settings) -> None:
    is_quick = has_closed_form(settings) and not learner.n_landmarks and "+" not in settings.kernel
    if n_folds > MAX_REFITS_FOR_LOO and not is_quick:
        raise ValueError(
            f"--cv loo would fit about {n_folds:,} models for every candidate. Above {MAX_REFITS_FOR_LOO} it needs "
            "--learner lssvm with a single kernel, and no --select, --group or landmarks. Give --cv 10 instead."
        )


def _time_column(table: Table, settings: Settings) -> str | None:
    if settings.folds != "time":
        if settings.date:
            raise ValueError("--date orders the rows for --cv time. Give both, or neither.")
        return None
    return date_column(table, settings)


def date_column(table: Table, settings: Settings) -> str | None:
    """The column of `--date`, or else the only one that holds dates, or else one of years or day numbers."""
    if settings.date:
        return table.find(settings.date)[0]
    excluded = table.find(settings.target, *settings.drop)
    names = [name for name in table.cells if name not in excluded]
    found = [name for name in names if table.kind(name) == "date"]
    found = found or [name for name in names if counts_time(table, name)]
    if len(found) > 1:
        raise ValueError(f"Both {found[0]!r} and {found[1]!r} hold dates. Say with --date which orders the rows.")
    return found[0] if found else None


def order_note(date: str | None) -> str:
    return f"Rows were taken in the order of {repr(date) if date else 'the file; --date names a column to sort by'}."


def _pipeline(problem: Problem, learner: Any, select: int | None) -> Pipeline:
    encoder = TableEncoder(problem.columns)
    if not select:
        return Pipeline([("prepare", encoder), ("learner", learner)])
    n_features = len(encoder.get_feature_names_out())
    if select > n_features:
        raise ValueError(f"--select {select} asks for more than the {n_features} features that there are.")
    selector = SelectKBest(f_regression if problem.task == "regression" else f_classif, k=select)
    return Pipeline([("prepare", encoder), ("select", selector.set_output(transform="pandas")), ("learner", learner)])
