"""Evolve the weights of a combined kernel, together with C and each part's own parameters."""

from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from kernelopt import SVC, KernelSearchCV
from kernelopt.kernels import RBF, Polynomial, Sigmoid, WeightedSum
from kernelopt.optimizers import GA
from kernelopt.plots import plot_kernel_weights

X, y = load_wine(return_X_y=True)
X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)

kernel = WeightedSum([("poly", Polynomial()), ("rbf", RBF()), ("sigmoid", Sigmoid())])
search = KernelSearchCV(SVC(kernel=kernel), optimizer=GA(population_size=30), random_state=0).fit(X, y)
for name, weight in search.best_estimator_.kernel.named_weights.items():
    print(f"{f'weight of {name}':24}{weight:.2f}")
for name, value in search.best_params_.items():
    if name != "kernel__weights":
        print(f"{name:24}{value:.3g}")
print(f"accuracy on held-out rows: {search.score(X_test, y_test):.3f}")

plot_kernel_weights(search).figure.savefig("evolve_kernel_weights.png")
print("The weights are drawn in evolve_kernel_weights.png.")
