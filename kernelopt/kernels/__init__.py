"""Kernels: one formula each, over distances and dot products that are computed once."""

from kernelopt.kernels.additive import Additive
from kernelopt.kernels.base import Kernel
from kernelopt.kernels.combined import Product, WeightedSum
from kernelopt.kernels.dot import Linear, Polynomial, Sigmoid
from kernelopt.kernels.features import Features
from kernelopt.kernels.given import Function, Precomputed
from kernelopt.kernels.gram import Gram
from kernelopt.kernels.names import as_kernel, kernel_from_name
from kernelopt.kernels.periodic import Periodic
from kernelopt.kernels.stationary import RBF, Laplacian, Matern, Stationary
from kernelopt.kernels.warped import Warped

__all__ = [
    "RBF", "Additive", "Features", "Function", "Gram", "Kernel", "Laplacian", "Linear", "Matern", "Periodic",
    "Polynomial", "Precomputed", "Product", "Sigmoid", "Stationary", "Warped", "WeightedSum", "as_kernel",
    "kernel_from_name",
]  # fmt: skip
