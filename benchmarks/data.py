"""The public data sets, read from the folder that KERNELOPT_DATA names (see docs/data.md)."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.preprocessing import scale

Rows = tuple[np.ndarray, np.ndarray]

_BUNDLED = {
    "breast_cancer": datasets.load_breast_cancer,
    "diabetes": datasets.load_diabetes,
    "digits": datasets.load_digits,
    "wine": datasets.load_wine,
}
_DROPPED = {"energy": ["cooling_load"], "cwru_12k_features": ["recording", "load"]}
_REGRESSION = {
    "abalone", "airfoil", "concrete", "diabetes", "energy", "kin8nm", "power_plant", "winequality-red",
    "winequality-white", "yacht",
}  # fmt: skip


def is_regression(name: str) -> bool:
    return name in _REGRESSION


def load(name: str, n_rows: int | None = None) -> Rows:
    """Numeric features, with text one-hot coded, and the target; a fixed random sample of `n_rows` if given."""
    if name in _BUNDLED:
        X, y = _BUNDLED[name](return_X_y=True)
    else:
        if "KERNELOPT_DATA" not in os.environ:
            raise SystemExit("Set KERNELOPT_DATA to the folder of public data sets; docs/data.md says how.")
        (path,) = Path(os.environ["KERNELOPT_DATA"], "data").glob(f"{name}.csv*")
        table = pd.read_csv(path, sep=";" if name.startswith("winequality") else ",")
        table = table.drop(columns=_DROPPED.get(name, []))
        X, y = pd.get_dummies(table.iloc[:, :-1]).to_numpy(float), table.iloc[:, -1].to_numpy()
    y = y.astype(float) if is_regression(name) else np.unique(y, return_inverse=True)[1]
    rows = slice(None) if n_rows is None else np.random.default_rng(0).permutation(len(y))[:n_rows]
    return np.ascontiguousarray(X[rows]), y[rows]


def standardised(name: str, n_rows: int | None = None) -> Rows:
    """Scaled beforehand, so that the peers need no pipeline."""
    X, y = load(name, n_rows)
    return scale(X), scale(y) if is_regression(name) else y


def split(name: str, n_rows: int) -> tuple[Rows, Rows]:
    """Standardised training rows, `n_rows` or four fifths of all if that is fewer, and up to 2,000 others."""
    X, y = standardised(name, n_rows + 2000)
    n_train = min(n_rows, len(X) * 4 // 5)
    return (X[:n_train], y[:n_train]), (X[n_train:], y[n_train:])


def held_out_loss(predicted: np.ndarray, true: np.ndarray) -> float:
    """The mean squared error, or for class numbers the error rate."""
    return float(np.mean((predicted - true) ** 2 if true.dtype == float else predicted != true))


def label(name: str, X: np.ndarray, y: np.ndarray) -> str:
    return f"{name}, {len(X):,} × {X.shape[1]}" + ("" if is_regression(name) else f", {y.max() + 1} classes")
