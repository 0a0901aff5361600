"""The ask, evaluate, record, tell loop, with its budgets and its journal."""

from kernelopt.search.callbacks import StopOnPlateau
from kernelopt.search.estimator import KernelSearchCV
from kernelopt.search.functions import Minimum, minimize
from kernelopt.search.trials import Trial

__all__ = ["KernelSearchCV", "Minimum", "StopOnPlateau", "Trial", "minimize"]
