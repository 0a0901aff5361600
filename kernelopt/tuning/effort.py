"""Keep a default run on a large table short: by searching a sample, and by cells or landmarks."""

from typing import Any

import numpy as np
import pandas as pd

from kernelopt.fitness.metrics import RESCALED_LOG_LOSS, rescaled_log_loss
from kernelopt.learners import Classifier, KernelMachine
from kernelopt.preparation.problem import MIN_ROWS, Problem
from kernelopt.runtime.memory import fits_in_memory
from kernelopt.tuning.families import BLEND, FAMILIES, Family
from kernelopt.tuning.settings import Settings

_CALIBRATE_UP_TO = 500  # rows. Calibrating every candidate takes three to five times as long.
_SCORERS = {
    "rmse": "neg_mean_squared_error", "mae": "neg_mean_absolute_error", "r2": "neg_mean_squared_error",
    "accuracy": "accuracy", "balanced_accuracy": "balanced_accuracy", "f1_macro": "f1_macro", "roc_auc": "roc_auc_ovr",
    "log_loss": "neg_log_loss",
}  # fmt: skip
_LANDMARKS_FROM = 20_000  # rows. On fewer, a cell has a good part of them all.
_TRIAL_ROWS, _JUDGING_ROWS = 12_000, 4_000
_MEMBER_ROWS = 40_000  # that the members of a blend may fit together, unless one or two already exceed it
_TWO_MEMBERS_UP_TO = 100_000


def family_of(settings: Settings) -> Family:
    return BLEND if settings.blends else FAMILIES[settings.learner_name]


def choose_search_rows(settings: Settings, n_rows: int) -> tuple[int | None, list[str]]:
    """The most rows that a search uses, and a note if the size of the table decided it."""
    if settings.search_rows is not None:
        if 0 < settings.search_rows < MIN_ROWS:
            raise ValueError(f"--search-rows must be at least {MIN_ROWS}, or 0 for all rows.")
        return settings.search_rows or None, []
    limit = _LANDMARKS_FROM if settings.landmarks else family_of(settings).search_rows
    if n_rows <= 1.25 * limit:  # a fifth is held out anyway
        return None, []
    return limit, [f"The search uses a sample of {limit:,} rows, and the model all. --search-rows 0 searches on all."]


def choose_layout(learner: KernelMachine, settings: Settings, n_rows: int) -> tuple[dict[str, Any], list[str]]:
    """The learner's parameters for cells or landmarks, if any, and a note unless the user asked for them."""
    if settings.landmarks and settings.cell_size:
        raise ValueError("Give either --landmarks or --cell-size.")
    if settings.landmarks is not None or settings.cell_size is not None:
        return {"n_landmarks": settings.landmarks or None, "cell_size": settings.cell_size or None}, []
    family = family_of(settings)
    if n_rows <= family.exact_up_to and fits_in_memory(learner.memory_needed(n_rows)):
        return {}, []
    unless = ", unless landmarks do better" * may_take_landmarks(settings, n_rows)
    note = (
        f"An exact fit on {n_rows:,} rows would {'be slow' if n_rows > family.exact_up_to else 'not fit in memory'}, "
        f"so local models are fitted on cells of {family.cell_size:,} rows{unless}. Larger cells "
        "are slower and a little better: give --cell-size N, or 0 for an exact fit."
    )
    return {"cell_size": family.cell_size}, [note]


def most_members(n_rows: int, n_outputs: int) -> int:
    """Calibrating many classes costs about as much as another fit."""
    return max(_MEMBER_ROWS // (n_rows * (1 + n_outputs // 10)), 1 + (n_rows <= _TWO_MEMBERS_UP_TO and n_outputs < 10))


def may_take_landmarks(settings: Settings, n_rows: int) -> bool:
    return settings.landmarks is settings.cell_size is None and n_rows > _LANDMARKS_FROM


def trial_rows(train: np.ndarray, test: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    return rng.permutation(train)[:_TRIAL_ROWS], rng.permutation(test)[:_JUDGING_ROWS]


def held_out_loss(learner: Any, X: pd.DataFrame, y: np.ndarray, n_train: int) -> float:
    """Of a fit to the first rows on the others, without the cost of probabilities or error bars."""
    learner = learner.with_params({"probability": False} if "probability" in learner.get_params() else {})
    (model,) = learner.fit_path(learner.prepare(X.iloc[:n_train], y[:n_train]))
    query, actual = model.query(X.iloc[n_train:].to_numpy(float)), y[n_train:]
    if not isinstance(learner, Classifier):
        return float(np.mean((model.predict(query) - actual) ** 2))
    is_true = actual[:, None] == model.link.labels
    return -rescaled_log_loss(is_true[is_true.any(axis=1)], model.decide(query)[is_true.any(axis=1)], None)


def choose_blend_scoring(settings: Settings, problem: Problem) -> str:
    return _SCORERS[settings.metric or ("rmse" if problem.task == "regression" else "log_loss")]


def choose_scoring(settings: Settings, problem: Problem, n_rows: int) -> str | None:
    """Classes are tuned by log loss: accuracy ties often, and cannot see a rare class. None is the default."""
    if settings.metric not in (None, "log_loss"):
        return _SCORERS[str(settings.metric)]
    if problem.task == "regression":
        return None
    if settings.learner_name == "rvm":  # whose probabilities cost nothing more
        return "neg_log_loss"
    if settings.folds == "loo":
        return "accuracy"  # which is all that the closed form gives
    return "neg_log_loss" if n_rows <= _CALIBRATE_UP_TO else RESCALED_LOG_LOSS
