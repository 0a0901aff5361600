"""Thin scikit-learn estimators over the solvers."""

from kernelopt.learners.base import KernelMachine
from kernelopt.learners.lssvm import LSSVC, LSSVR
from kernelopt.learners.rvm import RVC, RVR
from kernelopt.learners.svm import SVC, SVR

__all__ = ["LSSVC", "LSSVR", "RVC", "RVR", "SVC", "SVR", "KernelMachine"]
