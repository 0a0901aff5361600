"""Does a GA-weighted sum of kernels beat each kernel alone on gene expression (Xia 2008)?"""

import numpy as np
import pandas as pd
from matplotlib import pyplot
from public_data import read_xy
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

from kernelopt import SVC, KernelSearchCV
from kernelopt.kernels import RBF, Polynomial, Sigmoid, WeightedSum
from kernelopt.optimizers import GA
from kernelopt.plots import plot_kernel_weights

PARTS = {"poly": Polynomial(), "rbf": RBF(), "sigmoid": Sigmoid()}
KERNELS = PARTS | {"sum": WeightedSum(list(PARTS.items()))}


def expression(file_name, low=0, high=np.inf):
    """Each sample is standardised over its own genes, so nothing passes between samples."""
    X, y = read_xy(file_name)
    return scale(np.log10(X.clip(low, high)), axis=1), y


def problems(repeats):
    train, test = (expression(f"golub_{part}.csv.gz", 100, 16000) for part in ("train", "test"))
    for seed in range(min(repeats, 10)):
        yield "leukemia", seed, train, test
    X, y = expression("colon.csv")
    for seed, (train, test) in enumerate(StratifiedShuffleSplit(repeats, test_size=20, random_state=0).split(X, y)):
        yield "colon", seed, (X[train], y[train]), (X[test], y[test])


def main(repeats=20):
    rows, weights = [], []
    for data, seed, train, (X_test, y_test) in problems(repeats):
        for name, kernel in KERNELS.items():
            model = make_pipeline(SelectKBest(k=50), SVC(kernel=kernel))  # the genes are chosen inside each fold
            search = KernelSearchCV(model, optimizer=GA(population_size=30), max_evals=150, random_state=seed)
            wrong = search.fit(*train).predict(X_test) != y_test
            scores = {"errors": wrong.sum(), "test, %": 100 * (1 - wrong.mean()), "CV, %": 100 * search.best_score_}
            rows.append({"data": data, "kernel": name, **scores})
            if name == "sum":
                weights.append({"data": data, **search.best_estimator_[-1].kernel_.named_weights})
    runs = pd.DataFrame(rows).groupby(["data", "kernel"], sort=False)
    table = runs.mean().assign(**{"sd of test, %": runs["test, %"].std()})
    print(table.round(2).to_string())

    figure, axes = pyplot.subplots(1, 2, figsize=(9, 3), sharex=True, layout="constrained")
    for ax, (data, mean) in zip(axes, pd.DataFrame(weights).groupby("data").mean().iterrows(), strict=True):
        plot_kernel_weights(mean.to_dict(), ax=ax).set_title(f"Mean of the winners on {data}")
    figure.savefig("gene_kernel_weights.png")
    return table


if __name__ == "__main__":
    main()
