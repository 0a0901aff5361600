"""Optimize an RVM's kernel width. The range to search comes from the data."""

import numpy as np

from kernelopt import RVR, KernelSearchCV
from kernelopt.kernels import RBF
from kernelopt.plots import plot_fit

rng = np.random.default_rng(0)
X = rng.uniform(-10, 10, (150, 1))
y = np.sinc(X[:, 0] / np.pi) + rng.normal(0, 0.1, 150)

search = KernelSearchCV(RVR(kernel=RBF()), optimizer="qpso", max_evals=60, random_state=0).fit(X, y)
print(search.best_params_)
print(f"width {search.best_estimator_.kernel.width:.3f} standard deviations of x")

X_new = np.array([[0.0], [5.0], [30.0]])
mean, std = search.best_estimator_.predict(X_new, return_std=True)
for x, centre, spread in zip(X_new[:, 0], mean, std, strict=True):
    print(f"f({x:g}) = {centre:.3f} ± {spread:.3f}")

plot_fit(search, X, y).figure.savefig("tune_rvm_width.png")
