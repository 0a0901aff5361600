"""The compiled loops behind kernels: an exponential that vectorises, and city-block distances."""

import math
from functools import cache

import numpy as np

from kernelopt.runtime.compiling import jit

# exp(-40) is zero for every purpose here, and its square is still a normal float32. Subnormals are very slow.
_LARGEST_EXPONENT = 40.0


@cache
def _constants(real: type) -> tuple[tuple[float, ...], tuple[float, ...]]:
    n_terms = 8 if real is np.float32 else 13  # Taylor terms for full precision on ±ln(2)/2
    series = tuple(real(1 / math.factorial(k)) for k in reversed(range(n_terms)))
    return series, tuple(map(real, (0, _LARGEST_EXPONENT, 1 / math.log(2), math.log(2))))


@jit
def _exp_of_minus(s: float, series: tuple[float, ...], log2_e: float, ln_2: float) -> float:
    halvings = np.rint(s * log2_e)
    rest = halvings * ln_2 - s
    value = series[0]
    for k in range(1, len(series)):
        value = value * rest + series[k]
    return value * np.int32((127 - np.int32(halvings)) << 23).view(np.float32)


@jit
def _decay(
    values: np.ndarray,
    rate: float,
    root: bool,
    factor: tuple[float, float, float],
    series: tuple[float, ...],
    constants: tuple[float, float, float, float],
) -> None:
    zero, largest, log2_e, ln_2 = constants
    if root:
        for i in range(len(values)):
            s = min(np.sqrt(max(values[i] * rate, zero)), largest)
            values[i] = (factor[0] + s * (factor[1] + s * factor[2])) * _exp_of_minus(s, series, log2_e, ln_2)
    else:
        for i in range(len(values)):
            values[i] = _exp_of_minus(min(max(values[i] * rate, zero), largest), series, log2_e, ln_2)


def decay(values: np.ndarray, rate: float, factor: tuple[float, float, float] | None = None) -> None:
    """Replace each v by exp(−rate·v) or, given `factor`, by (f₀ + f₁s + f₂s²)·exp(−s) with s = √(rate·v)."""
    real = values.dtype.type
    typed_factor = tuple(map(real, factor or (1, 0, 0)))
    _decay(values.reshape(-1), real(min(rate, 1e38)), factor is not None, typed_factor, *_constants(real))


@jit
def city_block(rows: np.ndarray, basis_by_feature: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(rows)):
        distances = out[i]
        for j in range(len(distances)):
            distances[j] = 0
        for feature in range(rows.shape[1]):
            value, others = rows[i, feature], basis_by_feature[feature]
            for j in range(len(distances)):
                distances[j] += abs(value - others[j])
