"""Find an RVM's kernel width on noisy sin(x)/x with four optimizers (Zhang 2016; Tipping 2001)."""

import numpy as np
import pandas as pd
from matplotlib import pyplot
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold

from kernelopt import RVR, SVR, KernelSearchCV, compare
from kernelopt.kernels import RBF
from kernelopt.plots import plot_fit

OPTIMIZERS = ["ga", "qpso", "qga", "grid"]
X = np.linspace(-10, 10, 100)[:, None]
X_TEST = np.linspace(-10, 10, 1000)[:, None]


def sinc(X):
    return np.sinc(X[:, 0] / np.pi)


def noisy_sinc(seed):
    return sinc(X) + np.random.default_rng(seed).normal(0, 0.1, len(X))


def draw_figure(repeats):
    figure, ((error_ax, count_ax), (fit_ax, race_ax)) = pyplot.subplots(2, 2, figsize=(11, 8), layout="constrained")
    y, widths = noisy_sinc(0), np.geomspace(0.3, 20, 40)
    gammas = X.var() / (2 * widths**2)  # the learner standardises x
    folds = KFold(5, shuffle=True, random_state=0)
    search = KernelSearchCV(RVR(), {"kernel__gamma": list(gammas)}, optimizer="grid", cv=folds).fit(X, y)
    scores = dict(zip(search.cv_results_["param_kernel__gamma"], search.cv_results_["mean_test_score"], strict=True))
    error_ax.semilogx(widths, [np.sqrt(-scores[gamma]) for gamma in gammas], "o-", markersize=3)
    error_ax.set(xlabel="Width, in units of x", ylabel="Cross-validated RMS error")
    count_ax.semilogx(widths, [len(RVR(kernel=RBF(gamma)).fit(X, y).support_) for gamma in gammas], "o-", markersize=3)
    count_ax.set(xlabel="Width, in units of x", ylabel="Relevance vectors")
    plot_fit(search, X, y, ax=fit_ax)
    race = compare(RVR(), X, y, optimizers=OPTIMIZERS, max_evals=20, repeats=repeats, test=None, random_state=0)
    race.plot(ax=race_ax)
    figure.savefig("rvm_sinc.png")


def main(draws=100):
    entries = {f"RVM, {name}": (RVR(), name) for name in OPTIMIZERS} | {"SVM, auto": (SVR(), "auto")}
    rows = []
    for seed in range(draws):
        for name, (learner, optimizer) in entries.items():
            search = KernelSearchCV(learner, optimizer=optimizer, max_evals=20, random_state=seed)
            model = search.fit(X, noisy_sinc(seed)).best_estimator_
            error = root_mean_squared_error(sinc(X_TEST), model.predict(X_TEST))
            rows.append({"model": name, "RMS error": error, "vectors": len(model.support_)})
    table = pd.DataFrame(rows).groupby("model", sort=False).mean()
    print(table.round(4).to_string())
    draw_figure(repeats=min(draws, 10))
    return table


if __name__ == "__main__":
    main()
