"""A fitted model that is made of local ones. It answers as `Model` does."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self, cast

import numpy as np

from kernelopt.learners.links import Classes, Quantities
from kernelopt.learners.model import Model
from kernelopt.learners.partition import Partition
from kernelopt.learners.training import Query
from kernelopt.runtime.threads import map_in_threads


@dataclass(frozen=True, eq=False)
class CellModel:
    """A model for each cell of the `partition`. They share their scaling, kernel and classes.

    In a file the cells have no basis, and `rows` has each of theirs once.
    """

    partition: Partition
    cells: tuple[Model, ...]
    rows: np.ndarray | None = None

    details: ClassVar[dict[str, float]] = {}
    uncertainty: ClassVar = None
    scaling = property(lambda self: self.cells[0].scaling)
    kernel = property(lambda self: self.cells[0].kernel)
    link = property(lambda self: self.cells[0].link)
    converged = property(lambda self: all(cell.converged for cell in self.cells))
    support = property(lambda self: self._kept[0])

    @cached_property
    def _kept(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(np.concatenate([cell.support for cell in self.cells]), return_index=True)

    @property
    def basis(self) -> np.ndarray:
        return np.vstack([cell.basis for cell in self.cells])[self._kept[1]]

    def packed(self) -> Self:
        return replace(self.for_storage().mapped(lambda cell: replace(cell, basis=cell.basis[:0])), rows=self.basis)

    def unpacked(self) -> Self:
        rows = cast(np.ndarray, self.rows)
        whole = self.mapped(lambda cell: replace(cell, basis=rows[self.support.searchsorted(cell.support)]))
        return replace(whole, rows=None)

    def query(self, X: np.ndarray) -> Query:
        return self.cells[0].query(X)

    def predictor(self, n_rows: int) -> Callable[[np.ndarray], np.ndarray]:
        return lambda X: self.predict(self.query(X))

    def predict(self, query: Query) -> np.ndarray:
        if isinstance(self.link, Quantities):
            return self._blended(query, Model.predict)
        return Classes.labels_for(self.link.labels, self.decide(query))

    def decide(self, query: Query) -> np.ndarray:
        if isinstance(self.link, Classes) and self.link.calibration is None:
            return self._blended(query, Model.decide)
        return Classes.decisions_for(self.probabilities(query))

    def probabilities(self, query: Query) -> np.ndarray:
        return self._blended(query, Model.probabilities)

    def with_std(self, query: Query) -> tuple[np.ndarray, ...]:
        return tuple(self._blended(query, lambda cell, rows: np.stack(cell.with_std(rows), 1)).swapaxes(0, 1))

    def interval(self, query: Query, level: float) -> tuple[np.ndarray, ...]:
        return tuple(self._blended(query, lambda cell, rows: np.stack(cell.interval(rows, level), 1)).swapaxes(0, 1))

    def _blended(self, query: Query, answer: Callable[[Model, Query], np.ndarray]) -> np.ndarray:
        def weighted(share: tuple[int, np.ndarray, np.ndarray]) -> np.ndarray:
            cell, rows, weights = share
            return (answer(self.cells[cell], Query(query.rows[rows])).T * weights).T

        shares = list(self.partition.shares(query.rows))
        parts = map_in_threads(weighted, shares, worthwhile=len(query.rows) > 100)
        total = np.zeros((len(query.rows), *parts[0].shape[1:]))
        for (_, rows, _), part in zip(shares, parts, strict=True):
            total[rows] += part
        return total

    def mapped(self, function: Callable[[Model], Model]) -> Self:
        return replace(self, cells=tuple(map(function, self.cells)))

    def pruned(self) -> Self:
        return self.mapped(Model.pruned)

    def for_storage(self) -> Self:
        return self.mapped(Model.for_storage)


AnyModel = Model | CellModel


def parts_of(model: AnyModel) -> tuple[Model, ...]:
    return model.cells if isinstance(model, CellModel) else (model,)


def with_parts(model: AnyModel, parts: list[Model]) -> AnyModel:
    return replace(model, cells=tuple(parts)) if isinstance(model, CellModel) else parts[0]
