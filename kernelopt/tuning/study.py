"""What `tune` and `compare` share: the data, its splits and the pipeline to search."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.pipeline import Pipeline

from kernelopt.learners import KernelMachine
from kernelopt.learners.replicates import Replicates
from kernelopt.preparation import Problem, Splitter, TableEncoder, define_problem, drift
from kernelopt.preparation.screening import row_hashes
from kernelopt.preparation.splits import has_rare_class
from kernelopt.preparation.target import is_amount
from kernelopt.report.accuracy import METRICS
from kernelopt.runtime.checks import check_choice
from kernelopt.tables import Table, read_table
from kernelopt.tables.text import cell_text, fold, listing
from kernelopt.tables.times import counts_time, holds_dates
from kernelopt.tuning.effort import choose_layout
from kernelopt.tuning.families import FAMILIES, make_learner
from kernelopt.tuning.settings import Settings, Source

MAX_REFITS_FOR_LOO = 500
_CLASS_BALANCE = {"balanced_accuracy": 1.0, "f1_macro": 0.5}  # powers of a class's rarity


@dataclass
class TestRows:
    """The rows of `--test`. Those with one value in `units` have equal inputs, or are in one group."""

    X: pd.DataFrame
    y: np.ndarray
    rows: np.ndarray
    units: np.ndarray


@dataclass
class Study:
    """A problem that is ready to be searched. `date` is the column by which its rows were sorted."""

    table: Table
    problem: Problem
    splitter: Splitter
    pipeline: Pipeline
    test: TestRows | None
    date: str | None
    notes: list[str]
    ignored: list[str]

    @cached_property
    def classes(self) -> pd.Index | None:
        """Those of the training and the test rows."""
        if self.problem.task == "regression":
            return None
        return pd.Index(np.unique(self.problem.y)).union(pd.unique(self.test.y if self.test else self.problem.y), False)

    @cached_property
    def dates(self) -> dict[str, np.ndarray]:
        """For each column that dates most of the rows, numbers that put them in order."""
        found = {}
        for name in self.table.cells:
            if name not in self.ignored and holds_dates(self.table, name):
                with suppress(ValueError):  # a column that is no input need not be readable
                    found[name] = drift.times_of(self.table, name, self.problem.rows)
        return {name: times for name, times in found.items() if np.isfinite(times).mean() > 0.5 and len(set(times)) > 2}

    def in_order_of(self, date: str) -> "Study":
        problem = drift.in_order_of(self.problem, self.table, date)
        splitter = Splitter(problem, "time", self.splitter.seed, self.splitter.search_rows)
        return replace(self, problem=problem, splitter=splitter, date=date)


def prepare_study(settings: Settings) -> Study:
    """Read and check everything, so that a mistake is reported before any search starts."""
    folds = settings.folds
    check_choice("learner", settings.learner_name, FAMILIES)
    check_choice("task", settings.task, (None, "regression", "classification"))
    table = read_table(settings.data, [settings.target], **settings.reading)
    date = _time_column(table, settings)
    options = settings.changed("task", "group", "drop", "keep")
    typed = settings.data.select_dtypes("category") if isinstance(settings.data, pd.DataFrame) else ()
    labels = [*settings.categorical, *(name for name in map(cell_text, typed) if table.kind(name) == "number")]
    problem = define_problem(table, settings.target, date=date, categorical=labels, **options)
    splitter = Splitter(problem, folds, settings.seed)
    notes = list(problem.notes)
    if folds == "time":
        notes.append(order_note(date))
    elif splitter.replicates.note and not settings.group and settings.test is None:
        notes.append(splitter.replicates.note)
    test = None if settings.test is None else _read_test(settings, settings.test, splitter, notes)
    learner = make_learner(settings, problem.task)
    layout, learner_notes = choose_layout(learner, settings, len(problem.y))
    learner.set_params(scale=False, **layout)
    if problem.task == "regression" and not settings.allow_negative and is_amount(problem.y):
        learner.set_params(floor=0.0)
    if settings.metric is not None:
        check_choice(f"metric for the {problem.task} of {problem.target!r}:", settings.metric, METRICS[problem.task])
    if settings.metric in _CLASS_BALANCE:  # the most probable class is then the one that suits the metric
        counts = pd.Series(problem.y).value_counts()
        weights = (counts / counts.mean()) ** -_CLASS_BALANCE[settings.metric]
        learner.set_params(class_weight=dict(weights.items()))
        notes.append(f"For {settings.metric}, rare classes were given more weight, which raises their probabilities.")
    if (
        settings.metric
        and problem.task == "classification"
        and folds != "loo"
        and "probability" in learner.get_params()
    ):
        learner.set_params(
            probability=settings.metric != "log_loss"
        )  # so that the search scores the labels of the model
    if folds == "loo":
        _refuse_slow_loo(splitter, learner, settings)
        if settings.learner_name != "rvm" and has_rare_class(problem):
            raise ValueError("--cv loo tunes by accuracy, which cannot see the rare class here. Give --cv 10 instead.")
    pipeline = _pipeline(problem, learner, settings.select)
    ignored = table.find(settings.target, *settings.drop)
    return Study(table, problem, splitter, pipeline, test, date, notes + learner_notes, ignored)


def _read_test(settings: Settings, path: Source, splitter: Splitter, notes: list[str]) -> TestRows:
    problem = splitter.problem
    table = read_table(path, [problem.target, *problem.columns], **settings.reading)
    X, y, test_notes = problem.test_rows(table)
    notes += test_notes
    if not splitter.replicates.are_levels:
        n_copies = np.isin(row_hashes(X, y), problem.hashes).sum()
        n_repeats = np.isin(row_hashes(X, np.zeros(len(y))), row_hashes(problem.X, np.zeros(len(problem.y)))).sum()
        if n_repeats > max(n_copies, len(y) / 4):
            notes.append(f"{n_repeats:,} of the {len(y):,} test rows have a training row's inputs, which may flatter.")
        elif n_copies:
            notes.append(f"{n_copies:,} of the {len(y):,} test rows are also training rows, which flatters the score.")
    if not settings.group or problem.groups is None:
        units = np.arange(len(y)) if splitter.replicates.are_levels else Replicates.among(X).units
        return TestRows(X, y, table.rows[X.index], units)
    if fold(settings.group) not in map(fold, table.cells):
        notes.append(f"{table.source} has no column {settings.group!r}, so the 95% intervals take each row as a group.")
        return TestRows(X, y, table.rows[X.index], np.arange(len(y)))
    groups = table.text(*table.find(settings.group))[X.index]
    if shared := sorted(set(groups) & set(problem.groups)):
        notes.append(f"These groups are in both files, which flatters the score: {listing(shared)}.")
    return TestRows(X, y, table.rows[X.index], groups)


def has_closed_form(settings: Settings) -> bool:
    """Whether one factorisation gives every leave-one-out prediction, once the features are scaled."""
    return settings.folds == "loo" and settings.learner_name == "lssvm" and not settings.select and not settings.group


def _refuse_slow_loo(splitter: Splitter, learner: KernelMachine, settings: Settings) -> None:
    n_folds = int(splitter.units.max()) + 1
    is_quick = (
        has_closed_form(settings) and not (learner.n_landmarks or learner.cell_size) and "+" not in settings.kernel_name
    )
    if n_folds > MAX_REFITS_FOR_LOO and not is_quick:
        raise ValueError(
            f"--cv loo would fit about {n_folds:,} models for every candidate. Above {MAX_REFITS_FOR_LOO} it needs "
            "--learner lssvm with a single kernel, and no --select, --group, cells or landmarks. Give --cv 10 instead."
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


def _pipeline(problem: Problem, learner: KernelMachine, select: int | None) -> Pipeline:
    encoder = TableEncoder(problem.columns)
    if not select:
        return Pipeline([("prepare", encoder), ("learner", learner)])
    n_features = len(encoder.get_feature_names_out())
    if select > n_features:
        raise ValueError(f"--select {select} asks for more than the {n_features} features that there are.")
    selector = SelectKBest(f_regression if problem.task == "regression" else f_classif, k=select)
    return Pipeline([("prepare", encoder), ("select", selector.set_output(transform="pandas")), ("learner", learner)])
