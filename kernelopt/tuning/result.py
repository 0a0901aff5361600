"""What `tune` returns."""

from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from kernelopt.learners.blend import machines_in
from kernelopt.report.page import Report, plain
from kernelopt.storage.archive import model_bytes
from kernelopt.tables.writing import csv_text
from kernelopt.tuning.folder import OutputFolder
from kernelopt.tuning.importance import importances
from kernelopt.tuning.report import tune_report
from kernelopt.tuning.run import Measured
from kernelopt.tuning.settings import Settings

FILES = ("model.kopt", "trials.csv", "held_out.csv", "report.html")


class Result:
    """What the results of one target and of several share."""

    model: Pipeline
    report: Report
    notes: list[str]
    held_out: pd.DataFrame
    trials: pd.DataFrame
    _settings: Settings

    def __repr__(self) -> str:
        return "\n".join([self.report.headline, *self.report.summary, *(f"Note: {note}" for note in self.notes)])

    def save(self, folder: str | PathLike[str], force: bool = False) -> None:
        """Write the command's output folder. `force` replaces earlier files."""
        with OutputFolder(Path(folder), FILES, replace(self._settings, force=force)) as output:
            output.refuse_overwriting()
            output.write(self.files())

    def files(self) -> dict[str, str | bytes]:
        tables = csv_text(self.trials), csv_text(self.held_out.reset_index())
        return dict(zip(FILES, (model_bytes(self.model), *tables, self.report.html()), strict=True))

    def summary(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        raise NotImplementedError


class TuneResult(Result):
    """A tuned model, and how well it did on rows that the search never saw.

    Attributes
    ----------
    model : Pipeline
        Fitted on all rows. Its `predict` takes a DataFrame.
    scores, baseline : dict
        Each metric of the model, and of always predicting the mean or the class frequencies.
    intervals : dict
        The 95% interval of each score.
    notes : list of str
        What to know about the data and the figures.
    best_params : dict
    importance, importance_intervals : dict
        By column, largest first: the rise of the RMSE or the log loss when it is shuffled, and its 95% interval.
        Columns that go closely together are shuffled together, and each has their common figure.
    """

    def __init__(self, run: Measured, settings: Settings) -> None:
        self.run, self._settings, self.model = run, settings, run.model
        self.scores = {name: score.value for name, score in run.scores.items()}
        self.baseline = {name: score.baseline for name, score in run.scores.items()}
        self.intervals = {name: (score.low, score.high) for name, score in run.scores.items()}
        self.best_params = run.choice.params
        ranked = importances(run.study.problem, run.exams, run.units, run.study.splitter.cv == "time")
        self.importance = {name: each.rise for each in ranked for name in each.columns}
        self.importance_intervals = {name: (each.low, each.high) for each in ranked for name in each.columns}
        self.report = tune_report(run, settings, ranked, self.held_out)
        self.notes = self.report.notes

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """The measured rows, under the file's row numbers or the DataFrame's index: `actual` and `prediction`."""
        study, found = self.run.study, self.run.held_out
        rows = (study.test.rows if study.test else study.table.rows[study.problem.rows])[found.rows]
        columns = dict(zip(("actual", "prediction"), found.in_own_terms(study.classes), strict=True))
        if study.classes is not None:
            columns |= {f"probability_{label}": found.predicted[:, k] for k, label in enumerate(study.classes)}
        if found.coverage is not None:
            columns |= dict(zip(("lower", "upper"), found.ends.T, strict=True))
        return pd.DataFrame(columns, index=pd.Index(rows, name="row"))

    @cached_property
    def trials(self) -> pd.DataFrame:
        """One row for each candidate, in the order of evaluation."""
        results = self.run.choice.trials
        params = pd.DataFrame([plain(each) for each in results["params"]]).add_prefix("param_")
        return params.join(pd.DataFrame({name: each for name, each in results.items() if not name.startswith("param")}))

    def summary(self) -> dict[str, Any]:
        run, problem, learner = self.run, self.run.study.problem, machines_in(self.model["learner"])[0]
        return {
            "task": problem.task,
            "target": problem.target,
            "n_rows": len(problem.y),
            "features": list(problem.columns),
            "best_params": self.best_params,
            "scoring": run.choice.scoring,
            "cv_score": run.choice.score,
            "test": self.scores,
            "test_interval": self.intervals,
            "baseline": self.baseline,
            "linear": {name: score.value for name, score in run.linear_scores.items()},
            "importance": self.importance,
            "importance_interval": self.importance_intervals,
            "coverage": run.held_out.coverage,
            "evaluation": run.method,
            "ordered_by": run.study.date,
            "random_test": {name: score.value for name, score in run.random_scores.items()} or None,
            "n_test_rows": len(run.held_out.rows),
            "n_trials": len(self.trials),
            "n_landmarks": learner.n_landmarks,
            "cell_size": learner.cell_size,
            "floor": learner.get_params().get("floor"),
            "stop_reason": "interrupt" if run.interrupted else run.choice.stop_reason,
        }
