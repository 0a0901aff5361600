"""Rounds of steps. Each looks at all candidate bases once, by matrix products, and then works on a pool of the best."""

from typing import NamedTuple

import numpy as np

from kernelopt.solvers.sparse_bayes_products import Products, interruptible_blocks
from kernelopt.solvers.sparse_bayes_steps import BATCH, Rules, build_table, climb, factorise, whiten

_STEPS_PER_BASIS = 6
_TRIAL_SIZE, _TRIAL_STEPS = 112, 2 * BATCH  # enough for easy data, and so tried first
_OPENING_NOISE = 1e-7  # of the most that the noise can be


class Model(NamedTuple):
    """The active bases, their precisions in units of the noise precision, and their weights."""

    active: np.ndarray
    precisions: np.ndarray
    mean: np.ndarray


def opening_size(n_rows: int) -> int:
    return min(256 + n_rows // 10, 512)


def opening_round(products: Products, rules: Rules) -> Model:
    """Take in many bases as if there were next to no noise, and then prune them.

    A wide kernel's bases can bend only in groups, with large weights that cancel. No single addition gains anything,
    so a fit that starts from one basis stops at a nearly linear model. Pruning from above keeps the groups.
    """
    usable = np.flatnonzero(products.squares > products.floors)
    size = opening_size(len(products.weights))
    # A model that starts by passing through every row would find no noise, and so no reason to prune.
    n_steps = int(min(size, 2 / 3 * rules.freedom, 3 * rules.free_bases))
    trial = [(_TRIAL_SIZE, _TRIAL_STEPS)] if min(len(usable), size) > 2 * _TRIAL_SIZE else []
    for pool_size, max_steps in [*trial, (size, n_steps)]:
        pool = _evenly(usable, pool_size)
        table, precisions = products.bordered(pool[:0], pool), np.full(len(pool), np.inf)
        if _take_in(table, precisions, products.floors[pool], rules, max_steps):
            break
    kept = np.flatnonzero(precisions < np.inf)
    rows = np.append(kept, len(pool))
    return _settle(products, pool[kept], table[rows].take(rows, axis=1), precisions[kept], rules)[0]


def _take_in(table: np.ndarray, precisions: np.ndarray, floors: np.ndarray, rules: Rules, max_steps: int) -> bool:
    """Take steps as if there were next to no noise. True once they explain no more than picks among noise would."""
    quiet = _OPENING_NOISE * rules.most_noise
    for steps_left in range(max_steps, 0, -BATCH):
        misfit = table[-1, -1]
        climb(table, precisions, floors, rules._replace(least_noise=quiet, most_noise=quiet), min(steps_left, BATCH))
        if misfit - table[-1, -1] < 3 * BATCH * rules.noise(table[-1, -1]):
            return True
    return False


def next_round(products: Products, model: Model, rules: Rules) -> tuple[Model, float]:
    """A better model, and its gain in log marginal likelihood."""
    products.remember(model.active)
    precisions = np.maximum(model.precisions, products.floors[model.active])
    newcomers = _promising(products, model.active, precisions, rules)
    pool = np.concatenate([model.active, newcomers])
    table = build_table(products.bordered(model.active, newcomers), precisions)
    precisions = np.concatenate([precisions, np.full(len(newcomers), np.inf)])
    return _settle(products, pool, table, precisions, rules)


def _settle(
    products: Products, pool: np.ndarray, table: np.ndarray, precisions: np.ndarray, rules: Rules
) -> tuple[Model, float]:
    gain = climb(table, precisions, products.floors[pool], rules, _STEPS_PER_BASIS * max(len(pool), BATCH))
    kept = np.flatnonzero(precisions < np.inf)
    return Model(pool[kept], precisions[kept], table[-1, kept]), gain


def _promising(products: Products, active: np.ndarray, precisions: np.ndarray, rules: Rules) -> np.ndarray:
    """Inactive bases for the next pool. The best resemble each other, so half come from further down the ranks."""
    factor = factorise(products.among(active), precisions)
    white_target = whiten(factor, products.with_target[active])
    sparsity, quality = products.squares.copy(), products.with_target.copy()
    for block in interruptible_blocks(len(sparsity), len(active) ** 2 // 2, len(active)):
        white = whiten(factor, np.ascontiguousarray(products.recall(active, block)))
        sparsity[block] -= np.einsum("ij,ij->j", white, white)
        quality[block] -= white_target @ white
    sparsity[active] = 0.0
    candidates = np.flatnonzero(sparsity > products.floors)
    explained = quality[candidates] ** 2 / sparsity[candidates]
    ranked = candidates[np.argsort(-explained, kind="stable")]
    n_gaining = np.count_nonzero(explained > rules.noise(products.target_square - white_target @ white_target))
    half = 20 + len(active) // 6
    return np.concatenate([ranked[:half], _evenly(ranked[half : max(int(n_gaining), 4 * half)], half)])


def _evenly(items: np.ndarray, count: int) -> np.ndarray:
    return items if len(items) <= count else items[np.arange(count) * len(items) // count]
