"""Turn `--learner` and `--kernel` into a learner."""

from typing import Any

from kernelopt.cli.settings import Settings
from kernelopt.kernels import kernel_from_name
from kernelopt.learners import LSSVC, LSSVR, RVC, RVR, SVC, SVR

_LEARNERS: dict[str, dict[str, Any]] = {
    "regression": {"lssvm": LSSVR, "svm": SVR, "rvm": RVR},
    "classification": {"lssvm": LSSVC, "svm": SVC, "rvm": RVC},
}


def make_learner(settings: Settings, task: str) -> Any:
    kernel = "auto" if settings.kernel.lower() == "auto" else kernel_from_name(settings.kernel)
    return _LEARNERS[task][settings.learner](kernel=kernel, random_state=settings.seed)
