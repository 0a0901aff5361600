"""Where the training rows lie, in a summary that holds none of them. New rows are judged against it."""

from dataclasses import dataclass

import numpy as np

from kernelopt.kernels.metrics import squared_distances
from kernelopt.kernels.warps import Knots
from kernelopt.learners.partition import halves
from kernelopt.preparation.target import is_amount
from kernelopt.runtime.memory import blocks

MOST_ROWS, _MOST_CENTRES, _ROWS_PER_CENTRE, _MOST_DIRECTIONS, _N_FOLDS = 2000, 300, 3, 200, 5
_USUAL, _RARE = 0.9, 0.99  # shares of the held-out rows
# Of the three kinds of oddness. Without these, a design's few levels would forbid all that lies between them.
_LEAST_USUAL, _LEAST_LIMITS = (2.8, 2.8, 0.55), (4.0, 4.0, 0.8)
_LEAST_MARGIN, _MOST_MARGIN = 0.1, 2.0  # of a column's range, beyond which a value is well outside it
N_PLAUSIBLE = 6


@dataclass(frozen=True, eq=False)
class Cloud:
    """The rows' features as a normal distribution, and as centres of clusters. The first `n_numeric` are numbers.

    The covariance is `floor`, and along each of the `directions` that plus its entry of `variances`.
    """

    n_numeric: int
    mean: np.ndarray
    directions: np.ndarray
    variances: np.ndarray
    floor: float
    centres: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, n_numeric: int, centres: np.ndarray) -> "Cloud":
        (n_rows, n_features), mean = rows.shape, rows.mean(axis=0)
        centred = (rows - mean) / np.sqrt(n_rows)
        is_wide = n_features > n_rows
        variances, vectors = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
        kept = np.flatnonzero(variances > 1e-9)[::-1][:_MOST_DIRECTIONS]
        directions = vectors[:, kept].T @ centred / np.sqrt(variances[kept, None]) if is_wide else vectors[:, kept].T
        rest = (variances.sum() - variances[kept].sum()) / max(n_features - len(kept), 1)
        floor = 1e-3 + rest + min(0.3 * (n_features / n_rows) ** 2, 0.5)  # few rows show relations that are only chance
        return cls(n_numeric, mean, directions, variances[kept], floor, centres)

    def surprises(self, rows: np.ndarray) -> np.ndarray:
        """The standard deviations by which each number differs from what the row's other features suggest."""
        shrink, offsets = self.variances / (self.variances + self.floor), rows - self.mean
        own = self.directions[:, : self.n_numeric]
        pulls = offsets[:, : self.n_numeric] - (offsets @ self.directions.T * shrink) @ own
        return abs(pulls) / np.sqrt(self.floor * (1 - shrink @ own**2))

    def strays(self, rows: np.ndarray) -> np.ndarray:
        """How far each feature lies from the row's nearest centre."""
        squares, parts = squared_distances(rows, self.centres), blocks(len(rows), len(self.centres), 2**20)
        nearest = [
            squares(part, np.empty((part.stop - part.start, len(self.centres)))).argmin(axis=1) for part in parts
        ]
        return abs(rows - self.centres[np.concatenate(nearest)])

    def root(self) -> tuple[np.ndarray, np.ndarray, float]:
        """The square root of the numbers' covariance, as Vᵀ·diag(gains)·V + least."""
        least = float(np.sqrt(self.floor))
        return self.directions[:, : self.n_numeric], np.sqrt(self.variances + self.floor) - least, least


