"""How near each solver's inner loop comes to what one core can do."""

from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.data import standardised
from benchmarks.timing import table, timed
from kernelopt.kernels import RBF
from kernelopt.solvers.lanczos import symmetric_product
from kernelopt.solvers.lssvm import factorise
from kernelopt.solvers.smo import Duals, problems_on
from kernelopt.solvers.sparse_bayes_steps import whiten


def _best(work: Callable[[], Any]) -> float:
    return min(timed(work)[0] for _ in range(4))


def _smo_bytes_per_second(gram: np.ndarray, y: np.ndarray) -> float:
    """With every row free, nothing shrinks, and each step reads two whole rows."""
    n_steps, bounds = 2000, np.full(len(y), 1e6)

    def steps() -> None:
        duals = Duals(problems_on((range(len(y)), range(0))), y)
        duals.state[2:4] = -bounds, bounds
        duals._solve_in_memory(gram, np.array([n_steps]), 0.0, 1e-3)

    return n_steps * 2 * gram[0].nbytes / _best(steps)


def inner_loops(quick: bool) -> None:
    X, y = standardised("kin8nm", n := 2400)
    gram, ridge, vector, out = RBF()(X), np.ones(n), y[None].copy(), np.empty((1, n))
    single, factor = gram.astype(np.float32), np.empty((n, n), np.float32)
    small = np.linalg.cholesky(gram[:200, :200] + np.eye(200)).T.copy()
    with threadpool_limits(1):
        bandwidth = gram.nbytes / _best(lambda: gram @ y)
        double_flops, single_flops = (2 * 600 * n**2 / _best(lambda m=m: m[:600] @ m) for m in (gram, single))
        rows = {
            "SMO steps, GB/s of kernel rows": (_smo_bytes_per_second(single, y), bandwidth),
            "Lanczos product, GB/s": (gram.nbytes / 2 / _best(lambda: symmetric_product(gram, vector, out)), bandwidth),
            "Cholesky, float32 GFLOP/s": (n**3 / 3 / _best(lambda: factorise(gram, ridge, factor)), single_flops),
            "RVM scan, float64 GFLOP/s": (200**2 * n / _best(lambda: whiten(small, gram[:200].copy())), double_flops),
        }
    table(
        f"Inner loops on {n:,} rows",
        ["ours", "BLAS gemv or gemm"],
        {name: np.divide(row, 1e9) for name, row in rows.items()},
    )
