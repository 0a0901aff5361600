"""Rounds of steps. Each looks at all candidate bases once, by matrix products, and then works on a pool of the best."""

from typing import NamedTuple

import numpy as np

from kernelopt.solvers.sparse_bayes_products import Products, blocks
from kernelopt.solvers.sparse_bayes_steps import BATCH, Noise, build_table, climb, factorise, whiten

_STEPS_PER_BASIS = 6
_OPENING_NOISE = 1e-7  # of the most that the noise can be


class Model(NamedTuple):
    """The active bases, their precisions in units of the noise precision, and their weights."""

    active: np.ndarray
    precisions: np.ndarray
    mean: np.ndarray


def opening_size(n_rows: int) -> int:
    return min(256 + n_rows // 10, 512)


def opening_round(products: Products, noise: Noise) -> Model:
    """Take in many bases as if there were next to no noise, and then prune them.

    A wide kernel's bases can bend only in groups, with large weights that cancel. No single addition gains anything,
    so a fit that starts from one basis stops at a nearly linear model. Pruning from above keeps the groups.
    """
    n_rows = len(products.weights)
    pool = _evenly(np.flatnonzero(products.squares > products.floors), opening_size(n_rows))
    table = products.bordered(pool[:0], pool)
    precisions, floors = np.full(len(pool), np.inf), products.floors[pool]
    quiet = _OPENING_NOISE * noise.most
    # A model that starts by passing through every row would find no noise, and so no reason to prune.
    for steps_left in range(min(len(pool), 2 * n_rows // 3), 0, -BATCH):
        misfit = table[-1, -1]
        climb(table, precisions, floors, Noise(noise.freedom, quiet, quiet), min(steps_left, BATCH))
        if misfit - table[-1, -1] < 2 * BATCH * noise.variance(table[-1, -1]):  # no more than fitting noise gives
            break
    return _settle(pool, table, precisions, floors, noise)[0]


def next_round(products: Products, model: Model, noise: Noise) -> tuple[Model, float]:
    """A better model, and its gain in log marginal likelihood."""
    products.remember(model.active)
    precisions = np.maximum(model.precisions, products.floors[model.active])
    newcomers = _promising(products, model.active, precisions, noise)
    pool = np.concatenate([model.active, newcomers])
    table = build_table(products.bordered(model.active, newcomers), precisions)
    precisions = np.concatenate([precisions, np.full(len(newcomers), np.inf)])
    return _settle(pool, table, precisions, products.floors[pool], noise)


def _settle(
    pool: np.ndarray, table: np.ndarray, precisions: np.ndarray, floors: np.ndarray, noise: Noise
) -> tuple[Model, float]:
    gain = climb(table, precisions, floors, noise, _STEPS_PER_BASIS * max(len(pool), BATCH))
    kept = np.flatnonzero(precisions < np.inf)
    return Model(pool[kept], precisions[kept], table[-1, kept]), gain


def _promising(products: Products, active: np.ndarray, precisions: np.ndarray, noise: Noise) -> np.ndarray:
    """Inactive bases for the next pool. The best resemble each other, so half come from further down the ranks."""
    factor = factorise(products.among(active), precisions)
    white_target = whiten(factor, products.with_target[active])
    sparsity, quality = products.squares.copy(), products.with_target.copy()
    for block in blocks(len(sparsity), len(active) ** 2 / 2, len(active)):
        white = whiten(factor, np.ascontiguousarray(products.recall(active, block)))
        sparsity[block] -= np.einsum("ij,ij->j", white, white)
        quality[block] -= white_target @ white
    sparsity[active] = 0.0
    candidates = np.flatnonzero(sparsity > products.floors)
    explained = quality[candidates] ** 2 / sparsity[candidates]
    ranked = candidates[np.argsort(-explained, kind="stable")]
    n_gaining = np.count_nonzero(explained > noise.variance(products.target_square - white_target @ white_target))
    half = 20 + len(active) // 6
    return np.concatenate([ranked[:half], _evenly(ranked[half : max(int(n_gaining), 4 * half)], half)])


def _evenly(items: np.ndarray, count: int) -> np.ndarray:
    return items if len(items) <= count else items[np.arange(count) * len(items) // count]
