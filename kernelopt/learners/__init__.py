"""Thin scikit-learn estimators over the solvers, and the protocol that a learner of your own follows."""

from kernelopt.learners.base import KernelMachine, Solution
from kernelopt.learners.blend import BlendClassifier, BlendRegressor
from kernelopt.learners.classifier import Classifier
from kernelopt.learners.expansion import Expansion
from kernelopt.learners.lssvm import LSSVC, LSSVR
from kernelopt.learners.model import Model
from kernelopt.learners.regressor import Regressor
from kernelopt.learners.rvm import RVC, RVR
from kernelopt.learners.svm import SVC, SVR
from kernelopt.learners.training import TrainingSet

__all__ = [
    "LSSVC", "LSSVR", "RVC", "RVR", "SVC", "SVR", "BlendClassifier", "BlendRegressor",
    "Classifier", "Expansion", "KernelMachine", "Model", "Regressor", "Solution", "TrainingSet",
]  # fmt: skip
