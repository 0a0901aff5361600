"""An RVM with a tuned width against an SVM, on three of the classification sets in Tipping (2001)."""

import numpy as np
import pandas as pd
from matplotlib import pyplot
from public_data import read_table, read_xy

from kernelopt import RVC, SVC, KernelSearchCV
from kernelopt.plots import plot_decision_boundary


def problems(repeats):
    """Pima and Ripley have one split, and vary the seed of the folds. Banana has ten splits."""
    for name, stem in (("Pima", "pima"), ("Ripley", "ripley_synth")):
        for seed in range(min(repeats, 5)):
            yield name, seed, read_xy(f"{stem}_train.csv"), read_xy(f"{stem}_test.csv")
    X, y = read_xy("banana.csv")
    for seed, rows in enumerate(read_table("banana_train_rows.csv").to_numpy().T[:repeats]):
        yield "banana", seed, (X[rows], y[rows]), (np.delete(X, rows, axis=0), np.delete(y, rows))


def main(repeats=10):
    figure, axes = pyplot.subplot_mosaic([["Ripley", "banana"]], figsize=(11, 5), layout="constrained")
    rows = []
    for data, seed, train, test in problems(repeats):
        # The RVM gives probabilities, and their log loss picks a width more steadily than a count of errors does.
        searches = {
            "SVM": KernelSearchCV(SVC(), random_state=seed),
            "RVM": KernelSearchCV(RVC(), optimizer="grid", scoring="neg_log_loss", max_evals=20, random_state=seed),
        }
        for name, search in searches.items():
            model = search.fit(*train).best_estimator_
            error, vectors = 100 * (1 - model.score(*test)), len(model.support_)
            rows.append({"data": data, "model": name, "test error, %": error, "vectors": vectors})
            if name == "RVM" and seed == 0 and data in axes:
                plot_decision_boundary(search, *train, ax=axes[data]).set_title(f"RVM on {data}")
    table = pd.DataFrame(rows).groupby(["data", "model"], sort=False).mean()
    print(table.round(2).to_string())
    figure.savefig("rvm_classification.png")
    return table


if __name__ == "__main__":
    main()
