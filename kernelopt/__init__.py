"""Tune kernel machines (SVM, LS-SVM, RVM) quickly, with pluggable optimizers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernelopt.version import __version__ as __version__

if TYPE_CHECKING:
    from kernelopt.comparison import compare
    from kernelopt.forecasting import Forecaster
    from kernelopt.learners import LSSVC, LSSVR, RVC, RVR, SVC, SVR
    from kernelopt.search import KernelSearchCV, minimize
    from kernelopt.storage import load, save
    from kernelopt.tuning.tune import tune
    from kernelopt.using.predicting import predict
    from kernelopt.using.suggesting import suggest

__all__ = [
    "LSSVC", "LSSVR", "RVC", "RVR", "SVC", "SVR", "Forecaster", "KernelSearchCV", "compare", "load", "minimize",
    "predict", "save", "suggest", "tune",
]  # fmt: skip

# Names load on first use, so that `kernelopt --help` does not wait for scikit-learn and numba.
_HOMES = {"KernelSearchCV": "search", "minimize": "search", "compare": "comparison", "Forecaster": "forecasting"}
_HOMES |= {"save": "storage", "load": "storage", "tune": "tuning.tune"}
_HOMES |= {"predict": "using.predicting", "suggest": "using.suggesting"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'kernelopt' has no attribute {name!r}")
    return getattr(import_module(f"kernelopt.{_HOMES.get(name, 'learners')}"), name)


def __dir__() -> list[str]:
    return __all__
