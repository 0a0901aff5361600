"""Turn what a user gives as `kernel` into a kernel object."""

from functools import reduce
from operator import mul
from typing import Any

from kernelopt.kernels.base import Kernel
from kernelopt.kernels.combined import Combination, WeightedSum
from kernelopt.kernels.dot import Polynomial
from kernelopt.kernels.given import Function, Precomputed
from kernelopt.kernels.gram import Gram
from kernelopt.kernels.stationary import RBF
from kernelopt.kernels.warped import Warped


def _named(base: type[Kernel] = Kernel) -> dict[str, type[Kernel]]:
    """Every kernel of this package that is complete as it stands, by its name in lower case."""
    named: dict[str, type[Kernel]] = {}
    for kind in base.__subclasses__():
        if kind.__module__.startswith(f"{__package__}.") and kind not in (
            Function,
            Gram,
            Precomputed,
            Combination,
            Warped,
        ):
            named |= _named(kind) or {kind.__name__.lower(): kind}
    return named


def kernel_from_name(name: str) -> Kernel:
    """The kernel for a name such as "rbf", "poly+rbf+sigmoid" or "linear+rbf*periodic"."""
    terms = [[factor.strip() for factor in term.split("*")] for term in name.lower().split("+")]
    kinds = _named() | {"poly": Polynomial}
    if any(factor not in kinds for term in terms for factor in term):
        raise ValueError(f"Unknown kernel {name!r}. Choose auto, or {', '.join(kinds)}, alone or joined by + or *.")
    kernels = [reduce(mul, (kinds[factor]() for factor in term)) for term in terms]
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
        if kernel.lower() in ("auto", "precomputed") and not kernel.islower():
            raise ValueError(f"Write kernel={kernel.lower()!r} in lower case.")
        return RBF() if kernel == "auto" else Precomputed() if kernel == "precomputed" else kernel_from_name(kernel)
    if callable(kernel) and not isinstance(kernel, type):
        return Function(kernel)
    raise ValueError(f"kernel must be a kernel object such as RBF(), a name or a function of (X, Z), not {kernel!r}.")
