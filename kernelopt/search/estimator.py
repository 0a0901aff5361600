"""`KernelSearchCV`: the search as a scikit-learn estimator."""

from collections.abc import Callable, Sequence
from copy import copy, deepcopy
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from kernelopt.fitness import pipelines
from kernelopt.fitness.pipelines import final_step, leading_steps, target_transformers
from kernelopt.fitness.routes import configured, fit
from kernelopt.fitness.scoring import Scoring, named_scorers
from kernelopt.fitness.weights import scorer_gets_weights
from kernelopt.search.fitting import SearchRun
from kernelopt.search.ledger import Callback
from kernelopt.search.trials import pareto_front


def _model_has(method: str) -> Callable[["KernelSearchCV"], bool]:
    return lambda search: bool(getattr(final_step(vars(search).get("best_estimator_", search.estimator)), method))


@dataclass(eq=False, repr=False)
class KernelSearchCV(MetaEstimatorMixin, BaseEstimator):
    """Search an estimator's parameters for the best cross-validated score.

    Parameters
    ----------
    estimator : estimator
        One of the six learners, alone or at the end of any `Pipeline` and `TransformedTargetRegressor`; or with a
        `space` any scikit-learn estimator.
    space : dict or list of dict, optional
        Parameter paths to dimensions, `(low, high)` pairs or lists. By default every tunable parameter of the
        learner and its kernel, in ranges derived from the data.
    extra_space : dict, optional
        More parameters to tune beside the derived ranges or the `space`, or a range in place of one of those.
    select_features : bool
        Choose the features that the kernel sees, together with the parameters.
    optimizer : Optimizer or str
        An instance, or a lower-case name such as "ga", "qpso", "qga" or "grid".
    scoring : str, callable, list or dict, optional
        Greater is better. By default accuracy or `neg_mean_squared_error`, and for a robust learner
        `neg_trimmed_mean_squared_error`. "neg_n_vectors" scores the model's size. Of several scorers, the search
        follows the one that `refit` names or else the first, and "nsga2" follows all.
    cv : int, "loo", splitter or list of (train, test)
        A number means shuffled folds, stratified for classes, that keep each of `groups` together. "loo" leaves
        out a row at a time, or a group.
    max_evals : int, optional
        Distinct candidates plus gradient steps. By default the whole grid, or a number that suits the space.
    max_time : float, optional
        Seconds, not counting compilation and the refit.
    n_jobs : int, optional
        Threads. By default one for each core with our learners on 500 rows or more, and otherwise one.
    random_state : int, optional
        One seed gives one result at any `n_jobs`. It also seeds a splitter or step whose own is None.
    journal : path, optional
        An SQLite file that takes each finished trial, and from which the same call resumes.
    callbacks : sequence of callable
        Each is called with the list of trials after every trial, and stops the search by returning True.
    refit : bool, str or callable
        Fit the best candidate to all rows. A function chooses it: it takes `cv_results_` and returns `best_index_`.
        With several scorers it is False, a function, or the name of the one that chooses.
    verbose : int
        1 draws a progress bar on standard error.
    widen : bool
        If the best candidate lies on the bound of a derived range, search beyond it with the end of the budget.
    client : dask.distributed.Client or str, optional
        A Dask cluster, or its scheduler's address, to run the tasks.
    race : bool
        Stop a candidate after a few folds if it is behind the best ones on those.

    Attributes
    ----------
    best_params_ : dict
    best_score_ : float
        The best of many scores is optimistic. Measure accuracy on rows that the search never saw. As in
        `GridSearchCV`, it is not set when `refit` is a function.
    best_estimator_ : estimator
    best_index_ : int
    cv_results_ : dict
        As in `GridSearchCV`, in the order of evaluation, with `error`, `converged`, `seconds`, `elapsed` and
        `evaluations` for each trial. One that `is_estimate` had fewer rows or folds: it has an `estimated_score`, and
        NaN as its mean.
    pareto_front_ : DataFrame
        With several scorers, the `params` and each `mean_test_<name>` of the candidates that no other beats on all.
        Its index is their place in `cv_results_`.
    selected_features_ : ndarray of bool
        Which of the features that reach the learner the best kernel sees, if the search chose them.
    space_ : Space
    notes_ : list of str
        What the user should know: a winner on a bound, failed candidates, an early end.
    range_notes_ : list of str
        Those of `notes_` that remark on the search's own ranges and choices, and not on the data or the result.
    stop_reason_ : {"budget", "exhausted", "converged", "max_time", "callback", "interrupt"}
        "converged" means that the optimizer proposed nothing new.
    scoring_ : str, callable or dict
    n_splits_ : int
    """

    fitted_fields: ClassVar = (
        "best_params_", "best_score_", "best_estimator_", "best_index_", "cv_results_", "space_", "notes_",
        "range_notes_", "stop_reason_", "scoring_", "n_splits_", "selected_features_",
    )  # fmt: skip
    # With metadata routing on, these need no request: what is inside the search says who gets them.
    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    estimator: Any
    space: Any = None
    _: KW_ONLY
    extra_space: dict[str, Any] | None = None
    select_features: bool = False
    optimizer: Any = "auto"
    scoring: Any = None
    cv: Any = 5
    max_evals: int | None = None
    max_time: float | None = None
    n_jobs: int | None = None
    random_state: Any = None
    journal: Any = None
    callbacks: Sequence[Callback] = ()
    refit: bool | str | Callable[[dict[str, Any]], int] = True
    verbose: int = 0
    widen: bool = True
    client: Any = None
    race: bool = False

    def fit(self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Search, then refit. `sample_weight` reaches both the learner and the scorer.

        Ctrl-C raises `KeyboardInterrupt`, after the best candidate so far, if there is one, has been kept and refitted.
        """
        for name in vars(self).keys() & self.fitted_fields:
            delattr(self, name)  # or an earlier fit would pass for the best so far
        run = SearchRun(self).run(X, y, groups, sample_weight)
        self.cv_results_, self.best_index_, self.best_params_ = run.results, run.best_index, run.best.params
        if not callable(self.refit):
            self.best_score_ = run.best.score
        self.space_, self.stop_reason_ = run.space, run.loop.stop_reason
        self.notes_, self.range_notes_ = run.range_notes + run.notes, run.range_notes
        self.scoring_, self.n_splits_ = run.scoring, len(run.route.splits)
        if (selected := run.selected_features()) is not None:
            self.selected_features_ = selected
        estimator, rows = configured(run.route.estimator, self.best_params_), run.route.rows
        del run  # frees the folds' caches for the refit
        if self.refit:
            self.best_estimator_ = fit(estimator, rows)
        if self.stop_reason_ == "interrupt":
            raise KeyboardInterrupt
        return self

    def _model(self) -> Any:
        check_is_fitted(self, "best_params_")
        if "best_estimator_" not in vars(self):
            cause = "its refit did not finish" if self.refit else "refit=False"
            raise NotFittedError(f"The search has no model, because {cause}. Fit one with best_params_.")
        return self.best_estimator_

    def predict(self, X: Any, **options: Any) -> Any:
        """The best model's predictions. `return_std=True` is passed on."""
        model = self._model()
        if options.get("return_std") and target_transformers(model):
            raise ValueError("A standard deviation does not carry over a target transformer. Use predict_interval.")
        return model.predict(X, **options)

    @available_if(_model_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """The best model's class probabilities."""
        return self._model().predict_proba(X)

    @available_if(_model_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """The best model's decision values."""
        return self._model().decision_function(X)

    @available_if(_model_has("predict_interval"))
    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """The best model's `(lower, upper)` for a new observation."""
        model = self._model()
        lower, upper = final_step(model).predict_interval(pipelines.transform(leading_steps(model), X), level)
        for wrapper in reversed(target_transformers(model)):
            lower, upper = pipelines.interval_in_target_units(wrapper.transformer_, lower, upper)
        return lower, upper

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The best model's score on these rows, by the scorer that the search followed."""
        model, weights = self._model(), None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        if y is not None:
            check_consistent_length(X, y, weights)
        given, used = (next(iter(named_scorers(each, self.refit).values())) for each in (self.scoring, self.scoring_))
        return Scoring(used, model)(model, X, y, weights if scorer_gets_weights(given, model) else None)

    @property
    def pareto_front_(self) -> pd.DataFrame:
        check_is_fitted(self, "cv_results_")
        if not isinstance(self.scoring_, dict):
            raise AttributeError("pareto_front_ needs several scorers, such as scoring=['r2', 'neg_n_vectors'].")
        return pareto_front(self.cv_results_, list(self.scoring_))

    classes_ = property(lambda self: self._model().classes_)
    n_features_in_ = property(lambda self: self._model().n_features_in_)
    feature_names_in_ = property(lambda self: self._model().feature_names_in_)

    @property
    def feature_relevance_(self) -> dict[str, float]:
        """With a width per feature, each feature's share of the best kernel's distance, by name."""
        learner, steps = final_step(self._model()), leading_steps(self._model())
        return learner.feature_relevance_ and learner.relevance_by(pipelines.feature_names(steps))

    @property
    def kernel_weights_(self) -> dict[str, float]:
        """If the best kernel is a sum, each part's weight by name. An additive part has one for each column."""
        return final_step(self._model()).weights_by(pipelines.feature_names(leading_steps(self._model())))

    def __sklearn_clone__(self) -> Self:
        """The client and the callbacks are live objects, which a clone shares."""
        detached = copy(self)
        detached.client, detached.callbacks = None, ()
        twin = super(KernelSearchCV, detached).__sklearn_clone__()
        twin.client, twin.callbacks = self.client, self.callbacks
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return dict(super().__getstate__()) | {"client": self.client if isinstance(self.client, str) else None}

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), deepcopy(get_tags(self.estimator))
        for name in ("estimator_type", "classifier_tags", "regressor_tags", "input_tags", "target_tags"):
            setattr(tags, name, getattr(inner, name))
        if tags.regressor_tags and self.scoring != "r2":
            tags.regressor_tags.poor_score = True  # `score` is then a negated error, which never reaches an R² of 0.5
        return tags
