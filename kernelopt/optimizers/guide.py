"""Remembers the scores of a run, and tells where the next point is most promising."""

import numpy as np

from kernelopt.optimizers.cube import unordered_coordinates
from kernelopt.optimizers.features import Features
from kernelopt.optimizers.surrogate import Surrogate
from kernelopt.space import Space

MAX_MODELLED = 80
N_CANDIDATES = 128
P = dict(q=0.5, uni=0.15, lo=-2.2, hi=-0.5, top=0.3, changes=2, reach0=0.2, grow=0.03, slow=0.0, pert=3)


class Guide:
    """The candidates of a run so far, with a surrogate of their scores."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self._space = space
        self._rng = rng
        self._unordered = unordered_coordinates(space)
        self._to_features = Features(space)
        self._surrogate = Surrogate(self._to_features.owners, rng)
        self._keys: set[tuple[float, ...]] = set()
        self._features = np.empty((0, len(self._to_features.owners)))
        self.points = np.empty((0, space.n_dims))
        self.scores = np.empty(0)
        self._n_asked = 0

    @property
    def best(self) -> np.ndarray:
        return self.points[self.scores.argmax()]

    def record(self, points: np.ndarray, scores: np.ndarray) -> None:
        keys = {self._space.key(point): index for index, point in enumerate(points)}
        new = [index for key, index in keys.items() if key not in self._keys]
        self._keys.update(keys)
        self.points = np.vstack([self.points, points[new]])
        self._features = np.vstack([self._features, self._to_features(points[new])])
        self.scores = np.append(self.scores, scores[new])

    def next_point(self) -> np.ndarray:
        """The unseen point with the greatest expected improvement, among random ones that favour the best regions."""
        self._n_asked += 1
        if not np.isfinite(self.scores).any():
            return self._rng.random(self._space.n_dims)
        modelled = self._modelled()
        self._surrogate.fit(self._features[modelled], _warp(self.scores[modelled]), P["changes"])
        candidates = self._candidates()
        promise = self._surrogate.expected_improvement(self._to_features(candidates))
        for c in self._space.hints.cheap:
            promise *= np.exp(-P["slow"] * np.maximum(candidates[:, c] - self.best[c], 0))
        for candidate in candidates[np.argsort(-promise)]:
            if self._space.key(candidate) not in self._keys:
                return candidate
        return self._rng.random(self._space.n_dims)

    def _modelled(self) -> np.ndarray:
        """All the points or, to bound the cost of a fit, the latest, those nearest the best and a random few."""
        n_points = len(self.scores)
        if n_points <= MAX_MODELLED:
            return np.arange(n_points)
        order = np.sum((self._features - self._features[self.scores.argmax()]) ** 2, axis=1)
        order[self._rng.choice(n_points, MAX_MODELLED // 3, replace=False)] = 0
        order[-MAX_MODELLED // 8 :] = 0
        return np.argsort(order)[:MAX_MODELLED]

    def _candidates(self) -> np.ndarray:
        rng, shape = self._rng, (N_CANDIDATES, self._space.n_dims)
        ranks = (len(self.scores) * rng.random(N_CANDIDATES) ** 4).astype(int) * (rng.random(N_CANDIDATES) < P["top"])
        parents = self.points[np.argsort(-self.scores, kind="stable")[ranks]]
        steps = rng.standard_normal(shape) * 10 ** rng.uniform(P["lo"], P["hi"], (N_CANDIDATES, 1))
        reach = P["reach0"] + P["grow"] * self._n_asked if self._space.hints.starts else 1.0
        far = rng.random(N_CANDIDATES) < P["uni"]
        steps[far] = (rng.random(shape) - parents)[far]
        steps *= (rng.random(shape) < P["pert"] / shape[1]) | (rng.random((N_CANDIDATES, 1)) < 0.5)
        candidates = np.clip(parents + np.clip(steps, -reach, reach), 0, 1)
        redrawn = self._unordered & (rng.random(shape) < 0.2)
        return np.where(redrawn, rng.random(shape), np.where(self._unordered, parents, candidates))


def _warp(scores: np.ndarray) -> np.ndarray:
    """Scores on a scale that spreads out the best, and on which the worst, however bad, do not dominate."""
    finite = scores[np.isfinite(scores)]
    gaps = finite.max() / 2 - scores / 2
    positive = np.sort(gaps[(gaps > 0) & np.isfinite(gaps)])
    typical = positive[int(P["q"] * (len(positive) - 1))] if len(positive) else 1.0
    with np.errstate(over="ignore"):
        return -np.log1p(np.minimum(gaps / typical, min(100.0, 2 * positive[-1] / typical) if len(positive) else 1))
