"""In-place BLAS and LAPACK calls that release the GIL, which SciPy's own wrappers hold.

Arrays are C-ordered. LAPACK reads them transposed, so its upper triangle is the lower one here.
"""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np
from numba.extending import get_cython_function_address


@cache
def _routine(library: str, name: str, n_arguments: int) -> Callable[..., None]:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)


@cache
def _integer(value: int) -> object:
    return ctypes.byref(ctypes.c_int(value))


def call(library: str, name: str, like: np.ndarray, *arguments: object) -> None:
    """Call the routine of `like`'s precision, with every argument by reference as Fortran wants."""
    prefix, real = ("s", ctypes.c_float) if like.dtype == np.float32 else ("d", ctypes.c_double)
    pointers: list[object] = []
    for argument in arguments:
        if isinstance(argument, int):
            pointers.append(_integer(argument))
        elif isinstance(argument, np.ndarray):
            pointers.append(argument.ctypes.data)
        elif isinstance(argument, float):
            pointers.append(ctypes.byref(real(argument)))
        else:
            pointers.append(argument)
    _routine(library, prefix + name, len(pointers))(*pointers)


def _succeeds(name: str, matrix: np.ndarray, *arguments: object) -> bool:
    info = ctypes.c_int()
    call("lapack", name, matrix, *arguments, ctypes.byref(info))
    return info.value == 0


def cholesky(matrix: np.ndarray) -> bool:
    """Overwrite the lower triangle with L, where matrix = L Lᵀ. False if it is not positive definite."""
    n = len(matrix)
    return _succeeds("potrf", matrix, b"U", n, matrix, n)


def cholesky_solve(factor: np.ndarray, rows: np.ndarray) -> None:
    """Overwrite each row r of `rows`, shape (k, n), with (L Lᵀ)⁻¹ r."""
    n = len(factor)
    if len(rows) > 2:
        _succeeds("potrs", factor, b"U", n, len(rows), factor, n, rows, n)
        return
    for row in rows:  # the matrix routine repacks the whole factor, which costs more than two passes over it
        for transpose in (b"T", b"N"):
            call("blas", "trsv", factor, b"U", transpose, b"N", n, factor, n, row, 1)


def cholesky_invert(factor: np.ndarray) -> None:
    """Overwrite L with the whole of (L Lᵀ)⁻¹."""
    n = len(factor)
    _succeeds("potri", factor, b"U", n, factor, n)
    _fill_upper_triangle(factor, mirror=True)


def invert_triangle(factor: np.ndarray) -> None:
    """Overwrite L with L⁻¹, and the upper triangle with zeros."""
    n = len(factor)
    _succeeds("trtri", factor, b"U", b"N", n, factor, n)
    _fill_upper_triangle(factor, mirror=False)


def times_triangle(rows: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """rows @ lower.T, at half the cost of a full product."""
    out, n = np.array(rows, order="C"), len(lower)
    call("blas", "trmm", out, b"L", b"U", b"T", b"N", n, len(out), 1.0, lower, n, out, n)
    return out


def subtract_outer(matrix: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """matrix −= leftᵀ @ right, without a temporary of its size. `left` and `right` have shape (k, n)."""
    k, n = left.shape
    left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
    call("blas", "gemm", matrix, b"N", b"T", n, n, k, -1.0, right, n, left, n, 1.0, matrix, n)


def _fill_upper_triangle(matrix: np.ndarray, mirror: bool) -> None:
    for start in range(0, len(matrix), 64):  # in strips, so that the transposed reads stay in cache
        strip, rest = slice(start, start + 64), slice(start + 64, None)
        matrix[strip, rest] = matrix[rest, strip].T if mirror else 0
        corner = matrix[strip, strip]
        corner[:] = np.tril(corner) + (np.tril(corner, -1).T if mirror else 0)
