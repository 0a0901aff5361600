"""Turn what a user gives as `kernel` into a kernel object."""

from functools import reduce
from operator import mul
from typing import Any

from kernelopt.kernels.base import Kernel
from kernelopt.kernels.combined import WeightedSum
from kernelopt.kernels.dot import Linear, Polynomial, Sigmoid
from kernelopt.kernels.given import Function, Precomputed
from kernelopt.kernels.periodic import Periodic
from kernelopt.kernels.stationary import RBF, Laplacian, Matern

_NAMES: dict[str, type[Kernel]] = {
    "rbf": RBF,
    "laplacian": Laplacian,
    "matern": Matern,
    "poly": Polynomial,
    "polynomial": Polynomial,
    "sigmoid": Sigmoid,
    "linear": Linear,
    "periodic": Periodic,
}


def kernel_from_name(name: str) -> Kernel:
    """The kernel for a name such as "rbf", "poly+rbf+sigmoid" or "linear+rbf*periodic"."""
    terms = [[factor.strip() for factor in term.split("*")] for term in name.lower().split("+")]
    if any(factor not in _NAMES for term in terms for factor in term):
        raise ValueError(
            f"Unknown kernel {name!r}. Choose auto, or from {', '.join(_NAMES)}, alone or joined by + or *."
        )
    kernels = [reduce(mul, (_NAMES[factor]() for factor in term)) for term in terms]
    names = ["_".join(term) for term in terms]
    if len(kernels) == 1:
        return kernels[0]
    return WeightedSum(list(zip(names, kernels, strict=True)) if len(set(names)) == len(names) else kernels)


def as_kernel(kernel: Any) -> Kernel:
    """The kernel that a plain fit uses for a kernel object, a name, a function, "auto" or None."""
    if isinstance(kernel, Kernel):
        return kernel
    if kernel is None:
        return RBF()
    if isinstance(kernel, str):
        return RBF() if kernel == "auto" else Precomputed() if kernel == "precomputed" else kernel_from_name(kernel)
    if callable(kernel) and not isinstance(kernel, type):
        return Function(kernel)
    raise ValueError(f"kernel must be a kernel object such as RBF(), a name or a function of (X, Z), not {kernel!r}.")
