"""The mean rank of each optimizer at equal wall time, on real tuning problems.

Each problem's time limit is what random search needs for a fixed number of candidates. A pilot run tells how many
candidates each optimizer evaluates in that time, and that becomes its budget, so that its schedule fits the limit.
Each seed draws new folds, which all optimizers share. None of these data sets was used to develop an optimizer.
"""

import sys
from typing import Any

import numpy as np
from scipy.stats import rankdata

from benchmarks.data import load
from kernelopt import LSSVC, LSSVR, RVC, RVR, SVC, SVR, KernelSearchCV
from kernelopt.kernels import kernel_from_name

OPTIMIZERS = ("auto", "cmaes", "ga", "grid", "pso", "qga", "qpso", "random")

# Learner, its label, data set, rows, and the number of random candidates that sets the time limit.
PROBLEMS = (
    (SVC(), "SVC", "phoneme", 300, 30),
    (SVR(), "SVR", "airfoil", 150, 30),
    (LSSVR(), "LSSVR", "kin8nm", 250, 30),
    (LSSVC(kernel=kernel_from_name("poly+rbf")), "LSSVC, poly+rbf", "satimage", 150, 40),
    (RVR(), "RVR", "power_plant", 150, 15),
    (RVC(), "RVC", "banana", 150, 15),
)


def _trials(learner: Any, data: tuple, optimizer: str, budget: int, limit: float | None, seed: int) -> dict:
    search = KernelSearchCV(
        learner, optimizer=optimizer, max_evals=budget, max_time=limit, random_state=seed, n_jobs=1, refit=False,
        widen=False,
    )  # fmt: skip
    return search.fit(*data).cv_results_


def _best_within(trials: dict, limit: float) -> float:
    scores = np.asarray(trials["mean_test_score"])[np.asarray(trials["elapsed"]) <= limit]
    return float(np.nanmax(scores, initial=-np.inf))


def _mean_ranks(learner: Any, data: tuple, n_candidates: int, n_seeds: int) -> tuple[float, np.ndarray]:
    """The time limit in seconds, and each optimizer's mean rank within it."""
    pilot_seeds = range(n_seeds, n_seeds + 3)

    def seconds(optimizer: str) -> float:
        runs = (_trials(learner, data, optimizer, n_candidates, None, seed) for seed in pilot_seeds)
        return float(np.median([max(trials["elapsed"]) for trials in runs]))

    times = {optimizer: seconds(optimizer) for optimizer in OPTIMIZERS}
    limit = times["random"]
    budgets = {name: round(n_candidates * limit / times[name]) for name in OPTIMIZERS}
    scores = [
        [_best_within(_trials(learner, data, name, budgets[name], limit, seed), limit) for name in OPTIMIZERS]
        for seed in range(n_seeds)
    ]
    return limit, rankdata(-np.array(scores), axis=1).mean(axis=0)


def main(quick: bool) -> None:
    n_seeds = 3 if quick else 20
    print(f"Mean rank at equal wall time over {n_seeds} seeds (1 is best)\n")
    print(f"| learner | data | time limit | {' | '.join(OPTIMIZERS)} |\n|---|---|{'--:|' * (len(OPTIMIZERS) + 1)}")
    table = []
    for learner, label, name, n_rows, n_candidates in PROBLEMS:
        limit, ranks = _mean_ranks(learner, load(name, n_rows), n_candidates, n_seeds)
        table.append(ranks)
        print(f"| {label} | {name}, {n_rows} rows | {limit:.2f} s | {_cells(ranks)} |", flush=True)
    print(f"| mean | | | {_cells(np.mean(table, axis=0))} |")


def _cells(ranks: np.ndarray) -> str:
    return " | ".join(f"**{rank:.2f}**" if rank == ranks.min() else f"{rank:.2f}" for rank in ranks)


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
