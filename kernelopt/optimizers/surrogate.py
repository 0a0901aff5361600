"""A small Gaussian process that predicts scores, cheap enough to be refitted after every batch."""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri, dtrtrs
from scipy.spatial.distance import cdist
from scipy.special import ndtr

# Log-normal priors, as (median, standard deviation of the logarithm). They carry the model while points are few.
LENGTH_PRIOR = (0.35, 0.7)
NOISE_PRIOR = (1e-3, 2.5)
MIN_NOISE = 1e-8  # keeps the covariance positive definite
PESSIMISM = 0.7  # far from all points, expect a score this many standard deviations below their mean


class Surrogate:
    """A Matérn 5/2 process with a length for each feature, and a noise level for scores that are jagged.

    Its settings are not optimized anew for each fit. Each fit tries one random change to them and keeps
    it if the scores become more probable, which spreads that work over the whole search.
    """

    def __init__(self, owners: np.ndarray, n_active: int, rng: np.random.Generator) -> None:
        """Features with the same entry in `owners` share a length. Two points differ in about `n_active` of them."""
        self._owners = owners
        self._rng = rng
        n_lengths = owners.max() + 1
        length = LENGTH_PRIOR[0] * math.sqrt(max(n_active / 2, 1))
        self._prior_mean = np.log([*[length] * n_lengths, NOISE_PRIOR[0]])
        self._prior_sd = np.array([*[LENGTH_PRIOR[1]] * n_lengths, NOISE_PRIOR[1]])
        self._settings = self._prior_mean.copy()

    def fit(self, features: np.ndarray, values: np.ndarray) -> None:
        self._features = features
        self._values = (values - values.mean()) / (values.std() or 1.0) + PESSIMISM
        changed = self._rng.random(len(self._settings)) < 0.5
        changed[self._rng.integers(len(changed))] = True
        rival = self._settings + 0.5 * self._prior_sd * self._rng.standard_normal(len(changed)) * changed
        fits = [(*self._factorise(settings), settings) for settings in (self._settings, rival)]
        _, factor, self._whitened, self._settings = max(fits, key=lambda fit: fit[0])
        self._inverse_factor = dtrtri(factor, lower=1)[0]
        self._variance = max(float(np.mean(self._whitened**2)), 1e-6)
        smoothed = self._values - _noise(self._settings) * (self._whitened @ self._inverse_factor)
        self._best = smoothed.max()

    def expected_improvement(self, features: np.ndarray) -> np.ndarray:
        lengths = np.exp(self._settings[self._owners])
        projected = _matern(features / lengths, self._features / lengths) @ self._inverse_factor.T
        gain = projected @ self._whitened - self._best
        sd = np.sqrt(self._variance * np.maximum(1 - np.einsum("ij,ij->i", projected, projected), 1e-12))
        z = gain / sd
        return gain * ndtr(z) + sd * np.exp(-0.5 * z**2) / math.sqrt(2 * math.pi)

    def _factorise(self, settings: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log posterior of `settings`, the Cholesky factor L of the covariance, and L⁻¹y."""
        scaled = self._features / np.exp(settings[self._owners])
        covariance = _matern(scaled, scaled)
        covariance.flat[:: len(scaled) + 1] += _noise(settings)
        factor = dpotrf(covariance, lower=1)[0]
        whitened = dtrtrs(factor, self._values, lower=1)[0]
        likelihood = -0.5 * len(scaled) * math.log(whitened @ whitened + 1e-12) - np.log(factor.diagonal()).sum()
        return likelihood - 0.5 * np.sum(((settings - self._prior_mean) / self._prior_sd) ** 2), factor, whitened


def _noise(settings: np.ndarray) -> float:
    return math.exp(settings[-1]) + MIN_NOISE


def _matern(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    r = np.sqrt(5 * cdist(first, second, "sqeuclidean"))
    return (1 + r * (1 + r / 3)) * np.exp(-r)
