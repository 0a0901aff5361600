"""Keep a default run on a large table to a few minutes: first by fewer candidates, then by landmarks."""

from typing import Any

from kernelopt.cli.settings import Settings
from kernelopt.runtime.memory import fits_in_memory

# Rows, by learner. docs/command.md has the times that led to these.
FULL_BUDGET_UP_TO = {"lssvm": 4_000, "svm": 4_000, "rvm": 1_500}
EXACT_UP_TO = {"lssvm": 7_000, "svm": 10_000, "rvm": 3_000}
MANY_LANDMARKS_UP_TO = {"lssvm": 30_000, "svm": 0, "rvm": 0}
MANY_LANDMARKS, FEW_LANDMARKS = 1_000, 500
SMALL_BUDGET = 60


def choose_budget(settings: Settings, n_rows: int) -> tuple[int | None, list[str]]:
    """The most evaluations of a search, and a note if the size of the table decided it."""
    if settings.evals or settings.time or n_rows <= FULL_BUDGET_UP_TO[settings.learner]:
        return settings.evals, []
    return SMALL_BUDGET, [
        f"On {n_rows:,} rows the search is kept to {SMALL_BUDGET} evaluations; --evals N allows more."
    ]


def choose_landmarks(learner: Any, settings: Settings, n_rows: int) -> tuple[int | None, list[str]]:
    """The number of landmarks, if any, and a note unless the user gave it."""
    if settings.landmarks is not None:
        return settings.landmarks or None, []
    too_slow = n_rows > EXACT_UP_TO[settings.learner]
    if not too_slow and fits_in_memory(learner.memory_needed(n_rows)):
        return None, []
    count = MANY_LANDMARKS if n_rows <= MANY_LANDMARKS_UP_TO[settings.learner] else FEW_LANDMARKS
    note = (
        f"An exact search on {n_rows:,} rows would {'be slow' if too_slow else 'not fit in memory'}, so the kernel is "
        f"approximated on {count:,} landmarks. More are slower and often better: give --landmarks N, or 0 for none."
    )
    return count, [note]
