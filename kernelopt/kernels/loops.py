"""The compiled loops behind kernels: profiles that vectorise, and the ingredients of distances."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import exprel

from kernelopt.runtime.compiling import jit

_LN_2 = math.log(2)
# 2⁻⁵⁷ is zero for every purpose here, and its square is still a normal float32. Subnormals are very slow.
_MOST_HALVINGS = 57.0
_WHOLE_NUMBERS = 1.5 * 2**52  # adding this moves a whole number into the lowest bits of a float64


@cache
def _constants(real: type) -> tuple[tuple[float, ...], float, float]:
    """A polynomial that is 2⁻ʳ on ±½ to the precision of `real`, highest power first, and the exponent's bounds."""
    degree = 5 if real is np.float32 else 9
    slope = Chebyshev.interpolate(lambda r: -_LN_2 * exprel(-_LN_2 * r), degree, (-0.5, 0.5))  # (2⁻ʳ − 1) / r
    return tuple(map(real, [*slope.convert(kind=Polynomial).coef[::-1], 1])), real(0), real(_MOST_HALVINGS)


@jit
def _profile(scaled: float, factor: tuple[float, float, float] | None, constants: Any) -> float:
    series, zero, most = constants
    s = min(max(scaled, zero), most) if factor is None else min(np.sqrt(max(scaled, zero)), most)
    halvings = np.rint(s)
    rest = s - halvings
    # Even and odd powers go side by side: in Horner's scheme, every multiplication would wait for the one before.
    square, even, odd = rest * rest, series[0], series[1]
    for k in range(2, len(series) - 1, 2):
        even, odd = even * square + series[k], odd * square + series[k + 1]
    value = even * square + (odd * rest + series[-1])
    if isinstance(scaled, np.float32):  # the halvings come straight off the exponent's bits
        value = np.int32(np.float32(value).view(np.int32) - (np.int32(halvings) << 23)).view(np.float32)
    else:
        shifted = np.float64(halvings + _WHOLE_NUMBERS).view(np.int64) << 52
        value = np.int64(np.float64(value).view(np.int64) - shifted).view(np.float64)
    return value if factor is None else value * (factor[0] + s * (factor[1] + s * factor[2]))


@jit
def _decay(values: np.ndarray, out: np.ndarray, rate: float, factor: Any, constants: Any) -> None:
    if values.ctypes.data == out.ctypes.data:  # a loop over two arrays vectorises only where they do not overlap
        for i in range(len(out)):
            out[i] = _profile(out[i] * rate, factor, constants)
    else:
        for i in range(len(out)):
            out[i] = _profile(values[i] * rate, factor, constants)


def decay(values: np.ndarray, out: np.ndarray, rate: float, factor: tuple[float, float, float] | None = None) -> None:
    """Write exp(−rate·v) for each v or, given `factor`, (f₀ + f₁s + f₂s²)·exp(−s) with s = √(rate·v)."""
    real: Any = values.dtype.type
    in_halvings = factor and tuple(real(term * _LN_2**k) for k, term in enumerate(factor))
    rate = min(rate / (_LN_2**2 if factor else _LN_2), 1e38)
    _decay(values.reshape(-1), out.reshape(-1), real(rate), in_halvings, _constants(real))


@jit
def _tanh(values: np.ndarray, constants: Any) -> None:
    for i in range(len(values)):
        fall = _profile(abs(values[i]) * (2 / _LN_2), None, constants)
        values[i] = np.copysign((1 - fall) / (1 + fall), values[i])


def tanh(values: np.ndarray) -> None:
    """In place. NumPy's is quick in single precision, but several times slower than this in double."""
    if values.dtype == np.float32:
        np.tanh(values, out=values)
    else:
        _tanh(values.reshape(-1), _constants(np.float64))


@jit
def _power(values: np.ndarray, slope: float, offset: float, degree: int) -> None:
    base = np.empty(512, values.dtype)  # a piece at a time, so that only the first pass goes to memory
    for start in range(0, len(values), len(base)):
        piece = values[start : start + len(base)]
        for i in range(len(piece)):
            base[i] = piece[i] = piece[i] * slope + offset
        for _ in range(degree - 1):
            for i in range(len(piece)):
                piece[i] *= base[i]


def power(values: np.ndarray, slope: Any, offset: float, degree: int) -> None:
    """Overwrite each v with (slope·v + offset)^degree."""
    real: Any = values.dtype.type
    _power(values.reshape(-1), real(slope), real(offset), int(degree))


