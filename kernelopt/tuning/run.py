"""Search, measure on rows that the search never saw, and fit on all rows."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from kernelopt.learners import Model
from kernelopt.learners.blend import machines_in
from kernelopt.learners.cell_model import parts_of, with_parts
from kernelopt.preparation import drift
from kernelopt.preparation.splits import Split
from kernelopt.report.accuracy import Score
from kernelopt.runtime.executors import spread
from kernelopt.runtime.progress import progress_bar
from kernelopt.search.journal import OtherSearchError
from kernelopt.tuning.choice import Choice, Chooser
from kernelopt.tuning.folder import OutputFolder
from kernelopt.tuning.measuring import Exam, HeldOut, has_intervals
from kernelopt.tuning.settings import Settings
from kernelopt.tuning.study import Study

HURRIED_EVALS = 3
_ENOUGH_ERRORS = 400  # to tell whether they follow an order


@dataclass
class Measured:
    """`choice` is `model` before its fit. `method` is "test", "holdout" or "nested".

    If the rows turned out to drift, `study` has them in order of time, and `random_scores` are a random split's.
    """

    study: Study
    choice: Choice
    model: Pipeline
    method: str
    exams: list[Exam]
    interrupted: bool
    notes: list[str] = field(default_factory=list)
    random_scores: dict[str, Score] = field(default_factory=dict)

    @cached_property
    def held_out(self) -> HeldOut:
        return HeldOut.joined([exam.held_out for exam in self.exams])

    @property
    def units(self) -> np.ndarray:
        """For the rows that those of `held_out` count among."""
        return self.study.test.units if self.study.test else self.study.splitter.units

    @cached_property
    def scores(self) -> dict[str, Score]:
        return self.held_out.scores(self.units, self.study.splitter.cv == "time")

    @cached_property
    def linear_scores(self) -> dict[str, Score]:
        found = HeldOut.joined([exam.by_a_linear_model() for exam in self.exams])
        return found.scores(self.units, self.study.splitter.cv == "time")


@dataclass
class Tuning:
    """One run of `tune`, whose journals go to any `folder`."""

    study: Study
    settings: Settings
    folder: OutputFolder | None
    say: Callable[[str], None] | None
    interrupted: bool = False
    prefix: str = "journal"

    def run(self) -> Measured:
        study = self.study
        splits = [] if study.test else study.splitter.outer()
        may_drift = bool(splits) and study.splitter.cv != "time"
        n_searches = 1 + len(splits) * (len(splits) > 1) + (may_drift and bool(study.dates))
        self._max_time = self.settings.time and self.settings.time / n_searches
        outcome = self._tune(splits, "")
        outcome = self._allowing_for_drift(outcome) if may_drift else outcome
        problem = study.problem
        outcome.model["prepare"].learn_domain(problem.X, problem.target, problem.y if study.classes is None else None)
        return outcome

    def _tune(self, splits: list[Split], journal: str) -> Measured:
        study, problem, splitter = self.study, self.study.problem, self.study.splitter
        everything = np.arange(len(problem.y))
        method = ("test", "holdout", "nested")[min(len(splits), 2)]
        tuning_rows = splits[0][0] if method == "holdout" else everything
        self._tell(f"Tuning on {len(splitter.searched(tuning_rows)):,} of {len(everything):,} rows.")
        choice = self._choose(tuning_rows, journal, is_first=not journal)
        model, exams = self._fit(choice, everything), []
        if test := study.test:
            _size_intervals(model["learner"], 1.0)
            exams.append(Exam(problem, model, everything, np.arange(len(test.y)), test.X, test.y, study.classes))
            return Measured(study, choice, model, method, exams, self.interrupted)
        for fold, (train, rows) in enumerate(splits, 1):
            chosen = choice
            if method == "nested":
                self._tell(f"Tuning again without fold {fold} of {len(splits)}, to measure on it.")
                chosen = self._choose(train, f"-fold{fold}", is_first=False)
            exams.append(self._exam(chosen, train, rows))
        if method == "holdout" and _widths_are_misplaced(model, tuned := exams[0].model):
            model = Pipeline([*tuned.steps[:-1], ("learner", clone(tuned["learner"]))])
            model["learner"].fit(model[:-1].transform(problem.X), problem.y)
        outcome = Measured(study, choice, model, method, exams, self.interrupted)
        # The learner sizes its intervals by leaving out rows, which is too easy if new groups or later rows are asked.
        is_harder = (splitter.cv == "time" or problem.groups is not None) and has_intervals(model["learner"])
        _size_intervals(model["learner"], outcome.held_out.interval_scale if is_harder else 1.0)
        return outcome

    def _allowing_for_drift(self, outcome: Measured) -> Measured:
        """The outcome on later rows, if errors follow a column of dates. If they follow the file, a note."""
        study, problem, splitter = self.study, self.study.problem, self.study.splitter
        known = outcome.held_out
        if outcome.method == "holdout" and len(known.rows) < _ENOUGH_ERRORS:
            # Any fair model's errors would show an order, so a blend's first member will do.
            first = clone(outcome.choice.pipeline).set_params(
                learner=machines_in(outcome.choice.pipeline["learner"])[0]
            )
            quick = replace(outcome.choice, pipeline=first)
            known = HeldOut.joined([known, *(self._predict(quick, *each) for each in splitter.folds()[1:])])
        units = splitter.units[known.rows]
        strengths = {
            name: drift.correlation_along(times[known.rows], known.errors, units, drift.ALONG_DATES)
            for name, times in study.dates.items()
        }
        for name in sorted(strengths, key=strengths.__getitem__, reverse=True):
            if strengths[name] or self._is_worse_later(outcome.choice, name, known):
                if strengths[name] or name not in problem.columns:
                    return self._on_later_rows(outcome, name)
                outcome.notes.append(
                    f"With {name!r} as an input, the figure holds only within the period of the data. On later rows "
                    "the model does far worse: give --cv time to measure that."
                )
        is_sorted = drift.is_sorted_by_target(problem.y, study.classes is not None)
        if not is_sorted and drift.correlation_along(known.rows, known.errors, units, drift.ALONG_THE_FILE):
            outcome.notes.append(
                "Rows that follow each other in the file have similar errors, so a random split may flatter. If they "
                "are in order of time, give --cv time; if they come in batches, give --group."
            )
        return outcome

    def _is_worse_later(self, choice: Choice, date: str, known: HeldOut) -> bool:
        """Inputs that drift too can stand in for the date, which hides the drift from a random split's errors."""
        order = np.argsort(self.study.dates[date], kind="stable")
        earlier, later = np.split(order, [len(order) * 4 // 5])
        is_later = np.isin(known.rows, later)
        if len(set(self.study.problem.y[earlier])) < 2 or not is_later.any():
            return False
        return drift.is_worse_later(self._predict(choice, earlier, known.rows[is_later]).losses, known.losses[is_later])

    def _on_later_rows(self, at_random: Measured, date: str) -> Measured:
        self._tell(f"The errors follow {date!r}, so later rows will give the figure.")
        self.study = self.study.in_order_of(date)
        try:
            outcome = self._tune(self.study.splitter.outer(), "-later")
        except ValueError as error:
            note = f"The errors follow {date!r}, so the figure flatters, but later rows could not be measured: {error}"
            return replace(at_random, notes=[note])
        return replace(outcome, random_scores=at_random.scores)

    def _exam(self, choice: Choice, train: np.ndarray, rows: np.ndarray, with_intervals: bool = True) -> Exam:
        problem, model = self.study.problem, self._fit(choice, train)
        if with_intervals:
            _size_intervals(model["learner"], 1.0)
        return Exam(
            problem, model, train, rows, problem.X.iloc[rows], problem.y[rows], self.study.classes, with_intervals
        )

    def _predict(self, choice: Choice, train: np.ndarray, rows: np.ndarray) -> HeldOut:
        return self._exam(choice, train, rows, with_intervals=False).held_out

    def _choose(self, rows: np.ndarray, name: str, is_first: bool) -> Choice:
        """After Ctrl-C the searches that only serve the measurement get a token budget, and no journal."""
        journal = self.folder.path / f"{self.prefix}{name}.db" if self.folder and not self.interrupted else None
        max_evals, choice = HURRIED_EVALS if self.interrupted else self.settings.evals, None
        try:
            choice = Chooser(self.study, self.settings, max_evals, self._max_time, journal, bool(self.say)).choose(rows)
            if choice.stop_reason == "interrupt":
                raise KeyboardInterrupt
        except OtherSearchError:  # the command and its data are the same, so an earlier release searched otherwise
            cast(OutputFolder, self.folder).set_aside(cast(Path, journal))
        except KeyboardInterrupt:
            if not self.say or self.interrupted or (is_first and not choice):
                raise
            self.interrupted = True
            self._tell("Interrupted. Finishing with the best candidate so far; Ctrl-C again stops at once.")
        return choice or self._choose(rows, name, is_first)

    def _tell(self, line: str) -> None:
        if self.say:
            self.say(line)

    def _fit(self, choice: Choice, rows: np.ndarray) -> Pipeline:
        problem = self.study.problem
        first = machines_in(choice.pipeline["learner"])[0]
        has_own_bar = first.cell_size or (self.settings.blends and not first.n_landmarks)
        with progress_bar("Fitting", patience=2.0) if self.say and not has_own_bar else nullcontext():
            return clone(choice.pipeline).fit(problem.X.iloc[rows], problem.y[rows])


def _size_intervals(learner: Any, scale: float) -> None:
    """Now, so that no `predict` has to."""
    for machine in machines_in(learner) if has_intervals(learner) else ():
        parts = [replace(part, interval_scale=scale) for part in parts_of(machine.model_)]
        machine.model_ = with_parts(machine.model_, spread(Model.with_sized_error_bars, parts, "Sizing intervals"))


def _widths_are_misplaced(model: Pipeline, tuned: Pipeline) -> bool:
    """A width per feature belongs to the features that the search saw, but `--select` may pick others on all rows."""
    names = (each["learner"].feature_names_in_ for each in (model, tuned))
    return not np.array_equal(*names) and any(each.relevance_by(None) for each in machines_in(model["learner"]))
