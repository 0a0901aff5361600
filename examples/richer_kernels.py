"""Where letting the search choose the kernel pays: four engineering data sets, against a tuned RBF and boosting."""

import time

import pandas as pd
from matplotlib import pyplot
from public_data import read_table
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

from kernelopt import LSSVR, KernelSearchCV
from kernelopt.plots import plot_feature_relevance, plot_predictions

TARGETS = {
    "airfoil": "sound_pressure_level",
    "energy": "heating_load",
    "concrete": "strength",
    "yacht": "residuary_resistance",
}


def main(names=tuple(TARGETS), repeats=3):
    figure, axes = pyplot.subplots(2, len(names), figsize=(4.2 * len(names), 7), layout="constrained", squeeze=False)
    rows = []
    for data, (top, bottom) in zip(names, axes.T, strict=True):
        X = read_table(f"{data}.csv").drop(columns="cooling_load", errors="ignore")  # energy's other target
        y = X.pop(TARGETS[data])
        for seed in range(repeats):
            X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=seed)
            models = {
                "tuned RBF": KernelSearchCV(LSSVR(), random_state=seed),
                "auto": KernelSearchCV(LSSVR(kernel="auto"), random_state=seed),
                "boosting": GradientBoostingRegressor(n_estimators=500, max_depth=5, random_state=seed),
            }
            for name, model in models.items():
                start = time.perf_counter()
                error = root_mean_squared_error(y_test, model.fit(X_train, y_train).predict(X_test))
                rows.append({"data": data, "model": name, "test RMSE": error, "seconds": time.perf_counter() - start})
        plot_predictions(y_test, models["auto"].predict(X_test), ax=top).set_title(data)
        if hasattr(models["auto"].best_estimator_, "feature_relevance_"):
            plot_feature_relevance(models["auto"], ax=bottom)
        else:
            bottom.set_axis_off()
    table = pd.DataFrame(rows).groupby(["data", "model"], sort=False).mean()
    print(table.round(3).to_string())
    figure.savefig("richer_kernels.png")
    return table


if __name__ == "__main__":
    main()
