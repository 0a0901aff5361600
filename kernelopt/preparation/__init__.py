"""From a table to features, a target and splits that keep a score honest."""

from kernelopt.preparation.encoder import TableEncoder
from kernelopt.preparation.problem import Problem, define_problem
from kernelopt.preparation.splits import Splitter

__all__ = ["Problem", "Splitter", "TableEncoder", "define_problem"]
