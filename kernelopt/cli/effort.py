"""Keep a default run on a large table to a few minutes: by fewer candidates, landmarks, and searching a sample."""

from typing import Any

from kernelopt.cli.settings import Settings
from kernelopt.preparation.problem import MIN_ROWS
from kernelopt.runtime.memory import fits_in_memory

# Rows, by learner. docs/command.md has the times that led to these.
FULL_BUDGET_UP_TO = {"lssvm": 4_000, "svm": 4_000, "rvm": 1_500}
EXACT_UP_TO = {"lssvm": 10_000, "svm": 20_000, "rvm": 3_000}
LANDMARKS = {"lssvm": 1_000, "svm": 500, "rvm": 500}
EXACT_SEARCH_ROWS = {"lssvm": 5_000, "svm": 8_000, "rvm": 3_000}
LANDMARK_SEARCH_ROWS = {"lssvm": 16_000, "svm": 8_000, "rvm": 16_000}
SMALL_BUDGET = 60


def choose_budget(settings: Settings, n_rows: int) -> tuple[int | None, list[str]]:
    """The most evaluations of a search, and a note if the size of the table decided it."""
    if settings.evals or settings.time or n_rows <= FULL_BUDGET_UP_TO[settings.learner]:
        return settings.evals, []
    return SMALL_BUDGET, [
        f"On {n_rows:,} rows the search is kept to {SMALL_BUDGET} evaluations; --evals N allows more."
    ]


def choose_search_rows(settings: Settings, n_rows: int, exact: bool) -> tuple[int | None, list[str]]:
    """The most rows that a search uses, and a note if the size of the table decided it."""
    if settings.search_rows is not None:
        if 0 < settings.search_rows < MIN_ROWS:
            raise ValueError(f"--search-rows must be at least {MIN_ROWS}, or 0 for all rows.")
        return settings.search_rows or None, []
    limit = (EXACT_SEARCH_ROWS if exact else LANDMARK_SEARCH_ROWS)[settings.learner]
    if n_rows <= 1.25 * limit:  # a fifth is held out anyway
        return None, []
    return limit, [f"The search uses a sample of {limit:,} rows, and the model all. --search-rows 0 searches on all."]


def choose_landmarks(learner: Any, settings: Settings, n_rows: int) -> tuple[int | None, list[str]]:
    """The number of landmarks, if any, and a note unless the user gave it."""
    if settings.landmarks is not None:
        return settings.landmarks or None, []
    too_slow = n_rows > EXACT_UP_TO[settings.learner]
    if not too_slow and fits_in_memory(learner.memory_needed(n_rows)):
        return None, []
    count = LANDMARKS[settings.learner]
    note = (
        f"An exact fit on {n_rows:,} rows would {'be slow' if too_slow else 'not fit in memory'}, so the kernel is "
        f"approximated on {count:,} landmarks. More are slower and often better: give --landmarks N, or 0 for none."
    )
    return count, [note]
