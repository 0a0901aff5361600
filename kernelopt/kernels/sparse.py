"""Rows that stay sparse, for the kernels that need only dot products and Euclidean distances."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from kernelopt.runtime.memory import fits_in_memory


class SparseRows(csr_array):
    """It has a length and a size in bytes, as dense rows do, and so has any choice of its rows."""

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def nbytes(self) -> int:
        return self.data.nbytes + self.indices.nbytes


def dense(X: Any) -> np.ndarray:
    """For whatever needs more than dot products."""
    if isinstance(X, np.ndarray):
        return X
    if not fits_in_memory(3 * 8 * math.prod(X.shape)):
        raise MemoryError(
            f"The sparse X of shape {X.shape} is too large to expand. It stays sparse if it holds words or has "
            "scale=False, with a linear, polynomial or sigmoid kernel, or an RBF or Matérn of one width."
        )
    return X.toarray()


def offsets(rows: Any) -> np.ndarray:
    """A value of each column that has no 0, such as a time. Taking it off saves digits and fills nothing in."""
    rows, values = csr_array(rows), np.zeros(rows.shape[1])
    values[rows.indices] = rows.data
    return values * (np.bincount(rows.indices, minlength=len(values)) == rows.shape[0])


def shifted(rows: Any, by: np.ndarray) -> Any:
    if isinstance(rows, np.ndarray):
        return rows - by
    return SparseRows(rows - csr_array(np.ones((len(rows), 1))) @ csr_array(by[None])) if by.any() else rows


def square_norms(rows: Any) -> np.ndarray:
    return (rows * rows).sum(axis=1) if isinstance(rows, SparseRows) else np.einsum("ij,ij->i", rows, rows)
