"""The mean rank of each optimizer at equal wall time, on real tuning problems.

Each problem's time limit is what random search needs for a fixed number of candidates. A pilot run tells how many
candidates each optimizer evaluates in that time, and that becomes its budget, so that its schedule fits the limit.
Each seed draws new folds, which all optimizers share. None of these data sets was used to develop an optimizer.
"""

import time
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


def _history(learner: Any, data: tuple, optimizer: str, budget: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The seconds at which each trial finished, and its score."""
    search = KernelSearchCV(
        learner, optimizer=optimizer, max_evals=budget, random_state=seed, n_jobs=1, refit=False, widen=False
    )
    wall, processor = time.perf_counter(), time.process_time()
    trials = search.fit(*data).cv_results_
    # The runs are so short that time lost to other programs would decide the ranks. On an idle machine this is 1.
    own_share = min((time.process_time() - processor) / (time.perf_counter() - wall), 1.0)
    return own_share * np.asarray(trials["elapsed"]), np.asarray(trials["mean_test_score"])


def _mean_ranks(learner: Any, data: tuple, n_candidates: int, n_seeds: int) -> tuple[float, np.ndarray]:
    """The time limit in seconds, and each optimizer's mean rank within it."""

    def pilot(optimizer: str) -> float:
        histories = (_history(learner, data, optimizer, n_candidates, n_seeds + extra) for extra in range(3))
        return float(np.median([seconds.max() for seconds, _ in histories]))

    times = {optimizer: pilot(optimizer) for optimizer in OPTIMIZERS}
    limit = times["random"]

    def best_in_time(optimizer: str, seed: int) -> float:
        seconds, scores = _history(learner, data, optimizer, round(n_candidates * limit / times[optimizer]), seed)
        return float(np.nanmax(scores[seconds <= limit], initial=-np.inf))

    bests = np.array([[best_in_time(optimizer, seed) for optimizer in OPTIMIZERS] for seed in range(n_seeds)])
    return limit, rankdata(-bests.round(12), axis=1).mean(axis=0)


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
