"""Keep a default run on a large table to a few minutes: by fewer candidates, landmarks, and searching a sample."""

from kernelopt.fitness.metrics import RESCALED_LOG_LOSS
from kernelopt.learners import KernelMachine
from kernelopt.preparation.problem import MIN_ROWS, Problem
from kernelopt.runtime.memory import fits_in_memory
from kernelopt.tuning.families import FAMILIES
from kernelopt.tuning.settings import Settings

SMALL_BUDGET = 60
_BLEND_ROWS = 2_500
_CALIBRATE_UP_TO = 500  # rows. Calibrating every candidate takes three to five times as long.


def choose_budget(settings: Settings, n_rows: int) -> tuple[int | None, list[str]]:
    """The most evaluations of a search, and a note if the size of the table decided it."""
    if (
        settings.blends
        or settings.evals
        or settings.time
        or n_rows <= FAMILIES[settings.learner_name].full_budget_up_to
    ):
        return settings.evals, []
    return SMALL_BUDGET, [f"On {n_rows:,} rows the search is kept to {SMALL_BUDGET} evaluations; --evals N gives more."]


def choose_search_rows(settings: Settings, n_rows: int, exact: bool) -> tuple[int | None, list[str]]:
    """The most rows that a search uses, and a note if the size of the table decided it."""
    if settings.search_rows is not None:
        if 0 < settings.search_rows < MIN_ROWS:
            raise ValueError(f"--search-rows must be at least {MIN_ROWS}, or 0 for all rows.")
        return settings.search_rows or None, []
    family = FAMILIES[settings.learner_name]
    limit = _BLEND_ROWS if settings.blends else family.exact_search_rows if exact else family.landmark_search_rows
    if n_rows <= 1.25 * limit:  # a fifth is held out anyway
        return None, []
    return limit, [f"The search uses a sample of {limit:,} rows, and the model all. --search-rows 0 searches on all."]


def choose_landmarks(learner: KernelMachine, settings: Settings, n_rows: int) -> tuple[int | None, list[str]]:
    """The number of landmarks, if any, and a note unless the user gave it."""
    if settings.landmarks is not None:
        return settings.landmarks or None, []
    too_slow = n_rows > FAMILIES[settings.learner_name].exact_up_to
    if not too_slow and fits_in_memory(learner.memory_needed(n_rows)):
        return None, []
    count = FAMILIES[settings.learner_name].landmarks
    note = (
        f"An exact fit on {n_rows:,} rows would {'be slow' if too_slow else 'not fit in memory'}, so the kernel is "
        f"approximated on {count:,} landmarks. More are slower and often better: give --landmarks N, or 0 for none."
    )
    return count, [note]


def choose_scoring(settings: Settings, problem: Problem, n_rows: int) -> str | None:
    """Classes are tuned by log loss: accuracy ties often, and cannot see a rare class. None is the default."""
    if problem.task == "regression":
        return None
    if settings.learner_name == "rvm":  # whose probabilities cost nothing more
        return "neg_log_loss"
    if settings.folds == "loo":
        return "accuracy"  # which is all that the closed form gives
    return "neg_log_loss" if n_rows <= _CALIBRATE_UP_TO else RESCALED_LOG_LOSS
