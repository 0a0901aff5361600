"""Sunspots from 1959 to 1979: a robust LS-SVM on the year alone (Tu and Jiang), beside forecasts from past values."""

import numpy as np
import pandas as pd
from matplotlib import pyplot
from public_data import read_table
from sklearn.metrics import root_mean_squared_error

from kernelopt import LSSVR, Forecaster, KernelSearchCV
from kernelopt.kernels import Linear
from kernelopt.space import LogUniform

NINE_LAGS = {"lags": 9, "season": None, "differencing": 0}
FORECASTERS = {
    "linear, 9 lags": {"estimator": LSSVR(kernel=Linear()), "transform": "none", **NINE_LAGS},
    "RBF, 9 lags": {"transform": "none", **NINE_LAGS},
    "RBF, 9 lags, square root": {"transform": "sqrt", **NINE_LAGS},
    "everything automatic": {},
}
# LS-SVMlab lays its grid around the start, gam 10 and sig2 0.5. In its version 1.5, gamma is 1 / sig2.
TOOLBOX_GRID = {"C": LogUniform(*10 * np.exp([-3, 5])), "kernel__gamma": LogUniform(*2 * np.exp([-2.5, 2.5]))}


def curve_on_the_year(train, space):
    """The fit up to 1979, and its trimmed RMSE in shuffled folds."""
    search = KernelSearchCV(LSSVR(robust="hampel"), space, optimizer="grid", max_evals=100, random_state=0)
    search.fit(train.index.to_numpy()[:, None], train)
    years = np.arange(train.index[0], 1980)
    return pd.Series(search.predict(years[:, None]), years), np.sqrt(-search.best_score_)


def main(first_years=(1879, 1780)):
    counts = read_table("sunspots_yearly.csv").set_index("year")["sunspots"]
    test = counts.loc[1959:1979]
    figure, axes = pyplot.subplots(len(first_years), 2, figsize=(12, 7), layout="constrained", squeeze=False)
    rows = {}
    for first, (left, right) in zip(first_years, axes, strict=True):
        train = counts.loc[first:1958]
        predictions = {"persistence": (counts.loc[1958:1978], np.full(len(test), train.iloc[-1]))}
        left.plot(counts.loc[1899:1979], ".", color="black", label="Observed")
        for name, space, dashes in (("toolbox's grid", TOOLBOX_GRID, "-"), ("derived ranges", None, "--")):
            curve, cv_error = curve_on_the_year(train, space)
            print(f"From {first}, the year as input, {name}: trimmed RMSE in shuffled folds {cv_error:.1f}")
            predictions[f"the year, {name}"] = (None, curve.loc[1959:])
            left.plot(curve.loc[1899:], dashes, label=name)
        left.axvline(1958, color="grey", linestyle=":")
        left.set(title=f"A robust LS-SVM on the year, from {first}", ylabel="sunspots")
        left.legend()
        for name, settings in FORECASTERS.items():
            # Each horizon gets a model of its own: the best for one step can be very bad at long range.
            near, far = (Forecaster(horizon=h, **settings).fit(train, dates=train.index) for h in (1, len(test)))
            one_step = [near.update(counts.loc[first : year - 1]).predict()[0] for year in test.index]
            predictions[name] = (one_step, far.predict())
            if name == "RBF, 9 lags, square root":
                far.plot(actual=test, ax=right).set_title(f"Nine lags, from {first}", loc="right")
        for name, pair in predictions.items():
            rows[first, name] = [np.nan if values is None else root_mean_squared_error(test, values) for values in pair]
    table = pd.DataFrame(rows, index=["RMSE, one step", "RMSE, all 21 years"]).T
    print(table.round(1).to_string(na_rep=""))
    figure.savefig("sunspots.png")
    return table


if __name__ == "__main__":
    main()
