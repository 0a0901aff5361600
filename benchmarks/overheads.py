"""What the user waits for besides the solvers."""

import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.timing import table, timed
from kernelopt import minimize

_FIRST_SEARCH = """
from sklearn.datasets import load_breast_cancer
from kernelopt import KernelSearchCV, {0}
KernelSearchCV({0}(kernel="auto")).fit(*load_breast_cancer(return_X_y=True))
"""


def _python(*arguments: str, **environment: str) -> float:
    command = partial(
        subprocess.run, [sys.executable, *arguments], env=os.environ | environment, check=True, capture_output=True
    )
    return timed(command)[0]


def overheads(quick: bool) -> None:
    rows = {"kernelopt --help, s": [statistics.median(_python("-m", "kernelopt", "--help") for _ in range(5))]}
    space = {"x": (-1, 1), "y": (-1, 1)}
    for optimizer in ("random", "grid", "ga", "qpso", "qga", "pso", "cmaes", "auto"):
        search = partial(
            minimize, lambda at: at["x"] ** 2 + at["y"] ** 2, space, optimizer=optimizer, max_evals=100, random_state=0
        )
        rows[f"loop and {optimizer}, ms a candidate"] = [10 * statistics.median(timed(search)[0] for _ in range(5))]
    for learner in ["SVC"] if quick else ["SVC", "LSSVC", "RVC"]:
        with tempfile.TemporaryDirectory() as cache:
            first, second = (_python("-c", _FIRST_SEARCH.format(learner), NUMBA_CACHE_DIR=cache) for _ in range(2))
        rows[f"compiling for a first {learner} search, s"] = [first - second]
    table("Overheads", ["time"], rows)