@jit
def city_block(rows: np.ndarray, basis_by_feature: np.ndarray, is_sparse: np.ndarray, out: np.ndarray) -> np.ndarray:
    """In the columns that `is_sparse` marks, such as a category's, a row's zeros cost no time."""
    from_zero = np.zeros(out.shape[1], out.dtype)
    for feature in range(len(is_sparse)):
        for j in range(len(from_zero) if is_sparse[feature] else 0):
            from_zero[j] += abs(basis_by_feature[feature, j])
    for i in range(len(rows)):
        distances = out[i]
        for j in range(len(distances)):
            distances[j] = from_zero[j]
        for feature in range(rows.shape[1]):
            value, others = rows[i, feature], basis_by_feature[feature]
            if not is_sparse[feature]:
                for j in range(len(distances)):
                    distances[j] += abs(value - others[j])
            elif value != 0:
                for j in range(len(distances)):
                    distances[j] += abs(value - others[j]) - abs(others[j])
    return out


@jit
def _side(value: float, other: float, pull: float) -> float:
    zero = pull - pull  # of its precision
    return (pull if value > other else zero) - (pull if value < other else zero)


@jit
def _signed_sums(by_feature: np.ndarray, pulls: np.ndarray, out: np.ndarray) -> np.ndarray:
    for i in range(len(pulls)):
        own = pulls[i]
        for feature in range(len(by_feature)):
            value, others, total = by_feature[feature, i], by_feature[feature], out[i, feature]
            if value != 0:
                for j in range(len(own)):
                    total += _side(value, others[j], own[j])
                out[i, feature] = total
    return out


def signed_sums(rows: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """Σⱼ pulls[i, j]·sign(rows[i] − rows[j]) for each cell of `rows` that is not 0."""
    return _signed_sums(np.array(rows.T, pulls.dtype, order="C"), pulls, np.zeros(rows.shape, pulls.dtype))


@jit
def _column_sums(rows: np.ndarray, by_feature: np.ndarray, shares: np.ndarray, out: np.ndarray, constants: Any) -> None:
    rate = shares.dtype.type(1 / _LN_2)
    for i in range(len(rows)):
        sums = out[i]
        for j in range(len(sums)):
            sums[j] = 0
        for feature in range(len(shares)):
            value, others, share = rows[i, feature], by_feature[feature], shares[feature]
            for j in range(len(sums)):
                sums[j] += share * _profile(abs(value - others[j]) * rate, None, constants)


def column_sums(rows: np.ndarray, basis_by_feature: np.ndarray, shares: np.ndarray, out: np.ndarray) -> None:
    """Write Σ share·exp(−|x − z|) over the features, for each row and each row of the basis."""
    real: Any = out.dtype.type
    _column_sums(np.array(rows, real, order="C"), basis_by_feature, shares.astype(real), out, _constants(real))


@jit
def _column_pulls(by_feature: np.ndarray, by_entry: np.ndarray, out: np.ndarray, constants: Any) -> None:
    rate = out.dtype.type(1 / _LN_2)
    for i in range(len(by_entry)):
        own = by_entry[i]
        for feature in range(len(by_feature)):
            value, others = by_feature[feature, i], by_feature[feature]
            total = signed = constants[1]
            for j in range(len(own)):
                pull = own[j] * _profile(abs(value - others[j]) * rate, None, constants)
                total += pull
                signed += _side(value, others[j], pull)
            out[0, i, feature], out[1, i, feature] = total, signed


def column_pulls(rows: np.ndarray, by_entry: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A loss's derivative by each share of `column_sums` and, for a share of 1, by each cell of `rows`."""
    real: Any = by_entry.dtype.type
    out = np.empty((2, *rows.shape), real)
    _column_pulls(np.array(rows.T, real, order="C"), by_entry, out, _constants(real))
    return out[0].sum(axis=0, dtype=float), -2 * out[1]


@jit
def centred_with_norms(points: np.ndarray, centre: np.ndarray, norm_factor: float, out: np.ndarray) -> np.ndarray:
    """Rows of (x − centre, norm_factor·|x − centre|², 1)."""
    n_features = len(centre)
    for i in range(len(points)):
        point, row, norm = points[i], out[i], 0.0
        for j in range(n_features):
            row[j] = point[j] - centre[j]
            norm += row[j] * row[j]
        row[n_features], row[n_features + 1] = norm_factor * norm, 1.0
    return out
