"""The learners that `--learner` offers. They load only when one is made, so that `--help` is quick."""

from dataclasses import dataclass
from typing import Any

from kernelopt.tuning.settings import Settings


@dataclass(frozen=True)
class Family:
    """The names of two learners, and the numbers of rows at which effort.py saves time on them.

    docs/command.md has the times that led to these numbers.
    """

    regression: str
    classification: str
    exact_up_to: int
    cell_size: int
    landmarks: int
    search_rows: int


FAMILIES = {
    "lssvm": Family("LSSVR", "LSSVC", 6_000, 3_000, 1_000, 4_000),
    "svm": Family("SVR", "SVC", 12_000, 4_000, 500, 8_000),
    "rvm": Family("RVR", "RVC", 3_000, 1_500, 500, 3_000),
}
BLEND = Family("LSSVR", "LSSVC", 4_000, 2_000, 1_000, 2_400)


def make_learner(settings: Settings, task: str) -> Any:
    from kernelopt import learners
    from kernelopt.kernels import kernel_from_name

    kernel = "auto" if settings.kernel_name.lower() == "auto" else kernel_from_name(settings.kernel_name)
    return getattr(learners, getattr(FAMILIES[settings.learner_name], task))(kernel=kernel, random_state=settings.seed)
