"""Search, measure on rows that the search never saw, and fit on all rows."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from kernelopt.cli.settings import Settings
from kernelopt.cli.study import Study, has_closed_form
from kernelopt.cli.terminal import tell
from kernelopt.report.accuracy import Score, random_blocks, score_predictions, time_blocks, trivial_prediction
from kernelopt.search import KernelSearchCV

HURRIED_EVALS = 3


@dataclass
class Outcome:
    """`search` chose the parameters of `model`. `method` is "test", "holdout" or "nested"."""

    search: KernelSearchCV
    model: Pipeline
    method: str
    actual: np.ndarray
    predicted: np.ndarray
    scores: dict[str, Score]
    interrupted: bool


@dataclass
class Tuning:
    """One run of `kernelopt tune`, whose journals go to `folder`."""

    study: Study
    settings: Settings
    folder: Path
    max_evals: int | None
    interrupted: bool = field(default=False, init=False)

    def run(self) -> Outcome:
        problem, splitter = self.study.problem, self.study.splitter
        everything = np.arange(len(problem.y))
        splits = [] if self.study.test else splitter.outer()
        method = ("test", "holdout", "nested")[min(len(splits), 2)]
        n_searches = 1 + len(splits) if method == "nested" else 1
        tuning_rows = splits[0][0] if method == "holdout" else everything

        tell(f"Tuning on {len(splitter.searched(tuning_rows)):,} of {len(everything):,} rows.")
        search = self._search(tuning_rows, "journal.db", n_searches)
        model = self._fit(search, everything)
        if self.study.test:
            X, actual = self.study.test
            predicted, units = model.predict(X), np.arange(len(actual))
            baseline = np.full(len(actual), trivial_prediction(problem.y, problem.task))
        else:
            predictions, baselines = [], []
            for fold, (train, test) in enumerate(splits, 1):
                chooser = search
                if method == "nested":
                    tell(f"Tuning again without fold {fold} of {len(splits)}, to measure on it.")
                    chooser = self._search_for_fold(train, f"journal-fold{fold}.db", n_searches)
                measured = self._fit(chooser, train)
                predictions.append(measured.predict(problem.X.iloc[test]))
                baselines.append(np.full(len(test), trivial_prediction(problem.y[train], problem.task)))
            if method == "holdout" and _widths_are_misplaced(model, measured):
                model = measured
                model["learner"].fit(model[:-1].transform(problem.X), problem.y)
            held_out = np.concatenate([test for _, test in splits])
            actual, units = problem.y[held_out], splitter.units[held_out]
            predicted, baseline = np.concatenate(predictions), np.concatenate(baselines)
        blocks = time_blocks(len(actual)) if splitter.cv == "time" else random_blocks(units)
        scores = score_predictions(actual, predicted, baseline, blocks, problem.task)
        return Outcome(search, model, method, actual, predicted, scores, self.interrupted)

    def _search_for_fold(self, rows: np.ndarray, journal: str, n_searches: int) -> KernelSearchCV:
        """The first Ctrl-C must not cost the model, even if this search has no candidate yet."""
        if not self.interrupted:
            try:
                return self._search(rows, journal, n_searches)
            except KeyboardInterrupt:
                self.interrupted = True
        return self._search(rows, journal, n_searches)

    def _search(self, rows: np.ndarray, journal: str, n_searches: int) -> KernelSearchCV:
        settings, problem = self.settings, self.study.problem
        rows = self.study.splitter.searched(rows)
        estimator, X = self.study.pipeline, problem.X.iloc[rows]
        if has_closed_form(settings):
            estimator, X = estimator[-1:], clone(estimator["prepare"]).fit_transform(X)
        # After Ctrl-C the searches that only serve the measurement get a token budget, and leave their journals alone.
        search = KernelSearchCV(
            estimator,
            optimizer=settings.optimizer,
            cv=self.study.splitter.inner(rows),
            max_evals=HURRIED_EVALS if self.interrupted else self.max_evals,
            max_time=settings.time and settings.time / n_searches,
            n_jobs=settings.jobs,
            client=settings.scheduler,
            random_state=settings.seed,
            journal=None if self.interrupted else self.folder / journal,
            refit=False,
            verbose=1,
        ).fit(X, problem.y[rows])
        if search.stop_reason_ == "interrupt":
            self.interrupted = True
            tell("Interrupted. Finishing with the best candidate so far; Ctrl-C again stops at once.")
        return search

    def _fit(self, search: KernelSearchCV, rows: np.ndarray) -> Pipeline:
        problem = self.study.problem
        model = clone(self.study.pipeline).set_params(**clone(search.best_params_, safe=False))
        return model.set_params(**probability_setting(model)).fit(problem.X.iloc[rows], problem.y[rows])


def _widths_are_misplaced(model: Pipeline, tuned: Pipeline) -> bool:
    """A width per feature belongs to the features that the search saw, but `--select` may pick others on all rows."""
    names = (each["learner"].feature_names_in_ for each in (model, tuned))
    return hasattr(model["learner"], "feature_relevance_") and not np.array_equal(*names)


def probability_setting(model: Pipeline) -> dict[str, Any]:
    """The saved classifier gives probabilities. The search has no use for them."""
    return {"learner__probability": True} if "probability" in model["learner"].get_params() else {}
