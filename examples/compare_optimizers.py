"""Compare how quickly four optimizers tune an LS-SVM."""

from matplotlib import pyplot
from sklearn.datasets import make_friedman1

from kernelopt import LSSVR, compare

X, y = make_friedman1(n_samples=160, n_features=5, noise=1, random_state=0)

result = compare(LSSVR(), X, y, optimizers=["ga", "qpso", "qga", "grid"], max_evals=100, repeats=20, random_state=0)
print(result.summary().T.to_string(float_format="{:.4g}".format))
print(result.tests().to_string(index=False, float_format="{:.2g}".format))
print(result.friedman())

figure, (left, right) = pyplot.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
result.plot(ax=left)
result.plot(relative=True, ax=right)
figure.savefig("compare_optimizers.png")
