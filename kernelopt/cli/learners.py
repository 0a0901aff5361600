"""Turn `--learner`, `--kernel` and `--landmarks` into a learner."""

from typing import Any

from kernelopt.cli.settings import Settings
from kernelopt.kernels import kernel_from_name
from kernelopt.learners import LSSVC, LSSVR, RVC, RVR, SVC, SVR
from kernelopt.runtime.memory import fits_in_memory

_LEARNERS: dict[str, dict[str, Any]] = {
    "regression": {"lssvm": LSSVR, "svm": SVR, "rvm": RVR},
    "classification": {"lssvm": LSSVC, "svm": SVC, "rvm": RVC},
}
# The rows above which an exact search with the default budget takes more than a few minutes on two cores.
EXACT_UP_TO = {"lssvm": 5_000, "svm": 10_000, "rvm": 3_000}
LANDMARKS = 1_000


def make_learner(settings: Settings, task: str) -> Any:
    kernel = "auto" if settings.kernel.lower() == "auto" else kernel_from_name(settings.kernel)
    return _LEARNERS[task][settings.learner](kernel=kernel, random_state=settings.seed)


def choose_landmarks(learner: Any, settings: Settings, n_rows: int) -> tuple[int | None, list[str]]:
    """The number of landmarks, if any, and a note unless the user gave it."""
    if settings.landmarks is not None:
        return settings.landmarks or None, []
    too_slow = n_rows > EXACT_UP_TO[settings.learner]
    if not too_slow and (n_rows <= LANDMARKS or fits_in_memory(learner.memory_needed(n_rows))):
        return None, []
    note = (
        f"An exact search on {n_rows:,} rows would {'be slow' if too_slow else 'not fit in memory'}, so the kernel is "
        f"approximated on {LANDMARKS:,} landmarks. --landmarks N sets their number, and --landmarks 0 turns them off."
    )
    return LANDMARKS, [note]
