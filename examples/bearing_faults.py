"""Tell nine bearing faults apart with an RVM tuned by a quantum genetic algorithm (Wang et al. 2015)."""

import numpy as np
import pandas as pd
from matplotlib import pyplot
from public_data import read_table
from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold

from kernelopt import RVC, SVC, KernelSearchCV
from kernelopt.plots import plot_confusion


def main(windows_per_recording=12, max_evals=20):
    """Each fit sees some windows of every training recording, and is tested on all the held-out ones."""
    windows = read_table("cwru_12k_features.csv").query("fault != 'normal'").reset_index(drop=True)
    X, y = windows.drop(columns=["recording", "load", "fault"]).to_numpy(), windows["fault"].to_numpy(str)
    load = windows["load"].to_numpy()
    # Tuning is validated in the way in which the model is tested.
    designs = {
        "random folds": (StratifiedKFold(4, shuffle=True, random_state=0).split(X, y), 5),
        "an unseen load": (LeaveOneGroupOut().split(X, y, load), LeaveOneGroupOut()),
    }
    figure, axes = pyplot.subplots(1, 2, figsize=(11, 5.5), layout="constrained")
    rows = []
    for ax, (design, (splits, cv)) in zip(axes, designs.items(), strict=True):
        predicted = np.empty_like(y)
        for train, test in splits:
            kept = windows.iloc[train].groupby("recording").sample(windows_per_recording, random_state=0).index
            for name, learner in (("SVM", SVC()), ("RVM", RVC())):
                search = KernelSearchCV(learner, optimizer="qga", max_evals=max_evals, cv=cv, random_state=0)
                search.fit(X[kept], y[kept], groups=None if design == "random folds" else load[kept])
                predicted[test] = search.predict(X[test])  # the RVM's come last, and stay for the plot
                accuracy, vectors = 100 * np.mean(predicted[test] == y[test]), len(search.best_estimator_.support_)
                rows.append(
                    {"test": design, "model": name, "accuracy, %": accuracy, "rows": len(kept), "vectors": vectors}
                )
        plot_confusion(y, predicted, ax=ax).set_title(f"RVM on {design}")
    table = pd.DataFrame(rows).groupby(["test", "model"], sort=False).mean()
    print(table.round(2).to_string())
    figure.savefig("bearing_faults.png")
    return table


if __name__ == "__main__":
    main()