@dataclass(frozen=True, eq=False)
class Shape:
    """A cloud of the features, which sees straight relations, and one with the numbers' ranks, which sees bent ones."""

    cloud: Cloud
    knots: Knots
    ranked: Cloud

    @classmethod
    def of(cls, rows: np.ndarray, n_numeric: int) -> "Shape":
        knots = Knots.of(rows[:, :n_numeric], np.ones(len(rows)))
        parts = halves(rows, min(len(rows) // _ROWS_PER_CENTRE, _MOST_CENTRES))
        centres = np.array([rows[part].mean(axis=0) for part in parts])
        return cls(Cloud.of(rows, n_numeric, centres), knots, Cloud.of(_ranked(rows, knots), n_numeric, centres[:0]))

    def amounts(self, rows: np.ndarray) -> list[np.ndarray]:
        """For each kind of oddness, how much each feature has of it."""
        return [self.cloud.surprises(rows), self.ranked.surprises(_ranked(rows, self.knots)), self.cloud.strays(rows)]

    def oddness(self, rows: np.ndarray) -> np.ndarray:
        """Shape (n_rows, 3): the greatest surprise in values and in ranks, and the distance to the nearest centre."""
        *surprises, strays = self.amounts(rows)
        return np.transpose([*(each.max(axis=1, initial=0) for each in surprises), np.linalg.norm(strays, axis=1)])


def _ranked(rows: np.ndarray, knots: Knots) -> np.ndarray:
    n_numeric = len(knots.places)
    return np.c_[knots.apply(rows[:, :n_numeric], knots.heights(knots.by_rank), extend=False), rows[:, n_numeric:]]


@dataclass(frozen=True, eq=False)
class Domain:
    """What a table's model knows of its training rows.

    Attributes
    ----------
    target : str
    target_limits : tuple of float
        Beyond these, a predicted quantity is unlike any that was seen.
    shape : Shape
    usual, limits : ndarray of shape (3,)
        The `oddness` that most held-out rows stay within, and that beyond which a row is doubtful.
    bounds : ndarray of shape (2, n_numeric)
        Below and above these, a number is well outside its range.
    is_whole : ndarray of shape (n_numeric,)
    plausible : ndarray of shape (6, n_numeric)
        Evenly spaced quantiles, which stand for a value that is missing.
    by_level : ndarray of shape (n_flags, 2, 2, n_numeric)
        For each feature that is not a number, where it is off and on: the least and greatest of each numeric feature.
    """

    target: str
    target_limits: tuple[float, ...]
    shape: Shape
    usual: np.ndarray
    limits: np.ndarray
    bounds: np.ndarray
    is_whole: np.ndarray
    plausible: np.ndarray
    by_level: np.ndarray

    @classmethod
    def of(cls, target: str, y: np.ndarray | None, numbers: np.ndarray, some: np.ndarray) -> "Domain":
        """From a regression's y, the training rows' `numbers`, and the features of `some`, in a random order."""
        folds, n_numeric = np.arange(len(some)) % _N_FOLDS, numbers.shape[1]
        n_folds = _N_FOLDS if len(some) < MOST_ROWS / 4 else 2
        oddness = np.vstack([Shape.of(some[folds != k], n_numeric).oddness(some[folds == k]) for k in range(n_folds)])
        usual, rare = np.quantile(oddness, [_USUAL, _RARE], axis=0, method="higher")
        usual, limits = np.maximum(usual, _LEAST_USUAL), np.maximum(_safety(len(some)) * rare, _LEAST_LIMITS)
        is_whole = ~(numbers % 1 > 0).any(axis=0)
        numbers = np.where(np.isnan(numbers), np.nanmedian(numbers, axis=0), numbers)
        plausible = np.quantile(numbers, (np.arange(N_PLAUSIBLE) + 0.5) / N_PLAUSIBLE, axis=0)
        of_target = () if y is None else tuple(_bounds(y[:, None]).ravel().tolist())
        shape, by_level = Shape.of(some, n_numeric), _ranges_by_level(some[:, :n_numeric], some[:, n_numeric:] > 0)
        return cls(target, of_target, shape, usual, limits, _bounds(numbers), is_whole, plausible, by_level)

    def beyond_usual(self, rows: np.ndarray) -> np.ndarray:
        """Above 1 for rows that are odder than most, or whose numbers were never seen with their categories."""
        beyond, n_numeric = (self.shape.oddness(rows) / self.usual).max(axis=1), len(self.is_whole)
        numbers = rows[:, :n_numeric]
        for ranges, is_on in zip(self.by_level, rows[:, n_numeric:].T > 0, strict=True):
            low, high = ranges[is_on.astype(int)].swapaxes(0, 1)
            excess = np.maximum(low - numbers, numbers - high).max(axis=1, initial=0)
            beyond = np.where(excess > 0, np.maximum(beyond, 1) + excess, beyond)
        return beyond


def _ranges_by_level(numbers: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """Few rows show little of a range, so theirs gets a wide margin."""
    ranges, spans = np.empty((flags.shape[1], 2, 2, numbers.shape[1])), np.ptp(numbers, axis=0)
    for flag, state in np.ndindex(ranges.shape[:2]):
        own = numbers[flags[:, flag] == state]
        margins = spans * (_LEAST_MARGIN / 2 + 1 / (1 + len(own)))
        ranges[flag, state] = (
            (own.min(axis=0) - margins, own.max(axis=0) + margins) if len(own) else [[-np.inf], [np.inf]]
        )
    return ranges


def _safety(n_rows: int) -> float:
    """Times what rare rows reach, from which a row is doubtful. Few rows lack the rarest."""
    return 1.2 + 8 / n_rows


def _bounds(numbers: np.ndarray) -> np.ndarray:
    """Margins in proportion to each tail's length, and so wide that rows like these seldom pass any of them.

    Left out, the row with a column's extreme value would have lain beyond the next one. That sets the proportion.
    """
    n_rows, spans = len(numbers), np.ptp(numbers, axis=0)
    lengths, passed = [], np.zeros(n_rows)
    for side in (-numbers, numbers):
        places = [int(0.8 * (n_rows - 2)), n_rows - 2, n_rows - 1]
        start, second, first = np.partition(side, places, axis=0)[places]
        np.maximum.at(passed, side.argmax(axis=0), (first - second) / np.maximum(second - start, spans / 4 + 1e-300))
        lengths.append(np.maximum(first - start, spans / 4))
    margins = _safety(n_rows) * np.quantile(passed, _RARE, method="higher") * np.array(lengths)
    below, above = np.clip(margins, _LEAST_MARGIN * spans, _MOST_MARGIN * spans)
    low = numbers.min(axis=0) - below
    for column in np.flatnonzero((low < 0) & (low + below >= 0)):
        low[column] *= not is_amount(numbers[:, column])
    return np.array([low, numbers.max(axis=0) + above])
