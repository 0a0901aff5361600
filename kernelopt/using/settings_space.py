"""The settings that `suggest` may propose, as points of the unit cube."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kernelopt.preparation.categories import level_codes
from kernelopt.preparation.domain import Domain
from kernelopt.preparation.encoder import TableEncoder
from kernelopt.preparation.inputs import DATE, InputReader
from kernelopt.preparation.wild import Extent
from kernelopt.tables import read_table
from kernelopt.tables.text import find_names, listing

_DIGITS = 4  # of a column's range


class SettingsSpace:
    """A point has a coordinate for each numeric input, and then one for each categorical one.

    The numbers move along the axes of the training rows' covariance, so inputs that go together are searched together.
    """

    def __init__(
        self, encoder: TableEncoder, domain: Domain, extent: Extent, fix: Mapping, limit: Mapping, extrapolate: bool
    ) -> None:
        self._encoder, self._domain, self._extrapolates = encoder, domain, extrapolate
        self.numeric = list(encoder.numeric_columns)
        self.levels = {name: kind for name, kind in encoder.columns.items() if isinstance(kind, list)}
        self.levels = {name: [each for each in kind if each] or kind for name, kind in self.levels.items()}  # no blank
        self.low, self.high, self._is_whole = extent.low.copy(), extent.high.copy(), domain.is_whole.copy()
        self._scale = 10.0 ** (_DIGITS - 1 - np.floor(np.log10(np.maximum(self.high - self.low, 1e-12))))
        fixed, limited = (dict(zip(self._find(each), each.values(), strict=True)) for each in (fix, limit))
        if both := fixed.keys() & limited.keys():
            raise ValueError(f"{listing(sorted(both))} cannot be both fixed and limited.")
        for name, value in fixed.items():
            self._fix(name, value)
        for name, ends in limited.items():
            self._limit(name, ends)
        self.n_dims = len(self.numeric) + len(self.levels)

    def _find(self, given: Mapping) -> list[str]:
        return find_names(map(str, given), list(self._encoder.columns), "The model")

    def _number(self, name: str, value: Any) -> float:
        """Text is read as a file's cell would be."""
        reader = InputReader(read_table(pd.DataFrame({name: [value]})), np.zeros(1, int))
        try:
            number = reader.columns({name: DATE if self._encoder.columns[name] == DATE else None}, {}).iloc[0, 0]
        except ValueError:
            number = np.nan
        if not np.isfinite(number):
            raise ValueError(f"{name!r} takes a number, not {value!r}.")
        return float(number)

    def _fix(self, name: str, value: Any) -> None:
        if name in self.levels:
            self._limit(name, [value])
        else:
            k = self.numeric.index(name)
            self.low[k] = self.high[k] = self._number(name, value)

    def _limit(self, name: str, ends: Any) -> None:
        if isinstance(levels := self._encoder.columns[name], list):
            codes = level_codes(pd.Series(list(ends), dtype=object), levels)
            if not len(codes) or (codes < 0).any():
                raise ValueError(f"{name!r} takes one of {listing(levels)}, not {listing(list(ends))}.")
            self.levels[name] = [levels[code] for code in codes]
            return
        if isinstance(ends, str) or np.size(ends) != 2:
            raise ValueError(f"The limit of {name!r} must be its lowest and its highest value, not {ends!r}.")
        k = self.numeric.index(name)
        low, high = (
            side if end in (None, "") else self._number(name, end)
            for side, end in zip((-np.inf, np.inf), ends, strict=True)
        )
        if low > high:
            raise ValueError(f"The limit of {name!r} must have its lower end first: {low:g} is above {high:g}.")
        self._is_whole[k] &= np.ceil(low) <= np.floor(high)
        low, high = (np.ceil(low), np.floor(high)) if self._is_whole[k] else (low, high)
        known = np.clip([self.low[k], self.high[k]], low, high)
        self.low[k], self.high[k] = np.where(np.isfinite([low, high]) & self._extrapolates, [low, high], known)

    def settings(self, points: np.ndarray) -> pd.DataFrame:
        mean, scale, n_numeric = self._encoder.mean_, self._encoder.scale_, len(self.numeric)
        units = points[:, :n_numeric]
        if self._extrapolates:
            return self._frame(self.low + (self.high - self.low) * units, points[:, n_numeric:])
        directions, gains, least = self._domain.shape.cloud.root()
        steps = (2 * units - 1) * np.maximum(1.2 * np.maximum(mean - self.low, self.high - mean) / scale, 2)
        return self._frame(
            mean + scale * ((steps @ directions.T * gains) @ directions + least * steps), points[:, n_numeric:]
        )

    def typical(self) -> pd.DataFrame:
        """The centres of the training rows' clusters, as near as the limits allow."""
        encoder, centres, places = self._encoder, self._domain.shape.cloud.centres, self._encoder.feature_places()
        choices = np.zeros((len(centres), len(self.levels)))
        for k, (name, levels) in enumerate(self.levels.items()):
            own = places[name][level_codes(pd.Series(levels), list(encoder.columns[name] or ()))]
            choices[:, k] = (centres[:, own].argmax(axis=1) + 0.5) / len(levels)
        return self._frame(encoder.mean_ + encoder.scale_ * centres[:, : len(self.numeric)], choices)

    def _frame(self, numbers: np.ndarray, choices: np.ndarray) -> pd.DataFrame:
        scale = np.where(self._is_whole, 1, self._scale)
        columns = dict(
            zip(self.numeric, np.clip(np.round(numbers * scale) / scale, self.low, self.high).T, strict=True)
        )
        for (name, levels), units in zip(self.levels.items(), choices.T, strict=True):
            columns[name] = np.array(levels, object)[np.minimum(units * len(levels), len(levels) - 1).astype(int)]
        return pd.DataFrame({name: columns[name] for name in self._encoder.columns})
