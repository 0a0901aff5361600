"""The first classification example of the LS-SVMlab tutorial, and the toolbox's own numbers beside ours."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

from kernelopt import LSSVC
from kernelopt.kernels import RBF
from kernelopt.plots import plot_decision_boundary


def trainlssvm(X, y, gam, sig2):
    """As version 1.8 does it: exp(−d² / (2 sig2)), on features divided by a standard deviation over n − 1, not n."""
    return LSSVC(C=gam, kernel=RBF(gamma=(len(X) - 1) / len(X) / (2 * sig2))).fit(X, y)


def difference_from_toolbox(oracle):
    wanted = {"fn": "trainlssvm", "type": "c", "kernel": "RBF_kernel", "preprocess": "preprocess"}
    case = next(case for case in oracle["cases"] if wanted.items() <= case.items())
    data = oracle["datasets"][case["data"]]
    model = trainlssvm(data["X"], data["y"], case["gam"], case["sig2"][0])
    return np.abs(model.decision_function(data["Xt"]) - case["latent"]).max()


def main():
    points = np.random.default_rng(0).uniform(-1, 1, (40, 2))
    labels = np.where(np.sin(points[:, 0]) + points[:, 1] > 0, 2, 1)
    X, y, X_new, expected = points[:30], labels[:30], points[30:], labels[30:]

    model = trainlssvm(X, y, gam=10, sig2=0.5)
    table = pd.DataFrame(X_new, columns=["x1", "x2"]).assign(expected=expected, predicted=model.predict(X_new))
    print(table.round(3).to_string(index=False))
    print(
        f"Right on {model.score(X, y):.0%} of the 30 training points and {model.score(X_new, expected):.0%} of these."
    )
    plot_decision_boundary(model, X, y).figure.savefig("lssvmlab_tutorial.png")

    if "KERNELOPT_DATA" in os.environ:
        oracle = json.loads(Path(os.environ["KERNELOPT_DATA"], "oracles", "lssvmlab.json").read_text())
        print(f"Largest difference from LS-SVMlab 1.8's decision values: {difference_from_toolbox(oracle):.1e}")
    return table


if __name__ == "__main__":
    main()
