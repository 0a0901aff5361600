"""Choose a model on some rows: a blend, or by a search the parameters of the learner that was named."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from kernelopt.fitness.tasks import cause_of
from kernelopt.kernels import WeightedSum
from kernelopt.learners import LSSVR
from kernelopt.learners.blend import machines_in
from kernelopt.learners.target_transform import suits_a_transform
from kernelopt.runtime.executors import spread
from kernelopt.runtime.threads import one_blas_thread
from kernelopt.search import KernelSearchCV
from kernelopt.search.blending import BlendSearch
from kernelopt.search.members import Rehearsal, best_transform
from kernelopt.tuning.effort import (
    choose_blend_scoring,
    choose_scoring,
    family_of,
    held_out_loss,
    may_take_landmarks,
    most_members,
    trial_rows,
)
from kernelopt.tuning.settings import Settings
from kernelopt.tuning.study import Study, has_closed_form


@dataclass(frozen=True, eq=False)
class Choice:
    """An unfitted `pipeline`, and how it was found. `trials` has the columns of `cv_results_`."""

    pipeline: Pipeline
    params: dict[str, Any]
    trials: dict[str, Any]
    folds: int | str
    scoring: str
    score: float
    stop_reason: str
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Chooser:
    """Ctrl-C ends `choose` with the best so far. It raises `KeyboardInterrupt` only if there is nothing yet."""

    study: Study
    settings: Settings
    max_evals: int | None
    max_time: float | None
    journal: Path | None
    verbose: bool

    def choose(self, rows: np.ndarray) -> Choice:
        choose: Callable[[np.ndarray], Choice] = self._blend if self.settings.blends else self._search
        choice = choose(rows)
        if may_take_landmarks(self.settings, len(self.study.problem.y)) and choice.stop_reason != "interrupt":
            self._try_landmarks(choice.pipeline["learner"], rows)
        return choice

    def _try_landmarks(self, learner: Any, rows: np.ndarray) -> None:
        """Switch from cells to landmarks, which suit a smooth target of many columns, if those do better."""
        machines = machines_in(learner)
        landmarks = {"cell_size": None, "n_landmarks": family_of(self.settings).landmarks}
        train, test = trial_rows(*self.study.splitter.last_fold(rows), self.settings.seed)
        X, y = self._features(rows, np.r_[train, test]), self.study.problem.y[np.r_[train, test]]
        rivals = [machines[0], machines[0].with_params(landmarks)]
        losses = spread(partial(held_out_loss, X=X, y=y, n_train=len(train)), rivals, "Trying landmarks")
        if losses[1] < losses[0]:
            for machine in machines:
                machine.set_params(**landmarks)

    @property
    def _may_transform(self) -> bool:
        problem = self.study.problem
        return problem.task == "regression" and suits_a_transform(problem.y)

    def _features(self, rows: np.ndarray, searched: np.ndarray) -> pd.DataFrame:
        problem = self.study.problem
        return (
            clone(self.study.pipeline[:-1])
            .fit(problem.X.iloc[rows], problem.y[rows])
            .transform(problem.X.iloc[searched])
        )

    def _search(self, rows: np.ndarray) -> Choice:
        settings, problem, searched = self.settings, self.study.problem, self.study.splitter.searched(rows)
        pipeline, X, y, given = clone(self.study.pipeline), problem.X.iloc[searched], problem.y[searched], {}
        if self._may_transform and not has_closed_form(settings):
            with one_blas_thread():
                name = best_transform(LSSVR(scale=False), self._features(searched, searched), y, settings.seed)
            pipeline["learner"].set_params(**(given := {"target_transform": name} if name else {}))
        estimator = clone(pipeline).set_params(
            **({} if settings.cell_size or len(y) > family_of(settings).exact_up_to else {"learner__cell_size": None})
        )
        search = KernelSearchCV(
            estimator[-1:] if has_closed_form(settings) else estimator,
            optimizer=settings.optimizer_name,
            scoring=choose_scoring(settings, problem, len(searched)),
            cv=self.study.splitter.inner(searched),
            max_evals=self.max_evals,
            max_time=self.max_time,
            n_jobs=settings.jobs,
            client=settings.scheduler,
            random_state=settings.seed,
            journal=self.journal,
            race=settings.race,
            refit=False,
            verbose=self.verbose,
        )
        try:
            search.fit(self._features(searched, searched) if has_closed_form(settings) else X, y)
        except KeyboardInterrupt:
            if "best_params_" not in vars(search):
                raise
        pipeline.set_params(**clone(search.best_params_, safe=False))
        if "probability" in pipeline["learner"].get_params():  # whether or not the search needed them
            pipeline.set_params(learner__probability=True)
        trials = search.cv_results_ | {"params": list(map(learner_params, search.cv_results_["params"]))}
        notes = [note for note in search.notes_ if note not in search.range_notes_]
        found = (str(search.scoring_), search.best_score_, search.stop_reason_, notes, search.range_notes_)
        return Choice(pipeline, learner_params(search.best_params_) | given, trials, self.study.splitter.cv, *found)

    def _blend(self, rows: np.ndarray) -> Choice:
        settings, problem, splitter = self.settings, self.study.problem, self.study.splitter
        searched, are_classes = splitter.searched(rows), problem.task == "classification"
        learner = self.study.pipeline["learner"].with_params({"probability": True} if are_classes else {})
        # Leaving out one setting at a time is both quicker and nearer to the last fit than five folds are.
        needs_folds = problem.groups is not None or (splitter.cv != "loo" and settings.changed("cv")) or self.study.date
        splits = (
            splitter.inner(searched)
            if needs_folds or splitter.cv == "time" or learner.has_cells(len(searched))
            else None
        )
        y = problem.y[searched]
        classes = np.unique(y) if are_classes else None
        scoring = choose_blend_scoring(settings, problem)
        rehearsal = Rehearsal(learner, self._features(rows, searched), y, classes, splits, settings.seed, scoring)
        search = BlendSearch(rehearsal, self._may_transform, self.max_evals, self.max_time, self.journal)
        try:
            search.run()
        except KeyboardInterrupt:
            if not search.tried:
                raise
        blend, score = search.blend(most_members(len(problem.y), 1 if classes is None else len(classes)))
        weights = dict(zip(dict(blend.members), blend.weights, strict=True))
        members = [{"name": name, "weight": weights[name], **_member_params(each)} for name, each in blend.members]
        trials = {
            "params": [_member_params(each.learner) for each in search.tried.values()],
            "member": list(search.tried),
            "weight": [weights.get(name, 0.0) for name in search.tried],
            "mean_test_score": [rehearsal.score(each.predictions) for each in search.tried.values()],
            "seconds": [each.seconds for each in search.tried.values()],
            "evaluations": np.cumsum([each.fitted["n_steps"] + 1 for each in search.tried.values()]),
        }
        notes = [
            f"The blend's member {name!r} failed with {cause_of(search.failed[name])}" for name in sorted(search.failed)
        ]
        if search.stop_reason == "max_time":
            notes.append(f"max_time ran out, with {len(search.tried)} of the blend's members tried.")
        pipeline = clone(self.study.pipeline).set_params(learner=blend)
        folds = "one setting left out at a time" if splits is None else splitter.cv
        return Choice(pipeline, {"members": members}, trials, folds, scoring, score, search.stop_reason, notes)


def learner_params(params: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix("learner__"): value for name, value in params.items()}


def _member_params(learner: Any) -> dict[str, Any]:
    kernel = learner.kernel.named_weights if isinstance(learner.kernel, WeightedSum) else learner.kernel
    return {"kernel": kernel, "C": learner.C, "target_transform": learner.get_params().get("target_transform")}
