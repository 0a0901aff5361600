"""Dot products and distances between two sets of rows, a block at a time."""

import math
import sys
from collections.abc import Callable
from functools import cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from kernelopt.kernels.loops import centred_with_norms, city_block
from kernelopt.kernels.sparse import SparseRows, dense, offsets, shifted, square_norms
from kernelopt.runtime.interrupts import checkpoint
from kernelopt.runtime.memory import blocks
from kernelopt.runtime.threads import map_in_threads

Source = Callable[[slice, np.ndarray], np.ndarray]
"""Returns a block of a matrix's rows: as a view if it is kept, and otherwise written into the array."""
Measure = Callable[[np.ndarray, np.ndarray], Source]
"""Prepares the basis at once, but reads a block of the rows only when it is asked for."""

_WIDE = 128  # features, from which the products are nearly all of the work
_MOST_MIRRORED = 5000  # rows, whose products take 200 MB


def for_both(function: Callable[..., np.ndarray], rows: np.ndarray, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The function of each. Where the two are one array, so are the results, and the symmetry stays known."""
    first = function(rows)
    return first, first if basis is rows else function(basis)


def _products(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Always in double precision, since distances come from these products by cancellation."""
    if out.dtype == np.float64:
        return np.matmul(left, right.T, out=out)
    out[:] = left @ right.T
    return out


def _mirrored_products(rows: np.ndarray) -> np.ndarray:
    """rows @ rows.T from one triangle, in fixed tiles so that the digits do not depend on the number of threads."""
    products = np.empty((len(rows), len(rows)))
    strips = blocks(len(rows), 1, min(max(-(-len(rows) // 2), 128), 512))

    def fill(tile: tuple[slice, slice]) -> None:
        checkpoint()
        np.matmul(rows[tile[0]], rows[tile[1]].T, out=products[tile])
        if tile[0] != tile[1]:
            products[tile[::-1]] = products[tile].T

    map_in_threads(fill, list(combinations_with_replacement(strips, 2)), worthwhile=rows.size > 2**17)
    return products


def _by_feature(basis: Any) -> Any:
    return basis.T.tocsr() if isinstance(basis, SparseRows) else basis.T


def _sparse_products(rows: Any, basis: Any) -> Source:
    by_feature = _by_feature(basis)

    def fill(block: slice, out: np.ndarray) -> np.ndarray:
        out[:] = dense(rows[block] @ by_feature)
        return out

    return fill


def _sparse_squared_distances(rows: Any, basis: Any) -> Source:
    origin = offsets(basis)
    basis = shifted(basis, origin)
    by_feature, norms = _by_feature(basis), square_norms(basis) * (1 - 1e-14)

    def fill(block: slice, out: np.ndarray) -> np.ndarray:
        some = shifted(rows[block], origin)
        return np.add(norms - 2 * dense(some @ by_feature), square_norms(some)[:, None], out=out)

    return fill


def dot_products(rows: np.ndarray, basis: np.ndarray) -> Source:
    if isinstance(rows, SparseRows) or isinstance(basis, SparseRows):
        return _sparse_products(rows, basis)
    if rows is basis and rows.shape[1] >= max(_WIDE, len(rows) / 4) and len(rows) <= _MOST_MIRRORED:
        products = _mirrored_products(rows)
        return lambda block, out: np.positive(products[block], out=out)
    return lambda block, out: _products(rows[block], basis, out)


def _wide_squared_distances(rows: np.ndarray, basis: np.ndarray, centre: np.ndarray, shrink: float) -> Source:
    is_square, norms = rows is basis, np.vecdot(basis, basis)
    is_far = 2 * (centre @ centre) > norms.mean()  # nearer the origin, centring would save no digit to repay its copy
    if is_far:
        basis = basis - centre
        norms = np.vecdot(basis, basis)
    own_products = dot_products(basis, basis) if is_square else None

    def fill(block: slice, out: np.ndarray) -> np.ndarray:
        points = basis[block] if is_square else rows[block] - centre if is_far else rows[block]
        values = out if out.dtype == np.float64 else np.empty(out.shape)
        values = own_products(block, values) if own_products else _products(points, basis, values)
        values *= -2
        values += shrink * norms
        return np.add(values, shrink * np.vecdot(points, points)[:, None], out=out)

    return fill


def squared_distances(rows: np.ndarray, basis: np.ndarray) -> Source:
    """|x|² + |z|² − 2x·z as one matrix product. Equal rows get a value just below zero, which profiles clip."""
    if isinstance(rows, SparseRows) or isinstance(basis, SparseRows):
        return _sparse_squared_distances(rows, basis)
    centre, n_features = np.add.reduce(basis) / len(basis), basis.shape[1]
    shrink = 1 - 4 * math.sqrt(n_features + 2) * sys.float_info.epsilon
    if n_features >= max(_WIDE, min(len(basis) / 4, 500)):
        return _wide_squared_distances(rows, basis, centre, shrink)

    def extended(points: np.ndarray) -> np.ndarray:
        if not (points.flags.carray and points.dtype == float):  # any other layout would be compiled again
            points = np.array(points, float, order="C")
        return centred_with_norms(points, centre, shrink, np.empty((len(points), n_features + 2)))

    right = extended(basis)
    right[:, :n_features] *= -2
    right[:, -1], right[:, -2] = right[:, -2], 1
    return lambda block, out: _products(extended(rows[block]), right, out)


def city_block_distances(rows: np.ndarray, basis: np.ndarray) -> Source:
    rows, basis = for_both(dense, rows, basis)
    some = np.sort(basis[:: -(-len(basis) // 16)], axis=0)
    centre = some[len(some) // 2]  # of a column that mostly has one value, that value
    centred = np.subtract(basis.T, centre[:, None], order="C")
    is_sparse = np.count_nonzero(centred, axis=1) < len(basis) / 4
    in_precision = cache(centred.astype)

    def fill(block: slice, out: np.ndarray) -> np.ndarray:
        return city_block(np.array(rows[block] - centre, out.dtype, order="C"), in_precision(out.dtype), is_sparse, out)

    return fill
