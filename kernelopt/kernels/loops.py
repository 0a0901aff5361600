"""The compiled loops behind kernels: an exponential that vectorises, and the ingredients of distances."""

import math
from functools import cache
from typing import Any

import numpy as np

from kernelopt.runtime.compiling import jit

# exp(-40) is zero for every purpose here, and its square is still a normal float32. Subnormals are very slow.
_LARGEST_EXPONENT = 40.0


@cache
def _constants(real: type, factor: tuple[float, ...] | None) -> list[tuple[float, ...]]:
    n_terms = 8 if real is np.float32 else 12  # Taylor terms for 8 and 14 digits on ±ln(2)/2
    series = [1 / math.factorial(k) for k in reversed(range(n_terms))]
    constants = (0, _LARGEST_EXPONENT, 1 / math.log(2), math.log(2))
    return [tuple(map(real, numbers)) for numbers in (factor or (1, 0, 0), series, constants)]


@jit
def _exp_of_minus(s: float, series: tuple[float, ...], log2_e: float, ln_2: float) -> float:
    halvings = np.rint(s * log2_e)
    rest = halvings * ln_2 - s
    # Four terms at a time (Estrin's scheme): in Horner's, every multiplication would wait for the one before.
    square = rest * rest
    value = (series[0] * rest + series[1]) * square + (series[2] * rest + series[3])
    for k in range(4, len(series), 4):
        cubic = (series[k] * rest + series[k + 1]) * square + (series[k + 2] * rest + series[k + 3])
        value = value * (square * square) + cubic
    return value * np.int32((127 - np.int32(halvings)) << 23).view(np.float32)


@jit
def _decay(
    values: np.ndarray,
    out: np.ndarray,
    rate: float,
    root: bool,
    factor: tuple[float, float, float],
    series: tuple[float, ...],
    constants: tuple[float, float, float, float],
) -> None:
    zero, largest, log2_e, ln_2 = constants
    # Going through a small buffer lets the loops vectorise even when `out` is `values`.
    chunk = np.empty(1024, values.dtype)
    for start in range(0, len(values), len(chunk)):
        source, target = values[start : start + len(chunk)], out[start : start + len(chunk)]
        if root:
            for i in range(len(source)):
                chunk[i] = min(np.sqrt(max(source[i] * rate, zero)), largest)
            for i in range(len(source)):
                s = chunk[i]
                target[i] = (factor[0] + s * (factor[1] + s * factor[2])) * _exp_of_minus(s, series, log2_e, ln_2)
        else:
            for i in range(len(source)):
                chunk[i] = min(max(source[i] * rate, zero), largest)
            for i in range(len(source)):
                target[i] = _exp_of_minus(chunk[i], series, log2_e, ln_2)


def decay(values: np.ndarray, out: np.ndarray, rate: float, factor: tuple[float, float, float] | None = None) -> None:
    """Write exp(−rate·v) for each v or, given `factor`, (f₀ + f₁s + f₂s²)·exp(−s) with s = √(rate·v)."""
    real: Any = values.dtype.type
    _decay(values.reshape(-1), out.reshape(-1), real(min(rate, 1e38)), factor is not None, *_constants(real, factor))


@jit
def city_block(rows: np.ndarray, basis_by_feature: np.ndarray, out: np.ndarray) -> np.ndarray:
    for i in range(len(rows)):
        distances = out[i]
        for j in range(len(distances)):
            distances[j] = 0
        for feature in range(rows.shape[1]):
            value, others = rows[i, feature], basis_by_feature[feature]
            for j in range(len(distances)):
                distances[j] += abs(value - others[j])
    return out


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
